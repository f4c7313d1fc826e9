"""A screen as one bit plane per colour, kept up to date from the rows that change.

Both kinds of primitive are found in these planes, and only for the colours that changed.
"""

import numpy as np

from paleale.atari.engine import Bytes
from paleale.atari.games import WIDTH
from paleale.features.layout import MAX_COLOURS, MAX_HEIGHT, MAX_REACH, Layout
from paleale.kernels.bits import lowest_bit, natural, set_bit
from paleale.kernels.compiler import Record, inline, subroutine
from paleale.kernels.vectors import Vector, equal_bits, load, select, store, unequal_bits

LEFT_OUT = MAX_COLOURS  # The colour of background pixels. Nothing reads its plane.
ROW_WORDS = 4  # 160 bits, with room to spread sideways, in the width of a vector.
MARGIN = MAX_REACH  # Empty rows above and below, so that a window of rows needs no bounds.

PLANES = np.dtype(
    [
        ("bits", np.int64, (MAX_COLOURS + 1, MARGIN + MAX_HEIGHT + MARGIN, ROW_WORDS)),
        ("rows", np.int64, (MAX_COLOURS + 1, 4)),  # A bit for each row that holds the colour.
        ("changed", np.int64, 4),  # A bit for each colour whose plane changed.
        ("colours", np.uint8, (MAX_HEIGHT, WIDTH)),  # The screen that the planes show.
        ("background", np.uint8, (MAX_HEIGHT, WIDTH)),
        ("has_background", np.int64),
        ("height", np.int64),
        ("colour_mask", np.int64),
        ("colour_shift", np.int64),
    ],
    align=True,
)


def prepare_planes(planes: Record, layout: Layout, background: Bytes | None) -> None:
    # Masked vector loads are very slow on memory that was never written, so write the background too.
    planes["colours"] = planes["background"] = LEFT_OUT
    planes["height"] = layout.height
    planes["colour_mask"], planes["colour_shift"] = layout.colour_bits
    if background is not None:
        planes["has_background"] = 1
        planes["background"][: layout.height] = background


@inline
def _as_colours(planes: Record, pixels: Vector, background: Vector) -> Vector:
    colours = (pixels & planes.colour_mask) >> planes.colour_shift
    return select(equal_bits(pixels, background) & -planes.has_background, LEFT_OUT, colours)


@inline
def _first_of(left: int, middle: int, right: int) -> int:
    return lowest_bit(left) if left else 64 + lowest_bit(middle) if middle else 128 + lowest_bit(right)


@subroutine
def update_planes(planes: Record, screen: Bytes) -> None:
    """Make the planes show `screen`, and note in `changed` the colours that differ."""
    shown, background = planes.colours, planes.background
    for y in range(planes.height):
        at = y * WIDTH
        new_left = _as_colours(planes, load(screen, at, 64), load(background, at, 64))
        new_middle = _as_colours(planes, load(screen, at + 64, 64), load(background, at + 64, 64))
        new_right = _as_colours(planes, load(screen, at + 128, 32), load(background, at + 128, 32))
        old_left, old_middle = load(shown, at, 64), load(shown, at + 64, 64)
        old_right = load(shown, at + 128, 32)
        left, middle = unequal_bits(new_left, old_left), unequal_bits(new_middle, old_middle)
        right = unequal_bits(new_right, old_right)
        if left | middle | right == 0:
            continue

        # Each colour that a changed pixel had or has gets its row anew: first the old colours,
        # read before the row is overwritten, then any new ones that were not among them.
        new_waiting = left, middle, right
        overwritten = False
        while left | middle | right:
            colour = shown[y, natural(_first_of(left, middle, right))]
            row = planes.bits[colour, MARGIN + y]
            has = (
                equal_bits(new_left, colour),
                equal_bits(new_middle, colour),
                equal_bits(new_right, colour),
            )
            row[0], row[1], row[2] = has
            occupied = has[0] | has[1] | has[2] != 0
            planes.rows[colour, y >> 6] &= ~(1 << (y & 63))
            planes.rows[colour, y >> 6] |= occupied << (y & 63)
            set_bit(planes.changed, colour)
            new_waiting = (
                new_waiting[0] & ~has[0],
                new_waiting[1] & ~has[1],
                new_waiting[2] & ~has[2],
            )
            if not overwritten:
                left &= unequal_bits(old_left, colour)
                middle &= unequal_bits(old_middle, colour)
                right &= unequal_bits(old_right, colour)
                if left | middle | right:
                    continue
                store(shown, at, new_left)
                store(shown, at + 64, new_middle)
                store(shown, at + 128, new_right)
                overwritten = True
            left, middle, right = new_waiting
