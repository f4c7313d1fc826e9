"""The TIA's six objects, each as a mask of the pixels that it covers in a line.

There are no position counters: whether an object covers a pixel depends only on the registers
at that moment, so a mask is rebuilt when one of them changes.
"""

from functools import cache
from itertools import combinations
from typing import Any

import numpy as np

from paleale.atari.games import WIDTH
from paleale.atari.native.machine import LINE_CYCLES, MASK_WORDS
from paleale.kernels.bits import natural, rarely, shift_up
from paleale.kernels.compiler import Record, inline, subroutine
from paleale.kernels.dispatch import outlined
from paleale.kernels.vectors import Vector, any_set, load, store

P0, P1, M0, M1, BALL, PLAYFIELD = range(6)

# The collision latches, from bit 0: bits 6 and 7 of each register in turn.
PAIRS = (
    *(
        (M0, P0),
        (M0, P1),
        (M1, P1),
        (M1, P0),
        (P0, BALL),
        (P0, PLAYFIELD),
        (P1, BALL),
        (P1, PLAYFIELD),
    ),
    *((M0, BALL), (M0, PLAYFIELD), (M1, BALL), (M1, PLAYFIELD), (BALL, BALL), (BALL, PLAYFIELD)),
    *((M0, M1), (P0, P1)),
)
_LATCH = np.zeros((6, 6), np.int64)
for _first, _second in combinations(range(6), 2):
    _bit = [set(pair) for pair in PAIRS].index({_first, _second})
    _LATCH[_first, _second] = _LATCH[_second, _first] = 1 << _bit
_LATCHES_OF = _LATCH.sum(axis=1)

# `watch` has the latch bit of each pair that overlaps somewhere in the line, and these.
ANY_PAIR, DRAWING, LINE_WORK = 0xFFFF, 1 << 16, 1 << 17

# What the starfield effect does to missile 0.
NORMAL, WIDENED, ABSENT = range(3)

# By NUSIZ bits 2-0.
COPIES = ((0,), (0, 16), (0, 32), (0, 16, 32), (0, 64), (0,), (0, 32, 64), (0,))
SCALE_BITS = (0, 0, 0, 0, 0, 1, 0, 2)
_FIRST_MISSILE_SHAPE = 16


@cache
def tables() -> dict[str, Any]:
    """The console's look-up tables, by field name."""

    def words(covered: Any) -> Any:
        return np.packbits(covered, axis=-1, bitorder="little").view("<i8")

    def shape(starts: Any, width: int) -> Any:
        # Repeated, so that the shape at any position is a window of it.
        covered = np.isin(np.arange(WIDTH), [start + d for start in starts for d in range(width)])
        return words(np.resize(covered, 512))

    players = [
        shape([start + (scale > 0) for start in copies[hidden:]], 8 << scale)
        for copies, scale in zip(COPIES, SCALE_BITS, strict=True)
        for hidden in (0, 1)
    ]
    missiles = [shape(copies, 1 << size) for copies in COPIES for size in range(4)]

    # A player's graphics, repeated across a word. Every copy and the line's width are multiples
    # of the period, so rotating the word to the position lines it up with all copies at once.
    byte, x = np.arange(256)[:, None], np.arange(64 * MASK_WORDS)
    patterns = [
        words(byte >> (bit if reflected else 7 - bit) & 1)
        for bit in (x[:64] >> scale & 7 for scale in range(3))
        for reflected in (0, 1)
    ]

    # The 20 cells of half a line show PF0 bits 4-7, PF1 bits 7-0 and PF2 bits 0-7.
    register = np.array([0] * 4 + [1] * 8 + [2] * 8)
    bit = np.array([*range(4, 8), *range(7, -1, -1), *range(8)])
    cells = x // 4 % 20, np.where(x < WIDTH // 2, x // 4, 39 - x // 4) % 20
    playfield = [
        [words(byte >> bit[cell] & (register[cell] == number) & (x < WIDTH)) for cell in cells]
        for number in range(3)
    ]

    cycle, steps = np.arange(LINE_CYCLES)[:, None], (np.arange(16) + 8) % 16
    displacements = np.select(
        [cycle <= 20, cycle <= 54, cycle <= 74],
        [
            8 - np.minimum(steps, (70 - 3 * cycle) // 4),
            0,
            -np.maximum(0, steps - (222 - 3 * cycle) // 4),
        ],
        8 - steps,
    )
    return {
        "pixels_before": words(x < np.arange(WIDTH + 2)[:, None]),
        "playfield_masks": np.array(playfield),
        "shapes": np.array(players + missiles),
        "patterns": np.array(patterns).ravel(),
        "displacements": displacements,
    }


@inline
def mask_of(c: Record, thing: int) -> Vector:
    return load(c.masks, thing * MASK_WORDS, MASK_WORDS)


@inline
def pixels_before(c: Record, x: int) -> Vector:
    return load(c.pixels_before, x * MASK_WORDS, MASK_WORDS)


@inline
def _set_mask(c: Record, thing: int, mask: Vector) -> None:
    others = mask & 0
    for other in range(6):
        if other != thing:
            others = others | mask_of(c, other)
    store(c.masks, thing * MASK_WORDS, mask)
    watch = c.watch & ~_LATCHES_OF[thing]
    if rarely(any_set(mask & others)):
        for other in range(6):
            if other != thing:
                watch |= _LATCH[thing, other] * any_set(mask & mask_of(c, other))
    c.watch = watch


@inline
def graphics_in_use(c: Record, thing: int) -> int:
    if thing in (M0, M1):
        return 0 if c.locked[thing - M0] else c.graphics[thing]
    return c.old_graphics[thing] if c.delayed[thing] else c.graphics[thing]


@inline
def redraw(c: Record, thing: int) -> None:
    """Rebuild a movable object's mask after `shown` changed."""
    if thing <= P1:
        pattern = c.patterns[natural(c.pattern_row[thing] + c.shown[thing])]
        pattern = shift_up(pattern, pattern, c.rotation[thing])
    else:
        pattern = -(c.shown[thing] & 1)
    _set_mask(c, thing, load(c.places, thing * MASK_WORDS, MASK_WORDS) & pattern)


@outlined
def place(c: Record, thing: int) -> None:
    """Rebuild a movable object's mask after its position or shape changed."""
    thing = natural(thing)
    if thing <= P1:
        layout = c.nusiz[thing] & 7
        shape, scale = 2 * layout + c.hidden[thing], (layout == 5) + 2 * (layout == 7)
        c.pattern_row[thing] = 256 * (2 * scale + c.reflected[thing])
        c.rotation[thing] = c.position[thing] + (scale > 0)
    elif thing == BALL:
        shape = _FIRST_MISSILE_SHAPE + (c.ctrlpf >> 4 & 3)
    else:
        nusiz = c.nusiz[thing - M0]
        size = nusiz >> 4 & 3 | (thing == M0 and c.star_shape == WIDENED)
        shape = _FIRST_MISSILE_SHAPE + 4 * (nusiz & 7) + size
    start = WIDTH - c.position[thing]
    word, bit = 8 * shape + (start >> 6), start & 63
    low, high = load(c.shapes, word, MASK_WORDS), load(c.shapes, word + 1, MASK_WORDS)
    visible = pixels_before(c, 0 if thing == M0 and c.star_shape == ABSENT else WIDTH)
    store(c.places, thing * MASK_WORDS, (low >> bit | high << 1 << 63 - bit) & visible)
    if c.shown[thing]:
        redraw(c, thing)


@inline
def redraw_playfield(c: Record) -> None:
    mask = mask_of(c, PLAYFIELD) & 0
    for number in range(3):
        row = 256 * (2 * number + c.mirrored) + c.playfield[number]
        mask = mask | load(c.playfield_masks, row * MASK_WORDS, MASK_WORDS)
    _set_mask(c, PLAYFIELD, mask)


@subroutine
def rebuild_objects(c: Record) -> None:
    """Derive all masks from the registers."""
    c.watch = LINE_WORK
    for thing in range(6):
        store(c.masks, thing * MASK_WORDS, pixels_before(c, 0))
    for thing in range(5):
        c.shown[thing] = graphics_in_use(c, thing)
        place(c, thing)
    redraw_playfield(c)
