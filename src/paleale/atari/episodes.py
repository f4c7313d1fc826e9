"""A game as an agent meets it: frame skip, sticky actions, no-op starts, averaging and the cap."""

import logging
from dataclasses import dataclass

from paleale.atari.averaging import Averager
from paleale.atari.engine import Bytes, Engine
from paleale.atari.games import ACTION_NAMES, NOOP
from paleale.atari.sticky import StickyActions
from paleale.errors import UsageError

_WRAPPED = -90_000  # No game has a penalty this large.


@dataclass(frozen=True)
class EpisodeRules:
    frame_skip: int = 5
    sticky: float = 0.0
    averaging: bool = True
    episode_frames: int = 18_000


class Episodes:
    """Plays one episode after another on an engine.

    `screen` is what the agent sees, and is overwritten by the next step. `score`, `frames` and
    `decisions` count from the end of the no-op start.
    """

    def __init__(self, engine: Engine, rules: EpisodeRules, sticky_seed: int = 0) -> None:
        self.engine, self.rules = engine, rules
        self.sticky = StickyActions(rules.sticky, sticky_seed)
        self._average = Averager(engine.game.television, engine.game.height)
        self._unstuck = [bytes((action,)) * rules.frame_skip for action in range(len(ACTION_NAMES))]
        self._frames_left = self.score = self.frames = self.decisions = 0
        self.screen: Bytes = engine.screen()
        self.game_over = False
        self.done = True

    def reset(self, noops: int = 0) -> Bytes:
        """Start an episode with `noops` decisions of NOOP, which count toward the cap alone."""
        self.engine.reset()
        self.sticky.held = NOOP
        self._frames_left = self.rules.episode_frames
        self.screen = self.engine.screen()
        self.done = self.game_over = False
        for _ in range(noops):
            if not self.done:
                self.step(NOOP)
        self.score = self.frames = self.decisions = 0
        return self.screen

    def step(self, action: int) -> int:
        """Play one decision, with one of ale-py's 18 actions, and return its reward."""
        if not 0 <= action < len(self._unstuck):
            raise UsageError(f"An action is a number from 0 to 17, not {action!r}.")
        rules, engine = self.rules, self.engine
        played = self.sticky.play(action, rules.frame_skip) if rules.sticky else self._unstuck[action]
        reward, frames, self.game_over = engine.play(played[: self._frames_left], 1 + rules.averaging)
        self.screen = self._average(engine.last_two_screens()) if rules.averaging else engine.screen()
        if reward < _WRAPPED:
            message = "%s paid %d. Its score has probably wrapped, so this episode's is too low."
            logging.getLogger("paleale").warning(message, engine.game.name, reward)
        self._frames_left -= frames
        self.done = self.game_over or self._frames_left == 0
        self.score += reward
        self.frames += frames
        self.decisions += 1
        return reward
