"""Results go to standard output; progress and remarks go to standard error."""

import json
import logging
import shutil
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from paleale.experiments.progress import OnProgress, Progress
from paleale.parsing import short

if TYPE_CHECKING:
    from paleale.analysis.sheets import Sheet

JsonFlag = Annotated[bool, Parameter(name="--json", help="Print the result as JSON.")]

_LINE_SECONDS = 15


class StderrHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(record.getMessage(), file=sys.stderr)  # A live bar replaces sys.stderr.


def print_json(document: Any) -> None:
    print(json.dumps(document, indent=2))


def print_sheet(sheet: Sheet) -> None:
    print_table(sheet.header, sheet.rows, sheet.text_columns)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], text_columns: Sequence[int]) -> None:
    """Print plain aligned columns, which suit `grep`. On a narrower terminal, cells wrap instead."""
    lines = [list(header), *([str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    if sys.stdout.isatty() and sum(widths) + 2 * (len(widths) - 1) > shutil.get_terminal_size().columns:
        _print_wrapped(lines, text_columns)
        return
    for line in lines:
        cells = (
            cell.ljust(width) if column in text_columns else cell.rjust(width)
            for column, (cell, width) in enumerate(zip(line, widths, strict=True))
        )
        print("  ".join(cells).rstrip())


def _print_wrapped(lines: list[list[str]], text_columns: Sequence[int]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    table = Table(box=box.HORIZONTALS, padding=0, show_edge=False, show_lines=True)
    for column, title in enumerate(lines[0]):
        table.add_column(title, justify="left" if column in text_columns else "right", overflow="fold")
    for line in lines[1:]:
        table.add_row(*line)
    Console(markup=False, emoji=False, highlight=False).print(table)


class _Pace:
    """Describes a task's progress, with the speed since this process took it up."""

    def __init__(self, first: Progress) -> None:
        self._first, self._began = first, time.monotonic()

    def describe(self, now: Progress) -> str:
        # Training finishes the episode that crosses its budget, so `done` may pass the total.
        parts = [f"{short(min(now.done, now.total))}/{short(now.total)} {now.unit}"]
        seconds, gained = time.monotonic() - self._began, now.done - self._first.done
        if gained > 0 and now.frames is not None:
            parts.append(f"{short((now.frames - (self._first.frames or 0)) / seconds)} frames/s")
        elif gained / max(seconds, 1e-9) >= 10:
            parts.append(f"{short(gained / seconds)}/s")
        parts.append(now.note)
        if gained > 0 and now.done < now.total:
            parts.append(f"{timedelta(seconds=round(seconds * (now.total - now.done) / gained))} left")
        return ", ".join(filter(None, parts))


@contextmanager
def showing_progress(drop_finished: bool = False) -> Iterator[OnProgress]:
    """A listener that draws bars on a terminal, and elsewhere prints a line now and then."""
    from rich import progress as bars
    from rich.console import Console
    from rich.table import Column

    console = Console(stderr=True)
    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(None, table_column=Column(ratio=1)),
        bars.TextColumn("{task.fields[status]}"),
    )
    display = bars.Progress(
        *columns, console=console, expand=True, refresh_per_second=4, redirect_stdout=False
    )
    paces: dict[str, _Pace] = {}
    rows: dict[str, bars.TaskID] = {}
    printed_at = -float("inf")

    def show(progress: Progress) -> None:
        nonlocal printed_at
        status = paces.setdefault(progress.task, _Pace(progress)).describe(progress)
        finished = progress.done >= progress.total
        if console.is_interactive:
            if progress.task not in rows:
                display.start()
                rows[progress.task] = display.add_task(progress.task, status=status)
            display.update(rows[progress.task], completed=progress.done, total=progress.total, status=status)
            if finished and drop_finished:
                display.remove_task(rows.pop(progress.task))
        elif finished or time.monotonic() - printed_at >= _LINE_SECONDS:
            print(f"{progress.task}: {status}", file=sys.stderr, flush=True)
            printed_at = time.monotonic()

    try:
        yield show
    finally:
        if display.live.is_started:
            display.stop()
