"""Learning twice: after each episode, once more from a recent one, drawn at random.

The recorded actions are both taken and bootstrapped from, as when they were played. Bootstrapping
from the action that is now the best, as Q-learning would, is unstable.
"""

from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from paleale.features.active import Ids
from paleale.features.extractor import Changes
from paleale.learning.learner import Arrays, ArraySource
from paleale.learning.sarsa import Sarsa

MOST_CHANGES = 1 << 26  # 256 MB, however busy the game's screen is.
_ON, _OFF, _ACTION, _REWARD = _COLUMNS = range(4)


class Recording(NamedTuple):
    decisions: NDArray[np.int64]  # A row for each: how many slots turned on and off, the action, the reward.
    slots: Ids  # Those that turned on and off, for one decision after another.

    def played(self) -> Iterator[tuple[Changes, int, float]]:
        start = 0
        for on, off, action, reward in self.decisions.tolist():
            yield Changes(self.slots[start : start + on + off], on, off), action, reward
            start += on + off

    def is_sound(self, slots: int, actions: int) -> bool:
        """Whether a learner with this many slots and actions can take it."""
        decisions, ids = self
        if (decisions.dtype, decisions.shape[1:], ids.dtype) != (np.int64, (len(_COLUMNS),), np.int32):
            return False
        return bool(
            ((decisions[:, :_REWARD] >= 0) & (decisions[:, :_REWARD] < (slots, slots, actions))).all()
            and ids.shape == (decisions[:, :_ACTION].sum(),)
            and 0 <= ids.min(initial=0) <= ids.max(initial=0) < slots
        )


class Replaying:
    """Keeps the latest whole episodes that fit in `window` decisions and in `MOST_CHANGES`."""

    def __init__(self, learner: Sarsa, actions: int, window: int) -> None:
        self._learner, self._actions, self._window = learner, actions, window
        self._kept: deque[Recording] = deque()
        self._kept_decisions = self._kept_changes = 0

    def begin(self, changes: Changes, slots: int, seed: int) -> int:
        self._seed, self._changes = seed, 0
        self._decisions: list[list[float]] = []
        self._slots: list[Ids] = []
        return self._record(changes, self._learner.begin(changes, slots, seed))

    def step(self, reward: float, changes: Changes, slots: int) -> int:
        self._decisions[-1][_REWARD] = reward
        return self._record(changes, self._learner.step(reward, changes, slots))

    def end(self, reward: float) -> None:
        self._decisions[-1][_REWARD] = reward
        self._learner.end(reward)
        if self._fits(len(self._decisions), self._changes):
            self._keep(Recording(np.array(self._decisions, np.int64), np.concatenate(self._slots)))
        if self._kept:
            self._learner.relive(self._kept[self._seed % len(self._kept)].played())

    def weights(self) -> NDArray[np.float32]:
        return self._learner.weights()

    def save(self) -> Arrays:
        nothing = Recording(np.empty((0, len(_COLUMNS)), np.int64), np.empty(0, np.int32))
        decisions, slots = map(np.concatenate, zip(nothing, *self._kept, strict=True))
        lengths = np.array([len(recording.decisions) for recording in self._kept], np.int64)
        recent = {"replay_lengths": lengths, "replay_decisions": decisions, "replay_slots": slots}
        return self._learner.save() | recent

    def restore(self, saved: ArraySource, slots: int) -> None:
        self._learner.restore(saved, slots)
        rest = Recording(saved.read("replay_decisions"), saved.read("replay_slots"))
        lengths = saved.read("replay_lengths").tolist()
        whole = min(lengths, default=1) > 0 and sum(lengths) == len(rest.decisions)
        if not (whole and rest.is_sound(slots, self._actions)):
            raise ValueError("its recent episodes do not fit its features and actions")
        for length in lengths:
            changes = rest.decisions[:length, :_ACTION].sum()
            self._keep(Recording(rest.decisions[:length], rest.slots[:changes]))
            rest = Recording(rest.decisions[length:], rest.slots[changes:])

    def _fits(self, decisions: int, changes: int) -> bool:
        return decisions <= self._window and changes <= MOST_CHANGES

    def _record(self, changes: Changes, action: int) -> int:
        ids, on, off = changes
        self._decisions.append([on, off, action, 0])
        self._changes += on + off
        if self._fits(len(self._decisions), self._changes):
            self._slots.append(ids[: on + off].copy())
        return action

    def _keep(self, recording: Recording) -> None:
        self._kept.append(recording)
        self._kept_decisions += len(recording.decisions)
        self._kept_changes += len(recording.slots)
        while not self._fits(self._kept_decisions, self._kept_changes):
            oldest = self._kept.popleft()
            self._kept_decisions -= len(oldest.decisions)
            self._kept_changes -= len(oldest.slots)
