"""The files of a run."""

import csv
import json
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from paleale.atari.games import find_game
from paleale.errors import UsageError
from paleale.experiments.settings import BUDGET_SETTINGS, Settings
from paleale.files import WriteError, has_foreign_files, replacing, write_csv, write_json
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

    def read_settings(self) -> Settings:
        if not self.record.is_file():
            raise UsageError(f"{self.path} is not a run folder: it has no run.json.")
        try:
            record = json.loads(self.record.read_bytes())
            if record["format"] <= FORMAT:
                return Settings.of(record["settings"])
        except OSError as error:
            raise UsageError(f"Cannot read {self.record}: {error.strerror}.") from None
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise UsageError(f"{self.record} is damaged: {error}") from None
        raise UsageError(f"{self.path} is from a newer paleale. Upgrade paleale to open it.")

    def check_fits(self, settings: Settings) -> None:
        """Refuse unless the folder is new or holds this run, perhaps with another budget."""
        if not self.record.exists():
            if has_foreign_files(self.path):
                raise UsageError(f"{self.path} holds files but no run. Choose another --out.")
            return
        held, wanted = self.read_settings().to_dict(), settings.to_dict()
        differences = [
            f"{name} is {held[name]}, not {wanted[name]}"
            for name in held
            if held[name] != wanted[name] and name not in BUDGET_SETTINGS
        ]
        if differences:
            raise UsageError(
                f"{self.path} holds a different run: its {'; its '.join(differences)}. "
                "Repeat its settings to continue it, or choose another --out."
            )

    def write_settings(self, settings: Settings) -> None:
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


def write_episodes(path: Path, episodes: Sequence[Episode]) -> None:
    write_csv(path, Episode._fields, episodes)


def read_episodes(path: Path) -> list[Episode]:
    """The rows of a file as `write_episodes` left it. Any other file counts as holding none."""
    try:
        header, *rows = csv.reader(path.read_text(encoding="utf-8").splitlines())
        return [Episode(*map(int, row)) for row in rows] if tuple(header) == Episode._fields else []
    except (OSError, ValueError, TypeError, csv.Error):
        return []
