"""`paleale report`"""

from pathlib import Path

import paleale
from paleale.cli.output import JsonFlag, print_json, print_sheet

_MOST_MISSING_LISTED = 20
_MOST_GAMES_LISTED = 12


def report(
    *inputs: str,
    out: Path | None = None,
    csv: Path | None = None,
    trials_csv: Path | None = None,
    markdown: Path | None = None,
    latex: Path | None = None,
    plots: Path | None = None,
    baseline: str | None = None,
    games: str | None = None,
    human: str = "mnih2015",
    significance: str = "0.05",
    decimal: str | None = None,
    as_json: JsonFlag = False,
) -> None:
    """Tables, tests and plots from runs, score files and published results.

    Args:
        inputs: Run, sweep or branching folders; score files, or NAME=FILE to name their agent; or liang2016,
            liang2016-table1 to -table4, liang2016-benchmark, dqn, machado2018 or
            machado2018-10m (also 50m, 100m).
        out: Write one self-contained HTML page, such as report.html.
        csv: Write a table with a row per agent and game.
        trials_csv: Write a table with a row per trial.
        markdown: Write the page's tables in Markdown.
        latex: Write the page's tables in LaTeX.
        plots: Write the page's figures into this folder, as PNG and PDF.
        baseline: The agent to compare the others with. Default: DQN, or else the last.
        games: Only these games or sets; or common, for those that every agent has.
        human: The table of human scores: mnih2015 (the default) or atari57.
        significance: The level of Welch's tests. Default 0.05.
        decimal: point or comma, for score files in which 1,234 could be either.
    """
    from paleale.analysis.sheets import branching, headline_sheets, scores_by_game

    result = paleale.report(
        *inputs,
        out=out,
        csv=csv,
        markdown=markdown,
        trials_csv=trials_csv,
        latex=latex,
        plots=plots,
        baseline=baseline,
        games=games,
        human=human,
        significance=significance,
        decimal=decimal,
    )
    if as_json:
        print_json(result.to_dict())
        return
    few_games = [scores_by_game(result)] * (0 < len(result.games) <= _MOST_GAMES_LISTED)
    for sheet in *headline_sheets(result), *few_games, *map(branching, result.surveys):
        print(sheet.title)
        print_sheet(sheet)
        print()
    for line in result.notes:
        print(line)
    if result.missing:
        print(f"Trials without a score, which no figure includes: {len(result.missing):,}")
        for line in result.missing[:_MOST_MISSING_LISTED]:
            print(f"  {line}")
    for path in filter(None, (out, csv, trials_csv, markdown, latex, plots)):
        print(f"Wrote {path}")
