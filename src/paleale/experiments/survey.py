"""Branching factors of many games, on many cores, in a folder that keeps what is finished."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from paleale.atari.games import Game, find_game
from paleale.errors import UsageError
from paleale.experiments.branching import (
    CRASHED,
    SearchSettings,
    StateCount,
    count_states,
    published_factor,
)
from paleale.experiments.progress import OnProgress
from paleale.experiments.resources import GIGABYTE
from paleale.experiments.workers import WorkerCrash, run_in_workers
from paleale.files import has_foreign_files, write_csv, write_json

FORMAT = 1


class SurveyFolder:
    def __init__(self, path: Path, settings: SearchSettings) -> None:
        """Claim a folder for these settings. The caller owns its lock."""
        self.path = path
        record, wanted = path / "search.json", asdict(settings)
        if not record.exists():
            if has_foreign_files(path):
                raise UsageError(f"{path} holds files but no search. Choose another --out.")
            write_json(record, {"format": FORMAT, "settings": wanted})
        try:
            held = json.loads(record.read_bytes())["settings"]
            differences = [
                f"{name} is {held[name]}, not {wanted[name]}" for name in wanted if held[name] != wanted[name]
            ]
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise UsageError(f"{record} is damaged ({error}). Choose another --out.") from None
        if differences:
            raise UsageError(
                f"{path} holds a different search: its {'; its '.join(differences)}. "
                "Repeat its settings to continue it, or choose another --out."
            )

    def results(self) -> dict[str, StateCount]:
        """What is stored, by game. A damaged file counts as missing, and its game is run again."""
        found = {}
        for file in sorted(self.path.glob("games/[!.]*.json")):
            with suppress(OSError, ValueError, KeyError, TypeError):
                result = StateCount.from_dict(json.loads(file.read_bytes()))
                result.to_dict()  # Fails on counts that no search could have found.
                found[result.game] = result
        return found

    def keep(self, result: StateCount) -> None:
        write_json(self.path / "games" / f"{result.game}.json", result.to_dict())

    def write_tables(self, results: list[StateCount]) -> None:
        write_json(self.path / "branching.json", [result.to_dict() for result in results])
        write_csv(
            self.path / "branching.csv",
            ("game", "actions", "depth", "states", "branching_factor", "published", "status"),
            (
                (
                    r.game,
                    r.actions,
                    r.depth,
                    r.counts[-1],
                    r.branching_factor,
                    r.published,
                    r.status,
                )
                for r in results
            ),
        )
        rows = ((r.game, depth, states) for r in results for depth, states in enumerate(r.counts))
        write_csv(self.path / "counts.csv", ("game", "depth", "states"), rows)


def search_in_workers(
    games: list[Game],
    settings: SearchSettings,
    cores: int,
    memory: float,
    on_progress: OnProgress,
    on_result: Callable[[StateCount], None],
) -> None:
    """Search each game in a worker process."""
    processes = min(cores, len(games))
    if not processes:
        return
    if settings.engine == "native":  # Compile once, here, and not in every worker.
        count_states(games[0].name, **asdict(replace(settings, states=2)))
    shared = asdict(settings) | {"workers": cores // processes, "memory": memory / processes / GIGABYTE}

    def collect(task: dict[str, Any], result: Any) -> None:
        if not isinstance(result, WorkerCrash):
            on_result(StateCount.from_dict(result))
            return
        game = find_game(task["game"])
        counts = (result.progress and result.progress.counts) or [1]
        actions, published = len(game.actions(settings.actions)), published_factor(game, settings)
        on_result(StateCount(game.name, actions, counts, CRASHED, published, error=str(result)))

    # ale-py can damage its heap while it restores, which must not reach the next game.
    tasks = [{"game": game.name, **shared} for game in games]
    run_in_workers(count_states, tasks, processes, settings.engine != "ale", on_progress, collect)
