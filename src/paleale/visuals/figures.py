"""What all plots share."""

from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from paleale.files import replacing


def new_plot(title: str, x_label: str, y_label: str) -> tuple[Figure, Axes]:
    """A figure that needs no display and leaves pyplot's state alone."""
    figure = Figure(figsize=(8, 4.5), dpi=120, layout="constrained")
    axes = figure.add_subplot(title=title, xlabel=x_label, ylabel=y_label)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    return figure, axes


def save_plot(figure: Figure, path: Path) -> None:
    with replacing(path) as draft:
        figure.savefig(draft)
