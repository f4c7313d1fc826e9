"""A report's tables as text cells, the same for the terminal, HTML, Markdown and LaTeX."""

import statistics
from typing import TYPE_CHECKING, NamedTuple

from paleale.analysis.scores import EPISODES, Contestant, Score
from paleale.analysis.statistics import RESAMPLES, Estimate, normalised

if TYPE_CHECKING:
    from paleale.analysis.inputs import Survey
    from paleale.analysis.report import Report
    from paleale.experiments.branching import StateCount

NOTHING = "–"
_MOST_AGENTS_CROSSED = 12


class Sheet(NamedTuple):
    title: str
    caption: str
    header: list[str]
    rows: list[list[str]]
    text_columns: tuple[int, ...] = (0,)
    bold: frozenset[tuple[int, int]] = frozenset()  # (row, column)


def _figure(number: float) -> str:
    return f"{number:z,.1f}"


def _percent(estimate: Estimate | None) -> str:
    if estimate is None:
        return NOTHING
    interval = (
        " [{:z.0f}, {:z.0f}]".format(*(100 * end for end in estimate.interval)) if estimate.interval else ""
    )
    return f"{100 * estimate.value:z.1f}%{interval}"


def _trials(agent: Contestant) -> str:
    known = {score.trials for score in agent.games.values() if score.trials}
    span = "–".join(map(str, sorted({min(known), max(known)}))) if known else "?" if agent.games else "0"
    missing = sum(map(len, agent.missing.values()))
    return f"{span} ({missing} missing)" if missing else span


def overview(report: Report) -> Sheet:
    rows = []
    for agent in report.agents:
        summary = report.summaries[agent.name]
        level = f"{summary.at_human_level}/{summary.games}" if summary else NOTHING
        estimates = map(_percent, (summary.median, summary.iqm) if summary else (None, None))
        rows.append(
            [agent.name, str(len(agent.games)), _trials(agent), *estimates, level, str(agent.conditions)]
        )
    caption = (
        "Scores are human-normalised: 0% is random play and 100% is human. The median is of games' means, "
        f"and the interquartile mean (IQM) of all trials. Brackets are 95% intervals from {RESAMPLES:,} "
        "resamples of the trials within each game, given where every game has several."
    )
    header = ["Agent", "Games", "Trials", "Median", "IQM", "≥ 75% of human", "Conditions"]
    return Sheet("Summary", caption, header, rows, (0, 6))


def against_baseline(report: Report) -> Sheet:
    rows = []
    for c in report.comparisons:
        summary = report.summaries[c.agent]
        rows.append(
            [
                c.agent,
                f"{c.won}/{c.games}",
                f"{c.significantly_better} / {c.significantly_worse} of {len(c.p_values)}"
                if c.p_values
                else NOTHING,
                NOTHING if c.trials_above is None else f"{c.trials_above:.0%}",
                _percent(c.improvement),
                f"{summary.at_human_level}/{summary.games}" if summary else NOTHING,
                c.caveat,
            ]
        )
    caption = (
        "On the games that both have. Better and worse count Welch's tests with p < "
        f"{report.significance:g}, between two sets of trials or between two single trials' episodes. "
        "Trials above is the share of trials that beat the baseline's mean, and improvement the chance "
        "that one trial beats one of the baseline's."
    )
    header = [
        "Agent",
        "Games won",
        "Better / worse",
        "Trials above",
        "Improvement",
        "≥ 75% of human",
        "Caution",
    ]
    return Sheet(f"Against {report.comparisons[0].baseline}", caption, header, rows, (0, 6))


def games_won(report: Report) -> Sheet:
    def wins(first: Contestant, second: Contestant) -> str:
        shared = first.games.keys() & second.games.keys()
        won = sum(first.games[game].mean > second.games[game].mean for game in shared)
        return f"{won}/{len(shared)}{'*' * bool(first.conditions.caveat(second.conditions))}"

    agents = report.agents
    rows = [[a.name, *(NOTHING if a is b else wins(a, b) for b in agents)] for a in agents]
    caption = "Games in which the row's mean is higher. * marks conditions that differ or are not stated."
    return Sheet("Games won", caption, ["Agent", *(agent.name for agent in agents)], rows)


def scores_by_game(report: Report) -> Sheet:
    tests = {comparison.agent: comparison.p_values for comparison in report.comparisons}
    reference = report.baseline.conditions if report.baseline else None

    def cell(agent: Contestant, game: str) -> str:
        score, missing = agent.games.get(game), len(agent.missing.get(game, []))
        text = NOTHING if score is None else _figure(score.mean)
        if score and score.std is not None:
            text += f" ({_figure(score.std)})" if score.spread == EPISODES else f" ± {_figure(score.std)}"
        significant = tests.get(agent.name, {}).get(game, 1) < report.significance
        return text + " †" * significant + f" [{missing} missing]" * bool(missing)

    def title(agent: Contestant) -> str:
        differs = reference and agent is not report.baseline and agent.conditions.caveat(reference)
        return f"{agent.name}*" if differs else agent.name

    bold = set()
    for row, game in enumerate(report.games):
        means = {
            column: agent.games[game].mean
            for column, agent in enumerate(report.agents, 1)
            if game in agent.games
        }
        bold |= {
            (row, column) for column, mean in means.items() if len(means) > 1 and mean == max(means.values())
        }
    caption = (
        "Mean ± standard deviation over trials; a deviation in parentheses is over one trial's episodes."
    )
    if report.baseline:
        caption += (
            f" The highest mean is bold. † differs from {report.baseline.name} at p < "
            f"{report.significance:g}. * marks conditions that differ from its, or are not stated."
        )
    rows = [[game, *(cell(agent, game) for agent in report.agents)] for game in report.games]
    return Sheet("Scores by game", caption, ["Game", *map(title, report.agents)], rows, bold=frozenset(bold))


def trials_of(agent: Contestant, report: Report) -> Sheet:
    baseline = report.baseline if report.baseline is not agent else None

    def row(game: str, score: Score) -> list[str]:
        figures = (
            NOTHING if x is None else _figure(x)
            for x in (score.mean, score.std, score.best.mean, score.middle.mean)
        )
        level = f"{normalised(score.mean, game, report.humans):z.0%}" if game in report.humans else NOTHING
        rival = baseline.games.get(game) if baseline else None
        above = f"{statistics.fmean(value > rival.mean for value in score.values):.0%}" if rival else NOTHING
        return [game, str(score.trials), *figures, level, *[above] * bool(baseline)]

    header = ["Game", "Trials", "Mean", "Deviation", "Best trial", "Middle trial", "Of human"]
    header += [f"Above {baseline.name}"] if baseline else []
    rows = [row(game, score) for game, score in sorted(agent.games.items()) if score.parts]
    return Sheet(
        f"Trials of {agent.name}",
        f"{agent.conditions}. Of an even number of trials, the better of the two in the middle is shown.",
        header,
        rows,
    )


def branching(survey: Survey) -> Sheet:
    settings = survey.settings
    method = (
        f"To {settings.states:,} states, with {settings.actions} actions, frame skip {settings.frame_skip} "
        f"and {settings.identity} identity. "
    )
    return branching_sheet(survey.results, survey.waiting, method)


def branching_sheet(results: list[StateCount], waiting: list[str], method: str) -> Sheet:
    def factor(value: float | None) -> str:
        return NOTHING if value is None else f"{value:.2f}"

    from paleale.experiments.branching import REACHED

    ranked = sorted(results, key=lambda result: -(result.branching_factor or 0))
    rows = [
        [
            r.game,
            str(r.actions),
            str(r.depth),
            f"{r.counts[-1]:,}",
            factor(r.branching_factor),
            factor(r.published),
            r.note,
        ]
        for r in ranked
    ]
    rows += [[game, *[NOTHING] * 5, "not run yet"] for game in waiting]
    factors = [r.branching_factor or 0 for r in ranked if r.finished]
    caption = f"{method}The published values are Nelson's (2021), to a million states."
    if any(r.published and r.status == REACHED and r.counts[-1] < 10**6 for r in ranked):
        caption += " A factor depends on the depth reached, so a smaller search cannot be compared with them."
    if len(factors) > 1:
        below = sum(factor < 2 for factor in factors)
        caption += f" The median is {statistics.median(factors):.2f}; {below} of {len(factors)} are below 2."
    header = ["Game", "Actions", "Depth", "States", "Branching factor", "Published", "Note"]
    return Sheet("Branching factors", caption, header, rows, (0, 6))


def headline_sheets(report: Report) -> list[Sheet]:
    return [overview(report)] * bool(report.agents) + (
        [against_baseline(report)] if report.comparisons else []
    )


def detail_sheets(report: Report) -> list[Sheet]:
    crossed = [games_won(report)] if 2 < len(report.agents) <= _MOST_AGENTS_CROSSED else []
    several = (
        agent for agent in report.agents if any(len(score.parts) > 1 for score in agent.games.values())
    )
    return [
        *crossed,
        *[scores_by_game(report)] * bool(report.agents),
        *(trials_of(agent, report) for agent in several),
    ]
