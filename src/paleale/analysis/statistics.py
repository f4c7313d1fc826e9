"""Summaries of one agent over games, and comparisons of two.

Intervals are 95% percentile intervals of a bootstrap that resamples trials within each game
(Agarwal et al. 2021). Every game weighs the same, however many trials it has.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from statistics import fmean

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtr

from paleale.analysis.literature import DQN
from paleale.analysis.scores import EPISODES, Contestant, Score

Floats = NDArray[np.float64]
Humans = Mapping[str, tuple[float, float]]  # (random, human) by game.

RESAMPLES = 2000
SIGNIFICANCE = 0.05
HUMAN_LEVEL = 0.75
THRESHOLDS = np.linspace(0, 4, 161)


@dataclass(frozen=True)
class Estimate:
    value: float
    interval: tuple[float, float] | None = None

    @classmethod
    def of(cls, samples: Floats) -> Estimate:
        """From the statistic of the data and then of any resamples."""
        low, high = np.percentile(samples[1:], [2.5, 97.5]).tolist() if len(samples) > 1 else (0, 0)
        return cls(float(samples[0]), (low, high) if len(samples) > 1 else None)


@dataclass(frozen=True)
class Summary:
    """Of human-normalised scores, 1 being human, over the games that have one."""

    games: int
    median: Estimate
    iqm: Estimate
    at_human_level: int
    profile: Floats  # The share of trials above each of THRESHOLDS, and then any interval's two ends.


@dataclass(frozen=True)
class Comparison:
    """Of an agent with the baseline, on the games that both have."""

    agent: str
    baseline: str
    games: int
    won: int
    lost: int
    p_values: dict[str, float]  # Welch's, where it can be worked out.
    significantly_better: int
    significantly_worse: int
    trials_above: float | None  # The mean over games of the share of trials above the baseline's mean.
    improvement: Estimate | None  # The chance that one of its trials beats one of the baseline's.
    caveat: str


def normalised(score: float, game: str, humans: Humans) -> float:
    random, human = humans[game]
    return (score - random) / (human - random)


def _can_resample(scores: list[Score]) -> bool:
    """An interval would be too narrow if some game's variation between trials were unknown."""
    return all(len(score.parts) > 1 for score in scores)


def _draws(sizes: list[int], resample: bool, seed: int) -> list[NDArray[np.int64]]:
    """For each game, which trials each sample has. Sample 0 is the data itself."""
    rng = np.random.default_rng(seed)
    return [np.vstack([np.arange(n), rng.integers(0, n, (RESAMPLES * resample, n))]) for n in sizes]


def summarise(contestant: Contestant, humans: Humans) -> Summary | None:
    scores = {game: score for game, score in sorted(contestant.games.items()) if game in humans}
    if not scores:
        return None
    values = [np.array([normalised(v, game, humans) for v in score.values]) for game, score in scores.items()]
    draws = _draws([len(game) for game in values], _can_resample(list(scores.values())), 0)
    samples = [game[draw] for game, draw in zip(values, draws, strict=True)]
    means = np.array([sample.mean(axis=1) for sample in samples])
    pooled, weights = (
        np.hstack(samples),
        np.concatenate([np.full(len(v), 1 / len(v) / len(values)) for v in values]),
    )

    exceeded = np.searchsorted(THRESHOLDS, pooled)
    masses = np.array([np.bincount(row, weights, len(THRESHOLDS) + 1) for row in exceeded])
    profiles = 1 - masses.cumsum(axis=1)[:, :-1]
    bands = np.percentile(profiles[1:], [2.5, 97.5], axis=0) if len(profiles) > 1 else profiles[1:]
    return Summary(
        games=len(scores),
        median=Estimate.of(np.median(means, axis=0)),
        iqm=Estimate.of(_interquartile_means(pooled, weights)),
        at_human_level=int((means[:, 0] >= HUMAN_LEVEL).sum()),
        profile=np.vstack([profiles[0], *bands]),
    )


def _interquartile_means(samples: Floats, weights: Floats) -> Floats:
    """With equal weights this is SciPy's `trim_mean(…, 0.25)`, which cuts whole values."""
    order, cut = samples.argsort(axis=1), (len(weights) // 4) / len(weights)
    kept = np.diff(weights[order].cumsum(axis=1).clip(cut, 1 - cut), prepend=cut)
    return (np.take_along_axis(samples, order, axis=1) * kept).sum(axis=1) / kept.sum(axis=1)


def welch(first: Score, second: Score) -> float | None:
    """The two-sided p-value, or None unless both deviations are known and of the same kind."""
    if first.spread != second.spread:
        # One trial can be tested against another on their episodes.
        first, second = (score.parts[0] if len(score.parts) == 1 else score for score in (first, second))
    if first.spread != second.spread or first.std is None or second.std is None:
        return None
    n, m = first.size or 0, second.size or 0
    if min(n, m) < 2:
        return None
    a, b = first.std**2 / n, second.std**2 / m
    if a + b == 0:
        return float(first.mean == second.mean)
    freedom = (a + b) ** 2 / (a**2 / (n - 1) + b**2 / (m - 1))
    return float(2 * stdtr(freedom, -abs(first.mean - second.mean) / (a + b) ** 0.5))


def compare(contestant: Contestant, baseline: Contestant, significance: float = SIGNIFICANCE) -> Comparison:
    pairs = {
        game: (score, baseline.games[game])
        for game, score in sorted(contestant.games.items())
        if game in baseline.games
    }
    p_values = {game: p for game, pair in pairs.items() if (p := welch(*pair)) is not None}
    gaps = {game: ours.mean - theirs.mean for game, (ours, theirs) in pairs.items()}
    significant = [gaps[game] for game, p in p_values.items() if p < significance]

    shares = []
    if all(ours.parts for ours, _ in pairs.values()):
        shares = [fmean(value > theirs.mean for value in ours.values) for ours, theirs in pairs.values()]
    elif baseline.name == DQN:
        shares = [contestant.above_dqn[game] for game in pairs if game in contestant.above_dqn]
    return Comparison(
        agent=contestant.name,
        baseline=baseline.name,
        games=len(pairs),
        won=sum(gap > 0 for gap in gaps.values()),
        lost=sum(gap < 0 for gap in gaps.values()),
        p_values=p_values,
        significantly_better=sum(gap > 0 for gap in significant),
        significantly_worse=sum(gap < 0 for gap in significant),
        trials_above=fmean(shares) if shares else None,
        improvement=_probability_of_improvement(list(pairs.values())),
        caveat=contestant.conditions.caveat(baseline.conditions),
    )


def _probability_of_improvement(pairs: list[tuple[Score, Score]]) -> Estimate | None:
    scores = [score for pair in pairs for score in pair]
    if not scores or not all(score.parts or score.spread == EPISODES for score in scores):
        return None
    draws = iter(_draws([len(score.values) for score in scores], _can_resample(scores), 1))
    chances = []
    for ours, theirs in pairs:
        wins = (np.sign(np.subtract.outer(ours.values, theirs.values)) + 1) / 2  # A tie is half.
        first, second = (_shares(next(draws)) for _ in range(2))
        chances.append((first @ wins * second).sum(axis=1))
    return Estimate.of(np.mean(chances, axis=0))


def _shares(draws: NDArray[np.int64]) -> Floats:
    """In each sample, the share that each trial has."""
    samples, trials = draws.shape
    places = draws + trials * np.arange(samples)[:, None]
    return np.bincount(places.ravel(), minlength=draws.size).reshape(draws.shape) / trials
