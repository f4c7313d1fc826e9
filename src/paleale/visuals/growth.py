"""How the number of reachable states grows with depth."""

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from paleale.experiments.branching import StateCount
from paleale.visuals.figures import new_plot

_MOST_NAMED = 9


def growth_plot(results: list[StateCount], frame_skip: int) -> Figure:
    """Of many games, it names a few that span the range, and draws the rest in grey."""
    unit = "frames" if frame_skip == 1 else f"steps of {frame_skip} frames"
    figure, axes = new_plot("Reachable states", f"Depth in {unit}", "States within that depth")
    ranked = sorted(results, key=lambda result: -(result.branching_factor or 0))
    named = {round(i * (len(ranked) - 1) / (_MOST_NAMED - 1)) for i in range(_MOST_NAMED)}
    for rank, result in enumerate(ranked):
        if rank in named:
            label = f"{result.game} ({result.branching_factor or 0:.2f})"
            axes.plot(result.counts, label=label, marker="o", markevery=[-1], markersize=4)
        else:
            axes.plot(result.counts, color="0.8", linewidth=0.6, zorder=1)
    axes.set_yscale("log")
    if max(result.depth for result in results) > 10 * max(1, min(result.depth for result in results)):
        axes.set_xscale("symlog", linthresh=1, linscale=0.3)
    for axis in axes.xaxis, axes.yaxis:
        axis.set_major_formatter(EngFormatter(sep=""))
    axes.set_xlim(left=0)
    figure.legend(loc="outside right center", title="Branching factor", frameon=False)
    return figure
