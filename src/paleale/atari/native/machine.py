"""The whole console as one record, so that every part reaches every other through one pointer.

The record has three layers. STATE is the machine itself, and a search's snapshot is a copy of it.
DERIVED is what can be rebuilt from the state, and is kept up to date for speed. The rest is fixed
for a game, or is output or scratch. Fields are signed, because of how Numba mixes integer types.

Time is counted in CPU cycles since line 0 of the frame, or in colour clocks, of which a cycle has 3.
"""

from typing import Any

import numpy as np

from paleale.atari.games import WIDTH

LINE_CYCLES = 76
LINE_CLOCKS = 3 * LINE_CYCLES
BLANK_CLOCKS = LINE_CLOCKS - WIDTH  # Before pixel 0 of a line.
MAX_HEIGHT = 250
MASK_WORDS = 4  # A mask has a bit for each pixel of a line, in the width of a vector.
PAGE = 1024  # The unit in which cartridges switch.
MAX_IMAGE = 17 * PAGE  # The largest cartridge, and a page that stands for all that is not one.
A, X, Y, S = range(4)
RULE_MEMORY = 12
MAX_RULE_STEPS = 1024

Fields = list[tuple[Any, ...]]


def _each(kind: type, names: str, *shape: Any) -> Fields:
    return [(name, kind, *shape) for name in names.split()]


_CPU = [
    ("registers", np.int32, 4),
    *_each(np.int32, "pc bus"),  # The last byte on the bus shows in the low bits of a TIA read.
    # The zero flag is set if the low byte of `nz` is 0, and the negative flag if bit 7 or 15 is 1.
    *_each(np.int32, "nz carry overflow decimal interrupt jammed"),
]
_TIME = [
    *_each(np.int32, "cycle origin"),  # The origin is the cycle at which this frame began.
    *_each(np.int32, "timer_started dump_released music_read"),  # In cycles.
    *_each(np.int32, "vsync_deadline last_hmove"),  # These and the next five are in clocks.
    *_each(np.int32, "window_start window_end"),
    ("horizon", np.int32),  # How far accesses have pushed the beam.
    ("beam", np.int32),  # How far its pixels have been worked out.
    ("blank_end", np.int32),  # Where the black bar of the last HMOVE ends, or 0.
]
_RIOT = [
    ("timer_lateness", np.int32),
    *_each(np.int16, "timer_value timer_shift timer_seen swacnt"),
]
_TIA = [
    ("collisions", np.int32),
    *_each(np.int16, "vblank ctrlpf mirrored odd_frame starfield star_phase star_shape"),
    *_each(np.int16, "nusiz reflected hidden locked", 2),  # By player. Locked is RESMP.
    ("playfield", np.int16, 3),
    ("colours", np.int16, 4),
    # By object. A missile's or ball's graphics are 0 or 255.
    *_each(np.int16, "position motion graphics old_graphics delayed", 5),
]
_CARTRIDGE = [
    *_each(np.int16, "bank dpc_random"),
    *_each(np.int16, "dpc_top dpc_bottom dpc_counter dpc_flag dpc_music", 8),
]
_FRAME = _each(np.int16, "mid_frame greyed side")  # `side` is the buffer being drawn.
_INPUTS = [("paddle", np.int32), *_each(np.int16, "swcha swchb"), ("fire", np.int16, 2)]

STATE: Fields = [
    *_each(np.uint8, "ram cartridge_ram", 128),
    ("music_fraction", np.float64),
    ("memory", np.int32, RULE_MEMORY),  # Of the game's rules.
    *_CPU,
    *_TIME,
    *_RIOT,
    *_TIA,
    *_INPUTS,
    *_CARTRIDGE,
    *_FRAME,
]
_DERIVED: Fields = [
    ("masks", np.int64, (6, MASK_WORDS)),  # The pixels that each object covers.
    ("places", np.int64, (5, MASK_WORDS)),  # Those that it would cover with all graphics bits set.
    ("pages", np.uint16, 64),  # XOR an address with its page's entry to find it in the image.
    ("watch", np.int32),  # Why the beam's pixels cannot simply be skipped.
    ("shown", np.int16, 5),  # The graphics in use, after vertical delay.
    *_each(np.int16, "pattern_row rotation", 2),
]
_RUN: Fields = [
    ("left", np.int64),  # Instructions until the CPU stops.
    ("unused", np.int64),  # What was left when something stopped it early.
    ("halted", np.int64),
    ("pause_cycle", np.int64),  # A TIA write at or after this stops it.
    ("inputs_read", np.int64),
    ("run_cpu", np.int64),  # The address of compiled code.
]
_GAME: Fields = [
    *_each(np.int64, "cartridge top_line height last_cycle pal hmove_blank"),
    *_each(np.int64, "first_hot_spot hot_spots has_cartridge_ram"),
    *_each(np.int64, "paddle_max agents_paddle rule_count"),
    ("paddle_cycles", np.int64, 4),  # How long each of the other paddles takes to charge.
    ("pins", np.int64, (20, 5)),  # By action: SWCHA, SWCHB, both fire buttons, the paddle's turn.
    ("played_as", np.int64, 20),  # Two games play some of the agent's actions as NOOP.
    ("rules", np.int32, (MAX_RULE_STEPS, 4)),
    ("rule_values", np.int64, MAX_RULE_STEPS),
    ("code", np.uint32, MAX_IMAGE),  # The instruction that starts at each byte, ready to run.
    ("data", np.int16, MAX_IMAGE),  # Each byte, or -1 if reading it does more than return it.
    ("image", np.uint8, MAX_IMAGE),
    ("dpc_graphics", np.uint8, 2048),
    ("page_maps", np.uint16, (512, 64)),  # By bank.
]
_TABLES: Fields = [
    ("pixels_before", np.int64, (WIDTH + 2, MASK_WORDS)),
    ("playfield_masks", np.int64, (3, 2, 256, MASK_WORDS)),
    ("shapes", np.int64, (48, 8)),
    ("patterns", np.int64, 3 * 2 * 256),
    ("displacements", np.int8, (LINE_CYCLES, 16)),
]


def _laid_out(*layers: Fields) -> np.dtype[np.void]:
    """Start each layer on a cache line, so that no vector straddles two."""
    fields: Fields = []
    for number, layer in enumerate(layers):
        fields += layer
        last = np.dtype([*fields, ("end", np.uint8)], align=True)
        fields.append((f"padding_{number}", np.uint8, -last.fields["end"][1] % 64 or 64))  # type: ignore[index]
    return np.dtype(fields, align=True)


STATE_TYPE = _laid_out(STATE)
STATE_SIZE = STATE_TYPE.itemsize
MACHINE_SIZE = _laid_out(STATE, _DERIVED).itemsize

_SCREENS: Fields = [
    # End to end: both buffers, and the screen before the last step if it `continued` a frame.
    ("screens", np.uint8, (3 * MAX_HEIGHT, WIDTH)),
    # By buffer: the machine before a frame that has not been drawn, and how many pixels it covers.
    ("debts", np.uint8, (2, MACHINE_SIZE)),
    ("spare_machines", np.uint8, (2, MACHINE_SIZE)),
    ("owed_pixels", np.int64, 2),
    ("continued", np.int64),  # Whether the last step carried on with an unfinished frame.
]

CONSOLE = _laid_out(STATE, _DERIVED, _RUN, _GAME, _TABLES, _SCREENS)

# While the CPU runs, these live in the host's registers. `index` is where `pc` is in the image,
# and `address` where the instruction will write.
REGISTERS = np.dtype(_each(np.int64, "pc index cycle left bus address"), align=True)
