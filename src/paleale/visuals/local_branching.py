"""Branching over the course of one episode."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from paleale.experiments.along import LocalBranching

_SMOOTHING = 25  # Decisions.


def local_branching_plot(result: LocalBranching) -> Figure:
    frames, scores, _, lasting, _, _, factors = np.array(result.decisions).T
    figure = Figure(figsize=(11, 5.5), dpi=120, layout="constrained")
    figure.suptitle(
        f"{result.game} along {result.player}: {result.actions} actions, steps of {result.frame_skip} frames",
        parse_math=False,
    )
    panels = figure.subplot_mosaic("bh;st", width_ratios=(4, 1), height_ratios=(2, 1))
    branching, histogram, score, text = (panels[name] for name in "bhst")

    branching.fill_between(
        frames,
        0,
        lasting == 1,
        step="post",
        color="C1",
        alpha=0.25,
        linewidth=0,
        transform=branching.get_xaxis_transform(),
        label="No action matters",
    )
    branching.plot(frames, factors, ".", markersize=2.5, alpha=0.5, color="C0", label="A decision")
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(factors, _SMOOTHING // 2, "edge"), _SMOOTHING)
    branching.plot(frames, windows.mean(axis=1), color="navy", linewidth=1, label=f"Mean of {_SMOOTHING}")
    branching.set(ylabel="Local branching factor", ylim=(0.8, max(2, 1.05 * factors.max())))
    branching.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3, frameon=False, markerscale=3)

    histogram.sharey(branching)
    shares = np.full(len(factors), 1 / len(factors))
    histogram.hist(factors, 30, range=branching.get_ylim(), weights=shares, orientation="horizontal")
    histogram.xaxis.set_major_formatter(PercentFormatter(1, 0))
    histogram.set_xlabel("Share of decisions")

    score.sharex(branching)
    score.step([*frames, frames[-1] + result.frame_skip], [*scores, result.score], where="post", color="C2")
    score.set(xlabel="Frame", ylabel="Score")
    score.margins(x=0)
    for axes in branching, histogram, score:
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)

    text.set_axis_off()
    idle = f"No action matters at {result.no_choice_share:.0%}"
    text.text(
        0, 0.5, f"{len(frames):,} decisions\nMedian {result.median:.2f}\n{idle}", va="center", linespacing=1.8
    )
    return figure
