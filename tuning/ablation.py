"""What each change to the paper's agent is worth, from the trials in ablation.csv."""

from operator import attrgetter
from pathlib import Path

import numpy as np
from scipy.special import stdtrit

import paleale
from paleale.analysis.statistics import Floats, normalised
from paleale.experiments.settings import Settings


def read_trials() -> tuple[list[str], Floats, list[str], Floats]:
    """The changes, which of them each round has, the games, and each round's score on each.

    A round is one agent and seed on every game. Random play scores 0, and the published Blob-PROST at
    10M frames 1.
    """
    ours = paleale.report(Path(__file__).with_suffix(".csv"))
    published, paper = paleale.report("machado2018-10m").agents[0].games, Settings().to_dict()

    def scaled(score: float, game: str) -> float:
        return normalised(score, game, ours.humans) / normalised(published[game].mean, game, ours.humans)

    is_on, scores = [], []
    for agent in ours.agents:
        settings = dict(part.split("=") for part in agent.name.split()[1:])
        by_seed = (sorted(agent.games[game].parts, key=attrgetter("seed")) for game in ours.games)
        for trials in zip(*by_seed, strict=True):
            is_on.append([value != str(paper[name]) for name, value in settings.items()])
            scores.append([scaled(trial.mean, game) for trial, game in zip(trials, ours.games, strict=True)])
    return list(settings), np.array(is_on, float), ours.games, np.array(scores)


def effects(is_on: Floats, scores: Floats) -> tuple[Floats, Floats]:
    """A least-squares fit to each game's column of scores. Returns the effects by change and game, and
    the half-width of a 95% interval for each change's mean over games."""
    terms = np.column_stack([np.ones(len(is_on)), is_on])
    fit, squares, *_ = np.linalg.lstsq(terms, scores)
    spare = len(terms) - len(fit)
    # Games differ in their noise, so the degrees of freedom are Welch's.
    freedom = spare * squares.sum() ** 2 / (squares**2).sum()
    variances = np.diag(np.linalg.inv(terms.T @ terms)) * squares.sum() / spare / len(squares) ** 2
    return fit[1:], stdtrit(freedom, 0.975) * np.sqrt(variances[1:])


def table() -> str:
    changes, is_on, games, scores = read_trials()
    by_game, margins = effects(is_on, scores)
    lines = [
        "| Change | Rounds with it | Worth | 95% interval | Games that gain | The most |",
        "|---|--:|--:|--:|--:|---|",
    ]
    for change in np.argsort(-by_game.mean(axis=1)):
        row, margin = by_game[change], margins[change]
        cells = (
            changes[change].replace("_", " "),
            f"{is_on[:, change].sum():.0f}",
            f"{row.mean():+.2f}",
            f"{row.mean() - margin:+.2f} to {row.mean() + margin:+.2f}",
            f"{(row > 0).sum()}",
            f"{games[row.argmax()]} {row.max():+.2f}",
        )
        lines.append(f"| {' | '.join(cells)} |".replace("-", "−"))
    return "\n".join(lines)


if __name__ == "__main__":
    print(table())
