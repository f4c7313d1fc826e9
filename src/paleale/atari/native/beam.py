"""The electron beam: collisions, pixels, and what happens between lines.

The picture is made lazily. A TIA access pushes the *horizon* to its own clock plus a delay. Only
before something visible changes is the *beam* brought up to there, and while nothing is being
drawn, no unlatched pair overlaps and no line boundary has work to do, even that is one store.
Outside the window nothing is drawn, nothing collides and no boundary occurs.
"""

import numpy as np

from paleale.atari.games import WIDTH
from paleale.atari.native.machine import BLANK_CLOCKS, LINE_CLOCKS
from paleale.atari.native.objects import (
    ABSENT,
    ANY_PAIR,
    BALL,
    DRAWING,
    LINE_WORK,
    M0,
    M1,
    NORMAL,
    P0,
    P1,
    PAIRS,
    PLAYFIELD,
    WIDENED,
    mask_of,
    pixels_before,
    place,
    redraw_playfield,
)
from paleale.kernels.bits import lowest_bit, natural, rarely
from paleale.kernels.compiler import Record, inline
from paleale.kernels.dispatch import outlined
from paleale.kernels.vectors import Vector, any_set, filled, lane, load, select, store

COLOUR_P0, COLOUR_P1, COLOUR_PLAYFIELD, COLOUR_BACKGROUND = range(4)
BLANK_PIXELS = 8
_SCORE, _PRIORITY = 2, 4  # In CTRLPF.
_PAIRS = np.array(PAIRS, np.uint8)

# By the starfield's phase.
_STAR_STEPS = np.array([18, 33, 0, 17])
_STAR_SHAPES = np.array([NORMAL, WIDENED, ABSENT, NORMAL])


@inline
def push_horizon(c: Record, clock: int) -> None:
    c.horizon = max(c.horizon, clock)


@inline
def settle(c: Record) -> None:
    """Bring the beam up to the horizon under the registers as they are."""
    if rarely(c.watch & ~c.collisions != 0):
        _sweep(c)
    c.beam = c.horizon


@outlined
def _sweep(c: Record) -> None:
    beam, end = natural(c.beam), min(c.horizon, c.window_end)
    row = natural(beam - c.window_start) // LINE_CLOCKS
    line_start = c.window_start + row * LINE_CLOCKS
    while beam < end:
        if beam == line_start and row and c.watch & LINE_WORK:
            _cross_boundary(c)
        first = max(beam - line_start - BLANK_CLOCKS, 0)
        last = min(end - line_start - BLANK_CLOCKS, WIDTH)
        if last > 0:
            if c.watch & ~c.collisions & ANY_PAIR and not c.vblank & 2:
                _collide(c, pixels_before(c, last) ^ pixels_before(c, first))
            if c.watch & DRAWING:
                _paint(c, row, first, last, c.blank_end == line_start + BLANK_CLOCKS + BLANK_PIXELS)
            elif not c.watch & ~c.collisions:
                return
        row += 1
        beam = line_start = line_start + LINE_CLOCKS


@outlined
def _cross_boundary(c: Record) -> None:
    if c.mirrored != c.ctrlpf & 1:
        c.mirrored ^= 1
        redraw_playfield(c)
    for player in range(2):
        if c.hidden[player]:
            c.hidden[player] = 0
            place(c, player)
    if c.starfield:
        c.star_phase = (c.star_phase + 1) & 3
        c.position[M0] = (c.position[M0] - _STAR_STEPS[c.star_phase]) % WIDTH
        c.star_shape = _STAR_SHAPES[c.star_phase]
        place(c, M0)
    else:
        c.watch &= ~LINE_WORK


@inline
def _collide(c: Record, span: Vector) -> None:
    open_pairs = c.watch & ~c.collisions & ANY_PAIR
    while open_pairs:
        latch = natural(lowest_bit(open_pairs))
        c.collisions |= any_set(mask_of(c, _PAIRS[latch, 0]) & mask_of(c, _PAIRS[latch, 1]) & span) << latch
        open_pairs &= open_pairs - 1


@inline
def _paint(c: Record, row: int, first: int, last: int, blanked: bool) -> None:
    """Draw pixels `first` to `last` - 1 of a row as three layers over the background."""
    top, middle = mask_of(c, P0) | mask_of(c, M0), mask_of(c, P1) | mask_of(c, M1)
    playfield = mask_of(c, PLAYFIELD)
    bottom = playfield | mask_of(c, BALL)
    if c.ctrlpf & (_SCORE | _PRIORITY):
        # With both bits set, the playfield takes the score colours only while no object is on.
        if c.ctrlpf & _PRIORITY and (not c.ctrlpf & _SCORE or _any_shown(c)):
            top, middle = top & (bottom ^ -1), middle & (bottom ^ -1)
        else:
            top, middle = top | playfield & pixels_before(c, WIDTH // 2), middle | playfield

    lit = -1 if not c.vblank & 2 else 0
    span = pixels_before(c, last) ^ pixels_before(c, first)
    at = (c.side * c.height + row) * WIDTH
    if first < 64:
        pixels = _layered(c, load(c.screens, at, 64), 0, top, middle, bottom, span, lit)
        bar = lane(span, 0) & ((1 << BLANK_PIXELS) - 1) * blanked
        store(c.screens, at, select(bar, 0, pixels))
    if first < 128 and last > 64:
        pixels = _layered(c, load(c.screens, at + 64, 64), 1, top, middle, bottom, span, lit)
        store(c.screens, at + 64, pixels)
    if last > 128:
        end = _layered(c, load(c.screens, at + 128, 32), 2, top, middle, bottom, span, lit)
        store(c.screens, at + 128, end)


@inline
def _layered(
    c: Record,
    old: Vector,
    word: int,
    top: Vector,
    middle: Vector,
    bottom: Vector,
    span: Vector,
    lit: int,
) -> Vector:
    pixels = filled(old, c.colours[COLOUR_BACKGROUND])
    pixels = select(lane(bottom, word), c.colours[COLOUR_PLAYFIELD], pixels)
    pixels = select(lane(middle, word), c.colours[COLOUR_P1], pixels)
    pixels = select(lane(top, word), c.colours[COLOUR_P0], pixels)
    return select(lane(span, word), pixels & lit, old)


@inline
def _any_shown(c: Record) -> bool:
    return (c.shown[P0] | c.shown[P1] | c.shown[M0] | c.shown[M1] | c.shown[BALL]) != 0


@inline
def pixels_reached(c: Record) -> int:
    """How many of the screen's pixels, in reading order, the beam has passed in this frame."""
    row, clock = divmod(min(c.horizon, c.window_end) - c.window_start, LINE_CLOCKS)
    return row * WIDTH + max(clock - BLANK_CLOCKS, 0)
