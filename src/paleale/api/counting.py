"""Branching factors of many games, and along an episode."""

from collections.abc import Iterable
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from paleale.atari.games import games
from paleale.errors import UsageError
from paleale.experiments.along import DEPTH, Decision, LocalBranching, search_along
from paleale.experiments.branching import SearchSettings, StateCount
from paleale.experiments.progress import OnProgress, ignore_progress
from paleale.experiments.resources import GIGABYTE, core_count, memory_budget
from paleale.experiments.slurm import Slurm, submit
from paleale.experiments.survey import SurveyFolder, search_job
from paleale.experiments.workers import run_in_workers
from paleale.files import owning, write_csv
from paleale.parsing import count


def branching(
    names: str | Iterable[str],
    *,
    out: Path | str | None = None,
    workers: int | str | None = None,
    memory: float | str | None = None,
    slurm: Slurm | None = None,
    on_progress: OnProgress = ignore_progress,
    **settings: Any,
) -> list[StateCount]:
    """`count_states` for many games, each in a worker process.

    A game that crashes or runs out of memory comes back with that `status` and its finished depths.

    Args:
        names: Games or sets of games.
        out: A folder for tables and a plot. It keeps finished games, which a later call skips.
        workers: How many cores to use. By default all.
        memory: The gigabytes that all searches together may use. By default most of what is free.
        slurm: Submit the unfinished games to a cluster, and return the finished ones at once.
        on_progress: Called a few times a second.
        settings: `states`, `method`, `engine`, `frame_skip`, `actions` or `identity`.
    """

    chosen, wanted = SearchSettings.of(**settings), games(names)
    cores, budget = core_count(workers), memory_budget(memory)
    if slurm:
        slurm.parameters()
        if out is None:
            raise UsageError("On Slurm the results need a folder. Name one with --out.")
    folder = None if out is None else SurveyFolder(Path(out).expanduser().resolve())
    with owning(folder.path) if folder else nullcontext():
        if folder:
            folder.claim(chosen, wanted)
        results = folder.results() if folder else {}
        missing = [game for game in wanted if game.name not in results or not results[game.name].finished]

        def keep(result: StateCount) -> None:
            results[result.game] = result
            if folder:
                folder.keep(result)

        if slurm and folder:
            job = search_job(missing, chosen, 1, 0.7 * float(slurm.memory) * GIGABYTE, folder.keep)
            submit(job, [game.name for game in missing], slurm, folder.path)
        elif missing:
            processes = min(cores, len(missing))
            job = search_job(missing, chosen, cores // processes, budget / processes, keep)
            run_in_workers(job, processes, on_progress, "games", len(wanted))
        if folder and results:
            from paleale.visuals.figures import save_plot
            from paleale.visuals.growth import growth_plot

            everything = [results[name] for name in sorted(results)]
            folder.write_tables(everything)
            save_plot(growth_plot(everything, chosen.frame_skip), folder.path / "growth.png")
    return [results[game.name] for game in wanted if game.name in results]


def branching_along(
    game: str | None,
    along: Path | str,
    *,
    out: Path | str | None = None,
    depth: int | str | None = None,
    frames: int | str | None = None,
    seed: int | str | None = None,
    workers: int | str | None = None,
    on_progress: OnProgress = ignore_progress,
    **settings: Any,
) -> LocalBranching:
    """Search a little way ahead at each decision of one episode.

    Args:
        game: Its name, or None for the run's.
        along: A run folder whose agent plays, or "random".
        out: A folder for GAME-along-PLAYER.csv and .png. A seed that is given joins the name.
        depth: The most steps that a search goes. By default 3.
        frames: Stop after this many frames of the episode.
        seed: Another seed plays another episode.
        workers: How many cores to use. By default all.
        on_progress: Called at each decision.
        settings: `states` (by default 100) and `identity`; and `engine`, `frame_skip` or `actions`,
            which are by default the player's.
    """

    deepest = count("depth", DEPTH if depth is None else depth, 1, 1000)
    last = None if frames is None else count("frames", frames, 1)
    result = search_along(game, along, settings, deepest, last, seed, core_count(workers), on_progress)
    if out is not None:
        from paleale.visuals.figures import save_plot
        from paleale.visuals.local_branching import local_branching_plot

        folder = Path(out).expanduser()
        write_csv(folder / f"{result.name}.csv", Decision._fields, result.decisions)
        save_plot(local_branching_plot(result), folder / f"{result.name}.png")
    return result
