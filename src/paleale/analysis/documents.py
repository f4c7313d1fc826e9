"""A report as HTML, CSV, Markdown or LaTeX. In each of them a name stays text."""

import base64
import csv
import io
import re
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from paleale.analysis.sheets import Sheet, branching, detail_sheets, headline_sheets
from paleale.analysis.statistics import normalised
from paleale.version import __version__

if TYPE_CHECKING:
    from matplotlib.figure import Figure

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


class _Picture(NamedTuple):
    title: str
    caption: str
    uri: str


def _picture(title: str, caption: str, figure: "Figure") -> _Picture:
    drawing = io.BytesIO()
    figure.savefig(drawing, format="svg", metadata={"Date": None})
    return _Picture(
        title, caption, f"data:image/svg+xml;base64,{base64.b64encode(drawing.getvalue()).decode()}"
    )


def html(report: "Report") -> str:
    import jinja2
    import matplotlib

    from paleale.analysis import plots

    parts: list[Sheet | _Picture] = [*headline_sheets(report)]
    style = {"text.parse_math": False, "svg.hashsalt": "paleale", "svg.fonttype": "none", "font.size": 9.5}
    with matplotlib.rc_context(style), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph")  # The browser draws the text, in its own fonts.
        if any(report.summaries.values()):
            caption = "Bars are 95% bootstrap intervals. The summary gives each agent's conditions and games."
            parts.append(_picture("Aggregate scores", caption, plots.aggregates(report)))
            caption = "The share of trials, or of published means, above each score, with 95% bands."
            parts.append(_picture("Performance profiles", caption, plots.profiles(report)))
        parts += detail_sheets(report)
        if any(agent.curves for agent in report.agents):
            caption = "Score against frames, a line per trial. Ours are smoothed over up to 500 episodes."
            parts.append(_picture("Learning curves", caption, plots.learning_curves(report)))
        for survey in report.surveys:
            from paleale.visuals.growth import growth_plot

            parts.append(branching(survey))
            if survey.results:
                growth = growth_plot(survey.results, survey.settings.frame_skip)
                parts.append(_picture("Growth of states", "A line per game.", growth))
    source = Path(__file__).with_name("page.html").read_text(encoding="utf-8")
    template = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True).from_string(source)
    return template.render(report=report, parts=parts, version=__version__)


def table(report: "Report") -> str:
    """Figures in full precision. `paleale report` can read this file."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow("agent game mean std trials std_over best middle normalised missing conditions".split())  # noqa: SIM905
    for agent in report.agents:
        # A spreadsheet would take a name with one of these first characters for a formula.
        name = "'" * agent.name.lstrip().startswith(tuple("=+-@'")) + agent.name
        for game in sorted({*agent.games, *agent.missing}):
            figures: list[object] = [None] * 7
            if score := agent.games.get(game):
                picked = (score.best.mean, score.middle.mean) if score.parts else (None, None)
                level = normalised(score.mean, game, report.humans) if game in report.humans else None
                figures = [score.mean, score.std, score.trials, score.spread, *picked, level]
            writer.writerow([name, game, *figures, len(agent.missing.get(game, [])), agent.conditions])
    return text.getvalue()


def _all_sheets(report: "Report") -> list[Sheet]:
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


def markdown(report: "Report") -> str:
    def escape(text: str) -> str:
        return _MARKDOWN_MARKS.sub(r"\\\1", " ".join(text.split()))

    lines = []
    for sheet in _all_sheets(report):
        header, *rows = _cells(sheet, escape, "**{}**")
        rule = ["---" if column in sheet.text_columns else "---:" for column in range(len(header))]
        lines += [f"## {escape(sheet.title)}", "", escape(sheet.caption), ""]
        lines += [*(f"| {' | '.join(cells)} |" for cells in (header, rule, *rows)), ""]
    return "\n".join([*lines, *(f"- {escape(note)}" for note in report.notes + report.missing), ""])


def latex(report: "Report") -> str:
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


WRITERS = {"html": html, "csv": table, "markdown": markdown, "latex": latex}
