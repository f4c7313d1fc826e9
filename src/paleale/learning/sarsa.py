"""Linear Sarsa(λ) with replacing traces. By default it is that of Liang et al. (2016):

δ = r / |first non-zero r| + γ Q(s′, a′) − Q(s, a)
w ← w + α / (most features ever active) × δ × e

`SarsaRules` also has the changes that make the tuned agent, which docs/tuned.md defines.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from paleale.atari.games import ACTION_NAMES
from paleale.errors import DivergenceError
from paleale.features.active import Ids
from paleale.features.extractor import Changes
from paleale.kernels.compiler import Boxed, Record, inline, kernel
from paleale.kernels.memory import grown, zeros
from paleale.kernels.vectors import load, whole
from paleale.learning.index import BIAS, FIRST_FEATURE
from paleale.learning.learner import Arrays, ArraySource
from paleale.learning.policy import held_epsilon_greedy, new_generator
from paleale.learning.sharing import SHARED_STEPS, Terms, columns_of, terms_of, value_of
from paleale.learning.traces import (
    SWEEP_STEPS,
    Live,
    entry_type,
    is_counting,
    lanes_for,
    learn_and_mark,
    start_episode,
    sweep,
    traces_type,
    turn_off,
    turn_on,
)

VALUE_LIMIT = 1e8
_BEGIN, _STEP, _END = range(3)
_DIVERGED = -1
_OWN_CHOICE = -1  # In place of a recorded action.
_NO_CHANGES = Changes(np.empty(0, np.int32), 0, 0)
_LEARNED_SCALES = ("reward_scale", "most_active")
_CURIOSITY_SCALES = ("usual_pace_sum", "states_seen")
_USUAL_STATES = 1000  # About how many recent states make up what is usual.
_MOST_NOVELTY = 3


@dataclass(frozen=True)
class SarsaRules:
    """The learner's fields of `Settings`, which says what each means."""

    alpha: float = 0.5
    gamma: float = 0.99
    lambda_: float = 0.9
    epsilon: float = 0.01
    trace_cutoff: float = 0.01
    shared_weights: bool = False
    feature_steps: bool = False
    curiosity: float = 0.0
    clip_rewards: bool = False
    hold: int = 1


@cache
def _state_type(lanes: int, counting: bool) -> np.dtype[np.void]:
    return np.dtype(
        [
            ("traces", traces_type(lanes, counting)),
            *[(name, np.float64) for name in ("alpha", "gamma", "epsilon", "curiosity", "cutoff")],
            *[(name, np.float64) for name in _LEARNED_SCALES + _CURIOSITY_SCALES],
            *[(name, np.int64) for name in ("clip_rewards", "hold", "action", "still_held")],
            ("q_values", np.float64, len(ACTION_NAMES)),
            ("shares", np.float32, (len(ACTION_NAMES), lanes)),  # By action: each column's share of a step.
            ("generator", np.int64, 1),
            ("bias", np.int32, 1),
        ],
        align=True,
    )


class Sarsa:
    def __init__(self, actions: Sequence[int], rules: SarsaRules) -> None:
        self._terms = terms = terms_of(actions, rules.shared_weights)
        self._columns = columns = columns_of(terms, rules.feature_steps)
        self._box = zeros(1, _state_type(lanes_for(columns), rules.feature_steps))
        self._state = state = self._box[0]
        for name in "alpha", "gamma", "epsilon", "curiosity", "clip_rewards", "hold":
            state[name] = getattr(rules, name)
        shares = SHARED_STEPS if rules.shared_weights else np.ones(1)
        state["bias"], state["cutoff"] = BIAS, rules.trace_cutoff * shares.min()
        np.put_along_axis(state["shares"][: len(terms)], terms, shares, axis=1)
        traces = state["traces"]
        traces["columns"], traces["rate"] = columns, rules.gamma * rules.lambda_
        if rules.feature_steps:
            is_count = np.arange(lanes_for(columns)) == columns - 1
            traces["counter"] = is_count, ~is_count

        self._scales = _LEARNED_SCALES + (_CURIOSITY_SCALES if rules.curiosity else ())
        self._slots = FIRST_FEATURE
        self._entries, self._slot_room, self._entry_room = 1, 0, 0
        kinds = np.float32, np.int32, entry_type(lanes_for(columns)), np.int32, np.uint8, np.int32, np.int32
        self._live = Live(*(zeros(self._slots * columns, kind) for kind in kinds))

    def begin(self, changes: Changes, slots: int, seed: int) -> int:
        self._state["generator"] = new_generator(seed)
        return self._run(_BEGIN, 0.0, changes, slots, _OWN_CHOICE)

    def step(self, reward: float, changes: Changes, slots: int) -> int:
        return self._run(_STEP, reward, changes, slots, _OWN_CHOICE)

    def end(self, reward: float) -> None:
        self._run(_END, reward, _NO_CHANGES, self._slots, _OWN_CHOICE)

    def relive(self, decisions: Iterable[tuple[Changes, int, float]]) -> None:
        """Between episodes: learn again from one that was played, given each state, action and reward."""
        phase, reward = _BEGIN, 0.0
        for changes, action, next_reward in decisions:
            self._run(phase, reward, changes, self._slots, action)
            phase, reward = _STEP, next_reward
        self.end(reward)

    def weights(self) -> NDArray[np.float32]:
        return self._live.table[: self._slots * self._columns].reshape(-1, self._columns)

    def save(self) -> Arrays:
        scales = np.array([self._state[name] for name in self._scales])
        return {"weights": self.weights(), "scales": scales}

    def restore(self, saved: ArraySource, slots: int) -> None:
        self._make_room(slots, 0)
        saved.read_into("weights", self.weights())
        for name, value in zip(self._scales, saved.read("scales"), strict=True):
            self._state[name] = value

    def _make_room(self, slots: int, entries: int) -> None:
        if slots > self._slot_room or entries > self._entry_room:
            used = self._slots * self._columns, self._slots, *[self._entries] * 5
            needed = slots * self._columns, slots, *[entries] * 5
            self._live = live = Live(*map(grown, self._live, used, needed, strict=True))
            self._slot_room = min(len(live.table) // self._columns, len(live.entry_of))
            self._entry_room = min(map(len, live[2:]))
        self._slots = slots

    def _run(self, phase: int, reward: float, changes: Changes, slots: int, played: int) -> int:
        self._make_room(slots, self._entries + changes.on + 4)
        action, self._entries = _sarsa_step(
            self._box, self._live, self._terms, phase, float(reward), played, *changes
        )
        if action == _DIVERGED:
            raise DivergenceError(
                f"Learning diverged: an action's value is NaN or beyond {VALUE_LIMIT:g}. "
                "Try a smaller --alpha."
            )
        return action


@inline
def _learned_from(state: Record, reward: float) -> float:
    if state.reward_scale == 0:
        state.reward_scale = abs(reward)
    return reward / (abs(reward) if state.clip_rewards else state.reward_scale) if reward else 0.0


@inline
def _novelty(state: Record) -> float:
    """Rare features have high paces, so their sum is above its usual level where the screen is new."""
    state.states_seen = min(state.states_seen + 1, _USUAL_STATES)
    state.usual_pace_sum += (state.traces.pace_sum - state.usual_pace_sum) / state.states_seen
    return min(state.traces.pace_sum / state.usual_pace_sum - 1, _MOST_NOVELTY)


@inline
def _choose(state: Record, terms: Terms) -> None:
    if not state.still_held:
        for action in range(len(terms)):
            state.q_values[action] = value_of(action, terms, state.traces.values)
        state.action, state.still_held = held_epsilon_greedy(
            state.q_values, len(terms), state.epsilon, state.hold, state.generator
        )
    state.still_held -= 1


@kernel
def _sarsa_step(
    box: Boxed,
    live: Live,
    terms: Terms,
    phase: int,
    reward: float,
    played: int,
    slots: Ids,
    on: int,
    off: int,
) -> tuple[int, int]:
    """Move to the next state, choose an action there and learn. Return it and the pool's length."""
    state = box[0]
    traces = state.traces
    if phase == _BEGIN:
        start_episode(traces)
        turn_on(traces, live, state.bias[:])
        state.still_held = 0
    delta = _learned_from(state, reward) - value_of(state.action, terms, traces.values)

    if phase != _END:
        turn_off(traces, live, slots[on : on + off])
        turn_on(traces, live, slots[:on])
        state.most_active = max(state.most_active, traces.pace_sum)
        if played == _OWN_CHOICE:
            _choose(state, terms)
        else:
            state.action = played
        delta += state.gamma * value_of(state.action, terms, traces.values)
        if state.curiosity:
            delta += state.curiosity * _novelty(state)

    # With feature steps, a state's own traces carry its divisor, and keep it as they decay.
    step, mark = (
        (state.alpha, 1 / traces.pace_sum) if is_counting(traces) else (state.alpha / state.most_active, 1.0)
    )
    marks = load(state.shares, state.action * len(traces.zero), whole(traces.zero)) * mark
    # At the beginning there are no traces, so this changes no weight.
    learn_and_mark(traces, step * delta, marks, phase != _END and played == _OWN_CHOICE)
    for column in range(traces.columns - is_counting(traces)):
        if not abs(traces.values[column]) <= VALUE_LIMIT:
            return _DIVERGED, traces.entries
    if phase == _END or traces.step % SWEEP_STEPS == 0:
        sweep(traces, live, state.cutoff * mark, phase == _END)
    return state.action, traces.entries
