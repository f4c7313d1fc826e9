"""The engine that runs on the native console."""

import copy
import hashlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from paleale.atari.engine import DEFAULT_CONSOLE_SEED, Bytes, Expander
from paleale.atari.games import Game
from paleale.atari.native.frames import OBEY_RULES, play, update_buffer
from paleale.atari.native.power import build_console, power_on, reset_game
from paleale.atari.native.rules import LIVES, OVER, rules_of
from paleale.atari.native.snapshots import pack, unpack
from paleale.atari.sticky import StickyActions
from paleale.atari.twister import Twister
from paleale.errors import PalealeError, UsageError


class NativeEngine:
    """See `Engine`. Here `draw` is only a hint: any screen that is asked for is right.

    Attributes:
        reset_clock: What ale-py's episode frame number is after the last reset.
    """

    name = "native"

    def __init__(
        self,
        game: Game,
        console_seed: int = DEFAULT_CONSOLE_SEED,
        rom: bytes | None = None,
        sticky: StickyActions | None = None,
    ) -> None:
        self.game = game
        self._attach(rom)
        self._twister = Twister(console_seed)
        power_on(self.box, game, self._twister)
        self.reset(sticky)

    def _attach(self, rom: bytes | None) -> None:
        self._rom = rom
        if rom is None:
            rom = self.game.rom_path.read_bytes()
            if hashlib.md5(rom, usedforsecurity=False).hexdigest() != self.game.md5:
                raise PalealeError(f"{self.game.rom_path} is not the ROM that ale-py 0.12.1 ships.")
        self.box = build_console(self.game, rom)
        self.console = console = self.box[0]
        self._ram, self._memory, self._owed = (
            console["ram"],
            console["memory"],
            console["owed_pixels"],
        )
        screens = console["screens"][: 3 * self.game.height].reshape(3, self.game.height, -1)
        self._screens, self._screen_before, self._continued = screens[:2], screens[2], self.box["continued"]

    def reset(self, sticky: StickyActions | None = None) -> None:
        """With `sticky`, the moves of a game's start-up recipe may stick, as they do in ale-py."""
        self.reset_clock = reset_game(self.box, self.game, self._twister, sticky)

    def play(self, actions: bytes, draw: int = 0) -> tuple[int, int, bool]:
        result = play(self.box, bytes(actions), draw, OBEY_RULES)
        if result[1] < 0:
            raise UsageError(f"An action is a number from 0 to 17, not {max(actions)}.")
        return result

    def screen(self) -> Bytes:
        side = int(self.console["side"])
        if self._owed[side]:
            update_buffer(self.box, side)
        return self._screens[side]

    def last_two_screens(self) -> Bytes:
        if self._continued[0]:
            return np.array([self._screen_before, self.screen()])
        return self._buffers()

    def _buffers(self) -> Bytes:
        for side in range(2):
            if self._owed[side]:
                update_buffer(self.box, side)
        return self._screens

    def ram(self) -> Bytes:
        return self._ram.copy()

    def game_over(self) -> bool:
        return bool(self._memory[OVER])

    def lives(self) -> int:
        over = self._memory[OVER]
        return rules_of(self.game.name).get("lives_when_over", 0) if over else int(self._memory[LIVES])

    def save(self) -> bytes:
        """An exact snapshot: the machine, the console's generator and both frame buffers."""
        return pack(self.game, self.box, self._twister, self._buffers())

    def restore(self, saved: bytes) -> None:
        unpack(saved, self.game, self.box, self._twister, self._screens)

    def copy(self) -> NativeEngine:
        return copy.copy(self)

    def __getstate__(self) -> tuple[Any, ...]:
        return self.game, self._rom, self.reset_clock, self.save()

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.game, rom, self.reset_clock, saved = state
        self._attach(rom)
        self._twister = Twister(0)
        self.restore(saved)

    def expander(self, actions: Sequence[int], frame_skip: int, identity: str) -> Expander:
        from paleale.atari.native.expander import NativeExpander

        return NativeExpander(self.game, self.box, actions, frame_skip, identity)
