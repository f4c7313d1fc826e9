"""Branching factors of many games, on many cores, in a folder that keeps what is finished."""

import json
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from queue import Empty, SimpleQueue

from paleale.atari.games import Game
from paleale.errors import UsageError
from paleale.experiments.branching import (
    CRASHED,
    SearchSettings,
    StateCount,
    count_states,
    published_factor,
)
from paleale.experiments.progress import OnProgress, Progress
from paleale.experiments.resources import GIGABYTE
from paleale.experiments.workers import Worker, WorkerCrash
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
    """Search each game in a worker process. Both listeners are called on this thread."""
    processes = min(cores, len(games))
    if not processes:
        return
    if settings.engine == "native":  # Compile once, here, and not in every worker.
        count_states(games[0].name, **asdict(replace(settings, states=2)))
    shared = asdict(settings) | {
        "workers": cores // processes,
        "memory": memory / processes / GIGABYTE,
    }
    waiting: SimpleQueue[Game] = SimpleQueue()
    news: SimpleQueue[Progress | StateCount | BaseException] = SimpleQueue()
    workers: list[Worker] = []
    stopping = threading.Event()

    def search(worker: Worker, game: Game) -> StateCount:
        counts = [1]

        def pass_on(progress: Progress) -> None:
            nonlocal counts
            counts = max(counts, progress.counts or [], key=len)
            if stopping.is_set():
                worker.kill()
            news.put(progress)

        try:
            return StateCount.from_dict(worker.call(count_states, {"game": game.name, **shared}, pass_on))
        except WorkerCrash as crash:
            actions, published = (
                len(game.actions(settings.actions)),
                published_factor(game, settings),
            )
            return StateCount(game.name, actions, counts, CRASHED, published, error=str(crash))

    def work() -> None:
        worker = None
        try:
            while not stopping.is_set():
                game = waiting.get_nowait()
                if worker is None:
                    workers.append(worker := Worker())
                news.put(result := search(worker, game))
                # ale-py can damage its heap, which must not reach the next game.
                if settings.engine == "ale" or not result.finished:
                    worker.close()
                    worker = None
        except Empty:
            pass
        except BaseException as error:
            news.put(error)
        finally:
            if worker:
                worker.close()

    for game in games:
        waiting.put(game)
    threads = [threading.Thread(target=work) for _ in range(processes)]
    try:
        for thread in threads:
            thread.start()
        for _ in games:
            while isinstance(item := news.get(), Progress):
                on_progress(item)
            if isinstance(item, BaseException):
                raise item
            on_result(item)
    finally:
        stopping.set()
        for worker in workers:
            worker.kill()
        for thread in filter(threading.Thread.is_alive, threads):
            thread.join()
