"""The feature sets, and which id each feature has.

Ids run: primitives, then pairs in space and in time, or else all pairs. A tile's *position* is
row × stride + column, where the stride is the number of possible column offsets. The difference
of two positions then names their offset, and a pair's id is its colours' base plus that.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from paleale.atari.games import WIDTH
from paleale.errors import UsageError
from paleale.parsing import choice, count

MAX_HEIGHT = 250
MAX_REACH = 32
MAX_COLOURS = 128
MAX_SIZE = 2**31 - 128  # Ids are int32.
HASH_VECTORS, HASH_BUCKETS = 2000, 50
FIRST_RAM_ADDRESS, RAM_SIZE = 0x80, 128


class FeatureSet(NamedTuple):
    primitive: str  # "tile", "blob", "ram" or "hash".
    tile: tuple[int, int] = WIDTH, MAX_HEIGHT  # Width and height in pixels.
    space: bool = False
    time: bool = False
    all_pairs: bool = False  # The AND of every two primitives, wherever they are.
    colours: int = MAX_COLOURS

    @property
    def on_grid(self) -> bool:
        return self.primitive in ("tile", "blob")

    @property
    def needs_background(self) -> bool:
        return self.primitive == "tile"

    @property
    def reads_ram(self) -> bool:
        return self.primitive == "ram"


FEATURE_SETS = {
    "basic": FeatureSet("tile", (10, 15)),
    "b-pros": FeatureSet("tile", (10, 15), space=True),
    "b-prost": FeatureSet("tile", (10, 15), space=True, time=True),
    "blob-prost": FeatureSet("blob", (4, 7), space=True, time=True),
    "bass": FeatureSet("tile", (10, 15), all_pairs=True, colours=8),
    "ram": FeatureSet("ram", all_pairs=True),
    "lsh": FeatureSet("hash"),
}


class Feature(NamedTuple):
    """What an id means. Tiles and offsets are (column, row), with rows counted downwards."""

    kind: str  # "tile", "blob", "ram" or "hash"; or, for a pair, "space", "time" or "and".
    colours: tuple[int, ...] = ()  # For a pair in time: the earlier screen's colour, then this one's.
    tile: tuple[int, int] | None = None
    offset: tuple[int, int] | None = None  # The second colour's tile minus the first's.
    # For "ram" the address and the bit, for "hash" the vector and the bucket, for "and" two features.
    parts: tuple[Any, ...] = ()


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
        colours: int | None,
    ) -> Layout:
        name = choice("feature set", features, FEATURE_SETS)
        usual_width, usual_height = FEATURE_SETS[name].tile
        layout = cls(
            name,
            height,
            count("tile_width", usual_width if tile_width is None else tile_width, 1, WIDTH),
            count("tile_height", usual_height if tile_height is None else tile_height, 1, MAX_HEIGHT),
            count("reach", reach, 1, MAX_REACH),
            parse_colours("colours", FEATURE_SETS[name].colours if colours is None else colours),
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
    def primitives(self) -> int:
        if self.kinds.on_grid:
            return self.colours * self.rows * self.columns
        return 8 * RAM_SIZE if self.kinds.reads_ram else HASH_VECTORS * HASH_BUCKETS

    @property
    def first_time(self) -> int:
        return self.primitives + self.kinds.space * (self.colours**2 * self.offsets + self.colours) // 2

    @cached_property
    def size(self) -> int:
        if self.kinds.all_pairs:
            return self.primitives * (self.primitives + 1) // 2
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
        ends = self.primitives + np.cumsum(below_zero + 1 + self.last_position)
        bases[first, second] = ends - 1 - self.last_position
        return bases

    @cached_property
    def time_bases(self) -> NDArray[np.int64]:
        """The id of (earlier colour, colour, offset 0)."""
        pairs = np.arange(self.colours**2, dtype=np.int64).reshape(self.colours, self.colours)
        return self.first_time + pairs * self.offsets + self.last_position

    @cached_property
    def self_pairs(self) -> NDArray[np.int64]:
        """The ids of each colour's pair with itself in space, which says only that the colour is there."""
        return self.space_bases.diagonal()[: self.colours * self.kinds.space]

    def ids_by_offset(self, first: int, second: int, in_time: bool) -> NDArray[np.int64]:
        """Two colours' pairs, shape (2 × rows − 1, 2 × columns − 1), with the offset (0, 0) in the middle."""
        if not (self.kinds.time if in_time else self.kinds.space):
            raise UsageError(f"{self.name} has no pairs by offset in {'time' if in_time else 'space'}.")
        first, second = (count("A colour", colour, 0, self.colours - 1) for colour in (first, second))
        offsets = np.arange(-self.last_position, self.last_position + 1).reshape(-1, self.stride)
        if in_time:
            return self.time_bases[first, second] + offsets
        offsets = np.abs(offsets) if first == second else offsets * np.sign(second - first)
        return self.space_bases[min(first, second), max(first, second)] + offsets

    def describe(self, feature: int) -> Feature:
        feature = count("A feature id", feature, 0, self.size - 1)
        if feature < self.primitives:
            return self._describe_primitive(feature)
        if self.kinds.all_pairs:
            higher = (1 + math.isqrt(1 + 8 * (feature - self.primitives))) // 2
            lower = feature - self.primitives - higher * (higher - 1) // 2
            parts = self._describe_primitive(lower), self._describe_primitive(higher)
            return Feature("and", parts[0].colours + parts[1].colours, parts=parts)
        in_time = feature >= self.first_time
        bases = self.time_bases if in_time else self.space_bases
        first, second = divmod(int(np.argmax(bases + self.last_position >= feature)), self.colours)
        down, right = divmod(feature - int(bases[first, second]) + self.columns - 1, self.stride)
        offset = right - self.columns + 1, down
        return Feature("time" if in_time else "space", (first, second), offset=offset)

    def _describe_primitive(self, feature: int) -> Feature:
        if self.kinds.reads_ram:
            return Feature("ram", parts=(FIRST_RAM_ADDRESS + feature // 8, feature % 8))
        if not self.kinds.on_grid:
            return Feature("hash", parts=divmod(feature, HASH_BUCKETS))
        colour, tile = divmod(feature, self.rows * self.columns)
        row, column = divmod(tile, self.columns)
        return Feature(self.kinds.primitive, (colour,), tile=(column, row))
