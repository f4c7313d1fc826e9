"""The files of a run."""

import csv
import json
import os
import socket
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from paleale.atari.games import find_game
from paleale.errors import UsageError
from paleale.experiments.settings import Settings
from paleale.files import WriteError, has_foreign_files, refuse_differences, replacing, write_csv, write_json
from paleale.version import __version__

FORMAT = 1


class Episode(NamedTuple):
    """A row of episodes.csv or evaluation.csv. Frames leave out the no-op start."""

    episode: int
    frames: int
    total_frames: int
    score: int
    decisions: int


class RunFolder:
    def __init__(self, path: Path | str) -> None:
        self.path = Path(path).expanduser()
        self.record = self.path / "run.json"
        self.checkpoint = self.path / "checkpoint.npz"
        self.episodes = self.path / "episodes.csv"
        self.evaluation = self.path / "evaluation.csv"
        self.curve = self.path / "curve.png"
        self.heartbeat = self.path / "progress.json"  # There from the start of work until all is saved.
        self.failure = self.path / "failure.txt"

    def read_settings(self) -> Settings:
        if not self.record.is_file():
            reason = "it has no run.json" if self.path.exists() else "it does not exist"
            inside = next(chain(self.path.glob("*/run.json"), self.path.glob("*/*/run.json")), None)
            hint = f" Name one of the runs in it, such as {inside.parent}." if inside else ""
            raise UsageError(f"{self.path} is not a run folder: {reason}.{hint}")
        try:
            record = json.loads(self.record.read_bytes())
            if record["format"] <= FORMAT:
                return Settings.of(record["settings"])
        except OSError as error:
            raise UsageError(f"Cannot read {self.record}: {error.strerror}.") from None
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise UsageError(f"{self.record} is damaged: {error}") from None
        raise UsageError(f"{self.path} is from a newer paleale. Upgrade paleale to open it.")

    def fitted(self, settings: Settings, keep_engine: bool) -> Settings:
        """The settings to go on with, if the folder is new or holds this run with room in its budget."""
        if not self.record.exists():
            if self.path.is_dir() and has_foreign_files(self.path) and not self.failure.exists():
                raise UsageError(f"{self.path} holds files but no run. Choose another --out.")
            return settings
        held, last = self.read_settings(), self.last_episode()
        settings = replace(settings, engine=held.engine) if keep_engine else settings
        refuse_differences(self.path, "run", held.without_budget(), settings.without_budget())
        if last and self.checkpoint.exists():
            self.check_budget(settings, last)
        return settings

    def check_budget(self, settings: Settings, last: Episode) -> None:
        if settings.budget_spent(last.total_frames - last.frames, last.episode - 1):
            raise UsageError(
                f"{self.path} has already trained for {last.total_frames:,} frames and {last.episode:,} "
                "episodes, which is past this budget. Raise the budget, or choose another --out."
            )

    def last_episode(self) -> Episode | None:
        return _last_row(self.episodes)

    def evaluated_episodes(self) -> int:
        return last.episode if (last := _last_row(self.evaluation)) else 0

    def read_failure(self) -> str | None:
        content = read_if_present(self.failure)
        return None if content is None else content.decode(errors="replace").strip()

    def write_failure(self, message: str) -> None:
        with suppress(WriteError), replacing(self.failure) as draft:  # The failure may be a full disk.
            draft.write_text(message + "\n", encoding="utf-8")

    def write_heartbeat(self, speed: float) -> None:
        write_json(
            self.heartbeat,
            {"host": socket.gethostname(), "pid": os.getpid(), "time": time.time(), "speed": speed},
        )

    def write_settings(self, settings: Settings) -> None:
        from importlib.metadata import version

        record = {
            "format": FORMAT,
            "paleale": __version__,
            "ale_py": version("ale-py"),
            "rom_md5": find_game(settings.game).md5,
            "settings": settings.to_dict(),
        }
        write_json(self.record, record)

    def write_checkpoint(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        with replacing(self.checkpoint) as draft:
            np.savez(draft, allow_pickle=False, **arrays)
            # These describe the old weights. They go only now, so that a failed save costs nothing.
            self.evaluation.unlink(missing_ok=True)
            self.curve.unlink(missing_ok=True)

    def append_episode(self, episode: Episode) -> None:
        try:
            with self.episodes.open("a", encoding="utf-8", newline="") as file:
                csv.writer(file, lineterminator="\n").writerow(episode)
        except OSError as error:
            raise WriteError(self.episodes, error) from error


def read_if_present(path: Path) -> bytes | None:
    with suppress(FileNotFoundError):  # A running trial may remove the file between the look and the read.
        return path.read_bytes() if path.exists() else None
    return None


def _last_row(path: Path) -> Episode | None:
    """Reads only the file's end, and passes over a line that is half written."""
    with suppress(OSError, ValueError, TypeError, IndexError), path.open("rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - 256))
        return Episode(*map(int, file.read().split(b"\n")[-2].split(b",")))
    return None


def write_episodes(path: Path, episodes: Sequence[Episode]) -> None:
    write_csv(path, Episode._fields, episodes)


def read_episodes(path: Path) -> list[Episode]:
    """The rows of a file as `write_episodes` left it. Any other file counts as holding none."""
    try:
        header, *rows = csv.reader(path.read_text(encoding="utf-8").splitlines())
        return [Episode(*map(int, row)) for row in rows] if tuple(header) == Episode._fields else []
    except OSError, ValueError, TypeError, csv.Error:
        return []
