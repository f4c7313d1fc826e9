"""A stand-in for ale-py's `ALEInterface` that plays on the native console.

Whatever the console lacks, such as another mode, makes it *hand over*: it repeats on a real
interface the calls made since the ROM was loaded, and from then on passes every call to that.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from secrets import randbits
from typing import Any

import numpy as np
from ale_py import ALEInterface, ALEState

from paleale.atari.engine import Bytes
from paleale.atari.games import ACTION_NAMES, Game
from paleale.atari.native.engine import NativeEngine
from paleale.atari.sticky import StickyActions
from paleale.envs.pictures import checked_buffer, picture
from paleale.errors import UsageError

_LONGEST_JOURNAL = 250_000
_SETTINGS = {
    "random_seed": "Int",
    "system_random_seed": "Int",
    "max_num_frames_per_episode": "Int",
    "repeat_action_probability": "Float",
}
# These only describe the game, so the real interface can answer them as it is.
_DESCRIPTIVE = (
    *("getAvailableModes", "getAvailableDifficulties", "getLegalActionSet", "getMinimalActionSet"),
    *("getRAMSize", "getScreenDims", "getBool", "getString", "isSupportedROM", "setLoggerMode"),
)


@dataclass(frozen=True)
class NativeState:
    """What `cloneState` returns. Unlike ale-py's it is exact, and it holds the screen."""

    snapshot: bytes
    frame_number: int
    episode_frame_number: int
    sticky: bytes | None

    def getFrameNumber(self) -> int:
        return self.frame_number

    def getEpisodeFrameNumber(self) -> int:
        return self.episode_frame_number

    def equals(self, other: object) -> bool:
        return self == other


def _until_handover(method: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(method)
    def call(self: NativeInterface, *args: Any, **keywords: Any) -> Any:
        if self.native:
            return method(self, *args, **keywords)
        return getattr(self._real, method.__name__)(*args, **keywords)

    return call


class NativeInterface:
    """Takes the place of `real`, which has just loaded `game` and has no unusual settings.

    Attributes:
        native: Whether the native console is still the one that plays.
    """

    def __init__(self, real: ALEInterface, game: Game) -> None:
        self._real, self._game, self.native = real, game, True
        self._settings = {key: getattr(real, f"get{kind}")(key) for key, kind in _SETTINGS.items()}
        self._mode = real.cloneState().getCurrentMode()
        self._journal: list[tuple[Any, ...]] | None = []  # (times, method, arguments…)
        self._looked = True
        self.loadROM(game.rom_path)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not hasattr(ALEInterface, name):
            raise AttributeError(name)
        if name in _DESCRIPTIVE:
            return getattr(self._real, name)
        return lambda *args, **keywords: getattr(self._hand_over(name), name)(*args, **keywords)

    def _hand_over(self, reason: str) -> ALEInterface:
        if self.native:
            if self._journal is None:
                raise UsageError(
                    f"{reason} needs ale-py, and this game cannot be repeated there: it has gone on too "
                    "long, or a state was restored. Call it straight after make() or reset(seed=…)."
                )
            for times, method, *arguments in self._journal:
                for _ in range(times):
                    getattr(self._real, method)(*arguments)
            self.native, self._journal = False, None
        return self._real

    def _note(self, *entry: Any) -> None:
        if self._journal is not None:
            self._journal.append(entry)
            if len(self._journal) > _LONGEST_JOURNAL:
                self._journal = None

    def _start_journal(self, path: Path | str) -> None:
        self._journal = [(1, f"set{_SETTINGS[key]}", key, value) for key, value in self._settings.items()]
        self._note(1, "loadROM", str(path))

    # Settings, which as in ale-py take effect at the next load

    def _set(self, kind: str, key: str, value: float) -> None:
        if _SETTINGS.get(key) == kind:
            self._settings[key] = int(value) if kind == "Int" else float(np.float32(value))
            self._note(1, f"set{kind}", key, value)
        else:
            getattr(self._hand_over(f"The setting {key}"), f"set{kind}")(key, value)

    @_until_handover
    def setInt(self, key: str, value: int) -> None:
        self._set("Int", key, value)

    @_until_handover
    def setFloat(self, key: str, value: float) -> None:
        self._set("Float", key, value)

    @_until_handover
    def getInt(self, key: str) -> int:
        return self._settings[key] if _SETTINGS.get(key) == "Int" else self._real.getInt(key)

    @_until_handover
    def getFloat(self, key: str) -> float:
        return self._settings[key] if _SETTINGS.get(key) == "Float" else self._real.getFloat(key)

    @_until_handover
    def setMode(self, mode: int) -> None:
        if mode != self._mode:
            self._hand_over("Another mode").setMode(mode)

    @_until_handover
    def setDifficulty(self, difficulty: int) -> None:
        if difficulty != 0 or 0 not in self._real.getAvailableDifficulties():
            self._hand_over("Another difficulty").setDifficulty(difficulty)

    @_until_handover
    def loadROM(self, path: Path | str) -> None:
        settings = self._settings
        if settings["random_seed"] == -1:  # ale-py takes this to mean any seed.
            settings["random_seed"] = randbits(31)
        self._start_journal(path)
        self._sticky = StickyActions(settings["repeat_action_probability"], settings["random_seed"])
        self._engine = NativeEngine(self._game, settings["system_random_seed"], sticky=self._sticky)
        cap = settings["max_num_frames_per_episode"]
        self._cap = cap if cap > 0 else 2**62
        self._frame = self._episode_frame = self._engine.reset_clock
        if (
            Path(path) != self._game.rom_path
            or settings["system_random_seed"] < 0
            or self._cap <= self._frame
        ):
            self._hand_over("That ROM")

    # Playing

    @_until_handover
    def reset_game(self) -> None:
        self._note(1, "reset_game")
        self._engine.reset(self._sticky)
        self._episode_frame = self._engine.reset_clock
        self._frame += self._episode_frame

    @_until_handover
    def act(self, action: Any, paddle_strength: float = 1.0) -> int:
        number = int(getattr(action, "value", action))
        if not 0 <= number < len(ACTION_NAMES) or (paddle_strength != 1 and self._game.has_paddle):
            return self._hand_over("That action").act(action, paddle_strength)
        # Whoever looked at the last frame will probably look at this one.
        draw, self._looked = self._looked, False
        return self.play(number, 1, draw)[0]

    def play(self, action: int, frames: int, draw: bool) -> tuple[int, bool, bool]:
        """Several calls of `act` in one. Returns (reward, game over, truncated)."""
        self._note(frames, "act", action)
        actions = self._sticky.play(action, frames)[: max(0, self._cap - self._episode_frame)]
        reward, played, over = self._engine.play(actions, int(draw))
        self._frame += played
        self._episode_frame += played
        return reward, over, self._episode_frame >= self._cap

    def info(self) -> dict[str, int]:
        lives = self._engine.lives()
        return {"lives": lives, "episode_frame_number": self._episode_frame, "frame_number": self._frame}

    @_until_handover
    def game_over(self, with_truncation: bool = True) -> bool:
        return self._engine.game_over() or (with_truncation and self.game_truncated())

    @_until_handover
    def game_truncated(self) -> bool:
        return self._episode_frame >= self._cap

    @_until_handover
    def lives(self) -> int:
        return self._engine.lives()

    @_until_handover
    def getFrameNumber(self) -> int:
        return self._frame

    @_until_handover
    def getEpisodeFrameNumber(self) -> int:
        return self._episode_frame

    # Looking. Each returns a new array, or fills the one given.

    def _screen(self) -> Bytes:
        self._looked = True
        return self._engine.screen()

    @_until_handover
    def getScreen(self, buffer: Bytes | None = None) -> Bytes | None:
        return _delivered(self._screen().copy(), buffer)

    @_until_handover
    def getScreenRGB(self, buffer: Bytes | None = None) -> Bytes | None:
        drawn = picture(self._screen(), self._game.television, 3, buffer)
        return drawn if buffer is None else None

    @_until_handover
    def getScreenGrayscale(self, buffer: Bytes | None = None) -> Bytes | None:
        drawn = picture(self._screen(), self._game.television, 1, buffer)
        return drawn if buffer is None else None

    @_until_handover
    def getRAM(self, buffer: Bytes | None = None) -> Bytes | None:
        return _delivered(self._engine.ram(), buffer)

    @_until_handover
    def setRAM(self, index: int, value: int) -> None:
        if not (0 <= index < 128 and 0 <= value < 256):
            raise UsageError(f"RAM has bytes 0 to 127, each from 0 to 255, so {index} cannot be {value}.")
        self._note(1, "setRAM", index, value)
        self._engine.console["ram"][index] = value

    # Snapshots

    @_until_handover
    def cloneState(self, include_rng: bool = False) -> NativeState:
        sticky = self._sticky.save() if include_rng else None
        return NativeState(self._engine.save(), self._frame, self._episode_frame, sticky)

    def cloneSystemState(self) -> NativeState | ALEState:
        return self.cloneState(include_rng=True)

    def restoreState(self, state: NativeState | ALEState) -> None:
        if isinstance(state, ALEState):
            if self.native and self._journal is None:
                self._start_journal(self._game.rom_path)
            self._hand_over("ale-py's state").restoreState(state)
            return
        if not self.native:
            raise UsageError("This state is the native console's, and the game has since moved to ale-py.")
        self._engine.restore(state.snapshot)
        self._frame, self._episode_frame, self._journal = state.frame_number, state.episode_frame_number, None
        if state.sticky is not None:
            self._sticky.restore(state.sticky)

    restoreSystemState = restoreState


def _delivered(array: Bytes, buffer: Bytes | None) -> Bytes | None:
    if buffer is None:
        return array
    checked_buffer(buffer, array.shape)[...] = array
    return None
