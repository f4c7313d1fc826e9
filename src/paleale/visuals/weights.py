"""One picture of what an agent has learned."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.patches import Patch

from paleale.atari.games import ACTION_NAMES, WIDTH, find_game
from paleale.atari.palette import Bytes, rgb_table
from paleale.experiments.explanation import Explanation
from paleale.experiments.moments import Primitive
from paleale.learning.agent import Values
from paleale.visuals.labels import centre, feature_label, largest_weight, typical_bytes

_PIXEL_ASPECT = 2 / 3
_INKS = "#ffd60a", "#00dcff"
_OPPOSITES = ("RIGHT", "LEFT"), ("UP", "DOWN"), ("FIRE", "")


def weights_figure(explanation: Explanation, action: int | None) -> Figure:
    """`action` is a position among the agent's. Without one, the maps compare the joystick's directions."""
    settings, maps = explanation.settings, _mixtures(explanation.agent.actions, action)
    heights = [0.9 + explanation.agent.layout.height / 120] + [
        2.9 * (1 + explanation.agent.layout.kinds.time) + 0.6
    ] * bool(explanation.pair)
    figure = Figure(figsize=(16, sum(heights) + 0.4), dpi=100, layout="constrained")
    figure.suptitle(settings.title)
    parts = figure.subfigures(len(heights), height_ratios=heights, squeeze=False)[:, 0]
    _draw_strongest(parts[0], explanation)
    if explanation.pair:
        _draw_maps(parts[1], explanation, explanation.pair, maps)
    return figure


def _mixtures(actions: tuple[int, ...], action: int | None) -> dict[str, Values]:
    """By title, how much of each action's weight a map takes."""
    names = [ACTION_NAMES[number] for number in actions]
    if action is not None:
        own = np.eye(len(names))[action]
        return {names[action]: own, f"{names[action]} minus the mean": own - 1 / len(names)}
    mixtures = {"Mean of all actions": np.full(len(names), 1 / len(names))}
    for first, second in _OPPOSITES:
        ones = np.array([first in name for name in names])
        others = np.array([second in name for name in names]) & ~ones
        if ones.any() and others.any():
            mixtures[f"{first} minus {second or 'no FIRE'}"] = ones / ones.sum() - others / others.sum()
    return mixtures


def _show_screen(axes: Axes, screen: Bytes, explanation: Explanation) -> None:
    rgb = rgb_table(find_game(explanation.settings.game).television)[screen]
    axes.imshow(rgb, aspect=_PIXEL_ASPECT, extent=(0, WIDTH, len(screen), 0), interpolation="nearest")
    axes.set_autoscale_on(False)


def _ring(
    axes: Axes, places: list[Primitive], ink: str, explanation: Explanation
) -> list[tuple[float, float]]:
    points = [centre(place, explanation.agent.layout) for place in places]
    xs, ys = np.reshape(points, (-1, 2)).T
    for colour, width in ("black", 3.2), (ink, 1.6):
        axes.scatter(xs, ys, s=90, facecolors="none", edgecolors=colour, linewidths=width)
    return points


def _draw_strongest(part: SubFigure, explanation: Explanation) -> None:
    title = (
        "The features of one episode with the largest weights. A blue ring is a place on the previous screen"
    )
    part.suptitle(title if explanation.strongest else "No feature of one episode has a weight yet")
    panels = part.subplots(1, 8)
    for axes in panels:
        axes.set_axis_off()
    for axes, seen in zip(panels, explanation.strongest, strict=False):
        _show_screen(axes, seen.screen, explanation)
        points = _ring(axes, seen.places, _INKS[0], explanation)
        axes.plot(*np.reshape(points, (-1, 2)).T, color=_INKS[0], zorder=0.5)
        if seen.feature.kind == "time":
            _ring(axes, seen.places[:1], _INKS[1], explanation)
        weight = largest_weight(seen.weights, explanation.agent.actions)
        axes.set_title(f"{feature_label(seen.feature)}\n{weight}", fontsize=9)


def _draw_maps(
    part: SubFigure, explanation: Explanation, pair: tuple[int, int], maps: dict[str, Values]
) -> None:
    agent, layout, (first, second) = explanation.agent, explanation.agent.layout, pair
    part.suptitle(f"Weights by where colour {second} is, seen from colour {first} at the cross")
    key, grid = part.subfigures(1, 2, width_ratios=(1, 4.2), squeeze=False)[0]
    _draw_key(key, explanation, pair)
    rows = {"Both on this screen": agent.weights_by_offset(first, second)}
    if layout.kinds.time:
        rows[f"Colour {second} on the previous screen"] = agent.weights_by_offset(
            second, first, in_time=True
        )[::-1, ::-1]
    seen = np.array([weights.any(axis=-1) for weights in rows.values()])
    down, right = (
        np.append(np.nonzero(seen)[1 + axis] - n + 1, 0)
        for axis, n in enumerate((layout.rows, layout.columns))
    )
    across, tall = layout.columns - 0.5, layout.rows - 0.5
    panels = grid.subplots(len(rows), len(maps), sharex=True, sharey=True, squeeze=False)
    for (when, weights), known, line in zip(rows.items(), seen, panels, strict=True):
        line[0].set_ylabel(f"{when}\nTiles down")
        for (title, mixture), axes in zip(maps.items(), line, strict=True):
            mixed = weights @ mixture
            limit = np.quantile(np.abs(mixed[known]), 0.99) if mixed.any() else 1
            image = axes.imshow(
                np.ma.masked_array(mixed, ~known),
                cmap="RdBu_r",
                clim=(-limit, limit),
                extent=(-across, across, tall, -tall),
                aspect="auto",
                interpolation="nearest",
            )
            axes.plot(0, 0, "k+", markersize=12)
            axes.set(title=title, facecolor="0.85")
            axes.set(xlim=(right.min() - 1.5, right.max() + 1.5), ylim=(down.max() + 1.5, down.min() - 1.5))
            grid.colorbar(image, ax=axes, pad=0.01, aspect=30)
    grid.supxlabel(
        "Tiles to the right. Red is positive, blue is negative, and grey has no weight.", fontsize="medium"
    )


def _draw_key(part: SubFigure, explanation: Explanation, pair: tuple[int, int]) -> None:
    axes, television = part.subplots(), find_game(explanation.settings.game).television
    axes.set_axis_off()
    if example := explanation.example:
        _show_screen(axes, example.screen, explanation)
        for colour, ink in zip(pair, _INKS, strict=True):
            _ring(axes, [place for place in example.primitives if place.colour == colour], ink, explanation)
        axes.set_title(f"{pair[0]} in yellow rings, {pair[1]} in blue", fontsize="medium")
    rgb = rgb_table(television)[typical_bytes(explanation.agent.layout, television)] / 255
    swatches = [Patch(facecolor=rgb[k], edgecolor="0.3", label=str(k)) for k in explanation.colours]
    style = {"handlelength": 1, "handletextpad": 0.3, "columnspacing": 0.7, "frameon": False}
    axes.legend(
        handles=swatches,
        title="Colours, for --pair",
        ncols=7,
        fontsize=8,
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        **style,
    )
