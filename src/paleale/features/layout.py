"""The feature sets, and which id each feature has.

Ids run: primitives, then pairs in space, then pairs in time. A tile's *position* is
row × stride + column, where the stride is the number of possible column offsets. The difference
of two positions then names their offset, and a pair's id is its colours' base plus that.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from paleale.atari.games import WIDTH
from paleale.errors import UsageError
from paleale.parsing import choice, count

MAX_HEIGHT = 250
MAX_REACH = 32
MAX_COLOURS = 128
MAX_SIZE = 2**31 - 128  # Ids are int32.


class FeatureSet(NamedTuple):
    blobs: bool
    space: bool
    time: bool
    tile: tuple[int, int]  # Width and height in pixels.


FEATURE_SETS = {
    "basic": FeatureSet(blobs=False, space=False, time=False, tile=(10, 15)),
    "b-pros": FeatureSet(blobs=False, space=True, time=False, tile=(10, 15)),
    "b-prost": FeatureSet(blobs=False, space=True, time=True, tile=(10, 15)),
    "blob-prost": FeatureSet(blobs=True, space=True, time=True, tile=(4, 7)),
}


class Feature(NamedTuple):
    """What an id means. Tiles and offsets are (column, row), with rows counted downwards."""

    kind: str  # "tile", "blob", "space" or "time".
    colours: tuple[int, ...]  # For a pair in time: the earlier screen's colour, then this one's.
    tile: tuple[int, int] | None = None
    offset: tuple[int, int] | None = None  # The second colour's tile minus the first's.


def parse_colours(name: str, value: object) -> int:
    colours = count(name, value, 2, MAX_COLOURS)
    if colours & (colours - 1):
        raise UsageError(f"{name} must be 2, 4, 8, 16, 32, 64 or 128, not {value!r}.")
    return colours


@dataclass(frozen=True)
class Layout:
    name: str
    height: int
    tile_width: int
    tile_height: int
    reach: int
    colours: int

    @classmethod
    def checked(
        cls,
        features: str,
        height: int,
        tile_width: int | None,
        tile_height: int | None,
        reach: int,
        colours: int,
    ) -> "Layout":
        name = choice("feature set", features, FEATURE_SETS)
        usual_width, usual_height = FEATURE_SETS[name].tile
        layout = cls(
            name,
            height,
            count("tile_width", usual_width if tile_width is None else tile_width, 1, WIDTH),
            count("tile_height", usual_height if tile_height is None else tile_height, 1, MAX_HEIGHT),
            count("reach", reach, 1, MAX_REACH),
            parse_colours("colours", colours),
        )
        if layout.size > MAX_SIZE:
            raise UsageError(
                f"These tiles and colours make {layout.size:,} features, and the limit is "
                f"{MAX_SIZE:,}. Use larger tiles or fewer colours."
            )
        return layout

    @property
    def kinds(self) -> FeatureSet:
        return FEATURE_SETS[self.name]

    @property
    def columns(self) -> int:
        return -(-WIDTH // self.tile_width)

    @property
    def rows(self) -> int:
        return -(-self.height // self.tile_height)

    @property
    def stride(self) -> int:
        return 2 * self.columns - 1

    @property
    def last_position(self) -> int:
        return (self.rows - 1) * self.stride + self.columns - 1

    @property
    def offsets(self) -> int:
        return 2 * self.last_position + 1

    @property
    def first_space(self) -> int:
        return self.colours * self.rows * self.columns

    @property
    def first_time(self) -> int:
        return self.first_space + self.kinds.space * (self.colours**2 * self.offsets + self.colours) // 2

    @cached_property
    def size(self) -> int:
        return self.first_time + self.kinds.time * self.colours**2 * self.offsets

    @property
    def colour_bits(self) -> tuple[int, int]:
        """The (mask, shift) that turn a palette byte into a colour.

        Up to 8 colours are levels of brightness, as on a SECAM television. 16 are the hues, and
        more add the top bits of brightness.
        """
        bits = self.colours.bit_length() - 1
        return (0x0F, 4 - bits) if self.colours <= 8 else (0xFF, 8 - bits)

    @cached_property
    def space_bases(self) -> NDArray[np.int64]:
        """The id of (k1, k2, offset 0) for k1 ≤ k2. One colour has no negative offsets."""
        first, second = np.triu_indices(self.colours)
        below_zero = np.where(first == second, 0, self.last_position)
        bases = np.zeros((self.colours, self.colours), np.int64)
        ends = self.first_space + np.cumsum(below_zero + 1 + self.last_position)
        bases[first, second] = ends - 1 - self.last_position
        return bases

    @cached_property
    def time_bases(self) -> NDArray[np.int64]:
        """The id of (earlier colour, colour, offset 0)."""
        pairs = np.arange(self.colours**2, dtype=np.int64).reshape(self.colours, self.colours)
        return self.first_time + pairs * self.offsets + self.last_position

    def describe(self, feature: int) -> Feature:
        feature = count("A feature id", feature, 0, self.size - 1)
        if feature < self.first_space:
            colour, tile = divmod(feature, self.rows * self.columns)
            row, column = divmod(tile, self.columns)
            return Feature("blob" if self.kinds.blobs else "tile", (colour,), tile=(column, row))
        in_time = feature >= self.first_time
        bases = self.time_bases if in_time else self.space_bases
        first, second = divmod(int(np.argmax(bases + self.last_position >= feature)), self.colours)
        down, right = divmod(feature - int(bases[first, second]) + self.columns - 1, self.stride)
        offset = right - self.columns + 1, down
        return Feature("time" if in_time else "space", (first, second), offset=offset)
