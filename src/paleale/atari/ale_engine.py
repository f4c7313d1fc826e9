"""The engine that runs on ale-py."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from ale_py import ALEInterface, ALEState, LoggerMode

from paleale.atari.engine import DEFAULT_CONSOLE_SEED, Bytes, Successors
from paleale.atari.games import WIDTH, Game


def load_ale(rom: Path, **settings: float) -> ALEInterface:
    """ale-py with a ROM loaded, one frame a step, and no sticky actions unless `settings` ask."""
    ALEInterface.setLoggerMode(LoggerMode.Error)
    ale = ALEInterface()
    setters: dict[type, Any] = {bool: ale.setBool, int: ale.setInt, float: ale.setFloat}
    plain = {"random_seed": 0, "frame_skip": 1, "repeat_action_probability": 0.0, "color_averaging": False}
    for key, value in (plain | settings).items():
        setters[type(value)](key, value)
    ale.loadROM(str(rom))
    return ale


class AleEngine:
    name = "ale"

    def __init__(self, game: Game, console_seed: int = DEFAULT_CONSOLE_SEED) -> None:
        self.game = game
        self.ale = load_ale(game.rom_path, system_random_seed=console_seed)
        self._screens = np.zeros((2, game.height, WIDTH), np.uint8)
        self._latest, self._earlier = self._screens
        self.ale.getScreen(self._latest)

    def reset(self) -> None:
        self.ale.reset_game()
        self.ale.getScreen(self._latest)

    def play(self, actions: bytes, draw: int) -> tuple[int, int, bool]:
        ale = self.ale
        reward = frames = 0
        over = ale.game_over()
        for action in actions:
            if over:
                break
            if draw == 2:  # Any frame may turn out to be the game's last.
                ale.getScreen(self._earlier)
            reward += ale.act(action)
            frames += 1
            over = ale.game_over()
        if draw:
            ale.getScreen(self._latest)
        return reward, frames, over

    def screen(self) -> Bytes:
        return self._latest

    def last_two_screens(self) -> Bytes:
        return self._screens

    def ram(self) -> Bytes:
        return self.ale.getRAM()

    def lives(self) -> int:
        return self.ale.lives()

    def save(self) -> bytes:
        return self.ale.cloneState().serialize()

    def restore(self, saved: bytes) -> None:
        self.ale.restoreState(ALEState(saved))

    def copy(self) -> AleEngine:
        twin = AleEngine(self.game)
        twin.restore(self.save())
        return twin

    def expander(self, actions: Sequence[int], frame_skip: int, identity: str) -> AleExpander:
        if identity != "ram":
            raise ValueError("ale-py's snapshots leave out part of the machine")
        return AleExpander(self, actions, frame_skip)


class AleExpander:
    """Expands states by restoring ale-py's snapshots, which are slightly inexact."""

    batch_size = 128
    thread_safe = False

    def __init__(self, engine: AleEngine, actions: Sequence[int], frame_skip: int) -> None:
        self._engine, self._actions, self._frame_skip = engine, actions, frame_skip
        snapshot = engine.save()
        self._beyond_ram = _state_beyond_ram(engine.game, snapshot)
        self.start = _stacked({self._key(): (0, snapshot, engine.ale.game_over())}, [[0]])

    def expand(self, snapshots: Bytes) -> Successors:
        ale = self._engine.ale
        found: dict[bytes, tuple[int, bytes, bool]] = {}
        rows = []
        for snapshot in snapshots:
            state = ALEState(snapshot.tobytes())
            row = []
            for action in self._actions:
                ale.restoreState(state)
                for _ in range(self._frame_skip):
                    ale.act(action)
                key = self._key()
                if key not in found:  # A snapshot costs a quarter of a frame, so skip repeats.
                    found[key] = len(found), self._engine.save(), ale.game_over()
                row.append(found[key][0])
            rows.append(row)
        return _stacked(found, rows)

    def ram_keys(self, snapshots: Bytes) -> Bytes:
        keys = []
        for snapshot in snapshots:
            self._engine.restore(snapshot.tobytes())
            keys.append(np.frombuffer(self._key(), np.uint8))
        return np.array(keys)

    def _key(self) -> bytes:
        ram = self._engine.ale.getRAM().tobytes()
        return ram + self._engine.save()[self._beyond_ram] if self._beyond_ram else ram


def _state_beyond_ram(game: Game, snapshot: bytes) -> slice | None:
    """Where a snapshot holds the paddle or klax's cartridge RAM, which count as state."""
    if game.has_paddle:
        return slice(0, 4)
    if game.name == "klax":
        # After the cartridge's name come its bank, the RAM's size, and 32 bits for each byte.
        first = snapshot.rindex(game.cartridge.encode()) + len(game.cartridge) + 8
        return slice(first, first + 4 * 128, 4)
    return None


def _stacked(found: dict[bytes, tuple[int, bytes, bool]], rows: list[list[int]]) -> Successors:
    _, snapshots, over = zip(*found.values(), strict=True)
    return Successors(
        snapshots=np.frombuffer(b"".join(snapshots), np.uint8).reshape(len(found), -1),
        keys=np.frombuffer(bytearray().join(found), np.uint8).reshape(len(found), -1),
        over=np.array(over),
        rows=np.array(rows, np.int32),
    )
