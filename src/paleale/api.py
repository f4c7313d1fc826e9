"""The jobs that end with a picture: each joins an experiment to its plot."""

from collections.abc import Iterable
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from paleale.atari.games import games
from paleale.experiments.branching import SearchSettings, StateCount
from paleale.experiments.progress import OnProgress, Progress, ignore_progress
from paleale.experiments.resources import core_count, memory_budget
from paleale.experiments.settings import parsed, read_config
from paleale.experiments.survey import SurveyFolder, search_in_workers
from paleale.experiments.trial import CHECKPOINT_SECONDS, Run, run_trial
from paleale.files import owning
from paleale.parsing import real


def train(
    game: str | None = None,
    *,
    out: Path | str | None = None,
    config: Path | str | None = None,
    checkpoint_seconds: float | str | None = None,
    on_progress: OnProgress = ignore_progress,
    **settings: Any,
) -> Run:
    """Train an agent and evaluate its frozen weights, or continue doing so.

    Args:
        game: Its name.
        out: The run folder. By default runs/GAME-FEATURES-PROTOCOL-SEED.
        config: A TOML file of settings, which those given here override.
        checkpoint_seconds: How often to save; by default every 180 seconds.
        on_progress: Called after each episode.
        settings: Any of the command's flags, such as `features`, `frames` or `lambda_`.
    """
    given = (read_config(Path(config)) if config else {}) | parsed({"game": game, **settings})
    interval = CHECKPOINT_SECONDS if checkpoint_seconds is None else checkpoint_seconds
    run = run_trial(given, out, real("checkpoint_seconds", interval, 0, 10**7), on_progress)

    from paleale.visuals.curve import draw_curve

    draw_curve(run)
    return run


def branching(
    names: str | Iterable[str],
    *,
    out: Path | str | None = None,
    workers: int | str | None = None,
    memory: float | str | None = None,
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
        on_progress: Called a few times a second.
        settings: `states`, `method`, `engine`, `frame_skip`, `actions` or `identity`.
    """
    chosen, wanted = SearchSettings.of(**settings), games(names)
    cores, budget = core_count(workers), memory_budget(memory)
    path = None if out is None else Path(out).expanduser()
    with owning(path) if path else nullcontext():
        folder = SurveyFolder(path, chosen) if path else None
        results = folder.results() if folder else {}
        missing = [game for game in wanted if game.name not in results or not results[game.name].finished]
        done = len(wanted) - len(missing)

        def show_games() -> None:
            if len(wanted) > 1:
                on_progress(Progress("All games", done, len(wanted), "games"))

        def collect(result: StateCount) -> None:
            nonlocal done
            results[result.game], done = result, done + 1
            if folder:
                folder.keep(result)
            show_games()

        show_games()
        search_in_workers(missing, chosen, cores, budget, on_progress, collect)
        if folder:
            from paleale.visuals.growth import draw_growth

            everything = [results[name] for name in sorted(results)]
            folder.write_tables(everything)
            draw_growth(everything, chosen.frame_skip, folder.path / "growth.png")
    return [results[game.name] for game in wanted]
