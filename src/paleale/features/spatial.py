"""The paper's sets: tiles or blobs, and their pairs by offset in space and time."""

import math
from typing import Any

import numpy as np

from paleale.atari.engine import Bytes
from paleale.features.active import WORD, Ids, Lists, Words, list_changes, list_set
from paleale.features.blobs import BLOBS, find_blobs
from paleale.features.extractor import Changes
from paleale.features.layout import MAX_COLOURS, Layout
from paleale.features.pairs import PAIRS, build_features, forget_screens, prepare_pairs
from paleale.features.planes import PLANES, prepare_planes, update_planes
from paleale.features.tiles import GRID, find_tiles, prepare_grid
from paleale.kernels.bits import natural, next_bit
from paleale.kernels.compiler import Boxed, kernel
from paleale.kernels.memory import zeros

_WORKSPACE = np.dtype(
    [
        ("planes", PLANES),
        ("grid", GRID),
        ("blobs", BLOBS),
        ("pairs", PAIRS),
        ("uses_blobs", np.int64),
    ],
    align=True,
)


class SpatialFeatures:
    def __init__(self, layout: Layout, background: Bytes | None) -> None:
        self._box = zeros(1, _WORKSPACE)
        work = self._box[0]
        prepare_planes(work["planes"], layout, background)
        prepare_grid(work["grid"], layout)
        prepare_pairs(work["pairs"], layout)
        work["blobs"]["reach"], work["uses_blobs"] = layout.reach, layout.kinds.primitive == "blob"
        self._strings = np.zeros((layout.colours, layout.last_position // 64 + 1), np.int64)
        block_words = layout.colours * layout.offsets // 64 + 3
        self._bitmap, self._touched = zeros(block_words, np.int64), zeros(block_words, np.int32)
        # Room for every feature to be active, which takes memory only if that happens.
        words = (1 + layout.colours * (layout.kinds.space + layout.kinds.time)) * block_words
        self._lists = zeros(4 * words, WORD).reshape(4, words)
        self._changed_ids = np.empty(0, np.int32)
        self._active = self._on = self._off = 0

    def reset(self) -> None:
        forget_screens(self._box[0]["pairs"])
        self._active = 0

    def advance(self, observation: Bytes, remember: bool) -> None:
        workspace = self._strings, self._lists, self._bitmap, self._touched
        self._on, self._off = _advance(self._box, observation, remember, *workspace, self._changed_ids)
        self._active += self._on - self._off

    def changes(self) -> Changes:
        if self._on + self._off > len(self._changed_ids):
            self._changed_ids = np.empty(2 * (self._on + self._off), np.int32)
            _list_changes(self._box, self._lists, self._changed_ids)
        return Changes(self._changed_ids, self._on, self._off)

    def active(self) -> Ids:
        ids = np.empty(self._active, np.int32)
        _list_set(self._box, self._lists, ids)
        return ids

    def __getstate__(self) -> dict[str, Any]:
        """The lists are mostly room that was never used, so a copy takes only the set from them."""
        active = self._box[0]["pairs"]["active"]
        held = self._lists[active["side"], : active["starts"][active["side"], -1]]
        return vars(self) | {"_lists": (self._lists.shape, held.copy())}

    def __setstate__(self, state: dict[str, Any]) -> None:
        shape, held = state["_lists"]
        vars(self).update(state, _lists=zeros(math.prod(shape), WORD).reshape(shape))
        self._lists[self._box[0]["pairs"]["active"]["side"], : len(held)] = held


@kernel
def _advance(
    box: Boxed,
    screen: Bytes,
    remember: bool,
    strings: Words,
    lists: Lists,
    bitmap: Words,
    touched: Ids,
    changed_ids: Ids,
) -> tuple[int, int]:
    """Return how many features turned on and off, and list them if there is room."""
    work = box[0]
    planes, pairs = work.planes, work.pairs
    update_planes(planes, screen)
    colour = next_bit(planes.changed, 0, MAX_COLOURS)
    while colour < MAX_COLOURS:
        colour = natural(colour)
        for word in range(strings.shape[1]):
            strings[colour, word] = 0
        if work.uses_blobs:
            find_blobs(planes, colour, work.blobs, work.grid, strings[colour])
        else:
            find_tiles(planes, colour, work.grid, strings[colour])
        present = next_bit(planes.rows[colour], 0, planes.height) < planes.height
        pairs.present[colour >> 6] &= ~(1 << (colour & 63))
        pairs.present[colour >> 6] |= present << (colour & 63)
        colour = next_bit(planes.changed, colour + 1, MAX_COLOURS)
    planes.changed[0] = planes.changed[1] = 0

    build_features(pairs, strings, lists, bitmap, touched)
    pairs.now ^= remember
    active = pairs.active
    if active.ids_on + active.ids_off <= len(changed_ids):
        list_changes(active, lists, changed_ids)
    return active.ids_on, active.ids_off


@kernel
def _list_changes(box: Boxed, lists: Lists, ids: Ids) -> None:
    list_changes(box[0].pairs.active, lists, ids)


@kernel
def _list_set(box: Boxed, lists: Lists, ids: Ids) -> None:
    list_set(box[0].pairs.active, lists, ids)
