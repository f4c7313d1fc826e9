"""The TIA's registers. Each write is a program of steps `(cpu, console, value)`."""

import numpy as np

from paleale.atari.games import WIDTH
from paleale.atari.native.beam import BLANK_PIXELS, push_horizon, settle
from paleale.atari.native.controllers import READ_FIRE, read_paddle
from paleale.atari.native.machine import BLANK_CLOCKS, LINE_CLOCKS, LINE_CYCLES
from paleale.atari.native.objects import (
    BALL,
    COPIES,
    DRAWING,
    LINE_WORK,
    M0,
    M1,
    NORMAL,
    P0,
    P1,
    SCALE_BITS,
    graphics_in_use,
    place,
    redraw,
    redraw_playfield,
)
from paleale.kernels.bits import natural, rarely
from paleale.kernels.compiler import Record, inline
from paleale.kernels.dispatch import Program

REGISTER_NAMES = """
VSYNC  VBLANK WSYNC  RSYNC  NUSIZ0 NUSIZ1 COLUP0 COLUP1 COLUPF COLUBK CTRLPF REFP0  REFP1  PF0    PF1    PF2
RESP0  RESP1  RESM0  RESM1  RESBL  AUDC0  AUDC1  AUDF0  AUDF1  AUDV0  AUDV1  GRP0   GRP1   ENAM0  ENAM1  ENABL
HMP0   HMP1   HMM0   HMM1   HMBL   VDELP0 VDELP1 VDELBL RESMP0 RESMP1 HMOVE  HMCLR  CXCLR
""".split()  # noqa: SIM905
WSYNC = REGISTER_NAMES.index("WSYNC")
DISARMED = 2**31 - 1
_SCALE_BITS = np.array(SCALE_BITS)

# A reset this many cycles after an HMOVE, at this clock of the line, lands on this pixel.
_SPECIAL_RESETS = np.array(
    [
        (M0, 20, 69, 8),
        (M1, 3, 18, 3),
        (BALL, 3, 18, 3),
        (BALL, 6, 27, 5),
        (BALL, 7, 30, 6),
        (BALL, 18, 60, 10),
        (BALL, 18, 69, 10),
    ]
)

# Where a player's reset falls in one of its copies, by NUSIZ and distance moved.
_OUTSIDE, _AT_START, _WITHIN = range(3)
_RESET_FALLS = np.zeros((8, WIDTH), np.uint8)
for _layout, _copies in enumerate(COPIES):
    for _start in _copies:
        _RESET_FALLS[_layout, _start : _start + 4] = _AT_START
        _RESET_FALLS[_layout, _start + 4 : _start + 4 + (8 << SCALE_BITS[_layout])] = _WITHIN


@inline
def _line_clock(cpu: Record) -> int:
    return 3 * (natural(cpu.cycle) % LINE_CYCLES)


@inline
def halt(cpu: Record, c: Record) -> None:
    """Stop the CPU once this instruction is complete."""
    c.halted = 1
    c.unused += cpu.left
    cpu.left = 0


@inline
def _access(cpu: Record, c: Record, value: int, delay: int) -> None:
    """What every write does. It takes effect `delay` clocks from now."""
    push_horizon(c, 3 * cpu.cycle + delay)
    if rarely(cpu.cycle >= c.pause_cycle):
        if cpu.cycle > c.last_cycle:  # Too many lines without a VSYNC.
            c.mid_frame = 0
        halt(cpu, c)


@inline
def _vsync(cpu: Record, c: Record, value: int) -> None:
    if value & 2:
        c.vsync_deadline = 3 * cpu.cycle + LINE_CLOCKS
    elif 3 * cpu.cycle >= c.vsync_deadline:
        c.vsync_deadline, c.mid_frame = DISARMED, 0
        halt(cpu, c)


@inline
def _vblank(cpu: Record, c: Record, value: int) -> None:
    settle(c)
    if c.vblank & ~value & 0x80:
        c.dump_released = cpu.cycle
    c.vblank = value & 0x82


@inline
def _wsync(cpu: Record, c: Record, value: int) -> None:
    cpu.cycle = natural(cpu.cycle + LINE_CYCLES - 1) // LINE_CYCLES * LINE_CYCLES


@inline
def _nusiz(cpu: Record, c: Record, value: int, player: int) -> None:
    starry = player == P0 and (c.starfield or c.star_shape)
    if c.nusiz[player] != value & 0x37 or c.hidden[player] or starry:
        settle(c)
        c.nusiz[player], c.hidden[player] = value & 0x37, 0
        if player == P0:
            c.star_shape = NORMAL
        place(c, player)
        place(c, M0 + player)


@inline
def _colour(cpu: Record, c: Record, value: int, which: int) -> None:
    colour = value & 0xFE | c.odd_frame
    if rarely(c.watch & DRAWING != 0) and colour != c.colours[which]:
        settle(c)
    c.colours[which] = colour


@inline
def _ctrlpf(cpu: Record, c: Record, value: int) -> None:
    if value & 0x37 == c.ctrlpf and c.mirrored == value & 1:
        return
    settle(c)
    resized = (c.ctrlpf ^ value) & 0x30
    c.ctrlpf = value & 0x37
    if resized:
        place(c, BALL)
    if c.mirrored != value & 1:
        if _line_clock(cpu) < BLANK_CLOCKS + 79:
            c.mirrored = value & 1
            redraw_playfield(c)
        else:
            c.watch |= LINE_WORK


@inline
def _reflect(cpu: Record, c: Record, value: int, player: int) -> None:
    if c.reflected[player] != value >> 3 & 1:
        settle(c)
        c.reflected[player] ^= 1
        place(c, player)


@inline
def _playfield(cpu: Record, c: Record, value: int, number: int) -> None:
    push_horizon(c, 3 * cpu.cycle + 2 + (cpu.cycle + 2 & 3))  # 4, 5, 2 or 3 clocks.
    if c.playfield[number] != value:
        settle(c)
        c.playfield[number] = value
        redraw_playfield(c)


@inline
def _reset_player(cpu: Record, c: Record, value: int, player: int) -> None:
    clock = _line_clock(cpu)
    position = 3 if clock < BLANK_CLOCKS else natural(clock - 63) % WIDTH
    falls = _RESET_FALLS[c.nusiz[player] & 7, natural(position - c.position[player] + WIDTH) % WIDTH]
    if falls == _WITHIN:
        push_horizon(c, 3 * cpu.cycle + 11)
    settle(c)
    c.position[player], c.hidden[player] = position, falls != _AT_START
    c.watch |= LINE_WORK
    place(c, player)


@inline
def _reset_object(cpu: Record, c: Record, value: int, thing: int) -> None:
    clock = _line_clock(cpu)
    position = 2 if clock < BLANK_CLOCKS else natural(clock - 64) % WIDTH
    for i in range(len(_SPECIAL_RESETS)):
        special = _SPECIAL_RESETS[i]
        if special[0] == thing and 3 * (cpu.cycle - special[1]) == c.last_hmove and special[2] == clock:
            position = special[3]
    settle(c)
    c.position[thing] = position
    if thing == M0:
        c.star_shape = NORMAL
    place(c, thing)


@inline
def _show(cpu: Record, c: Record, value: int, thing: int) -> None:
    """Apply whatever the steps before this did to an object's graphics."""
    graphics = graphics_in_use(c, thing)
    if graphics != c.shown[thing]:
        settle(c)
        c.shown[thing] = graphics
        redraw(c, thing)


@inline
def _graphics(cpu: Record, c: Record, value: int, player: int) -> None:
    c.graphics[player] = value
    c.old_graphics[1 - player] = c.graphics[1 - player]
    if player == P1:
        c.old_graphics[BALL] = c.graphics[BALL]


@inline
def _enable(cpu: Record, c: Record, value: int, thing: int) -> None:
    c.graphics[thing] = 255 * (value >> 1 & 1)


@inline
def _delay(cpu: Record, c: Record, value: int, thing: int) -> None:
    c.delayed[thing] = value & 1


@inline
def _lock_missile(cpu: Record, c: Record, value: int, player: int) -> None:
    if c.locked[player] and not value & 2:
        settle(c)
        centre = 4 << _SCALE_BITS[c.nusiz[player] & 7]
        c.position[M0 + player] = natural(c.position[player] + centre) % WIDTH
        if player == P0:
            c.star_shape = NORMAL
        place(c, M0 + player)
    c.locked[player] = value >> 1 & 1


@inline
def _motion(cpu: Record, c: Record, value: int, thing: int) -> None:
    # Cosmic Ark's starfield: lowering missile 0's motion just as HMOVE counts it out.
    if thing == M0 and rarely(c.motion[M0] == 7 and value >> 4 == 6 and 3 * (cpu.cycle - 21) == c.last_hmove):
        settle(c)
        c.starfield, c.star_phase = 1, 0
        c.watch |= LINE_WORK
    c.motion[thing] = value >> 4


@inline
def _hmove(cpu: Record, c: Record, value: int) -> None:
    settle(c)
    cycle = natural(cpu.cycle) % LINE_CYCLES
    if c.hmove_blank and (cycle <= 20 or cycle == 75):
        # The bar is the next pixels 0-7 that the beam completes.
        bar_end = BLANK_CLOCKS + BLANK_PIXELS
        c.blank_end = natural(c.horizon + LINE_CLOCKS - bar_end) // LINE_CLOCKS * LINE_CLOCKS + bar_end
    c.last_hmove, c.starfield = 3 * cpu.cycle, 0
    for thing in range(5):
        displacement = c.displacements[cycle, c.motion[thing] & 15]
        if displacement | (c.hidden[thing] if thing <= P1 else c.star_shape if thing == M0 else 0):
            c.position[thing] = natural(c.position[thing] + displacement + WIDTH) % WIDTH
            if thing <= P1:
                c.hidden[thing] = 0
            elif thing == M0:
                c.star_shape = NORMAL
            place(c, thing)


@inline
def _clear_motion(cpu: Record, c: Record, value: int) -> None:
    for thing in range(5):
        c.motion[thing] = 0


@inline
def _clear_collisions(cpu: Record, c: Record, value: int) -> None:
    settle(c)
    c.collisions = 0


def _write(delay: int, *steps: object) -> Program:
    return (_access, delay), *steps


_PLAYERS, _MISSILES, _MOVABLE = {"0": P0, "1": P1}, {"0": M0, "1": M1}, ("P0", "P1", "M0", "M1", "BL")
_EFFECTS = {
    "VSYNC": _write(0, _vsync),
    "VBLANK": _write(1, _vblank),
    "WSYNC": _write(0, _wsync),
    **{f"NUSIZ{n}": _write(8, (_nusiz, player)) for n, player in _PLAYERS.items()},
    **{f"COLU{name}": _write(0, (_colour, which)) for which, name in enumerate(("P0", "P1", "PF", "BK"))},
    "CTRLPF": _write(0, _ctrlpf),
    **{f"REFP{n}": _write(1, (_reflect, player)) for n, player in _PLAYERS.items()},
    **{f"PF{number}": _write(0, (_playfield, number)) for number in range(3)},
    **{f"RESP{n}": _write(0, (_reset_player, player)) for n, player in _PLAYERS.items()},
    **{f"RESM{n}": _write(8, (_reset_object, missile)) for n, missile in _MISSILES.items()},
    "RESBL": _write(0, (_reset_object, BALL)),
    "GRP0": _write(1, (_graphics, P0), (_show, P0), (_show, P1)),
    "GRP1": _write(1, (_graphics, P1), (_show, P0), (_show, P1), (_show, BALL)),
    **{f"ENA{_MOVABLE[thing]}": _write(0, (_enable, thing), (_show, thing)) for thing in (M0, M1, BALL)},
    **{f"HM{name}": _write(0, (_motion, thing)) for thing, name in enumerate(_MOVABLE)},
    **{f"VDEL{_MOVABLE[thing]}": _write(0, (_delay, thing), (_show, thing)) for thing in (P0, P1, BALL)},
    **{f"RESMP{n}": _write(0, (_lock_missile, p), (_show, M0 + p)) for n, p in _PLAYERS.items()},
    "HMOVE": _write(0, _hmove),
    "HMCLR": _write(0, _clear_motion),
    "CXCLR": _write(0, _clear_collisions),
}
# By address. RSYNC, sound and the addresses past these do only what every write does.
WRITES = [*(_EFFECTS.get(name, _write(0)) for name in REGISTER_NAMES), _write(0)]
NO_REGISTER = len(REGISTER_NAMES)


@inline
def read_tia(c: Record, register: int) -> int:
    """Bits 7 and 6 of a register. The TIA leaves the other six as they were on the bus."""
    push_horizon(c, 3 * c.cycle)
    if register < 8:
        settle(c)
        return (c.collisions >> 2 * register & 3) << 6
    if register < 12:
        return read_paddle(c, register - 8)
    if register < 14:
        c.inputs_read |= READ_FIRE
        return c.fire[register - 12]
    return 0
