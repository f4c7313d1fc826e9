"""Full snapshots as bytes. Checkpoints hold them, so the layout is part of the run format.

In order: a tag, the ROM's MD5, the STATE record, the console's generator, both buffers, a CRC-32.
"""

import zlib

import numpy as np

from paleale.atari.engine import Bytes
from paleale.atari.games import WIDTH, Game
from paleale.atari.native.cartridge import bank_count
from paleale.atari.native.frames import refresh_console
from paleale.atari.native.machine import LINE_CLOCKS, STATE_SIZE, STATE_TYPE
from paleale.atari.twister import SAVED_SIZE, Twister
from paleale.errors import UsageError
from paleale.kernels.compiler import Boxed, Record

_TAG = b"paleale console 1"

# The greatest value of each field from which a kernel makes an index, a shift or a divisor.
_LIMITS = {
    **dict.fromkeys(("carry", "mirrored", "reflected", "hidden", "side"), 1),
    **dict.fromkeys(("registers", "playfield", "graphics", "old_graphics", "dpc_top"), 255),
    **dict.fromkeys(("cycle", "horizon", "beam", "paddle"), 2**28),
    "pc": 0xFFFF,
    "position": WIDTH - 1,
    "star_phase": 3,
    "timer_shift": 10,
}


def state_bytes(box: Boxed) -> Bytes:
    """A view of a console's STATE."""
    return box.view(np.uint8)[:STATE_SIZE]


def pack(game: Game, box: Boxed, twister: Twister, screens: Bytes) -> bytes:
    body = b"".join([_TAG, game.md5.encode(), state_bytes(box).tobytes(), twister.save(), screens.tobytes()])
    return body + zlib.crc32(body).to_bytes(4, "little")


def unpack(saved: bytes, game: Game, box: Boxed, twister: Twister, screens: Bytes) -> None:
    """Put a console in a saved state, or leave it as it is and raise UsageError."""
    header = _TAG + game.md5.encode()
    if not isinstance(saved, bytes) or not saved.startswith(header):
        raise UsageError(f"This is not a snapshot of {game.name} on the native engine.")
    whole = len(saved) == len(header) + STATE_SIZE + SAVED_SIZE + screens.size + 4
    state = np.frombuffer(saved, STATE_TYPE, 1, len(header)) if whole else None
    if (
        state is None
        or zlib.crc32(saved[:-4]).to_bytes(4, "little") != saved[-4:]
        or not _safe(state[0], game)
    ):
        raise UsageError("The snapshot is damaged.")
    twister.restore(saved[len(header) + STATE_SIZE :])
    state_bytes(box)[:] = state.view(np.uint8)
    screens[:] = np.frombuffer(saved[-4 - screens.size : -4], np.uint8).reshape(screens.shape)
    box["owed_pixels"] = box["continued"] = 0
    refresh_console(box)


def _safe(state: Record, game: Game) -> bool:
    limits = _LIMITS | {"bank": bank_count(game.cartridge) - 1}
    start, end = int(state["window_start"]), int(state["window_end"])
    return (
        all(0 <= np.min(state[name]) <= np.max(state[name]) <= most for name, most in limits.items())
        and start in (0, game.top_line * LINE_CLOCKS)
        and end - start == game.height * LINE_CLOCKS
        and start <= state["beam"] <= state["horizon"]
    )
