"""Call a function in another process, so that a crash costs one task and nothing else.

The worker is a plain subprocess that speaks JSON lines. Unlike `multiprocessing`, that never
runs the caller's script again, so it works in notebooks and without a `__main__` guard.
"""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from importlib import import_module
from pathlib import Path
from queue import SimpleQueue
from tempfile import TemporaryFile
from typing import Any

from paleale.errors import PalealeError
from paleale.experiments.progress import OnProgress, Progress

Task = dict[str, Any]

_REPORT_SECONDS = 0.2


class WorkerCrash(PalealeError):
    """The worker's process ended before its task did. `progress` is the last that it reported."""

    def __init__(self, message: str, progress: Progress | None) -> None:
        super().__init__(message)
        self.progress = progress


def run_in_workers(
    function: Callable[..., Any],
    tasks: Sequence[Task],
    processes: int,
    reuse: bool,
    on_progress: OnProgress,
    on_result: Callable[[Task, Any], None],
) -> None:
    """Get `function(**task, on_progress=…).to_dict()`, or a WorkerCrash, for each task.

    Both listeners are called on this thread. Unless `reuse`, each task has a new process.
    """
    waiting, stopping = deque(tasks), threading.Event()
    news: SimpleQueue[Progress | tuple[Task, Any] | BaseException] = SimpleQueue()
    workers: list[_Worker] = []

    def work() -> None:
        try:
            while waiting and not stopping.is_set():
                with closing(_Worker()) as worker:
                    workers.append(worker)
                    while not stopping.is_set():
                        task = waiting.popleft()
                        news.put((task, result := worker.call(function, task, news.put)))
                        if isinstance(result, WorkerCrash) or not reuse:
                            break
        except IndexError:
            pass  # No task is left.
        except BaseException as error:
            news.put(error)

    threads = [threading.Thread(target=work) for _ in range(min(processes, len(tasks)))]
    try:
        for thread in threads:
            thread.start()
        for _ in tasks:
            while isinstance(item := news.get(), Progress):
                on_progress(item)
            if isinstance(item, BaseException):
                raise item
            on_result(*item)
    finally:
        stopping.set()
        for worker in workers:
            worker.kill()
        for thread in filter(threading.Thread.is_alive, threads):
            thread.join()


class _Worker:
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

    def call(self, function: Any, arguments: Task, on_progress: OnProgress) -> Any:
        process, progress = self._process, None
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
                on_progress(progress := Progress(*content))
        self.kill()
        code = process.wait()
        self._remarks.seek(0)
        last_words = self._remarks.read().decode(errors="replace").strip().splitlines()[-1:]
        cause = signal.strsignal(-code) if code < 0 else f"exit code {code}"
        return WorkerCrash(f"The worker process ended ({': '.join([str(cause), *last_words])}).", progress)

    def kill(self) -> None:
        """Safe from any thread. A call in progress returns a WorkerCrash."""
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
