"""ale-py's Gymnasium environment, on the native console."""

from typing import Any

from ale_py import ALEInterface, AtariEnv, LoggerMode
from gymnasium.spaces import Discrete
from gymnasium.utils import EzPickle

from paleale.atari.games import find_game
from paleale.envs.interface import NativeInterface


class PaleAtariEnv(AtariEnv):
    """Takes `AtariEnv`'s arguments and gives its results. `obs_type` may also be "palette"."""

    ale: Any

    def __init__(
        self,
        game: str,
        mode: int | None = None,
        difficulty: int | None = None,
        obs_type: str = "rgb",
        **options: Any,
    ) -> None:
        found = find_game(game)  # ale-py would end the process on a two-player game.
        self._palette, self._draws = obs_type == "palette", obs_type != "ram"
        ALEInterface.setLoggerMode(LoggerMode.Error)
        stock_type: Any = "grayscale" if self._palette else obs_type  # Its space is the same.
        super().__init__(found.name, None, None, stock_type, **options)
        EzPickle.__init__(self, game, mode, difficulty, obs_type, **options)

        self._console: NativeInterface | None = None
        if self.render_mode != "human" and not options.get("sound_obs"):
            self._console = NativeInterface(self.ale, found)
            self.ale = self._console
        self._game_mode, self._game_difficulty = mode, difficulty
        if mode is not None or difficulty is not None:
            self.load_game()
        self._actions = [action.value for action in self._action_set]
        self._plain_steps = isinstance(self.action_space, Discrete) and isinstance(self._frameskip, int)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, Any]:
        console = self._console
        if not (console and console.native and self._plain_steps):
            return super().step(action)
        reward, over, truncated = console.play(self._actions[action], self._frameskip, self._draws)
        return self._get_obs(), float(reward), over, truncated, console.info()

    def _get_obs(self) -> Any:
        return self.ale.getScreen() if self._palette else super()._get_obs()
