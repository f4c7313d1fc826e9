"""Run a job's tasks as Slurm array jobs, through submitit. Nothing has to stay alive to watch them."""

import getpass
import json
import shutil
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import psutil

from paleale.errors import PalealeError, UsageError
from paleale.experiments.progress import ignore_progress
from paleale.experiments.workers import Job, run_in_workers
from paleale.files import write_json
from paleale.parsing import count, real

_WARNING_SECONDS = 90  # Before the time limit.
_LARGEST_ARRAY = 1000  # Slurm's default MaxArraySize is 1,001.
_MOST_REQUEUES = 10_000


@dataclass(frozen=True)
class Slurm:
    """What each task asks of the cluster, besides one core.

    Attributes:
        minutes: Its time limit. A trial that reaches it saves, and goes back in the queue.
        memory: In gigabytes.
        options: Any other options of sbatch, such as {"account": "lab"}.
    """

    partition: str | None = None
    minutes: int | str = 240
    memory: float | str = 8
    options: dict[str, str] = field(default_factory=dict)

    def parameters(self) -> dict[str, Any]:
        """For submitit, checked."""
        if shutil.which("sbatch") is None or shutil.which("srun") is None:
            raise UsageError("There is no Slurm here: sbatch and srun are not on the PATH.")
        for key, value in [*self.options.items(), ("partition", self.partition or "")]:
            if not key.replace("-", "").replace("_", "").isalnum() or not str(value).isprintable():
                raise UsageError(f"{key}={value!r} is not an option for sbatch.")
        minutes = count("The time limit in minutes", self.minutes, 1, 10**6)
        return {
            "job_name": "paleale",
            "partition": self.partition,
            "time": minutes,
            "cpus_per_task": 1,
            "mem": f"{round(1024 * real('The memory in gigabytes', self.memory, 0.1, 10**5))}M",
            "signal_delay_s": min(_WARNING_SECONDS, 20 * minutes),
            "array_parallelism": _LARGEST_ARRAY,
            "stderr_to_stdout": True,
            "additional_parameters": {
                "requeue": True,
                **{key: value or True for key, value in self.options.items()},
            },
        }


@dataclass(frozen=True)
class _ArrayTask:
    """Runs its one task in a worker, so that it outlives a crash there and can record it."""

    job: Job

    def __call__(self) -> None:
        run_in_workers(self.job, 1, ignore_progress)

    def checkpoint(self) -> Any:
        """submitit calls this shortly before the time limit, and requeues what it returns."""
        from submitit.helpers import DelayedSubmission

        workers = psutil.Process().children()
        for worker in workers:
            with suppress(psutil.NoSuchProcess):
                worker.terminate()
        psutil.wait_procs(workers, timeout=_WARNING_SECONDS * 2 / 3)
        return DelayedSubmission(self)


def submit(job: Job, names: Sequence[str], slurm: Slurm, folder: Path) -> dict[str, str]:
    """Submit the tasks, by name, that are not in the queue already. Return each one's Slurm id.

    `job.on_result` runs on the cluster, so it must pickle, and keep what it learns in files.
    """
    import submitit
    from submitit.core.utils import FailedJobError

    logs = folder.resolve() / "slurm"
    if "%" in str(logs):
        raise UsageError(f"Slurm reads the % in {logs} as a pattern. Choose another --out.")
    executor = submitit.SlurmExecutor(logs, max_num_timeout=_MOST_REQUEUES)
    executor.update_parameters(**slurm.parameters())
    ids = _still_queued(logs / "jobs.json")
    new = [(name, task) for name, task in zip(names, job.tasks, strict=True) if name not in ids]
    for start in range(0, len(new), _LARGEST_ARRAY):
        part = new[start : start + _LARGEST_ARRAY]
        try:
            jobs = executor.submit_array([_ArrayTask(replace(job, tasks=[task])) for _, task in part])
        except (FailedJobError, OSError) as error:
            raise PalealeError(f"Slurm refused the jobs: {str(error).strip()}") from None
        ids |= {name: submitted.job_id for (name, _), submitted in zip(part, jobs, strict=True)}
        write_json(logs / "jobs.json", ids)
    return {name: ids[name] for name in names}


def _still_queued(record: Path) -> dict[str, str]:
    if not record.exists():
        return {}
    listing = ["squeue", "--noheader", "--array", "--all", "--format=%i", f"--user={getpass.getuser()}"]
    answer = subprocess.run(listing, capture_output=True, text=True)
    if answer.returncode:
        raise PalealeError(f"Cannot ask Slurm which jobs are queued: {answer.stderr.strip()}")
    queued = set(answer.stdout.split())
    with suppress(ValueError):  # At worst a task is submitted twice, and its folder's lock turns one away.
        return {name: job for name, job in json.loads(record.read_bytes()).items() if job in queued}
    return {}
