"""`paleale status`"""

from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING

import paleale
from paleale.cli.output import JsonFlag, print_json
from paleale.parsing import counted, short

if TYPE_CHECKING:
    from paleale.experiments.status import Status

_MOST_RUNNING_LISTED = 20


def status(folder: Path, /, *, as_json: JsonFlag = False) -> None:
    """Show what is done, running, waiting or failed, and the time left.

    Args:
        folder: A sweep, a run, a folder of runs, or a folder from `branching --out`.
    """
    state = paleale.status(folder)
    if as_json:
        print_json(state.to_dict())
    else:
        print_status(state)


def print_status(state: Status) -> None:
    for task in [task for task in state.tasks if task.state == "running"][:_MOST_RUNNING_LISTED]:
        print(f"running  {task.name}: {short(task.frames)} frames")
    for task in state.tasks:
        if task.state == "failed":
            print(f"failed   {task.name}: {task.error}")
    counts = ", ".join(f"{number:,} {name}" for name, number in state.counts.items())
    print(f"{counted(len(state.tasks), state.unit)}: {counts}.")
    if state.seconds_left is not None:
        print(f"About {timedelta(seconds=round(state.seconds_left))} left at this pace.")
    elif hours := state.core_hours_left:
        amount = f"{hours:,.0f}" if hours >= 10 else f"{max(hours, 0.01):.2f}"
        print(f"About {amount} core-hours to go, at a typical game's speed.")
