"""A report's figures."""

from collections.abc import Sequence
from math import ceil
from typing import TYPE_CHECKING, Any

from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter

from paleale.analysis.scores import Contestant
from paleale.analysis.statistics import HUMAN_LEVEL, THRESHOLDS
from paleale.visuals.figures import new_plot

if TYPE_CHECKING:
    from paleale.analysis.report import Report

# Okabe and Ito's colours, which most colour-blind readers can tell apart.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#555555")
_DASHES = ("-", "--", ":", "-.")


def _style(report: "Report", agent: Contestant) -> dict[str, Any]:
    lap, place = divmod([other.name for other in report.agents].index(agent.name), len(_COLOURS))
    return {"color": _COLOURS[place], "linestyle": _DASHES[lap % len(_DASHES)]}


def _legend(figure: Figure, report: "Report", agents: Sequence[Contestant]) -> None:
    handles = [Line2D([], [], **_style(report, agent)) for agent in agents]
    legend = figure.legend(handles, ["x"] * len(agents), loc="outside upper center", ncols=3, frameon=False)
    for text, agent in zip(legend.get_texts(), agents, strict=True):
        text.set_text(agent.name)  # Passed as a label, a name that starts with "_" would be dropped.


def aggregates(report: "Report") -> Figure:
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


def profiles(report: "Report") -> Figure:
    figure, axes = new_plot("", "Human-normalised score τ", "Trials above τ")
    summaries = [(agent, summary) for agent in report.agents if (summary := report.summaries[agent.name])]
    for agent, summary in summaries:
        axes.plot(THRESHOLDS, summary.profile[0], **_style(report, agent))
        if len(summary.profile) > 1:
            axes.fill_between(
                THRESHOLDS,
                *summary.profile[1:],
                color=_style(report, agent)["color"],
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


def learning_curves(report: "Report") -> Figure:
    agents = [agent for agent in report.agents if agent.curves]
    games = sorted({game for agent in agents for game in agent.curves})
    columns = len(games) if len(games) < 3 else 2 if len(games) == 4 else 3 if len(games) <= 9 else 4
    rows = ceil(len(games) / columns)
    height = min(4, 7.2 / columns) * rows + 0.3 * ceil(len(agents) / 3)
    figure = Figure(figsize=(9, height), layout="constrained")
    for place, game in enumerate(games, 1):
        axes = figure.add_subplot(rows, columns, place)
        for agent in agents:
            if curves := agent.curves.get(game):
                alpha = max(0.3, len(curves) ** -0.4)
                axes.add_collection(
                    LineCollection([c.T for c in curves], linewidth=1, alpha=alpha, **_style(report, agent))
                )
        axes.autoscale()
        axes.set_title(game, fontsize=10)
        axes.set_xlim(left=0)
        axes.tick_params(labelsize=8)
        axes.spines[["top", "right"]].set_visible(False)
        for axis in axes.xaxis, axes.yaxis:
            axis.set_major_locator(MaxNLocator(4))
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    _legend(figure, report, agents)
    return figure
