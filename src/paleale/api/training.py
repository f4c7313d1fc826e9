"""One trial, and a sweep of them."""

from collections.abc import Iterable
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from paleale.errors import UsageError
from paleale.experiments.progress import OnProgress, Progress, ignore_progress
from paleale.experiments.resources import core_count
from paleale.experiments.run_folder import RunFolder
from paleale.experiments.settings import parsed, read_config
from paleale.experiments.slurm import Slurm, submit
from paleale.experiments.status import DONE, Status, trial_status
from paleale.experiments.sweep import SweepFolder, parsed_lists, plan_trials, record_outcome
from paleale.experiments.workers import Job, run_in_workers
from paleale.files import owning
from paleale.parsing import real

if TYPE_CHECKING:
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
) -> "Run":  # noqa: UP037 (`inspect.signature` would evaluate the bare name, which is imported late)
    """Train an agent and evaluate its frozen weights, or continue doing so.

    Args:
        game: Its name. Without it, the run in `out` goes on with its own settings.
        out: The run folder. By default runs/GAME-FEATURES-PROTOCOL-SEED.
        config: A TOML file of settings, which those given here override.
        checkpoint_seconds: How often to save; by default every 180 seconds.
        on_progress: Called after each episode.
        settings: Any of the command's flags, such as `features`, `frames` or `lambda_`.
    """
    given = (read_config(Path(config), parsed) if config else {}) | parsed({"game": game, **settings})
    if "game" not in given and out and (folder := RunFolder(out)).record.exists():
        given = folder.read_settings().continued(given)
    from paleale.experiments.trial import run_trial

    run = run_trial(given, out, _interval(checkpoint_seconds), on_progress)
    from paleale.visuals.curve import draw_curve

    draw_curve(run)
    return run


def _interval(seconds: float | str | None) -> float:
    return real("checkpoint_seconds", _CHECKPOINT_SECONDS if seconds is None else seconds, 0, 10**7)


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


def _train_in_sweep(on_progress: OnProgress, **task: Any) -> Run:
    name = "/".join(Path(task["out"]).parts[-2:])

    def renamed(progress: Progress) -> None:
        on_progress(progress._replace(task=f"{progress.task.split()[0]} {name}"))

    return train(**task, on_progress=renamed)
