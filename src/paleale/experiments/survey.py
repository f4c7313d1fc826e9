"""Branching factors of many games, in a folder that keeps what is finished."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from paleale.atari.games import Game, find_game
from paleale.errors import UsageError
from paleale.experiments.branching import CRASHED, SearchSettings, StateCount, count_states, published_factor
from paleale.experiments.resources import GIGABYTE
from paleale.experiments.workers import Failure, Job, Task
from paleale.files import has_foreign_files, refuse_differences, write_csv, write_json

FORMAT = 1


class SurveyFolder:
    def __init__(self, path: Path) -> None:
        self.path, self.record = path, path / "search.json"

    def read_record(self) -> tuple[SearchSettings, list[str]]:
        """The settings, and every game that has been asked for."""
        try:
            record = json.loads(self.record.read_bytes())
            return SearchSettings.of(**record["settings"]), list(record["games"])
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise UsageError(f"{self.record} is damaged ({error}).") from None

    def claim(self, settings: SearchSettings, games: list[Game]) -> None:
        """Make sure that the folder is new or holds these settings. The caller owns its lock."""
        earlier: list[str] = []
        if self.record.exists():
            held, earlier = self.read_record()
            refuse_differences(self.path, "search", asdict(held), asdict(settings))
        elif has_foreign_files(self.path):
            raise UsageError(f"{self.path} holds files but no search. Choose another --out.")
        names = sorted({*earlier, *(game.name for game in games)})
        write_json(self.record, {"format": FORMAT, "settings": asdict(settings), "games": names})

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
                (r.game, r.actions, r.depth, r.counts[-1], r.branching_factor, r.published, r.status)
                for r in results
            ),
        )
        rows = ((r.game, depth, states) for r in results for depth, states in enumerate(r.counts))
        write_csv(self.path / "counts.csv", ("game", "depth", "states"), rows)


def search_job(
    games: list[Game],
    settings: SearchSettings,
    threads: int,
    memory: float,
    keep: Callable[[StateCount], None],
) -> Job:
    """A task for each game, with that many threads and bytes."""
    shared = asdict(settings) | {"workers": threads, "memory": memory / GIGABYTE}
    tasks = [{"game": game.name, **shared} for game in games]
    # ale-py can damage its heap while it restores, which must not reach the next game.
    return Job(count_states, tasks, partial(_collect, settings, keep), reuse_workers=settings.engine != "ale")


def _collect(settings: SearchSettings, keep: Callable[[StateCount], None], task: Task, result: Any) -> None:
    if isinstance(result, Failure):
        game = find_game(task["game"])
        counts = (result.progress and result.progress.counts) or [1]
        actions, published = len(game.actions(settings.actions)), published_factor(game, settings)
        keep(StateCount(game.name, actions, counts, CRASHED, published, error=result.message))
    else:
        keep(StateCount.from_dict(result))
