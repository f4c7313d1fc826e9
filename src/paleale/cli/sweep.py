"""`paleale sweep`"""

import shlex
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import paleale
from paleale.cli.flags import SettingFlags, SlurmFlags, cluster, given
from paleale.cli.output import JsonFlag, print_json, showing_progress
from paleale.cli.status import print_status


def sweep(
    *more_games: Annotated[str, Parameter(show=False)],
    games: str | None = None,
    trials: str | None = None,
    out: Path | None = None,
    config: Path | None = None,
    workers: str | None = None,
    dry_run: bool = False,
    checkpoint_seconds: str | None = None,
    as_json: JsonFlag = False,
    flags: Annotated[SettingFlags | None, Parameter(name="*")] = None,
    slurm: SlurmFlags | None = None,
) -> int:
    """Run a trial for every combination of games, settings and seeds.

    Settings take lists, such as --features basic,b-pros or --alpha 0.1,0.5. The same command again
    continues the sweep, and one with more values or trials adds to it.

    Args:
        games: Games or sets, such as boxing,gopher or dqn49.
        trials: How many seeds, from --seed on. Default 1.
        out: The sweep's folder.
        config: A TOML file with games, trials and any of the settings below. Flags override it.
        workers: How many trials to run at once. Default: one per core.
        dry_run: Only say how many trials there are, and about how many core-hours.
        checkpoint_seconds: How often each trial saves. Default 180.
    """
    with showing_progress(drop_finished=True) as on_progress:
        state = paleale.sweep(
            [*filter(None, [games]), *more_games] or None,
            trials=trials,
            out=out,
            config=config,
            workers=workers,
            slurm=cluster(slurm),
            dry_run=dry_run,
            checkpoint_seconds=checkpoint_seconds,
            on_progress=on_progress,
            **given(flags),
        )
    finished = state.counts["done"] == len(state.tasks)
    if as_json:
        print_json(state.to_dict())
    else:
        print_status(state)
        if not dry_run:
            print(f"Next: paleale {'report' if finished else 'status'} {shlex.quote(str(out))}")
    return int(not (finished or dry_run or cluster(slurm)))
