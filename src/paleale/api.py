"""The jobs that join an experiment to its launcher or its picture."""

from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from paleale.atari.games import ACTION_NAMES, find_game, games
from paleale.errors import UsageError
from paleale.experiments.progress import OnProgress, Progress, ignore_progress
from paleale.experiments.resources import GIGABYTE, core_count, memory_budget
from paleale.experiments.run_folder import RunFolder
from paleale.experiments.settings import parsed, read_config
from paleale.experiments.slurm import Slurm, submit
from paleale.experiments.status import DONE, Status, trial_status
from paleale.experiments.sweep import SweepFolder, parsed_lists, plan_trials, record_outcome
from paleale.experiments.workers import Job, run_in_workers
from paleale.files import owning, write_csv
from paleale.parsing import choice, count, real

if TYPE_CHECKING:
    from paleale.experiments.along import LocalBranching
    from paleale.experiments.branching import StateCount
    from paleale.experiments.explanation import Explanation
    from paleale.experiments.trial import Run

_CHECKPOINT_SECONDS = 180


def train(
    game: str | None = None,
    *,
    out: Path | str | None = None,
    config: Path | str | None = None,
    checkpoint_seconds: float | str | None = None,
    on_progress: OnProgress = ignore_progress,
    **settings: Any,
) -> "Run":
    """Train an agent and evaluate its frozen weights, or continue doing so.

    Args:
        game: Its name.
        out: The run folder. By default runs/GAME-FEATURES-PROTOCOL-SEED.
        config: A TOML file of settings, which those given here override.
        checkpoint_seconds: How often to save; by default every 180 seconds.
        on_progress: Called after each episode.
        settings: Any of the command's flags, such as `features`, `frames` or `lambda_`.
    """
    given = (read_config(Path(config), parsed) if config else {}) | parsed({"game": game, **settings})
    from paleale.experiments.trial import run_trial

    run = run_trial(given, out, _interval(checkpoint_seconds), on_progress)
    from paleale.visuals.curve import draw_curve

    draw_curve(run)
    return run


def _interval(seconds: float | str | None) -> float:
    return real("checkpoint_seconds", _CHECKPOINT_SECONDS if seconds is None else seconds, 0, 10**7)


def explain(
    run: Path | str,
    out: Path | str | None = "explain.png",
    *,
    pair: str | Sequence[int] | None = None,
    action: str | None = None,
    seed: int | str | None = None,
    engine: str | None = None,
) -> "Explanation":
    """Draw a saved agent's strongest features, and two colours' weights by offset.

    Args:
        run: The run folder.
        out: A .png, .pdf or .svg file, or None for no picture.
        pair: The two colours. By default the one that the agent moves, and the one that sways it most.
        action: Map this action's weights, such as "UPFIRE". By default, compare opposite directions.
        seed: Another seed takes its examples from another episode.
        engine: native or ale. By default the run's.
    """
    from paleale.experiments.explanation import study_run
    from paleale.visuals.figures import save_plot
    from paleale.visuals.weights import weights_figure

    path = None if out is None else Path(out).expanduser()
    if path and path.suffix.lower() not in (".png", ".pdf", ".svg"):
        raise UsageError(f"Cannot draw to {path}: its name must end in .png, .pdf or .svg.")
    settings = RunFolder(run).read_settings()
    names = [ACTION_NAMES[number] for number in find_game(settings.game).actions(settings.actions)]
    mapped = None if action is None else names.index(choice("action", action, names))
    explanation = study_run(run, pair, seed, engine)
    if path:
        save_plot(weights_figure(explanation, mapped), path)
    return explanation


def sweep(
    games: str | Iterable[str] | None = None,
    *,
    out: Path | str | None = None,
    config: Path | str | None = None,
    workers: int | str | None = None,
    slurm: Slurm | None = None,
    dry_run: bool = False,
    checkpoint_seconds: float | str | None = None,
    on_progress: OnProgress = ignore_progress,
    **settings: Any,
) -> Status:
    """Run a trial for every combination of games, settings and seeds, skipping those that are done.

    Returns the state of those trials afterwards. One that failed is there, and raises nothing.

    Args:
        games: Games or sets of games.
        out: The sweep's folder. Later calls may add trials to it, or raise their budget.
        config: A TOML file of settings, which those given here override.
        workers: How many trials to run at once. By default one per core.
        slurm: Submit the trials to a cluster, and return at once.
        dry_run: Only work out what there is to do.
        checkpoint_seconds: How often each trial saves.
        on_progress: Called a few times a second.
        settings: `trials`, for that many seeds from `seed` on, and `train`'s settings or lists of them.
    """
    lists = read_config(Path(config), parsed_lists) if config else {}
    lists |= parsed_lists({"games": games, **settings})
    planned, cores, interval = plan_trials(lists), core_count(workers), _interval(checkpoint_seconds)
    if out is None and not dry_run:
        raise UsageError("Name a folder for the sweep with --out.")
    if slurm and not dry_run:
        slurm.parameters()
    # A dry run without a folder looks at one that cannot exist.
    folder = SweepFolder(Path(out or Path(__file__) / "nowhere").expanduser().resolve())

    def look() -> Status:
        return Status(
            [trial_status(RunFolder(folder.path / name), t, folder.path) for name, t in planned.items()]
        )

    with nullcontext() if dry_run else owning(folder.path):
        planned = folder.fitted(planned, keep_engines="engine" not in lists)
        if dry_run:
            return look()
        folder.add(planned)
        names = [task.name for task in look().tasks if task.state != DONE]
        shared = {"checkpoint_seconds": interval}
        tasks = [planned[name].to_dict() | shared | {"out": str(folder.path / name)} for name in names]
        job = Job(_train_in_sweep, tasks, record_outcome)
        if slurm:
            for name in names:  # They are waiting again.
                RunFolder(folder.path / name).failure.unlink(missing_ok=True)
            submit(job, names, slurm, folder.path)
        else:
            run_in_workers(job, cores, on_progress, "trials", len(planned))
    return look()


def _train_in_sweep(on_progress: OnProgress, **task: Any) -> "Run":
    name = "/".join(Path(task["out"]).parts[-2:])

    def renamed(progress: Progress) -> None:
        on_progress(progress._replace(task=f"{progress.task.split()[0]} {name}"))

    return train(**task, on_progress=renamed)


def branching(
    names: str | Iterable[str],
    *,
    out: Path | str | None = None,
    workers: int | str | None = None,
    memory: float | str | None = None,
    slurm: Slurm | None = None,
    on_progress: OnProgress = ignore_progress,
    **settings: Any,
) -> list["StateCount"]:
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
    from paleale.experiments.branching import SearchSettings
    from paleale.experiments.survey import SurveyFolder, search_job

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

        def keep(result: "StateCount") -> None:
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
    game: str,
    along: Path | str,
    *,
    out: Path | str | None = None,
    depth: int | str | None = None,
    frames: int | str | None = None,
    seed: int | str | None = None,
    workers: int | str | None = None,
    on_progress: OnProgress = ignore_progress,
    **settings: Any,
) -> "LocalBranching":
    """Search a little way ahead at each decision of one episode.

    Args:
        game: Its name.
        along: A run folder whose agent plays, or "random".
        out: A folder for GAME-along-PLAYER.csv and .png.
        depth: The most steps that a search goes. By default 3.
        frames: Stop after this many frames of the episode.
        seed: Another seed plays another episode.
        workers: How many cores to use. By default all.
        on_progress: Called at each decision.
        settings: `states` (by default 100) and `identity`; and `engine`, `frame_skip` or `actions`,
            which are by default the player's.
    """
    from paleale.experiments.along import DEPTH, Decision, search_along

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
