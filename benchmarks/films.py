"""Wall-clock seconds to film and to explain some saved agents, start-up included."""

import json
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from common import Table
from cyclopts import run

FRAMES_A_SECOND = 60


def timed(*arguments: object) -> tuple[float, Any]:
    began = time.perf_counter()
    command = [sys.executable, "-m", "paleale", *map(str, arguments), "--json"]
    output = subprocess.run(command, check=True, capture_output=True).stdout
    return time.perf_counter() - began, json.loads(output)


def main(*runs: Path) -> None:
    table = Table("episode lasts", "GIF", "overlay GIF", "overlay MP4", "explain")
    for folder in runs:
        with TemporaryDirectory() as out:
            films = [
                timed("watch", folder, "--out", Path(out, name), *flags)
                for name, *flags in (["a.gif"], ["b.gif", "--overlay"], ["c.mp4", "--overlay"])
            ]
            explaining, explanation = timed("explain", folder, "--out", Path(out, "d.png"))
        length = films[0][1]["frames"] / FRAMES_A_SECOND
        table.add(explanation["game"], length, *(seconds for seconds, _ in films), explaining)


if __name__ == "__main__":
    run(main, result_action="return_none")
