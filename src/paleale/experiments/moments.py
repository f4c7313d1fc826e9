"""An episode as the agent sees it: each decision's features, weights and places on the screen."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from paleale.atari.engine import Bytes
from paleale.experiments.evaluation import decisions
from paleale.experiments.play import Series
from paleale.features.active import Ids
from paleale.features.layout import Feature, Layout
from paleale.learning.agent import Agent, Contributions, Values


class Primitive(NamedTuple):
    """A blob, or a colour in a tile."""

    colour: int
    column: int
    row: int


def primitives_among(ids: Ids, layout: Layout) -> frozenset[Primitive]:
    described = map(layout.describe, ids[ids < (layout.primitives if layout.kinds.on_grid else 0)].tolist())
    return frozenset(Primitive(feature.colours[0], *feature.tile) for feature in described if feature.tile)


@dataclass(frozen=True)
class Moment:
    screen: Bytes
    score: int
    choice: int  # The position of the chosen action among the agent's.
    terms: Contributions
    primitives: frozenset[Primitive]
    earlier: frozenset[Primitive]  # The previous decision's.

    @property
    def values(self) -> Values:
        return self.terms.bias + self.terms.weights.sum(axis=0)

    def locate(self, feature: Feature) -> list[Primitive]:
        """The one or two primitives that make a feature active here. RAM and hashes have no place."""
        if feature.tile:
            return [Primitive(feature.colours[0], *feature.tile)]
        if feature.offset is None:
            return [place for part in feature.parts if feature.kind == "and" for place in self.locate(part)]
        (first, second), (right, down) = feature.colours, feature.offset
        for start in sorted(self.earlier if feature.kind == "time" else self.primitives):
            end = Primitive(second, start.column + right, start.row + down)
            if start.colour == first and end in self.primitives:
                return [start, end]
        return []


def moments(agent: Agent, series: Series) -> Iterator[Moment]:
    """Play the series' next episode."""
    primitives: frozenset[Primitive] = frozenset()
    for action in decisions(agent, series):
        terms, episodes = agent.contributions(), series.episodes
        earlier, primitives = primitives, primitives_among(terms.ids, agent.layout)
        choice = agent.actions.index(action)
        yield Moment(episodes.screen.copy(), episodes.score, choice, terms, primitives, earlier)


def strongest_rows(strengths: Values, weights: Values, count: int) -> list[int]:
    """The rows of greatest strength, strongest first.

    Features that have only ever occurred together have the same weights, and one stands for them all.
    """
    rows: dict[bytes, int] = {}
    for row in np.argsort(-strengths, kind="stable"):
        if len(rows) == count or strengths[row] <= 0:
            break
        rows.setdefault(weights[row].tobytes(), int(row))
    return list(rows.values())
