"""The index of features seen: a dense number, its *slot*, for each of the few ids that occur."""

import numpy as np

from paleale.features.active import Ids
from paleale.features.extractor import Changes
from paleale.kernels.bits import natural, prefetch, rarely
from paleale.kernels.compiler import inline, kernel
from paleale.kernels.memory import grown, zeros

UNSEEN = 0  # The slot of every id that a frozen index does not know. Its weights stay zero.
BIAS = 1
FIRST_FEATURE = 2

# Ids are looked up through pages, made on first use. A colour pair's offsets are neighbouring
# ids, so the pages in use stay few and in cache, where a flat table of all ids would not.
_PAGE_BITS = 6
_PAGE = 1 << _PAGE_BITS
_AHEAD = 64


class FeatureIndex:
    def __init__(self, size: int) -> None:
        self.size = size
        self.slots = FIRST_FEATURE  # How many are in use.
        self._page_of = zeros(size // _PAGE + 1, np.int32)
        self._pages = 1  # Page 0 stays empty, and stands for every page not yet made.
        self._cells = zeros(_PAGE, np.int32)

    @property
    def features(self) -> int:
        return self.slots - FIRST_FEATURE

    def add(self, changes: Changes) -> None:
        """Replace the ids by their slots, in place. An id seen for the first time gets one."""
        ids, on, off = changes
        if (self._pages + on) * _PAGE > len(self._cells):
            most_pages = min(self._pages + on, len(self._page_of) + 1)
            self._cells = grown(self._cells, self._pages * _PAGE, most_pages * _PAGE)
        self._pages, self.slots = _add(self._page_of, self._cells, self._pages, self.slots, ids, on + off)

    def find(self, changes: Changes) -> None:
        """Replace the ids by their slots, in place, and leave the index as it is."""
        _find(self._page_of, self._cells, changes.ids, changes.on + changes.off)

    def ids(self) -> Ids:
        """The id of each feature seen, in the order of their slots."""
        ids = np.empty(self.features, np.int32)
        _list_ids(self._page_of, self._cells, ids)
        return ids

    @classmethod
    def of(cls, size: int, ids: Ids) -> FeatureIndex:
        """The index whose `ids()` are these. The array is used up."""
        if ids.dtype != np.int32 or ids.ndim != 1 or (len(ids) and not 0 <= ids.min() <= ids.max() < size):
            raise ValueError("its feature ids do not belong to this feature set")
        index = cls(size)
        for start in range(0, len(ids), 1 << 16):
            batch = ids[start : start + (1 << 16)]
            index.add(Changes(batch, len(batch), 0))
        if index.features != len(ids):
            raise ValueError("it lists a feature twice")
        return index


@inline
def _prefetch_look_ups(page_of: Ids, cells: Ids, ids: Ids, i: int, count: int) -> None:
    prefetch(page_of, ids[natural(min(i + 2 * _AHEAD, count - 1))] >> _PAGE_BITS, 0)
    coming = natural(ids[natural(min(i + _AHEAD, count - 1))])
    prefetch(cells, page_of[coming >> _PAGE_BITS] * _PAGE + (coming & (_PAGE - 1)), 0)


@kernel
def _add(page_of: Ids, cells: Ids, pages: int, slots: int, ids: Ids, count: int) -> tuple[int, int]:
    for i in range(count):
        _prefetch_look_ups(page_of, cells, ids, i, count)
        feature = natural(ids[i])
        page = natural(page_of[feature >> _PAGE_BITS])
        if rarely(page == 0):
            page = page_of[feature >> _PAGE_BITS] = natural(pages)
            pages += 1
        cell = page * _PAGE + (feature & (_PAGE - 1))
        slot = cells[cell]
        if rarely(slot == UNSEEN):
            slot = cells[cell] = slots
            slots += 1
        ids[i] = slot
    return pages, slots


@kernel
def _find(page_of: Ids, cells: Ids, ids: Ids, count: int) -> None:
    for i in range(count):
        _prefetch_look_ups(page_of, cells, ids, i, count)
        feature = natural(ids[i])
        ids[i] = cells[natural(page_of[feature >> _PAGE_BITS]) * _PAGE + (feature & (_PAGE - 1))]


@kernel
def _list_ids(page_of: Ids, cells: Ids, ids: Ids) -> None:
    for block in range(len(page_of)):
        if page_of[block]:
            for place in range(_PAGE):
                slot = cells[page_of[block] * _PAGE + place]
                if slot != UNSEEN:
                    ids[slot - FIRST_FEATURE] = block * _PAGE + place
