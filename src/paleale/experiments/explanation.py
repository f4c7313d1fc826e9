"""What a saved agent has learned: its strongest features, and two colours' weights by offset."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from paleale.atari.engine import Bytes
from paleale.atari.episodes import Episodes
from paleale.atari.games import ACTION_NAMES
from paleale.errors import UsageError
from paleale.experiments.evaluation import open_run
from paleale.experiments.moments import Moment, Primitive, moments, primitives_among, strongest_rows
from paleale.experiments.play import EVALUATION, Series
from paleale.experiments.settings import Settings
from paleale.features.layout import Feature
from paleale.learning.agent import Agent, Values
from paleale.parsing import count

_STRONGEST = 8
_MOST_DECISIONS = 3600
_TRY_EVERY = 20  # Decisions between tries of every action.
_HOLD = 2  # Decisions to hold a tried action for: some games answer late.


class Sighting(NamedTuple):
    """A feature, with a screen on which it is active."""

    id: int
    feature: Feature
    weights: Values  # One for each action.
    screen: Bytes
    places: list[Primitive]


@dataclass(frozen=True)
class Explanation:
    """
    Attributes:
        strongest: Of the features in one episode, those with the largest weights.
        colours: The colours of that episode's blobs or tiles.
        pair: The two colours of the heat maps. None if the feature set has no pairs by offset.
        example: A decision at which both are on the screen, if there was one.
    """

    agent: Agent
    settings: Settings
    strongest: list[Sighting]
    colours: list[int]
    pair: tuple[int, int] | None
    example: Moment | None

    def to_dict(self) -> dict[str, Any]:
        strongest = [
            {"id": seen.id, **seen.feature._asdict(), "weights": seen.weights.tolist()}
            for seen in self.strongest
        ]
        actions = [ACTION_NAMES[action] for action in self.agent.actions]
        found = {"actions": actions, "strongest": strongest, "colours": self.colours, "pair": self.pair}
        return self.settings.headline() | found


def study_run(
    run: Path | str, pair: str | Sequence[int] | None, seed: int | str | None, engine: str | None
) -> Explanation:
    agent, settings = open_run(run, seed, engine=engine)
    chosen = None if pair is None else _checked_pair(pair, agent)
    series, strongest = Series(settings, EVALUATION), list[Sighting]()
    steered, examples = Counter[int](), dict[frozenset[int], Moment]()
    for number, moment in enumerate(islice(moments(agent, series), _MOST_DECISIONS)):
        strongest = _with_strongest_of(moment, strongest, agent)
        if number % _TRY_EVERY == 0 and agent.layout.kinds.space:
            examples[frozenset(primitive.colour for primitive in moment.primitives)] = moment
            steered.update(_steered_colours(agent, series.episodes))
    colours = sorted(set[int]().union(*examples))
    if chosen is None and colours:
        chosen = _telling_pair(agent, [colour for colour, _ in steered.most_common(1)] or colours, colours)
    elif chosen and not agent.weights_by_offset(*chosen).any():
        message = "The agent has no weights for colours %d and %d together. Its episode shows %s."
        logging.getLogger("paleale").warning(message, *chosen, ", ".join(map(str, colours)))
    example = next((moment for present, moment in examples.items() if present >= set(chosen or ())), None)
    return Explanation(agent, settings, strongest, colours, chosen, example)


def _checked_pair(pair: str | Sequence[int], agent: Agent) -> tuple[int, int]:
    parts = pair.replace(",", " ").split() if isinstance(pair, str) else np.ravel(pair).tolist()
    if len(parts) != 2:
        raise UsageError(f"pair must be two colours, such as 100,5, not {pair!r}.")
    first, second = (count("A colour", part, 0, agent.layout.colours - 1) for part in parts)
    agent.weights_by_offset(first, second)  # Refuses a feature set that has no such pairs.
    return first, second


def _with_strongest_of(moment: Moment, known: list[Sighting], agent: Agent) -> list[Sighting]:
    ids, weights, _ = moment.terms
    bar = np.abs(known[-1].weights).max() if len(known) == _STRONGEST else 0
    rows = np.unique(np.flatnonzero(np.abs(weights) > bar) // weights.shape[1])
    merged = np.array([*(seen.weights for seen in known), *weights[rows]]).reshape(-1, weights.shape[1])

    def sighting(row: int) -> Sighting:
        feature = agent.describe(int(ids[row]))
        return Sighting(int(ids[row]), feature, weights[row].copy(), moment.screen, moment.locate(feature))

    ranked = strongest_rows(np.abs(merged).max(axis=1), merged, _STRONGEST)
    return [known[rank] if rank < len(known) else sighting(rows[rank - len(known)]) for rank in ranked]


def _steered_colours(agent: Agent, episodes: Episodes) -> set[int]:
    """The colours whose places depend on the action, found by trying each on a copy of the console."""
    console, start, outcomes = episodes.engine.copy(), episodes.engine.save(), []
    for action in agent.actions:
        console.restore(start)
        console.play(bytes([action]) * _HOLD * episodes.rules.frame_skip, 1)
        outcomes.append(primitives_among(agent.contributions(console.screen()).ids, agent.layout))
    return {primitive.colour for outcome in outcomes for primitive in outcome ^ outcomes[0]}


def _telling_pair(agent: Agent, firsts: list[int], seconds: list[int]) -> tuple[int, int]:
    """The pair whose weights differ most between actions, of two different colours if there are two."""

    def rank(pair: tuple[int, int]) -> tuple[bool, float]:
        return pair[0] != pair[1], float(agent.weights_by_offset(*pair).var(axis=-1).sum())

    return max(((first, second) for first in firsts for second in seconds), key=rank)
