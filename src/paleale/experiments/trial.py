"""One trial in its run folder: learn, checkpoint, evaluate. The same call again resumes it."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from paleale.errors import DivergenceError, Interrupted, PalealeError
from paleale.experiments.evaluation import Evaluation, score_agent
from paleale.experiments.play import mean_score
from paleale.experiments.progress import OnProgress, Progress
from paleale.experiments.run_folder import Episode, RunFolder, read_episodes, write_episodes
from paleale.experiments.settings import SCORED_EPISODES, Settings
from paleale.experiments.signals import deferred_signals
from paleale.experiments.trainer import Trainer
from paleale.files import owning

_HEARTBEAT_SECONDS = 10
MILESTONES = (10_000_000, 50_000_000, 100_000_000, 200_000_000)
_RECENT_EPISODES = 20


@dataclass(frozen=True)
class Run:
    """A finished trial."""

    path: Path
    settings: Settings
    training: list[Episode]
    evaluation: Evaluation
    features_seen: int

    @property
    def frames(self) -> int:
        return self.training[-1].total_frames

    @property
    def episodes(self) -> int:
        return len(self.training)

    @property
    def eval_mean(self) -> float | None:
        return self.evaluation.mean

    @property
    def train_mean(self) -> float | None:
        """The mean score of the last 100 training episodes."""
        return mean_score(self.training[-SCORED_EPISODES:])

    @property
    def milestones(self) -> dict[int, float | None]:
        """The `train_mean` that a run with each of machado2018's budgets would have ended with."""
        return {
            budget: mean_score(
                [row for row in self.training if row.total_frames - row.frames < budget][-SCORED_EPISODES:]
            )
            for budget in MILESTONES
            if budget <= self.frames
        }

    def to_dict(self) -> dict[str, Any]:
        names = "frames", "episodes", "features_seen", "train_mean", "milestones", "eval_mean"
        results = {name: getattr(self, name) for name in names}
        evaluated = {
            "eval_std": self.evaluation.std,
            "eval_episodes": len(self.evaluation.episodes),
        }
        return self.settings.headline() | results | evaluated | {"out": str(self.path)}

    def __repr__(self) -> str:
        return f"Run({', '.join(f'{name}={value!r}' for name, value in self.to_dict().items())})"


def run_trial(given: dict[str, Any], out: Path | str | None, interval: float, on_progress: OnProgress) -> Run:
    """Bring the trial with the `given` settings to its end, saving every `interval` seconds."""
    chosen = Settings.of(given)
    usual = Path("runs", f"{chosen.game}-{chosen.label}-{chosen.protocol}-{chosen.seed}")
    folder = RunFolder(out or usual)
    with owning(folder.path):
        chosen = folder.fitted(chosen, keep_engine="engine" not in given)
        resuming = folder.checkpoint.exists()
        trainer = Trainer.resume(chosen, folder.checkpoint) if resuming else Trainer(chosen)
        if log := trainer.series.log:
            folder.check_budget(chosen, log[-1])
        folder.write_settings(chosen)
        with _reporting(folder, on_progress) as report:
            write_episodes(folder.episodes, log)
            _learn(trainer, folder, interval, report)
            evaluation = _evaluate(trainer, folder, report)
    return Run(folder.path, chosen, log, evaluation, trainer.index.features)


@contextmanager
def _reporting(folder: RunFolder, on_progress: OnProgress) -> Iterator[OnProgress]:
    """Keep the files up to date from which `paleale status` learns that a trial is running or has failed."""
    last: tuple[str, float, int] | None = None

    def report(progress: Progress) -> None:
        nonlocal last
        on_progress(progress)
        now, frames = time.monotonic(), progress.done if progress.frames is None else progress.frames
        if last is None or last[0] != progress.task:
            last = progress.task, now, frames
        elif now - last[1] >= _HEARTBEAT_SECONDS:
            folder.write_heartbeat((frames - last[2]) / (now - last[1]))
            last = progress.task, now, frames

    folder.failure.unlink(missing_ok=True)
    folder.write_heartbeat(0)
    try:
        yield report
    except (PalealeError, MemoryError) as error:
        folder.write_failure(str(error) if isinstance(error, PalealeError) else "Out of memory.")
        raise
    except Interrupted:  # All is saved.
        folder.heartbeat.unlink()
        raise
    folder.heartbeat.unlink()


def _learn(trainer: Trainer, folder: RunFolder, interval: float, on_progress: OnProgress) -> None:
    settings, series = trainer.settings, trainer.series

    def finished() -> bool:
        return settings.budget_spent(series.total_frames, len(series.log))

    if finished():
        return
    saved_at = time.monotonic()
    on_progress(_training_progress(trainer))
    with deferred_signals() as signals:
        while not finished():
            try:
                folder.append_episode(trainer.play_episode())
            except DivergenceError as error:
                where = f"in episode {len(series.log) + 1:,} of {folder.path}"
                raise DivergenceError(f"{error} It happened {where}.") from None
            on_progress(_training_progress(trainer))
            stopping = bool(signals)
            if stopping or finished() or time.monotonic() - saved_at >= interval:
                folder.write_checkpoint(trainer.arrays())
                saved_at = time.monotonic()
            if stopping:
                break
    if signals:
        raise Interrupted(
            f"Stopped and saved at {series.total_frames:,} frames. The same command continues.",
            signals[0],
        )


def _training_progress(trainer: Trainer) -> Progress:
    settings, series = trainer.settings, trainer.series
    task, recent = f"Training {settings.game}", mean_score(series.log[-_RECENT_EPISODES:])
    note = "" if recent is None else f"recent score {recent:,.1f}"
    if settings.frames is None:
        return Progress(task, len(series.log), settings.episodes or 0, "episodes", note, series.total_frames)
    return Progress(task, series.total_frames, settings.frames, "frames", note)


def _evaluate(trainer: Trainer, folder: RunFolder, on_progress: OnProgress) -> Evaluation:
    settings = trainer.settings
    # An evaluation is the start of any longer one, so a stored one may already hold the answer.
    stored = read_episodes(folder.evaluation)
    if len(stored) >= settings.eval_episodes:
        return Evaluation(settings, stored[: settings.eval_episodes])
    evaluation = score_agent(trainer.frozen(), settings, settings.eval_episodes, on_progress)
    write_episodes(folder.evaluation, evaluation.episodes)
    return evaluation
