"""A sweep: every combination of some settings, each an ordinary trial in a folder of its own."""

import json
import re
from collections.abc import Iterable, Mapping
from itertools import product
from math import prod
from pathlib import Path, PurePosixPath
from typing import Any

from paleale.atari.games import games
from paleale.errors import UsageError
from paleale.experiments.run_folder import RunFolder
from paleale.experiments.settings import BUDGET_SETTINGS, Settings, field_name, parsed
from paleale.experiments.workers import Failure, Task
from paleale.files import has_foreign_files, write_json
from paleale.parsing import bare, count

FORMAT = 1
MAX_TRIALS = 100_000
_ONE_VALUE = (*BUDGET_SETTINGS, "engine")  # They are not in a trial's name.
_PLURALS = {"games": "game", "seeds": "seed", "protocols": "protocol", "agents": "agent"}


def parsed_lists(given: Mapping[str, Any]) -> dict[str, list[Any]]:
    """Checked lists of values by field name, and `trials`. A list may be text with commas."""
    lists: dict[str, list[Any]] = {}
    for key, value in given.items():
        name = "trials" if bare(key) == "trials" else field_name(_PLURALS.get(bare(key), key))
        if value is None:
            continue
        if name in lists:
            raise UsageError(f"The setting {key!r} is given twice, in two spellings.")
        if isinstance(value, str) and name not in (*_ONE_VALUE, "episode_frames", "trials"):
            value = [part.strip() for part in value.split(",") if part.strip()]
        values = list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
        if not values or (len(values) > 1 and name in (*_ONE_VALUE, "trials")):
            raise UsageError(f"{key} needs {'exactly' if values else 'at least'} one value in a sweep.")
        if name in BUDGET_SETTINGS and re.search(r"[a-z]\s*,", str(values[0]).lower()):
            raise UsageError(
                f"{key} needs exactly one value in a sweep. Raise it later to extend the trials."
            )
        if name == "game":
            lists[name] = [game.name for game in games(map(str, values))]
        elif name == "trials":
            lists[name] = [count("trials", values[0], 1, MAX_TRIALS)]
        else:
            lists[name] = list(dict.fromkeys(parsed({name: each}).get(name) for each in values))
    return lists


def plan_trials(lists: Mapping[str, list[Any]]) -> dict[str, Settings]:
    """Each trial by its folder's name. All first seeds come first, so a partial sweep is a small one."""
    axes = dict(lists)
    if "game" not in axes:
        raise UsageError("Name the games with --games, such as pong,boxing or training.")
    seeds, (trials,) = axes.pop("seed", [0]), axes.pop("trials", [None])
    if trials and len(seeds) > 1 and trials != len(seeds):
        raise UsageError("Give either a list of seeds, or --trials with the first seed.")
    axes = {"seed": list(range(seeds[0], seeds[0] + trials)) if trials and len(seeds) == 1 else seeds, **axes}
    if (total := prod(map(len, axes.values()))) > MAX_TRIALS:
        raise UsageError(f"That makes {total:,} trials, and the limit is {MAX_TRIALS:,}.")
    planned = (Settings.of(dict(zip(axes, values, strict=True))) for values in product(*axes.values()))
    return {_folder_name(settings): settings for settings in planned}


def _folder_name(settings: Settings) -> str:
    unusual = (f"{name}={value}" for name, value in settings.unusual().items())
    parts = settings.label, settings.protocol, *unusual, f"seed={settings.seed}"
    return f"{settings.game}/{'_'.join(parts)}"


class SweepFolder:
    def __init__(self, path: Path) -> None:
        self.path, self.record = path, path / "sweep.json"

    def trials(self) -> dict[str, Settings]:
        """Every trial that any call has asked for, whether or not it has started."""
        if not self.record.exists():
            return {}
        try:
            saved = json.loads(self.record.read_bytes())["trials"]
            if any(".." in PurePosixPath(name).parts or name.startswith("/") for name in saved):
                raise ValueError("a trial lies outside the folder")
            return {name: Settings.of(settings) for name, settings in saved.items()}
        except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
            raise UsageError(f"{self.record} is damaged ({error}).") from None

    def fitted(self, planned: dict[str, Settings], keep_engines: bool) -> dict[str, Settings]:
        """The plan, once it is sure that no trial would clash with what its folder holds."""
        if self.path.is_dir() and not self.record.exists() and has_foreign_files(self.path):
            raise UsageError(f"{self.path} holds files but no sweep. Choose another --out.")
        return {
            name: RunFolder(self.path / name).fitted(trial, keep_engines) for name, trial in planned.items()
        }

    def add(self, planned: dict[str, Settings]) -> None:
        trials = {name: settings.to_dict() for name, settings in (self.trials() | planned).items()}
        write_json(self.record, {"format": FORMAT, "trials": trials})


def record_outcome(task: Task, result: Any) -> None:
    """A trial records its own errors. This is for those that killed it."""
    if isinstance(result, Failure) and not result.blameless:
        RunFolder(task["out"]).write_failure(result.message)
