"""How a long job tells its caller how far it is."""

from collections.abc import Callable
from typing import NamedTuple


class Progress(NamedTuple):
    task: str  # Such as "Training pong".
    done: int
    total: int
    unit: str
    note: str = ""  # Such as the recent score.
    frames: int | None = None  # Played so far, where `unit` is something else.
    counts: list[int] | None = None  # In a search: the states within each finished depth.


OnProgress = Callable[[Progress], None]


def ignore_progress(progress: Progress) -> None:
    """The listener of a job that nobody watches."""
