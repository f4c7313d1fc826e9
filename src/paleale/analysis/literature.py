"""Published scores by name, and the human and random scores that normalise them.

The tables hold the figures as their papers print them.
"""

import csv
from collections.abc import Callable
from functools import partial
from pathlib import Path

from paleale.analysis.scores import EPISODES, FROZEN, LAST_EPISODES, TRIALS, Conditions, Contestant, Score
from paleale.parsing import count, short

DQN = "DQN"
_LIANG = "Liang, Machado, Talvitie and Bowling (2016)"
_MNIH = "Mnih et al. (2015), Extended Data Table 2"
_MACHADO = "Machado et al. (2018), Tables 8 and 9"
_FULL = Conditions("liang2016", "200M frames", FROZEN)
_MINIMAL = Conditions("liang2016-minimal", "200M frames", FROZEN)

HUMAN_TABLES = {
    "mnih2015": ("mnih2015", f"{_MNIH}: five-minute episodes"),
    "atari57": (
        "atari57_human_random",
        "Wang et al. (2016), as in DeepMind's DQN Zoo: thirty-minute episodes",
    ),
}


def _rows(table: str) -> list[dict[str, str]]:
    path = Path(__file__).with_name("published") / f"{table}.csv"
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))


def human_scores(name: str) -> dict[str, tuple[float, float]]:
    """(random, human) by game."""
    return {row["game"]: (float(row["random"]), float(row["human"])) for row in _rows(HUMAN_TABLES[name][0])}


def _column(table: str, column: str, size: int | None = None, spread: str = TRIALS) -> dict[str, Score]:
    if size is None:
        return {row["game"]: Score(float(row[column])) for row in _rows(table) if row[column]}
    return {
        row["game"]: Score(float(row[f"{column}_mean"]), float(row[f"{column}_std"]), size, spread)
        for row in _rows(table)
        if row[f"{column}_mean"]
    }


def _dqn() -> list[Contestant]:
    conditions = Conditions("mnih2015", "200M frames", "best checkpoint")
    return [Contestant(DQN, _MNIH, conditions, _column("mnih2015", "dqn", 30, EPISODES))]


def _table1() -> list[Contestant]:
    source, table = f"{_LIANG}, Table 1", "liang2016_table1"
    conditions = Conditions("bellemare2013", "5,000 episodes", FROZEN)
    longer = conditions._replace(budget="10,000 episodes")
    return [
        Contestant("B-PROS (Table 1)", source, conditions, _column(table, "bpros", 24)),
        Contestant("Contingency awareness", source, longer, _column(table, "caf")),
        Contestant("Best linear", source, conditions, _column(table, "best_linear")),
    ]


def _minimal_sets(source: str, only: set[str] | None) -> list[Contestant]:
    contestants = []
    for name, column in ("Blob-PROST", "blob_prost"), ("B-PROS", "bpros"), ("B-PROST", "bprost"):
        scores = _column("liang2016_long_table4", column, 24)
        games = {game: score for game, score in scores.items() if only is None or game in only}
        contestants.append(Contestant(f"{name} (minimal actions)", source, _MINIMAL, games))
    return contestants


def _table2() -> list[Contestant]:
    return _minimal_sets(f"{_LIANG}, Table 2", {row["game"] for row in _rows("liang2016_table1")})


def _benchmark() -> list[Contestant]:
    games = _column("liang2016_table3", "full", 24)
    return [Contestant("Blob-PROST (18 actions)", f"{_LIANG}, Table 3", _FULL, games)]


def _table3() -> list[Contestant]:
    source, table = f"{_LIANG}, Table 3", "liang2016_table3"
    shares = {game: percent.mean / 100 for game, percent in _column(table, "pct_trials_above_dqn").items()}
    means = _column("liang2016_long_table4", "blob_prost", 24)
    return [
        *_benchmark(),
        Contestant(
            "Blob-PROST (minimal actions)",
            f"{source}, and Table 4 of arXiv:1512.01563",
            _MINIMAL,
            means,
            above_dqn=shares,
        ),
        Contestant("Blob-PROST, best trial", source, _MINIMAL, _column(table, "best", 499, EPISODES)),
        Contestant("Blob-PROST, middle trial", source, _MINIMAL, _column(table, "middle", 499, EPISODES)),
        *_dqn(),
    ]


def _machado(budget: str) -> list[Contestant]:
    frames = count("frames", budget)
    by_agent: dict[str, Contestant] = {}
    conditions = Conditions("machado2018", f"{short(frames)} frames", LAST_EPISODES)
    for row in _rows("machado2018"):
        if int(row["frames"]) == frames and row["mean"]:
            name = f"{DQN if row['agent'] == 'dqn' else 'Blob-PROST'} (Machado, {short(frames)})"
            by_agent.setdefault(name, Contestant(name, _MACHADO, conditions))
            by_agent[name].games[row["game"]] = Score(
                float(row["mean"]), float(row["std"]), int(row["trials"])
            )
    return [by_agent[name] for name in sorted(by_agent)]


PUBLISHED: dict[str, Callable[[], list[Contestant]]] = {
    "liang2016": _table3,
    "liang2016-table1": _table1,
    "liang2016-table2": _table2,
    "liang2016-table3": _table3,
    "liang2016-table4": partial(_minimal_sets, f"{_LIANG}, Table 4 of arXiv:1512.01563", None),
    "liang2016-benchmark": _benchmark,
    "dqn": _dqn,
    "mnih2015": _dqn,
    "machado2018": partial(_machado, "200M"),
    **{f"machado2018-{budget}": partial(_machado, budget) for budget in ("10m", "50m", "100m", "200m")},
}
