"""Frames: where they begin and end, and how those that nobody looks at are left undrawn.

A frame ends with its VSYNC, or with a TIA write too many lines down. After 25,000 instructions
ale-py stops anyway, and the next step carries on with the same frame.

There are two buffers, used in turn and never cleared, so a frame that stops short shows the
pixels of two frames earlier. An undrawn frame therefore leaves a *debt* on its buffer: a copy of
the machine from before it ran. A later frame that covers as much cancels the debt. Otherwise, and
whenever the buffer is looked at, the debt is paid by running that frame again.
"""

from paleale.atari.games import WIDTH
from paleale.atari.native.beam import BLANK_PIXELS, pixels_reached, settle
from paleale.atari.native.cartridge import map_bank
from paleale.atari.native.controllers import RESET, hold
from paleale.atari.native.machine import BLANK_CLOCKS, LINE_CLOCKS, LINE_CYCLES, MACHINE_SIZE
from paleale.atari.native.objects import DRAWING, rebuild_objects
from paleale.atari.native.rules import OVER, REWARD, run_rules
from paleale.kernels.bits import signed
from paleale.kernels.compiler import Boxed, Record, inline, kernel, subroutine
from paleale.kernels.dispatch import outlined
from paleale.kernels.records import call_at, copy_bytes

STEP_INSTRUCTIONS = 25_000
_BEFORE_FRAME, _BEFORE_PAYING = range(2)

# How `play` treats the game's rules: it stops at game over, only updates them, or ignores them.
OBEY_RULES, UPDATE_RULES, IGNORE_RULES = range(3)


@kernel
def refresh_console(box: Boxed) -> None:
    refresh(box[0])


@outlined
def refresh(c: Record) -> None:
    """Rebuild all that is derived from the state."""
    map_bank(c)
    rebuild_objects(c)


@outlined
def begin_step(c: Record) -> None:
    c.left, c.pause_cycle = STEP_INSTRUCTIONS, c.last_cycle + 1
    if c.mid_frame:
        return
    c.mid_frame, c.greyed, c.side = 1, 0, c.side ^ 1
    lines, c.origin = divmod(c.cycle, LINE_CYCLES)
    passed = lines * LINE_CYCLES
    c.cycle -= passed
    c.timer_started -= passed
    c.dump_released -= passed
    c.music_read -= passed
    c.vsync_deadline -= 3 * passed
    c.last_hmove -= 3 * passed

    bar_waits = c.blank_end > min(c.horizon, c.window_end)
    c.window_start = c.horizon = c.beam = c.top_line * LINE_CLOCKS
    c.window_end = c.window_start + c.height * LINE_CLOCKS
    c.blank_end = (c.window_start + BLANK_CLOCKS + BLANK_PIXELS) * bar_waits
    # A PAL television loses colour after a frame with an odd number of lines.
    c.odd_frame = lines & c.pal
    for which in range(4):
        c.colours[which] = c.colours[which] & 0xFE | c.odd_frame


@inline
def run(c: Record) -> None:
    call_at(c.run_cpu, c)


@outlined
def end_step(c: Record) -> None:
    settle(c)
    if c.mid_frame and not c.greyed:
        c.greyed = 1
        if c.watch & DRAWING:  # ale-py greys out the rest of a frame that it leaves unfinished.
            screen = c.screens[c.side * c.height :]
            for row in range(max(c.cycle // LINE_CYCLES - c.top_line, 0), c.height):
                for x in range(WIDTH):
                    screen[row, x] = (screen[row, x] & 15) >> 1


@outlined
def _run_step(c: Record, draw: bool) -> None:
    c.watch = c.watch & ~DRAWING | DRAWING * draw
    begin_step(c)
    run(c)
    end_step(c)


@kernel
def update_buffer(box: Boxed, side: int) -> None:
    _pay_debt(box[0], side)


@subroutine
def _pay_debt(c: Record, side: int) -> None:
    if c.owed_pixels[side]:
        copy_bytes(c.spare_machines[_BEFORE_PAYING], c, MACHINE_SIZE)
        copy_bytes(c, c.debts[side], MACHINE_SIZE)
        _run_step(c, True)
        copy_bytes(c, c.spare_machines[_BEFORE_PAYING], MACHINE_SIZE)
        c.owed_pixels[side] = 0


@inline
def _step(c: Record, draw: bool) -> None:
    c.continued = c.mid_frame
    if c.mid_frame:  # An unfinished frame is always drawn, so its buffer owes nothing.
        copy_bytes(c.screens[2 * c.height], c.screens[c.side * c.height], c.height * WIDTH)
        _run_step(c, True)
        return
    before = c.spare_machines[_BEFORE_FRAME]
    copy_bytes(before, c, MACHINE_SIZE)
    _run_step(c, draw)
    side, pixels = signed(c.side), pixels_reached(c)
    if c.mid_frame or pixels < c.owed_pixels[side]:
        misdrawn = c.owed_pixels[side] or not draw
        _pay_debt(c, side)
        draw |= c.mid_frame != 0
        if draw and misdrawn:
            copy_bytes(c, before, MACHINE_SIZE)
            _run_step(c, draw)
    c.owed_pixels[side] = 0 if draw else pixels
    if not draw:
        copy_bytes(c.debts[side], before, MACHINE_SIZE)


@kernel
def play(box: Boxed, actions: bytes, draw: int, rules: int) -> tuple[int, int, bool]:
    """Run a step per action and draw the last `draw`. Return (reward, steps run, game over).

    Returns -1 steps, having run none, if an action is not one.
    """
    c = box[0]
    for action in actions:
        if action >= (RESET if rules == OBEY_RULES else len(c.pins)):
            return 0, -1, False
    reward = steps = 0
    while steps < len(actions) and not (rules == OBEY_RULES and c.memory[OVER]):
        hold(c, c.played_as[actions[steps]] if rules == OBEY_RULES else actions[steps])
        steps += 1
        _step(c, len(actions) - steps < draw)
        if rules != IGNORE_RULES:
            run_rules(c, c.rules[:], c.rule_count)
            reward += c.memory[REWARD]
    return reward, steps, c.memory[OVER] != 0
