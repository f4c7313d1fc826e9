"""Our own run folders as contestants."""

import io
from collections import defaultdict
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from paleale.analysis.scores import FROZEN, LAST_EPISODES, Conditions, Contestant, Curve, Score
from paleale.experiments.run_folder import RunFolder, read_if_present
from paleale.experiments.settings import PLAY_SETTINGS, SCORED_EPISODES, Settings
from paleale.parsing import short

_CURVE_POINTS = 150
_LONGEST_WINDOW = 500  # Episodes, as in Liang et al.'s Figure 2.


def read_runs(trials: list[tuple[RunFolder, Settings]]) -> list[Contestant]:
    """Trials that differ only in game and seed are one agent, named for what sets it apart."""
    groups: defaultdict[tuple[str, ...], list[tuple[RunFolder, Settings]]] = defaultdict(list)
    varied = {name: None for _, settings in trials for name in settings.unusual()}
    for run, settings in trials:
        conditions, values = _conditions(settings), settings.to_dict()
        unusual = (f"{name}={values[name]}" for name in varied)
        usual = settings.label, settings.protocol, str(conditions.budget), str(conditions.scoring)
        groups[*usual, *unusual].append((run, settings))
    shared = set.intersection(*map(set, groups)) if groups else set()

    contestants = []
    for description, members in groups.items():
        name = " ".join([description[0], *(part for part in description[1:] if part not in shared)])
        source = "; ".join(["paleale", description[0], *description[4:]])
        contestants.append(contestant := Contestant(name, source, _conditions(members[0][1])))
        _add_trials(contestant, members)
    return contestants


def _conditions(settings: Settings) -> Conditions:
    changes = (f"{name}={value}" for name, value in settings.unusual().items() if name in PLAY_SETTINGS)
    budgets = (
        settings.frames and f"{short(settings.frames, 12)} frames",
        settings.episodes and f"{settings.episodes:,} episodes",
    )
    frozen = settings.eval_episodes and settings.protocol != "machado2018"
    budget = " or ".join(str(part) for part in budgets if part)
    return Conditions(" ".join([settings.protocol, *changes]), budget, FROZEN if frozen else LAST_EPISODES)


def _add_trials(contestant: Contestant, members: list[tuple[RunFolder, Settings]]) -> None:
    # A seed fixes a trial, so one that turns up in two folders counts once.
    by_trial: dict[tuple[str, int], tuple[Score | str, Curve | None]] = {}
    for run, settings in members:
        key = settings.game, settings.seed
        if key not in by_trial or not isinstance(by_trial[key][0], Score):
            by_trial[key] = _read_trial(run, settings, contestant.conditions.scoring == FROZEN)
    scored: defaultdict[str, list[Score]] = defaultdict(list)
    for (game, seed), (outcome, curve) in sorted(by_trial.items()):
        if isinstance(outcome, Score):
            scored[game].append(outcome)
        else:
            contestant.missing.setdefault(game, []).append(f"seed {seed} {outcome}")
        if curve is not None:
            contestant.curves.setdefault(game, []).append(curve)
    contestant.games = {game: Score.of_trials(scores) for game, scores in scored.items()}


def _read_trial(run: RunFolder, settings: Settings, frozen: bool) -> tuple[Score | str, Curve | None]:
    """Its score or the reason that it has none, and its learning curve so far."""
    try:
        frames, scores = _columns(run.episodes)
        final = _columns(run.evaluation)[1][: settings.eval_episodes] if frozen else scores[-SCORED_EPISODES:]
    except (OSError, ValueError) as error:
        return f"has a damaged table in {run.path}, which the same `train` command rewrites ({error})", None
    curve = _smoothed(frames, scores) if len(scores) else None
    if failure := run.read_failure():
        return f"failed: {failure}", curve
    if not len(scores):
        return "has not started", None
    if not settings.budget_spent(int(frames[-1]), len(frames)):
        return f"is unfinished, at {short(frames[-1])} frames", curve
    if frozen and len(final) < settings.eval_episodes:
        return "has not been evaluated yet", curve
    return Score.of_episodes(final.tolist(), settings.seed), curve


def _columns(path: Path) -> NDArray[np.float64]:
    """`total_frames` and `score` of a table's whole lines."""
    content = read_if_present(path) or b""
    rows = content[content.find(b"\n") + 1 : content.rfind(b"\n") + 1]
    if not rows.strip():
        return np.empty((2, 0))
    return np.loadtxt(io.BytesIO(rows), delimiter=",", usecols=(2, 3), ndmin=2, comments=None).T


def _smoothed(frames: NDArray[np.float64], scores: NDArray[np.float64]) -> Curve:
    means = trailing_means(scores, min(_LONGEST_WINDOW, max(1, len(scores) // 20)))
    kept = np.unique(np.linspace(0, len(scores) - 1, _CURVE_POINTS).astype(int))
    return np.array([frames[kept], means[kept]])


def trailing_means(scores: NDArray[np.float64], window: int) -> NDArray[np.float64]:
    """At each episode, the mean of the last `window`, or of all so far."""
    sums = np.cumsum(scores, dtype=float)
    sums[window:] -= sums[:-window].copy()
    return sums / np.minimum(np.arange(1, len(sums) + 1), window)
