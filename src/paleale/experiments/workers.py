"""Call a function in other processes, so that a crash costs one task and nothing else.

A worker is a plain subprocess that speaks JSON lines. Unlike `multiprocessing`, that never runs
the caller's script again, so it works in notebooks and without a `__main__` guard.
"""

import json
import logging
import os
import signal
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from queue import SimpleQueue
from tempfile import TemporaryFile
from typing import Any

from paleale.errors import BusyError, PalealeError
from paleale.experiments.progress import OnProgress, Progress
from paleale.experiments.signals import interrupted_by_sigterm

Task = dict[str, Any]

_REPORT_SECONDS = 0.2


@dataclass(frozen=True)
class Failure:
    """A task that gave no result."""

    message: str
    progress: Progress | None = None  # The last that it reported.
    blameless: bool = False  # It was told to stop, or another process has it in hand.


@dataclass(frozen=True)
class Job:
    """`on_result(task, function(**task, on_progress=…).to_dict())` for each task, or with a Failure."""

    function: Callable[..., Any]  # At the top level of a module.
    tasks: Sequence[Task]
    on_result: Callable[[Task, Any], None]
    reuse_workers: bool = True


def run_in_workers(
    job: Job, processes: int, on_progress: OnProgress, unit: str = "tasks", total: int = 1
) -> None:
    """Listeners are called on this thread. If it is interrupted, workers get SIGTERM and time to save.

    Overall progress is counted in `unit`, out of a `total` that includes any tasks done earlier.
    """

    def count_done(left: int) -> None:
        if total > 1:
            on_progress(Progress(f"All {unit}", total - left, total, unit))

    waiting, stopping = deque(job.tasks), threading.Event()
    news: SimpleQueue[Progress | str | tuple[Task, Any] | BaseException] = SimpleQueue()
    workers: list[_Worker] = []
    said: set[str] = set()

    def work() -> None:
        try:
            while waiting and not stopping.is_set():
                with closing(_Worker()) as worker:
                    workers.append(worker)
                    while not stopping.is_set():
                        task = waiting.popleft()
                        news.put((task, result := worker.call(job.function, task, news.put)))
                        if isinstance(result, Failure) or not job.reuse_workers:
                            break
        except IndexError:
            pass  # No task is left.
        except BaseException as error:
            news.put(error)

    threads = [threading.Thread(target=work, daemon=True) for _ in range(min(processes, len(waiting)))]
    try:
        with interrupted_by_sigterm():
            for thread in threads:
                thread.start()
            for left in range(len(job.tasks), 0, -1):
                count_done(left)
                while not isinstance(item := news.get(), tuple) or isinstance(item, Progress):
                    if isinstance(item, BaseException):
                        raise item
                    if isinstance(item, Progress):
                        on_progress(item)
                    elif item not in said:
                        said.add(item)
                        logging.getLogger("paleale").warning(item)
                job.on_result(*item)
            count_done(0)
    finally:
        stopping.set()
        for worker in workers:
            worker.stop()
        for thread in filter(threading.Thread.is_alive, threads):
            thread.join()


class _Worker:
    def __init__(self) -> None:
        self._noise = TemporaryFile()  # noqa: SIM115
        start = f"import sys; sys.path.append(sys.argv[1]); from {__name__} import serve; serve()"
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", start, str(Path(__file__).parents[2])],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._noise,
            encoding="utf-8",
            # No kernel uses BLAS, whose idle threads would spin on the other workers' cores.
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        )

    def call(self, function: Any, task: Task, listen: Callable[[Progress | str], None]) -> Any:
        process, progress = self._process, None
        assert process.stdin and process.stdout
        with suppress(OSError, ValueError):  # A dying worker may leave half a line.
            print(json.dumps([function.__module__, function.__name__, task]), file=process.stdin, flush=True)
            for line in process.stdout:
                kind, content = json.loads(line)
                if kind == "result":
                    return content
                if kind == "failure":
                    return Failure(content[0], progress, content[1])
                listen(content if kind == "remark" else (progress := Progress(*content)))
        with suppress(subprocess.TimeoutExpired):
            process.wait(5)
        process.kill()
        code = process.wait()
        self._noise.seek(0)
        last_words = self._noise.read().decode(errors="replace").strip().splitlines()[-1:]
        cause = ": ".join([str(signal.strsignal(-code)) if code < 0 else f"exit code {code}", *last_words])
        hint = " It may have run out of memory." if code == -9 else ""
        return Failure(f"The worker process ended ({cause}).{hint}", progress, code == -signal.SIGTERM)

    def stop(self) -> None:
        """Safe from any thread. A call in progress returns a Failure."""
        self._process.terminate()

    def close(self) -> None:
        self._process.kill()
        with suppress(OSError), self._process, self._noise:
            pass


def serve() -> None:
    """The worker's side. It ends when its parent's pipes close."""
    # Ctrl-C and Slurm's warning of a time limit reach the parent too, which decides.
    for name in "SIGINT", "SIGUSR2":
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.SIG_IGN)
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "w", encoding="utf-8")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # ale-py may print.
    reported_at = 0.0

    def reply(kind: str, content: Any) -> None:
        print(json.dumps([kind, content]), file=replies, flush=True)

    def report(progress: Progress) -> None:
        nonlocal reported_at
        if time.monotonic() - reported_at >= _REPORT_SECONDS or progress.done >= progress.total:
            reply("progress", progress)
            reported_at = time.monotonic()

    class Remarks(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            reply("remark", record.getMessage())

    logging.getLogger("paleale").addHandler(Remarks())
    for line in sys.stdin:
        module, name, task = json.loads(line)
        try:
            reply("result", getattr(import_module(module), name)(**task, on_progress=report).to_dict())
        except (PalealeError, KeyboardInterrupt) as error:
            reply("failure", [str(error), isinstance(error, KeyboardInterrupt | BusyError)])
        except MemoryError:
            reply("failure", ["Out of memory.", False])
