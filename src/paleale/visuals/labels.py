"""Features as a picture shows them: in words, in colour and in place."""

import numpy as np

from paleale.atari.games import ACTION_NAMES, WIDTH
from paleale.atari.palette import Bytes, rgb_table
from paleale.experiments.moments import Primitive
from paleale.features.layout import Feature, Layout
from paleale.learning.agent import Values


def feature_label(feature: Feature) -> str:
    if feature.offset is not None:
        (first, second), (right, down) = feature.colours, feature.offset
        return f"{first} {'then' if feature.kind == 'time' else 'and'} {second} at ({right:+}, {down:+})"
    if feature.tile is not None:
        return f"{feature.colours[0]} in {feature.tile}"
    if feature.kind == "and":
        return " and ".join(map(feature_label, feature.parts))
    return ("0x{:02X}.{}" if feature.kind == "ram" else "hash {}: {}").format(*feature.parts)


def largest_weight(weights: Values, actions: tuple[int, ...]) -> str:
    largest = int(np.abs(weights).argmax())
    return f"{ACTION_NAMES[actions[largest]]} {weights[largest]:+.3g}"


def typical_bytes(layout: Layout, television: str) -> Bytes:
    """For each of a layout's colours, the palette byte nearest the mean of those that it stands for."""
    (mask, shift), palette = layout.colour_bits, np.arange(0, 256, 2)
    members = palette[np.argsort((palette & mask) >> shift, kind="stable")].reshape(layout.colours, -1)
    if layout.colours <= 8:  # Levels of brightness, which the greys show best.
        return members[:, 0].astype(np.uint8)
    rgb = rgb_table(television)[members].astype(float)
    nearest = ((rgb - rgb.mean(axis=1, keepdims=True)) ** 2).sum(axis=2).argmin(axis=1)
    return members[np.arange(layout.colours), nearest].astype(np.uint8)


def centre(primitive: Primitive, layout: Layout) -> tuple[float, float]:
    """The middle of its tile, in pixels. The last tiles may be cut short by the screen's edge."""
    left, top = primitive.column * layout.tile_width, primitive.row * layout.tile_height
    right, bottom = min(left + layout.tile_width, WIDTH), min(top + layout.tile_height, layout.height)
    return (left + right) / 2, (top + bottom) / 2
