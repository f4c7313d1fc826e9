"""What tells two states apart in a search."""

import numpy as np

from paleale.atari.engine import Bytes
from paleale.atari.games import Game
from paleale.atari.native.machine import LINE_CYCLES, RULE_MEMORY, STATE_TYPE
from paleale.atari.native.rules import recalled_places

_HMOVE_MATTERS = 21  # Cycles after an HMOVE in which some writes act differently.
_SLOWEST_PADDLE = 20_000  # More cycles than any paddle takes to charge.


def ram_keys(game: Game, snapshots: Bytes) -> Bytes:
    """RAM, with the paddle if there is one, and with the cartridge's RAM in klax."""
    names = ["ram", *["paddle"] * game.has_paddle, *["cartridge_ram"] * (game.name == "klax")]
    fields = [STATE_TYPE.fields[name] for name in names]  # type: ignore[index]
    return np.hstack([snapshots[:, field[1] : field[1] + field[0].itemsize] for field in fields])


def machine_keys(game: Game, snapshots: Bytes) -> Bytes:
    """The whole state, with each stored time cut down to what later frames can learn from it."""
    keys = snapshots.copy()
    state = keys.view(STATE_TYPE)[:, 0]
    now, finished = state["cycle"].copy(), state["mid_frame"] == 0

    state["last_hmove"] = np.minimum(3 * now - state["last_hmove"], 3 * (_HMOVE_MATTERS + 1))
    state["vsync_deadline"] = np.clip(state["vsync_deadline"] - 3 * now, 0, 2**30)
    charging = game.has_paddle & (state["vblank"] & 0x80 == 0)
    released = np.where(finished, now, state["origin"]) - state["dump_released"]
    state["dump_released"] = np.minimum(released, _SLOWEST_PADDLE) * charging
    state["music_read"] = (now - state["music_read"]) * (game.cartridge == "DPC")

    # Past its end, the timer repeats every 256 intervals.
    shift = state["timer_shift"].astype(np.int64)
    elapsed, late_from = now - state["timer_started"], (state["timer_value"] << shift) + 2
    cyclic = late_from + (elapsed - late_from) % (256 << shift)
    state["timer_started"] = np.minimum(elapsed, cyclic)
    state["timer_lateness"] = state["timer_lateness"] % 256 * state["timer_seen"]

    # Of a finished frame's own times, the next inherits only the phase of the line, whether an
    # HMOVE bar is due, and on PAL whether the number of lines was odd.
    bar_due = state["blank_end"] > np.minimum(state["horizon"], state["window_end"])
    state["blank_end"][finished] = bar_due[finished]
    state["cycle"][finished] %= LINE_CYCLES * (2 if game.television == "PAL" else 1)
    for name in "origin", "horizon", "beam", "window_start", "window_end", "greyed", "odd_frame", "side":
        state[name][finished] = 0
    state["colours"] &= 0xFE

    state["nz"] = 2 * (state["nz"] & 0x8080 != 0) + (state["nz"] & 0xFF != 0)
    state["star_phase"] *= state["starfield"]
    state["memory"] *= np.isin(np.arange(RULE_MEMORY), recalled_places(game.name))
    return keys
