"""Wall-clock seconds of small jobs through each interface, start-up included, cold and then warm."""

import os
import subprocess
import sys
import time
from tempfile import TemporaryDirectory

from common import Table

GYMNASIUM = "import gymnasium; e = gymnasium.make('paleale:PaleALE/Pong-v5'); e.reset(); e.step(0)"
FIRST_EPISODE = (
    "import os, paleale; paleale.train('pong', out='first', episode_frames=200, "
    "on_progress=lambda progress: progress.done and os._exit(0))"
)
JOBS = {
    "`paleale --help`": "-m paleale --help",
    "a native console": ["-c", "import paleale; paleale.open_engine('pong').last_two_screens()"],
    "Gymnasium's first step": ["-c", GYMNASIUM],
    "training's first episode": ["-c", FIRST_EPISODE],
    "`train`, one episode and its plot": "-m paleale train pong --episodes 1 --eval-episodes 0 --out run",
    "`evaluate`, one episode": "-m paleale evaluate run --episodes 1",
    "`watch`, one episode": "-m paleale watch run",
    "`branching`, 1,000 states": "-m paleale branching pong --states 1k",
}


def seconds(job: str | list[str], folder: str) -> float:
    began, environment = time.perf_counter(), os.environ | {"PALEALE_CACHE": f"{folder}/../cache"}
    command = [sys.executable, *(job.split() if isinstance(job, str) else job)]
    subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)
    return time.perf_counter() - began


def main() -> None:
    table = Table("first time", "later")
    with (
        TemporaryDirectory() as root,
        TemporaryDirectory(dir=root) as cold,
        TemporaryDirectory(dir=root) as warm,
    ):
        for name, job in JOBS.items():
            table.add(name, seconds(job, cold), seconds(job, warm))


if __name__ == "__main__":
    main()
