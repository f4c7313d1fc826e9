"""Scores as the report sees them, whatever file they came from."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Curve = NDArray[np.float64]  # Shape (2, n): frames, and the score there.

TRIALS, EPISODES = "trials", "episodes"
FROZEN, LAST_EPISODES = "frozen weights", "last training episodes"


@dataclass(frozen=True)
class Score:
    """One agent on one game: every trial's score, or only a summary.

    Attributes:
        std: The sample standard deviation of `size` trials or, if `spread` says so, of the `size`
            episodes of one trial. Either may be unknown.
        parts: Each trial on its own, if they are known.
        seed: Of one trial, where it is known.
    """

    mean: float
    std: float | None = None
    size: int | None = None
    spread: str = TRIALS
    parts: tuple[Score, ...] = ()
    seed: int | None = None

    @classmethod
    def of_episodes(cls, scores: Sequence[float], seed: int | None = None) -> Score:
        std = float(np.std(scores, ddof=1)) if len(scores) > 1 else None
        return cls(float(np.mean(scores)), std, len(scores), EPISODES, seed=seed)

    @classmethod
    def of_trials(cls, trials: Sequence[Score]) -> Score:
        means = [trial.mean for trial in trials]
        std = statistics.stdev(means) if len(means) > 1 else None
        ranked = sorted(trials, key=lambda trial: -trial.mean)
        return cls(statistics.fmean(means), std, len(means), TRIALS, tuple(ranked))

    @property
    def trials(self) -> int | None:
        return 1 if self.spread == EPISODES else self.size

    @property
    def values(self) -> list[float]:
        """Each trial's score, or else the mean alone."""
        return [part.mean for part in self.parts] or [self.mean]

    @property
    def best(self) -> Score:
        return self.parts[0]

    @property
    def middle(self) -> Score:
        """As in Liang et al., the 12th best of 24."""
        return self.parts[(len(self.parts) - 1) // 2]


class Conditions(NamedTuple):
    """What must be equal for two agents' scores to be comparable. None is unknown."""

    protocol: str | None = None
    budget: str | None = None
    scoring: str | None = None

    def __str__(self) -> str:
        return ", ".join(filter(None, self)) or "protocol not stated"

    def caseless(self) -> Conditions:
        return Conditions(*(part and part.casefold() for part in self))

    def caveat(self, other: Conditions) -> str:
        pairs = zip(self._fields, self.caseless(), other.caseless(), strict=True)
        differing = [name for name, a, b in pairs if a and b and a != b]
        if differing:
            listed = " and ".join(filter(None, (", ".join(differing[:-1]), differing[-1])))
            return f"{listed} differ{'s' * (len(differing) == 1)}"
        return "protocol not stated" if None in self or None in other else ""


@dataclass
class Contestant:
    """An agent's results on some games.

    Attributes:
        missing: By game, why each trial that has no score has none.
        above_dqn: By game, the published share of its trials that beat DQN, where the trials are not given.
    """

    name: str
    source: str
    conditions: Conditions = field(default_factory=Conditions)
    games: dict[str, Score] = field(default_factory=dict)
    curves: dict[str, list[Curve]] = field(default_factory=dict)
    missing: dict[str, list[str]] = field(default_factory=dict)
    above_dqn: dict[str, float] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def picked(self, which: str) -> Contestant:
        """The `best` or `middle` trial of each game, as an agent of its own."""
        games = {game: getattr(score, which) for game, score in self.games.items() if score.parts}
        return Contestant(f"{self.name}, {which} trial", self.source, self.conditions, games)
