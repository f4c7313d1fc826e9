"""The tile grid, and the Basic primitives: which tiles hold a colour."""

import numpy as np
from numpy.typing import NDArray

from paleale.atari.games import WIDTH
from paleale.features.layout import MAX_HEIGHT, Layout
from paleale.features.planes import MARGIN, ROW_WORDS
from paleale.kernels.bits import natural, next_bit, set_bit
from paleale.kernels.compiler import Record, inline, subroutine
from paleale.kernels.vectors import load, store

Words = NDArray[np.int64]

GRID = np.dtype(
    [
        ("merged", np.int64, ROW_WORDS),  # Scratch: the rows of one row of tiles, ORed.
        ("row_position", np.int32, MAX_HEIGHT),  # By pixel row: the position of its first tile.
        ("next_row", np.int32, MAX_HEIGHT),  # By pixel row: where the next row of tiles begins.
        ("column", np.int32, WIDTH),
        ("next_column", np.int32, WIDTH),
    ],
    align=True,
)


def prepare_grid(grid: Record, layout: Layout) -> None:
    rows, columns = (
        np.arange(MAX_HEIGHT) // layout.tile_height,
        np.arange(WIDTH) // layout.tile_width,
    )
    grid["row_position"], grid["column"] = rows * layout.stride, columns
    grid["next_row"] = np.minimum((rows + 1) * layout.tile_height, layout.height)
    grid["next_column"] = (columns + 1) * layout.tile_width


@inline
def mark_tile(grid: Record, positions: Words, x: int, y: int) -> None:
    """Set the bit of the tile that holds a pixel."""
    set_bit(positions, grid.row_position[natural(y)] + grid.column[natural(x)])


@subroutine
def find_tiles(planes: Record, colour: int, grid: Record, positions: Words) -> None:
    """Set the bit of every tile that holds a pixel of `colour`."""
    plane, rows = planes.bits[colour], planes.rows[colour]
    top = next_bit(rows, 0, planes.height)
    while top < planes.height:
        end = grid.next_row[top]
        merged = load(plane, (MARGIN + top) * ROW_WORDS, ROW_WORDS)
        for y in range(top + 1, end):
            merged = merged | load(plane, (MARGIN + y) * ROW_WORDS, ROW_WORDS)
        store(grid.merged, 0, merged)
        x = next_bit(grid.merged, 0, WIDTH)
        while x < WIDTH:
            mark_tile(grid, positions, x, top)
            x = next_bit(grid.merged, grid.next_column[natural(x)], WIDTH)
        top = next_bit(rows, end, planes.height)
