"""Call a function in another process, so that a crash costs one task and nothing else.

The worker is a plain subprocess that speaks JSON lines. Unlike `multiprocessing`, that never
runs the caller's script again, so it works in notebooks and without a `__main__` guard.
"""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

from paleale.errors import PalealeError
from paleale.experiments.progress import OnProgress, Progress

_REPORT_SECONDS = 0.2


class WorkerCrash(PalealeError):
    """The worker's process ended before its task did."""


class Worker:
    def __init__(self) -> None:
        self._remarks = TemporaryFile()  # noqa: SIM115
        package_home = str(Path(__file__).parents[2])
        start = f"import sys; sys.path.append(sys.argv[1]); from {__name__} import serve; serve()"
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", start, package_home],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._remarks,
            encoding="utf-8",
        )

    def call(self, function: Any, arguments: dict[str, Any], on_progress: OnProgress) -> Any:
        """`function(**arguments, on_progress=...).to_dict()`, for a function of a module."""
        process = self._process
        assert process.stdin and process.stdout
        with suppress(OSError, ValueError):  # A dying worker may leave half a line.
            print(
                json.dumps([function.__module__, function.__name__, arguments]),
                file=process.stdin,
                flush=True,
            )
            for line in process.stdout:
                kind, content = json.loads(line)
                if kind == "result":
                    return content
                on_progress(Progress(*content))
        self.kill()
        code = process.wait()
        self._remarks.seek(0)
        last_words = self._remarks.read().decode(errors="replace").strip().splitlines()[-1:]
        cause = signal.strsignal(-code) if code < 0 else f"exit code {code}"
        raise WorkerCrash(f"The worker process ended ({': '.join([str(cause), *last_words])}).")

    def kill(self) -> None:
        """Safe from any thread. A call in progress raises WorkerCrash."""
        self._process.kill()

    def close(self) -> None:
        self.kill()
        with suppress(OSError), self._process, self._remarks:
            pass


def serve() -> None:
    """The worker's side. It ends when its parent's pipes close."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the parent, which decides.
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "w", encoding="utf-8")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # ale-py may print.
    reported_at = 0.0

    def report(progress: Progress) -> None:
        nonlocal reported_at
        if time.monotonic() - reported_at >= _REPORT_SECONDS or progress.done >= progress.total:
            print(json.dumps(["progress", progress]), file=replies, flush=True)
            reported_at = time.monotonic()

    for line in sys.stdin:
        module, name, arguments = json.loads(line)
        result = getattr(import_module(module), name)(**arguments, on_progress=report)
        print(json.dumps(["result", result.to_dict()]), file=replies, flush=True)
