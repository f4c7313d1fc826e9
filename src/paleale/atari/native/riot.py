"""The RIOT chip's ports and timer. Its RAM is read and written directly by the bus."""

from paleale.atari.native.controllers import READ_SWCHA
from paleale.kernels.bits import natural
from paleale.kernels.compiler import Record, inline

_INTERVAL_SHIFTS = (0, 3, 6, 10)

# What a loop that does nothing but read the timer is waiting for.
UNTIL_ZERO, UNTIL_NEGATIVE, UNTIL_POSITIVE, UNTIL_FLAG = range(4)


@inline
def write_riot(c: Record, address: int, value: int) -> None:
    if address & 7 == 1:
        c.swacnt = value
    elif address & 0x14 == 0x14:
        c.timer_value, c.timer_shift = value, _INTERVAL_SHIFTS[address & 3]
        c.timer_started, c.timer_seen = c.cycle, 0


@inline
def read_riot(c: Record, address: int) -> int:
    register = address & 7
    if register == 0:
        c.inputs_read |= READ_SWCHA
        return c.swcha
    if register < 4:
        return c.swacnt if register == 1 else c.swchb if register == 2 else 0

    elapsed, span = c.cycle - 1 - c.timer_started, c.timer_value << c.timer_shift
    if register & 1:  # TIMINT
        return 0x80 if elapsed == span or (elapsed > span and not c.timer_seen) else 0
    if elapsed <= span:
        return c.timer_value - 1 - (elapsed >> c.timer_shift) & 0xFF
    # From the first late read on, ale-py's timer falls once per interval and not once per cycle.
    if not c.timer_seen:
        c.timer_seen, c.timer_lateness = 1, elapsed + 1 - span
    return c.timer_value - (elapsed >> c.timer_shift) - c.timer_lateness & 0xFF


@inline
def skip_timer_wait(cpu: Record, c: Record, operand: int, until: int) -> None:
    """Jump over the rounds of a `load timer; branch back` loop that are sure to go round again."""
    period = 7 + ((cpu.pc ^ cpu.pc + 5) > 0xFF)
    elapsed = cpu.cycle + 3 - c.timer_started  # At the load that is about to happen.
    least = 1 if until == UNTIL_ZERO else 128 if until == UNTIL_POSITIVE else 0  # To go round again.
    remaining = (c.timer_value - least << c.timer_shift) - elapsed
    if remaining > 0 and elapsed >= 0 and (until != UNTIL_NEGATIVE or remaining <= 128 << c.timer_shift):
        rounds = min(natural(remaining + period - 1) // natural(period), natural(cpu.left - 1) // 2)
        cpu.cycle += rounds * period
        cpu.left -= 2 * rounds
