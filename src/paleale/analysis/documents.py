"""A report as HTML, CSV, Markdown or LaTeX. In each of them a name stays text."""

import base64
import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from paleale.analysis.scores import Conditions, Contestant
from paleale.analysis.sheets import Sheet, branching, detail_sheets, headline_sheets
from paleale.analysis.statistics import normalised
from paleale.version import __version__

if TYPE_CHECKING:
    from paleale.analysis.report import Report

_LATEX = str.maketrans(
    {
        **{character: f"\\{character}" for character in "&%$#_{}"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "\n": " ",
        "\r": " ",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "[": "{[}",
        "]": "{]}",
        "*": "{*}",
        "±": r"$\pm$",
        "≥": r"$\geq$",
        "†": r"$\dagger$",
        "–": "--",
        "λ": r"$\lambda$",
        "ε": r"$\epsilon$",
    }
)
_MARKDOWN_MARKS = re.compile(r"([\\`*\[\]<>|&~$#]|(?<![^\W_])_|_(?![^\W_]))")


def html(report: Report) -> str:
    import jinja2

    from paleale.analysis import plots

    def embedded(shown: Iterable[plots.Plot]) -> Iterator[dict[str, str]]:
        for plot in shown:
            drawing = io.BytesIO()
            plot.figure.savefig(drawing, format="svg", metadata={"Date": None})
            uri = f"data:image/svg+xml;base64,{base64.b64encode(drawing.getvalue()).decode()}"
            yield {"title": plot.title, "caption": plot.caption, "uri": uri}

    with plots.report_style():
        parts = [
            *headline_sheets(report),
            *embedded(plots.overall_plots(report)),
            *detail_sheets(report),
            *embedded(plots.game_plots(report)),
        ]
        for survey in report.surveys:
            parts += [branching(survey), *embedded(plots.survey_plots(survey))]
    source = Path(__file__).with_name("page.html").read_text(encoding="utf-8")
    template = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True).from_string(source)
    return template.render(report=report, parts=parts, version=__version__)


def _as_text(name: str) -> str:
    """A spreadsheet would take a name with one of these first characters for a formula."""
    return "'" * name.lstrip().startswith(tuple("=+-@'")) + name


def _conditions(agent: Contestant) -> list[str]:
    return [_as_text(part or "") for part in agent.conditions]


def trials_table(report: Report) -> str:
    """A row for each trial that has a score. `paleale report` can read this file."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(("agent", "game", "seed", "score", *Conditions._fields))
    for agent in report.agents:
        for game, score in sorted(agent.games.items()):
            for trial in sorted(score.parts, key=lambda trial: trial.seed or 0):
                writer.writerow((_as_text(agent.name), game, trial.seed, trial.mean, *_conditions(agent)))
    return text.getvalue()


def table(report: Report) -> str:
    """Figures in full precision. `paleale report` can read this file."""
    text = io.StringIO()
    writer = csv.writer(text)
    header = "agent", "game", "mean", "std", "trials", "std_over", "best", "middle", "normalised", "missing"
    writer.writerow((*header, *Conditions._fields))
    for agent in report.agents:
        name = _as_text(agent.name)
        for game in sorted({*agent.games, *agent.missing}):
            figures: list[object] = [None] * 7
            if score := agent.games.get(game):
                picked = (score.best.mean, score.middle.mean) if score.parts else (None, None)
                level = normalised(score.mean, game, report.humans) if game in report.humans else None
                figures = [score.mean, score.std, score.trials, score.spread, *picked, level]
            writer.writerow([name, game, *figures, len(agent.missing.get(game, [])), *_conditions(agent)])
    return text.getvalue()


def _all_sheets(report: Report) -> list[Sheet]:
    return [*headline_sheets(report), *detail_sheets(report), *map(branching, report.surveys)]


def _cells(sheet: Sheet, escape: Callable[[str], str], bold: str) -> list[list[str]]:
    """The header and then the rows."""
    return [
        [
            bold.format(escape(text)) if (row, column) in sheet.bold else escape(text)
            for column, text in enumerate(cells)
        ]
        for row, cells in enumerate([sheet.header, *sheet.rows], -1)
    ]


def markdown(report: Report) -> str:
    def escape(text: str) -> str:
        return _MARKDOWN_MARKS.sub(r"\\\1", " ".join(text.split()))

    lines = []
    for sheet in _all_sheets(report):
        header, *rows = _cells(sheet, escape, "**{}**")
        rule = ["---" if column in sheet.text_columns else "---:" for column in range(len(header))]
        lines += [f"## {escape(sheet.title)}", "", escape(sheet.caption), ""]
        lines += [*(f"| {' | '.join(cells)} |" for cells in (header, rule, *rows)), ""]
    return "\n".join([*lines, *(f"- {escape(note)}" for note in report.notes + report.missing), ""])


def latex(report: Report) -> str:
    def escape(text: str) -> str:
        return text.translate(_LATEX)

    lines = [r"% Needs \usepackage{booktabs,longtable}."]
    for number, sheet in enumerate(_all_sheets(report)):
        header, *rows = (" & ".join(cells) + r" \\" for cells in _cells(sheet, escape, r"\textbf{{{}}}"))
        alignment = "".join(
            "l" if column in sheet.text_columns else "r" for column in range(len(sheet.header))
        )
        caption = escape(" ".join([f"{sheet.title}.", sheet.caption, *report.notes * (number == 0)]))
        lines += [rf"\begin{{longtable}}{{{alignment}}}", rf"\caption{{{caption}}} \\", r"\toprule", header]
        lines += [r"\midrule \endhead", *rows, r"\bottomrule", r"\end{longtable}", ""]
    return "\n".join(lines)


WRITERS = {"html": html, "csv": table, "trials_csv": trials_table, "markdown": markdown, "latex": latex}
