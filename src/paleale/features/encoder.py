"""Screens in, feature ids out."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from paleale.atari.engine import Bytes
from paleale.atari.games import WIDTH, Game, find_game
from paleale.errors import UsageError
from paleale.features.active import WORD, Ids, Lists, Words, list_changes, list_set
from paleale.features.background import game_background
from paleale.features.blobs import BLOBS, find_blobs
from paleale.features.layout import MAX_COLOURS, Feature, Layout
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


class Changes(NamedTuple):
    """How the active features differ from the last screen's. The next screen overwrites `ids`."""

    ids: Ids  # First those that turned on, then those that turned off, then leftovers.
    on: int
    off: int


class Encoder:
    """Turns a game's screens into the ids of their active features.

    Args:
        features: `basic`, `b-pros`, `b-prost` or `blob-prost`.
        game: Its name. It fixes the screen's height and the background.
        background: A palette screen whose pixels are left out. By default the tile sets estimate
            it from random play, and `blob-prost` leaves out nothing.
        tile_width: In pixels; by default 10, and 4 for blobs.
        tile_height: In pixels; by default 15, and 7 for blobs.
        reach: How far apart, in x and in y, two pixels of one blob may be.
        colours: How many colours to tell apart: a power of two up to 128.
        averaging: Whether the screens are colour-averaged, for the estimate of the background.
    """

    def __init__(
        self,
        features: str,
        game: str,
        *,
        background: ArrayLike | None = None,
        tile_width: int | None = None,
        tile_height: int | None = None,
        reach: int = 6,
        colours: int = 128,
        averaging: bool = True,
    ) -> None:
        self.game: Game = find_game(game)
        self.layout = layout = Layout.checked(
            features, self.game.height, tile_width, tile_height, reach, colours
        )
        self._shape = layout.height, WIDTH
        if background is None and not layout.kinds.blobs:
            background = game_background(self.game, bool(averaging))
        self.background = None if background is None else self._checked(background, "background").copy()

        self._box = zeros(1, _WORKSPACE)
        work = self._box[0]
        prepare_planes(work["planes"], layout, self.background)
        prepare_grid(work["grid"], layout)
        prepare_pairs(work["pairs"], layout)
        work["blobs"]["reach"], work["uses_blobs"] = layout.reach, layout.kinds.blobs
        self._strings = np.zeros((layout.colours, layout.last_position // 64 + 1), np.int64)
        block_words = layout.colours * layout.offsets // 64 + 3
        self._bitmap, self._touched = zeros(block_words, np.int64), zeros(block_words, np.int32)
        # Room for every feature to be active, which takes memory only if that happens.
        words = (1 + layout.colours * (layout.kinds.space + layout.kinds.time)) * block_words
        self._lists = zeros(4 * words, WORD).reshape(4, words)
        self._changed_ids = np.empty(0, np.int32)
        self._active = 0

    @property
    def size(self) -> int:
        """The number of features. A learner's bias is not among them."""
        return self.layout.size

    def reset(self) -> None:
        """Forget the previous screen, as at the start of an episode."""
        forget_screens(self._box[0]["pairs"])
        self._active = 0

    def encode(self, screen: ArrayLike, previous: ArrayLike | None = None) -> Ids:
        """The distinct ids that are active on a palette screen, in no particular order.

        Pairs in time are with the screen encoded last, or with `previous` if it is given, as
        a planner needs when it jumps between branches.
        """
        screen = self._checked(screen, "screen")
        if previous is not None:
            self._advance(self._checked(previous, "previous screen"), True)
        self._advance(screen, True)
        ids = np.empty(self._active, np.int32)
        _list_set(self._box, self._lists, ids)
        return ids

    def changes(self, screen: ArrayLike, remember: bool = True) -> Changes:
        """Like `encode`, but only the ids that turned on or off, which are far fewer.

        Unless `remember`, the screen does not become the previous one for pairs in time.
        """
        on, off = self._advance(self._checked(screen, "screen"), remember)
        if on + off > len(self._changed_ids):
            self._changed_ids = np.empty(2 * (on + off), np.int32)
            _list_changes(self._box, self._lists, self._changed_ids)
        return Changes(self._changed_ids, on, off)

    def describe(self, feature: int) -> Feature:
        """The kind, colours and tile or offset of an id."""
        return self.layout.describe(feature)

    def __getstate__(self) -> dict[str, Any]:
        """The lists are mostly room that was never used, so a copy takes only the set from them."""
        active = self._box[0]["pairs"]["active"]
        held = self._lists[active["side"], : active["starts"][active["side"], -1]]
        return vars(self) | {"_lists": (self._lists.shape, held.copy())}

    def __setstate__(self, state: dict[str, Any]) -> None:
        shape, held = state["_lists"]
        vars(self).update(state, _lists=zeros(math.prod(shape), WORD).reshape(shape))
        self._lists[self._box[0]["pairs"]["active"]["side"], : len(held)] = held

    def _advance(self, screen: Bytes, remember: bool) -> tuple[int, int]:
        on, off = _advance(
            self._box,
            screen,
            remember,
            self._strings,
            self._lists,
            self._bitmap,
            self._touched,
            self._changed_ids,
        )
        self._active += on - off
        return on, off

    def _checked(self, screen: ArrayLike, role: str) -> Bytes:
        pixels = np.asarray(screen)
        if pixels.shape != self._shape or pixels.dtype != np.uint8:
            looks_rgb = pixels.ndim == 3 and bool({pixels.shape[0], pixels.shape[2]} & {3, 4})
            found = "an RGB image" if looks_rgb else f"an array of {pixels.dtype}"
            raise UsageError(
                f"The {role} is {found} with shape {pixels.shape}. {self.game.name} needs palette "
                f"indices: uint8 with shape {self._shape}, as from ale-py's getScreen() or "
                "obs_type='palette'."
            )
        return pixels if pixels.flags.carray else pixels.copy()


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
