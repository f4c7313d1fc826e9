"""Write files so that a crash or a full disk never leaves half of one."""

import csv
import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from uuid import uuid4

from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from paleale.errors import BusyError, PalealeError, UsageError

_DRAFT = ".draft-"
LOCK_NAME = ".lock"


def cache_folder() -> Path:
    """Where compiled kernels and backgrounds are kept. Deleting it costs only time."""
    return Path(os.environ.get("PALEALE_CACHE") or user_cache_path("paleale"))


class WriteError(PalealeError):
    """A file could not be written, and what it held before is untouched."""

    def __init__(self, path: Path, cause: OSError) -> None:
        super().__init__(
            f"Cannot write {path}: {cause.strerror or cause}. Work saved earlier is intact; "
            "fix that and run the same command again."
        )


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` once it is whole and on disk."""
    draft = path.with_name(f"{_DRAFT}{uuid4().hex[:8]}-{path.name}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
            with draft.open("rb+") as file:
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise WriteError(path, error) from error


def write_json(path: Path, document: Any) -> None:
    with replacing(path) as draft:
        draft.write_text(json.dumps(document, indent=2) + "\n", encoding="utf-8")


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with replacing(path) as draft, draft.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(header)
        writer.writerows(rows)


@contextmanager
def owning(folder: Path) -> Iterator[None]:
    """Create `folder` and be the only process that writes there. A crash releases it."""
    lock = FileLock(folder / LOCK_NAME, blocking=False)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise BusyError(
            f"Another process is working in {folder}. Wait for it, or choose another --out."
        ) from None
    except OSError as error:
        raise UsageError(f"Cannot use {folder} as a folder for results: {error.strerror}.") from None
    try:
        for leftover in folder.glob(f"{_DRAFT}*"):
            leftover.unlink()
        yield
    finally:
        lock.release()


def has_foreign_files(folder: Path) -> bool:
    """Whether a folder that no job has claimed holds anything that writing there could harm."""
    return any(not entry.name.startswith(".") for entry in folder.iterdir())


def refuse_differences(folder: Path, kind: str, held: Mapping[str, Any], wanted: Mapping[str, Any]) -> None:
    differences = [
        f"its {name} is {held[name]}, not {wanted[name]}" for name in held if held[name] != wanted[name]
    ]
    if differences:
        raise UsageError(
            f"{folder} holds a different {kind}: {'; '.join(differences)}. "
            "Repeat its settings to continue it, or choose another --out."
        )
