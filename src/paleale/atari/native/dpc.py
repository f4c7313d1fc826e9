"""The DPC chip of Pitfall II: eight data fetchers, three of which can play music, and a random byte."""

from paleale.kernels.bits import count_bits
from paleale.kernels.compiler import Record, inline

REGISTERS_END = 0x80
READABLE_END = 0x40
CLOCKED_FROM = 0xFC0  # ale-py steps the random byte on every read from here up, too.
_FIRST_VOICE = 5


@inline
def step_random(c: Record) -> None:
    c.dpc_random = (c.dpc_random << 1 | ~count_bits(c.dpc_random & 0xB8) & 1) & 0xFF


@inline
def read_dpc(c: Record, offset: int) -> int:
    fetcher, function = offset & 7, offset >> 3
    low = c.dpc_counter[fetcher] & 0xFF
    if low == c.dpc_top[fetcher]:
        c.dpc_flag[fetcher] = 0xFF
    elif low == c.dpc_bottom[fetcher]:
        c.dpc_flag[fetcher] = 0

    if function == 0:
        value = c.dpc_random if fetcher < 4 else _amplitude(c)
    elif function <= 2:
        value = c.dpc_graphics[~c.dpc_counter[fetcher] & 0x7FF] & (
            0xFF if function == 1 else c.dpc_flag[fetcher]
        )
    else:
        value = c.dpc_flag[fetcher] if function == 7 else 0
    if not c.dpc_music[fetcher]:
        c.dpc_counter[fetcher] = c.dpc_counter[fetcher] - 1 & 0x7FF
    return value


@inline
def _amplitude(c: Record) -> int:
    oscillations = 15750.0 * (c.cycle - c.music_read) / 1193191.66666667 + c.music_fraction
    ticks = int(oscillations)
    c.music_read, c.music_fraction = c.cycle, oscillations - ticks
    amplitude = 0
    for voice in range(_FIRST_VOICE, 8):
        if not c.dpc_music[voice]:
            continue
        if ticks > 0:
            top = c.dpc_top[voice]
            low = (c.dpc_counter[voice] & 0xFF) - ticks % (top + 1) if top else 0
            low += (top + 1) * (low < 0)
            c.dpc_counter[voice] = c.dpc_counter[voice] & 0x700 | low
            if low <= c.dpc_bottom[voice]:
                c.dpc_flag[voice] = 0
            elif low <= top:
                c.dpc_flag[voice] = 0xFF
        amplitude += (voice - 1) & c.dpc_flag[voice]
    return amplitude


@inline
def write_dpc(c: Record, offset: int, value: int) -> None:
    fetcher, function = offset & 7, offset >> 3
    if function == 8:
        c.dpc_top[fetcher], c.dpc_flag[fetcher] = value, 0
    elif function == 9:
        c.dpc_bottom[fetcher] = value
    elif function == 10:
        low = c.dpc_top[fetcher] if c.dpc_music[fetcher] else value
        c.dpc_counter[fetcher] = c.dpc_counter[fetcher] & 0x700 | low
    elif function == 11:
        c.dpc_counter[fetcher] = (value & 7) << 8 | c.dpc_counter[fetcher] & 0xFF
        c.dpc_music[fetcher] = fetcher >= _FIRST_VOICE and value & 0x10 != 0
    elif function == 14:
        c.dpc_random = 1
