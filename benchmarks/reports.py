"""`status` and `report` on a made-up sweep of the paper's size, and a sweep's use of two cores."""

import os
import resource
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from common import Table
from cyclopts import App

from paleale.experiments.run_folder import Episode, RunFolder
from paleale.experiments.sweep import SweepFolder, parsed_lists, plan_trials

app = App(result_action="return_none")


def wall_seconds(*arguments: object) -> float:
    began = time.perf_counter()
    subprocess.run([sys.executable, "-m", "paleale", *map(str, arguments)], check=True, capture_output=True)
    return time.perf_counter() - began


def _cpu_seconds() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


@app.command
def size(trials: int = 24, episodes: int = 50_000) -> None:
    """49 games. To spare the disk, trials of one seed share their table of episodes."""
    rng, number = np.random.default_rng(0), np.arange(1, episodes + 1)
    with TemporaryDirectory() as root:
        sweep = SweepFolder(Path(root, "sweep"))
        planned = plan_trials(parsed_lists({"games": "dqn49", "trials": trials, "frames": 4000 * episodes}))
        sweep.add(planned)
        for name, settings in planned.items():
            run, shared = RunFolder(sweep.path / name), Path(root, f"{settings.seed}.csv")
            run.write_settings(settings)
            scores = rng.poisson(np.sqrt(number) * rng.uniform(5, 20))
            table = np.array([number, number * 0 + 4000, number * 4000, scores, number * 0 + 800]).T
            if not shared.exists():
                np.savetxt(shared, table, "%d", ",", header=",".join(Episode._fields), comments="")
            os.link(shared, run.episodes)
            table[:499, 3] = scores[-499:]
            np.savetxt(run.evaluation, table[:499], "%d", ",", header=",".join(Episode._fields), comments="")
        results = Table("seconds", "CPU seconds", "peak MB")
        for command in ["status"], ["report", "liang2016", "--out", Path(root, "report.html")]:
            before, seconds = _cpu_seconds(), wall_seconds(command[0], sweep.path, *command[1:])
            peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1000
            results.add(str(command[0]), seconds, _cpu_seconds() - before, peak)


@app.command
def workers(games: str = "pong,qbert", trials: int = 2, frames: str = "1M") -> None:
    """Wall-clock seconds of one sweep with one worker and with two. It needs an idle machine."""
    seconds = []
    for count, budget in (1, "1k"), (1, frames), (2, frames):  # The first only compiles.
        with TemporaryDirectory() as folder:
            flags = "--trials", trials, "--frames", budget, "--eval-episodes", 1, "--workers", count
            seconds.append(wall_seconds("sweep", "--games", games, *flags, "--out", folder))
    Table("1 worker", "2 workers", "speed-up").add(games, *seconds[1:], seconds[1] / seconds[2])


if __name__ == "__main__":
    app()
