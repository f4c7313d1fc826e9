"""Groups of flags that several commands share."""

from dataclasses import asdict, dataclass, field, fields, make_dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Group, Parameter

import paleale
from paleale.atari.games import known_game
from paleale.errors import UsageError
from paleale.experiments.settings import Settings

if TYPE_CHECKING:
    from paleale.experiments.slurm import Slurm

_GROUPS = {name: Group.create_ordered(name) for name in ("Trial", "Protocol", "Learner", "Features")}


def _flag(setting: Any) -> tuple[str, Any, Any]:
    """Values stay text here, so that flags, TOML and Python are all checked by one reader."""
    name = setting.name.rstrip("_").replace("_", "-")
    switch = setting.type is bool
    parameter = Parameter(
        name=f"--{name}",
        negative=f"--no-{name}" if switch else (),
        help=setting.metadata["help"],
        group=_GROUPS[setting.metadata["group"]],
    )
    return setting.name, Annotated[(bool if switch else str) | None, parameter], field(default=None)


SettingFlags: Any = make_dataclass(
    "Flags",
    [_flag(setting) for setting in fields(Settings) if setting.name != "game"],
    kw_only=True,
)
SettingFlags.__module__ = __name__  # cyclopts takes a class from module `types` for a built-in.


def given(flags: Any) -> dict[str, Any]:
    return asdict(flags) if flags else {}


def refuse_run_as_game(name: str | None, flag: str) -> None:
    if name and not known_game(name) and Path(name, "run.json").exists():
        raise UsageError(f"{name} is a run folder, and not a game. Write {flag} before it.")


@Parameter(name="*", group=Group.create_ordered("Slurm"))
@dataclass(kw_only=True)
class SlurmFlags:
    slurm: bool = False
    "Submit to Slurm as array jobs, and return."
    partition: str | None = None
    "Default: the cluster's."
    slurm_minutes: str | None = None
    "Each job's time limit. A trial that reaches it saves and is requeued. Default 240."
    slurm_memory: str | None = None
    "Each job's memory in GB. Default 8."
    slurm_option: list[str] | None = None
    "Any other option of sbatch, such as account=lab. Repeatable."


def cluster(flags: SlurmFlags | None) -> Slurm | None:
    if flags is None or flags == SlurmFlags():
        return None
    if not flags.slurm:
        raise UsageError("--partition and the --slurm-… options apply only with --slurm.")
    options = dict(option.lstrip("-").partition("=")[::2] for option in flags.slurm_option or [])
    limits: dict[str, Any] = {"minutes": flags.slurm_minutes, "memory": flags.slurm_memory}
    return paleale.Slurm(
        flags.partition, options=options, **{k: v for k, v in limits.items() if v is not None}
    )
