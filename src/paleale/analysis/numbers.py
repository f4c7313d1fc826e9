"""Numbers in other people's tables: either decimal mark, any grouping, and `mean ± std`."""

import re
from collections.abc import Iterable
from math import isfinite
from typing import NamedTuple

from paleale.errors import UsageError

DECIMAL_MARKS = {"point": ".", "comma": ","}

_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "--", "—", "?"}
_WITH_SPREAD = re.compile(r"(.+?)(?:(?:±|\+/?-|\$?\\pm\$?)(.+)|\(±?(.+)\))")
_TIDY = str.maketrans("−–", "--", " \xa0\u202f\u2009'’*†‡_")  # Grouping, bold and footnote marks go.
_FORMS = {
    mark: re.compile(
        rf"[-+]?(?:(?:[1-9]\d{{0,2}}(?:\{other}\d{{3}})+|\d+)(?:\{mark}\d*)?|\{mark}\d+)(?:e[-+]?\d+)?"
    )
    for mark, other in (".,", ",.")
}


class Cell(NamedTuple):
    text: str
    place: str  # Such as "line 4, column 'DQN'".


def _parts(cell: Cell) -> list[str]:
    text = cell.text.lower().translate(_TIDY)
    both = _WITH_SPREAD.fullmatch(text) if len(text) < 200 else None
    parts = [both[1], both[2] or both[3]] if both else [text]
    return [] if parts[0] in _MISSING else [part for part in parts if part not in _MISSING]


def is_blank(text: str) -> bool:
    return not _parts(Cell(text, ""))


class NumberReader:
    """Learns a file's decimal mark from the cells that can be read in only one way."""

    def __init__(self, cells: Iterable[Cell], decimal: str | None, commas_separate: bool) -> None:
        evidence: dict[str, Cell] = {}
        for cell in cells:
            for part in _parts(cell):
                if len(marks := [mark for mark, form in _FORMS.items() if form.fullmatch(part)]) == 1:
                    evidence.setdefault(marks[0], cell)
        if len(evidence) == 2 and decimal is None:
            first, second = evidence.values()
            raise UsageError(
                f"{first.text!r} ({first.place}) and {second.text!r} ({second.place}) have "
                "different decimal marks."
            )
        self._mark = DECIMAL_MARKS[decimal] if decimal else next(iter(evidence), None)
        self._commas_separate = commas_separate

    def read(self, cell: Cell) -> tuple[float, float | None] | None:
        """(value, its spread if it has one), or None for an empty cell."""
        numbers = [self._number(part, cell) for part in _parts(cell)]
        return (numbers[0], numbers[1] if numbers[1:] else None) if numbers else None

    def _number(self, text: str, cell: Cell) -> float:
        marks = [self._mark] if self._mark else ["."] if self._commas_separate and "," not in text else _FORMS
        readings = {
            float(text.replace("," if mark == "." else ".", "").replace(mark, "."))
            for mark in marks
            if _FORMS[mark].fullmatch(text)
        }
        if len(readings) > 1:
            raise UsageError(
                f"{cell.text!r} ({cell.place}) could be {min(readings):g} or {max(readings):g}. "
                "Say which with --decimal point or --decimal comma."
            )
        if not readings or not isfinite(number := readings.pop()):
            hint = " The report needs raw scores, and normalises them itself." if "%" in text else ""
            raise UsageError(f"{cell.text!r} ({cell.place}) is not a number.{hint}")
        return number
