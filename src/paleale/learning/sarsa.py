"""Linear Sarsa(λ) with replacing traces, as in Liang et al. (2016).

δ = r / |first non-zero r| + γ Q(s′, a′) − Q(s, a)
w ← w + α / (most features ever active) × δ × e
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from paleale.errors import DivergenceError
from paleale.features.active import Ids
from paleale.features.extractor import Changes
from paleale.kernels.compiler import Boxed, kernel
from paleale.kernels.memory import grown, zeros
from paleale.learning.index import BIAS, FIRST_FEATURE
from paleale.learning.learner import Arrays, ArraySource
from paleale.learning.policy import epsilon_greedy, new_generator
from paleale.learning.traces import (
    SWEEP_STEPS,
    Live,
    entry_type,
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
_NO_CHANGES = Changes(np.empty(0, np.int32), 0, 0)
_LEARNED_SCALES = ("reward_scale", "most_active")


@dataclass(frozen=True)
class SarsaRates:
    alpha: float = 0.5
    gamma: float = 0.99
    lambda_: float = 0.9
    epsilon: float = 0.01
    trace_cutoff: float = 0.01


@cache
def _state_type(lanes: int) -> np.dtype[np.void]:
    return np.dtype(
        [
            ("traces", traces_type(lanes)),
            *[(name, np.float64) for name in ("alpha", "gamma", "epsilon", *_LEARNED_SCALES)],
            ("generator", np.int64, 1),
            ("action", np.int64),
            ("bias", np.int32, 1),
        ],
        align=True,
    )


class Sarsa:
    def __init__(self, actions: int, rates: SarsaRates) -> None:
        self._actions = actions
        self._box = zeros(1, _state_type(lanes_for(actions)))
        self._state = state = self._box[0]
        state["alpha"], state["gamma"], state["epsilon"] = rates.alpha, rates.gamma, rates.epsilon
        state["bias"] = BIAS
        traces = state["traces"]
        traces["actions"], traces["cutoff"] = actions, rates.trace_cutoff
        traces["rate"] = rates.gamma * rates.lambda_

        self._slots = FIRST_FEATURE
        self._entries, self._slot_room, self._entry_room = 1, 0, 0
        kinds = np.float32, np.int32, entry_type(lanes_for(actions)), np.int32, np.uint8, np.int32, np.int32
        self._live = Live(*(zeros(self._slots * actions, kind) for kind in kinds))

    def begin(self, changes: Changes, slots: int, seed: int) -> int:
        self._state["generator"] = new_generator(seed)
        return self._run(_BEGIN, 0.0, changes, slots)

    def step(self, reward: float, changes: Changes, slots: int) -> int:
        return self._run(_STEP, reward, changes, slots)

    def end(self, reward: float) -> None:
        self._run(_END, reward, _NO_CHANGES, self._slots)

    def weights(self) -> NDArray[np.float32]:
        return self._live.table[: self._slots * self._actions].reshape(-1, self._actions)

    def save(self) -> Arrays:
        scales = np.array([self._state[name] for name in _LEARNED_SCALES])
        return {"weights": self.weights(), "scales": scales}

    def restore(self, saved: ArraySource, slots: int) -> None:
        self._make_room(slots, 0)
        saved.read_into("weights", self.weights())
        for name, value in zip(_LEARNED_SCALES, saved.read("scales"), strict=True):
            self._state[name] = value

    def _make_room(self, slots: int, entries: int) -> None:
        if slots > self._slot_room or entries > self._entry_room:
            used = self._slots * self._actions, self._slots, *[self._entries] * 5
            needed = slots * self._actions, slots, *[entries] * 5
            self._live = live = Live(*map(grown, self._live, used, needed, strict=True))
            self._slot_room = min(len(live.table) // self._actions, len(live.entry_of))
            self._entry_room = min(map(len, live[2:]))
        self._slots = slots

    def _run(self, phase: int, reward: float, changes: Changes, slots: int) -> int:
        self._make_room(slots, self._entries + changes.on + 4)
        action, self._entries = _sarsa_step(self._box, self._live, phase, float(reward), *changes)
        if action == _DIVERGED:
            raise DivergenceError(
                f"Learning diverged: an action's value is NaN or beyond {VALUE_LIMIT:g}. "
                "Try a smaller --alpha."
            )
        return action


@kernel
def _sarsa_step(
    box: Boxed,
    live: Live,
    phase: int,
    reward: float,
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
    if state.reward_scale == 0:
        state.reward_scale = abs(reward)
    delta = (reward / state.reward_scale if reward else 0.0) - traces.values[state.action]

    if phase != _END:
        turn_off(traces, live, slots[on : on + off])
        turn_on(traces, live, slots[:on])
        state.most_active = max(state.most_active, traces.active)
        state.action = epsilon_greedy(traces.values, traces.actions, state.epsilon, state.generator)
        delta += state.gamma * traces.values[state.action]

    # At the beginning there are no traces, so this changes no weight.
    learn_and_mark(traces, state.alpha / state.most_active * delta, state.action)
    for action in range(traces.actions):
        if not abs(traces.values[action]) <= VALUE_LIMIT:
            return _DIVERGED, traces.entries
    if phase == _END or traces.step % SWEEP_STEPS == 0:
        sweep(traces, live, phase == _END)
    return state.action, traces.entries
