"""How far the trials or searches in a folder are, from their own files alone."""

import json
import socket
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import psutil

from paleale.errors import UsageError
from paleale.experiments.run_folder import RunFolder
from paleale.experiments.settings import Settings
from paleale.experiments.sweep import SweepFolder

STATES = DONE, RUNNING, WAITING, FAILED = "done", "running", "waiting", "failed"
_SILENT_SECONDS = 300  # After this long without a word, a trial on another machine has stopped.

# For trials that have not started, from benchmarks/training.py. Games range from a fifth to twice these.
TYPICAL_SPEED = {"native": 45_000, "ale": 12_000}  # Frames a second.
_TYPICAL_EPISODE = 4_000


@dataclass(frozen=True)
class TaskStatus:
    name: str
    state: str
    frames: int = 0
    frames_left: int = 0  # Of training and evaluation, in part estimated.
    speed: float = 0.0  # Frames a second: its own if it is running, else typical.
    error: str | None = None


@dataclass(frozen=True)
class Status:
    tasks: list[TaskStatus]
    unit: str = "trial"  # Or "game", for searches.

    @property
    def counts(self) -> dict[str, int]:
        counted = Counter(task.state for task in self.tasks)
        return {state: counted[state] for state in STATES}

    @property
    def core_hours_left(self) -> float:
        """Failed trials included, since the same command tries them again."""
        return sum(task.frames_left / task.speed for task in self.tasks if task.frames_left) / 3600

    @property
    def seconds_left(self) -> float | None:
        """At the present pace, or None if nothing is running."""
        running = [task for task in self.tasks if task.state == RUNNING]
        if not running:
            return None
        frames = sum(task.frames_left for task in self.tasks if task.state != FAILED)
        return max(frames / sum(task.speed for task in running), *(t.frames_left / t.speed for t in running))

    def to_dict(self) -> dict[str, Any]:
        left = {"core_hours_left": self.core_hours_left, "seconds_left": self.seconds_left}
        return {
            "trials": len(self.tasks),
            **self.counts,
            **left,
            "tasks": [asdict(task) for task in self.tasks],
        }


def status(folder: Path | str) -> Status:
    """What is done, running, waiting or failed in a sweep, a run, a folder of runs, or a search."""
    path = Path(folder).expanduser()
    if (path / "search.json").exists():
        return _search_status(path)
    tasks = [trial_status(run, settings, path) for run, settings in trials_in(path)]
    if not tasks:
        raise UsageError(f"{path} holds no sweep, run or search.")
    return Status(tasks)


def trials_in(path: Path) -> Iterator[tuple[RunFolder, Settings]]:
    """The trials at or below a folder, with those that a sweep has planned and not started."""
    if (sweep := SweepFolder(path)).record.exists():
        yield from ((RunFolder(path / name), settings) for name, settings in sweep.trials().items())
    elif (run := RunFolder(path)).record.exists():
        yield run, run.read_settings()
    elif path.is_dir():
        for child in sorted(path.iterdir()):
            if child.is_dir() and not child.is_symlink() and not child.name.startswith("."):
                yield from trials_in(child)


def trial_status(run: RunFolder, settings: Settings, root: Path) -> TaskStatus:
    last = run.last_episode()
    frames, episodes = (last.total_frames, last.episode) if last else (0, 0)
    name = run.path.relative_to(root).as_posix() if run.path != root else root.name
    failure, in_hand = run.read_failure(), run.heartbeat.exists()
    trained = settings.budget_spent(frames, episodes)
    if trained and not in_hand and not failure and run.evaluated_episodes() >= settings.eval_episodes:
        return TaskStatus(name, DONE, frames)

    length = last.frames if last else min(_TYPICAL_EPISODE, settings.episode_frames)
    limits = settings.frames, settings.episodes and frames + (settings.episodes - episodes) * length
    left = (
        max(0, min(limit for limit in limits if limit is not None) - frames) + settings.eval_episodes * length
    )
    speed = _live_speed(run.heartbeat) if in_hand and not failure else None
    state = FAILED if failure else WAITING if speed is None else RUNNING
    return TaskStatus(name, state, frames, left, speed or TYPICAL_SPEED[settings.engine], failure)


def _live_speed(heartbeat: Path) -> float | None:
    with suppress(OSError, ValueError, KeyError, TypeError, psutil.Error):
        beat = json.loads(heartbeat.read_bytes())
        if beat["host"] == socket.gethostname():
            process = psutil.Process(beat["pid"])
            alive = process.status() != psutil.STATUS_ZOMBIE and process.create_time() <= beat["time"] + 2
        else:
            alive = time.time() - beat["time"] < _SILENT_SECONDS
        return float(beat["speed"]) if alive else None
    return None


def _search_status(path: Path) -> Status:
    from paleale.experiments.survey import SurveyFolder

    folder = SurveyFolder(path)
    results = folder.results()
    return Status(
        [
            TaskStatus(game, DONE if results[game].finished else FAILED, error=results[game].error)
            if game in results
            else TaskStatus(game, WAITING)
            for game in folder.read_record()[1]
        ],
        "game",
    )
