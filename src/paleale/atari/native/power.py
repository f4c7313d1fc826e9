"""Power-on and reset, as ale-py performs them.

A reset is not a cold start: RAM survives it, and the timer's value is drawn afresh.
"""

from functools import cache

import numpy as np

from paleale.atari.games import ACTION_NAMES, NOOP, Game
from paleale.atari.native import controllers
from paleale.atari.native.cartridge import SCHEMES, image_index, insert_cartridge, read_cartridge
from paleale.atari.native.controllers import RESET, SELECT
from paleale.atari.native.cpu import decode, run_cpu
from paleale.atari.native.frames import IGNORE_RULES, OBEY_RULES, UPDATE_RULES, play, refresh
from paleale.atari.native.machine import CONSOLE, LINE_CLOCKS, LINE_CYCLES, STATE, S
from paleale.atari.native.objects import tables
from paleale.atari.native.rules import compile_condition, compile_rules, holds, rules_of
from paleale.atari.native.tia import DISARMED
from paleale.atari.sticky import StickyActions
from paleale.atari.twister import Twister
from paleale.errors import PalealeError
from paleale.kernels.compiler import Boxed, Record, kernel
from paleale.kernels.memory import zeros
from paleale.kernels.records import address_of

_LAST_LINES = {"NTSC": 290, "PAL": 342}
_USUAL_HEIGHT = 210
_SETTLING_FRAMES = 60
_RESET_FRAMES = 4
_MOST_REPEATS = 100_000
_SURVIVES_RESET = ("ram", "mid_frame", "greyed", "side", "memory", "dpc_")
_CLEARED = [field[0] for field in STATE if not field[0].startswith(_SURVIVES_RESET)]


@cache
def _cpu_address() -> int:
    return address_of(run_cpu, CONSOLE)


def build_console(game: Game, rom: bytes) -> Boxed:
    """A console with a cartridge in it, not yet switched on."""
    box = zeros(1, CONSOLE)
    console = box[0]
    for name, table in tables().items():
        console[name] = table
    insert_cartridge(console, game.cartridge, rom)
    decode(console)
    code, _ = compile_rules(game.name)
    console["rules"][: len(code)], console["rule_count"] = code, len(code)
    console["played_as"] = np.arange(SELECT + 1)
    console["played_as"][rules_of(game.name).get("noop", [])] = NOOP
    console["top_line"], console["hmove_blank"] = game.top_line, game.hmove_blank
    console["run_cpu"] = _cpu_address()
    _wire(console, game, detecting=False)
    return box


def _wire(console: Record, game: Game, detecting: bool) -> None:
    """While ale-py detects a game's television format, it is wired a little differently."""
    television = "NTSC" if detecting else game.television
    console["pal"] = television == "PAL"
    console["height"] = game.height if television == game.television else _USUAL_HEIGHT
    console["last_cycle"] = (_LAST_LINES[television] + 1) * LINE_CYCLES - 1
    console["pins"] = controllers.pins(game)
    if detecting and game.name == "amidar":
        console["pins"][:, 1] |= 0xC0  # Both difficulty switches.
    controllers.wire_paddles(console, game, connected=not detecting)


def power_on(box: Boxed, game: Game, twister: Twister) -> None:
    """All that `loadROM` does before its `reset_game`."""
    console = box[0]
    console["ram"] = twister.draw(129)[:128].astype(np.uint8)
    console["dpc_random"] = 1
    _wire(console, game, detecting=True)
    _hardware_reset(box, game, twister)
    play(box, bytes(_SETTLING_FRAMES), 0, IGNORE_RULES)
    _wire(console, game, detecting=False)
    _hardware_reset(box, game, twister)


def _hardware_reset(box: Boxed, game: Game, twister: Twister) -> None:
    console, scheme = box[0], SCHEMES[game.cartridge]
    for name in (*_CLEARED, "screens", "owed_pixels"):
        console[name] = 0
    console["timer_value"], console["timer_shift"] = 25 + twister.draw(1)[0] % 75, 6
    if scheme.ram:
        console["cartridge_ram"] = twister.draw(128).astype(np.uint8)
    console["bank"], console["paddle"] = scheme.first_bank, controllers.paddle_middle(game)
    console["vsync_deadline"] = DISARMED
    console["window_end"] = console["height"] * LINE_CLOCKS  # Used only if a frame is unfinished.
    console["registers"][S], console["nz"] = 0xFF, 1
    _start_cpu(box)


@kernel
def _start_cpu(box: Boxed) -> None:
    c = box[0]
    refresh(c)
    for byte in range(2):
        plain = np.int64(c.data[image_index(c, 0xFFFC + byte)])
        c.pc |= (plain if plain >= 0 else read_cartridge(c, 0xFFFC + byte)) << 8 * byte


def reset_game(box: Boxed, game: Game, twister: Twister, sticky: StickyActions | None) -> int:
    """Restart the machine and follow the game's recipe. Return what that adds to the episode's clock."""
    rules = rules_of(game.name)
    _hardware_reset(box, game, twister)
    play(box, bytes(_SETTLING_FRAMES), 0, IGNORE_RULES)
    _press_reset(box, IGNORE_RULES, sticky)
    _, memory = compile_rules(game.name)
    box[0]["memory"][: len(memory)] = memory
    clock = sum(_follow(box, step, sticky) for step in rules.get("setup", []))
    _press_reset(box, UPDATE_RULES, sticky)
    play(box, _actions(rules.get("start", [])), 0, UPDATE_RULES)
    return clock


def _press_reset(box: Boxed, rules: int, sticky: StickyActions | None) -> None:
    play(box, bytes([RESET]) * _RESET_FRAMES, 0, rules)
    if sticky:
        sticky.held = NOOP


def _follow(box: Boxed, step: str, sticky: StickyActions | None) -> int:
    command, _, condition = step.partition(" until ")
    verb, *words = command.split()

    def once() -> int:
        if verb == "reset":
            _press_reset(box, UPDATE_RULES, sticky)
            return 0
        if verb == "select":
            play(box, bytes([SELECT]) * int(words[0]), 0, IGNORE_RULES)
            play(box, bytes([NOOP]), 0, UPDATE_RULES)
            return 1
        actions = _actions(words)
        if sticky:
            actions = b"".join(sticky.play(action, 1) for action in actions)
        play(box, actions, 0, OBEY_RULES)
        return len(actions)

    if not condition:
        return once()
    code, clock = compile_condition(condition, box["ram"].tobytes()), 0
    for _ in range(_MOST_REPEATS):
        if holds(box, code):
            return clock
        clock += once()
    raise PalealeError(f"The game did not start: its menu never got past {step!r}.")


def _actions(words: list[str]) -> bytes:
    """Such as ["FIRE", "NOOP*5"], as a byte per frame."""
    repeats = (word.partition("*") for word in words)
    return b"".join(
        bytes([(*ACTION_NAMES, "RESET").index(name)]) * int(times or 1) for name, _, times in repeats
    )
