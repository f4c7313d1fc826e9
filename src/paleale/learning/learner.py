"""What a learner must do. It sees slots, never screens, and owns all its arrays."""

from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from paleale.features.extractor import Changes

Arrays = dict[str, NDArray[Any]]


class ArraySource(Protocol):
    """Saved arrays. Large ones are read straight into place, so that none is in memory twice."""

    def read(self, name: str) -> NDArray[Any]: ...

    def read_into(self, name: str, target: NDArray[Any]) -> None: ...


class Learner(Protocol):
    """Actions are positions in the action set. `slots` is how many slots the index has in use."""

    def begin(self, changes: Changes, slots: int, seed: int) -> int:
        """Start an episode with these features on, and choose its first action."""

    def step(self, reward: float, changes: Changes, slots: int) -> int:
        """Learn from the last action, and choose the next."""

    def end(self, reward: float) -> None:
        """Learn from the episode's last action."""

    def weights(self) -> NDArray[np.float32]:
        """Between episodes: a row for each slot, in which `sharing` finds the actions' weights."""

    def save(self) -> Arrays:
        """Between episodes: everything that later learning depends on, `weights` among it."""

    def restore(self, saved: ArraySource, slots: int) -> None: ...
