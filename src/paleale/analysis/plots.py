"""A report's figures."""

import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from math import ceil
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import matplotlib
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter

from paleale.analysis.scores import TRIALS, Contestant
from paleale.analysis.statistics import HUMAN_LEVEL, THRESHOLDS
from paleale.visuals.figures import new_plot, save_plot

if TYPE_CHECKING:
    from paleale.analysis.inputs import Survey
    from paleale.analysis.report import Report

# Okabe and Ito's colours, which most colour-blind readers can tell apart.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#555555")
_DASHES = ("-", "--", ":", "-.")
_MOST_GAMES_DRAWN = 16


class Plot(NamedTuple):
    title: str
    caption: str
    figure: Figure


@contextmanager
def report_style() -> Iterator[None]:
    """For making the figures and for saving them."""
    style = {"text.parse_math": False, "svg.hashsalt": "paleale", "svg.fonttype": "none", "font.size": 9.5}
    with matplotlib.rc_context(style), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings(
            "ignore", "Glyph"
        )  # In the page, the browser draws the text in its own fonts.
        yield


def overall_plots(report: Report) -> Iterator[Plot]:
    if any(report.summaries.values()):
        caption = "Bars are 95% bootstrap intervals. The summary gives each agent's conditions and games."
        yield Plot("Aggregate scores", caption, aggregates(report))
        caption = "The share of trials, or of published means, above each score, with 95% bands."
        yield Plot("Performance profiles", caption, profiles(report))


def game_plots(report: Report) -> Iterator[Plot]:
    if 0 < len(report.games) <= _MOST_GAMES_DRAWN:
        caption = (
            "Diamonds are means and dots are trials. Where only a summary of the trials is known, "
            "bars reach one and two standard deviations."
        )
        yield Plot("Trials by game", caption, trials_by_game(report))
    if any(agent.curves for agent in report.agents):
        caption = "Score against frames, a line per trial. Ours are smoothed over up to 500 episodes."
        yield Plot("Learning curves", caption, learning_curves(report))


def survey_plots(survey: Survey) -> Iterator[Plot]:
    from paleale.visuals.growth import growth_plot

    if survey.results:
        yield Plot(
            "Growth of states", "A line per game.", growth_plot(survey.results, survey.settings.frame_skip)
        )


def save_plots(report: Report, folder: Path) -> None:
    """Each of the page's figures as PNG and PDF, named for its title."""
    with report_style():
        growth = (plot for survey in report.surveys for plot in survey_plots(survey))
        named = Counter[str]()
        for title, _, figure in *overall_plots(report), *game_plots(report), *growth:
            named[title] += 1
            name = title.lower().replace(" ", "-") + f"-{named[title]}" * (named[title] > 1)
            for suffix in ".png", ".pdf":
                save_plot(figure, folder / f"{name}{suffix}")


def _style(report: Report, agent: Contestant) -> dict[str, Any]:
    lap, place = divmod([other.name for other in report.agents].index(agent.name), len(_COLOURS))
    return {"color": _COLOURS[place], "linestyle": _DASHES[lap % len(_DASHES)]}


def _legend(figure: Figure, report: Report, agents: Sequence[Contestant]) -> None:
    handles = [Line2D([], [], **_style(report, agent)) for agent in agents]
    legend = figure.legend(handles, ["x"] * len(agents), loc="outside upper center", ncols=3, frameon=False)
    for text, agent in zip(legend.get_texts(), agents, strict=True):
        text.set_text(agent.name)  # Passed as a label, a name that starts with "_" would be dropped.


def aggregates(report: Report) -> Figure:
    summaries = [(agent, summary) for agent in report.agents if (summary := report.summaries[agent.name])]
    figure = Figure(figsize=(9, 0.9 + 0.3 * len(summaries)), layout="constrained")
    for axes, name, title in zip(
        figure.subplots(1, 2, sharey=True), ("median", "iqm"), ("Median", "Interquartile mean"), strict=True
    ):
        for row, (agent, summary) in enumerate(summaries):
            estimate, colour = getattr(summary, name), _style(report, agent)["color"]
            if estimate.interval:
                axes.plot(
                    estimate.interval,
                    [row, row],
                    color=colour,
                    linewidth=7,
                    alpha=0.35,
                    solid_capstyle="butt",
                )
            axes.plot(estimate.value, row, "o", color=colour)
        axes.set_yticks(range(len(summaries)), [agent.name for agent, _ in summaries])
        axes.set(title=title, ylim=(len(summaries) - 0.5, -0.5))
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.xaxis.set_major_locator(MaxNLocator(5))
        axes.spines[["top", "right", "left"]].set_visible(False)
        axes.tick_params(left=False)
        axes.grid(axis="x", alpha=0.25)
    return figure


def profiles(report: Report) -> Figure:
    figure, axes = new_plot("", "Human-normalised score τ", "Trials above τ")
    summaries = [(agent, summary) for agent in report.agents if (summary := report.summaries[agent.name])]
    for agent, summary in summaries:
        axes.plot(THRESHOLDS, summary.profile[0], drawstyle="steps-post", **_style(report, agent))
        if len(summary.profile) > 1:
            axes.fill_between(
                THRESHOLDS,
                summary.profile[1],
                summary.profile[2],
                color=_style(report, agent)["color"],
                step="post",
                alpha=0.15,
                linewidth=0,
            )
    axes.axvline(HUMAN_LEVEL, color="0.6", linewidth=0.8, linestyle=":")
    reach = max((summary.profile[-1] > 1e-9).sum() for _, summary in summaries)
    axes.set(xlim=(0, THRESHOLDS[min(max(reach, 8), len(THRESHOLDS) - 1)]), ylim=(0, 1.01))
    for axis in axes.xaxis, axes.yaxis:
        axis.set_major_formatter(PercentFormatter(1))
    _legend(figure, report, [agent for agent, _ in summaries])
    return figure


def _panels(figure: Figure, games: list[str]) -> Iterator[tuple[str, Axes]]:
    columns = _columns(len(games))
    for place, game in enumerate(games):
        axes = figure.add_subplot(ceil(len(games) / columns), columns, place + 1)
        axes.set_title(game, fontsize=10)
        axes.tick_params(labelsize=8)
        axes.spines[["top", "right"]].set_visible(False)
        for axis in axes.xaxis, axes.yaxis:
            axis.set_major_locator(MaxNLocator(4))
        yield game, axes


def _columns(games: int) -> int:
    return games if games < 3 else 2 if games == 4 else 3 if games <= 9 else 4


def trials_by_game(report: Report) -> Figure:
    agents, columns = report.agents, _columns(len(report.games))
    height = (0.7 + 0.24 * len(agents)) * ceil(len(report.games) / columns)
    figure = Figure(figsize=(9, height), dpi=120, layout="constrained")
    for place, (game, axes) in enumerate(_panels(figure, report.games)):
        for row, agent in enumerate(agents):
            if (score := agent.games.get(game)) is None:
                continue
            colour = _style(report, agent)["color"]
            if score.parts:
                axes.plot(score.values, [row] * len(score.parts), ".", color=colour, alpha=0.6)
            elif score.std and score.spread == TRIALS:
                for reach, width in (score.std, 6), (2 * score.std, 2):
                    axes.hlines(
                        row, score.mean - reach, score.mean + reach, colour, linewidth=width, alpha=0.4
                    )
            axes.plot(score.mean, row, "D", color=colour, markersize=5)
        axes.set_yticks(range(len(agents)), [agent.name for agent in agents])
        axes.set_ylim(len(agents) - 0.4, -0.6)
        axes.tick_params(left=False, labelleft=place % columns == 0)
        axes.grid(alpha=0.25)
    return figure


def learning_curves(report: Report) -> Figure:
    agents = [agent for agent in report.agents if agent.curves]
    games = sorted({game for agent in agents for game in agent.curves})
    columns = _columns(len(games))
    height = min(4, 7.2 / columns) * ceil(len(games) / columns) + 0.3 * ceil(len(agents) / 3)
    figure = Figure(figsize=(9, height), dpi=120, layout="constrained")
    for game, axes in _panels(figure, games):
        for agent in agents:
            if curves := agent.curves.get(game):
                alpha = max(0.3, len(curves) ** -0.4)
                axes.add_collection(
                    LineCollection([c.T for c in curves], linewidth=1, alpha=alpha, **_style(report, agent))
                )
        axes.autoscale()
        axes.set_xlim(left=0)
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    _legend(figure, report, agents)
    return figure
