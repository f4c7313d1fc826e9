"""A run's learning curve."""

import numpy as np
from matplotlib.ticker import EngFormatter
from numpy.typing import NDArray

from paleale.analysis.runs import trailing_means
from paleale.experiments.run_folder import RunFolder
from paleale.experiments.trial import Run
from paleale.visuals.figures import new_plot, save_plot


def smoothed(run: Run) -> tuple[NDArray[np.float64], int]:
    """The mean score of the last few episodes at each episode, and how many that is."""
    window = min(100, max(1, run.episodes // 20))
    return trailing_means(np.array([episode.score for episode in run.training], float), window), window


def draw_curve(run: Run) -> None:
    """Write curve.png in the run's folder."""
    figure, axes = new_plot(run.settings.title, "Frames", "Score")
    frames = [episode.total_frames for episode in run.training]
    means, window = smoothed(run)
    scores = [episode.score for episode in run.training]
    axes.plot(frames, scores, ".", color="C0", alpha=0.3, markersize=4, label="Training episode")
    axes.plot(frames, means, color="C0", label=f"Mean of the last {window}")
    if run.eval_mean is not None:
        axes.plot(run.frames, run.eval_mean, "D", color="C1", label="Frozen weights")
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.set_xlim(left=0)
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    save_plot(figure, RunFolder(run.path).curve)
