"""A trained agent whose weights are frozen."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from paleale.errors import UsageError
from paleale.features.active import Ids
from paleale.features.encoder import Encoder
from paleale.features.extractor import Changes
from paleale.features.layout import Feature
from paleale.kernels.bits import natural, prefetch
from paleale.kernels.compiler import kernel
from paleale.kernels.vectors import filled, load, load_where, store, widened
from paleale.learning.index import BIAS, FeatureIndex
from paleale.learning.policy import epsilon_greedy, new_generator
from paleale.learning.sharing import Terms, value_of
from paleale.parsing import count, real

Values = NDArray[np.float64]

_LANES = 24
_AHEAD = 48


class Contributions(NamedTuple):
    """The terms of a screen's Q-values, which are `bias + weights.sum(axis=0)`."""

    ids: Ids  # The active features.
    weights: Values  # Shape (features, actions). Zeros for a feature that training never saw.
    bias: Values


class Agent:
    """Plays from palette screens, and never learns or grows.

    Call `reset` at the start of each episode and then `act`, or `observe`, once per decision:
    some features compare a screen with the previous decision's.

    Attributes:
        actions: The ale-py action that each of the Q-values is for.
        epsilon: The chance that `act` picks at random.
        layout: Its feature set, with the size of the tiles.
    """

    def __init__(
        self,
        encoder: Encoder,
        index: FeatureIndex,
        weights: NDArray[np.float32],
        actions: tuple[int, ...],
        terms: Terms,
        columns: int,
        epsilon: float,
    ) -> None:
        if weights.shape != (index.slots, columns) or weights.dtype != np.float32:
            raise ValueError("its weights do not fit its features and actions")
        self.actions, self.epsilon = actions, real("epsilon", epsilon)
        self.layout = encoder.layout
        self._encoder = encoder  # Private: the values are sums over its changes, and need them all.
        self._index, self._weights = index, np.ascontiguousarray(weights)
        self._terms, self._sums, self._values = terms, np.zeros(_LANES), np.zeros(len(actions))
        self.reset(seed=0)

    @property
    def features_seen(self) -> int:
        return self._index.features

    def reset(self, seed: int | None = None) -> None:
        """Forget the previous screen. A seed restarts the random choices too."""
        if seed is not None:
            self._generator = new_generator(count("seed", seed, 0, 2**64 - 1))
        self._encoder.reset()
        self._sums[: self._weights.shape[1]] = self._weights[BIAS]

    def act(self, screen: ArrayLike) -> int:
        """Make a decision: an ε-greedy action, numbered 0 to 17 as ale-py's `act` takes it."""
        self._look(screen, True)
        choices = len(self.actions)
        return self.actions[epsilon_greedy(self._values, choices, float(self.epsilon), self._generator)]

    def q_values(self, screen: ArrayLike) -> Values:
        """The values that `act(screen)` would choose among. Asking is not a decision."""
        return self._look(screen, False).copy()

    def observe(self, screen: ArrayLike) -> Values:
        """The Q-values at a decision that you make yourself, in place of `act`."""
        return self._look(screen, True).copy()

    def contributions(self, screen: ArrayLike | None = None) -> Contributions:
        """What each active feature adds to `q_values(screen)`, or to the values of the last screen."""
        if screen is not None:
            self._look(screen, False)
        ids = self._encoder.active()
        return Contributions(ids, self.weights(ids), self._by_action(self._weights[BIAS]))

    def weights(self, ids: ArrayLike) -> Values:
        """The weights of an array of feature ids, with one more axis for the actions."""
        wanted = np.asarray(ids)
        if wanted.size and not (
            wanted.dtype.kind in "iu" and 0 <= wanted.min() <= wanted.max() < self.layout.size
        ):
            raise UsageError(f"Feature ids are whole numbers from 0 to {self.layout.size - 1:,}.")
        slots = wanted.astype(np.int32).flatten()
        self._index.find(Changes(slots, len(slots), 0))
        return self._by_action(self._weights[slots.reshape(wanted.shape)])

    def weights_by_offset(self, first: int, second: int, in_time: bool = False) -> Values:
        """Two colours' weights, by the second's tile minus the first's: shape (down, right, actions).

        The offset (0, 0) is in the middle. If `in_time`, the first colour is on the previous screen.
        """
        return self.weights(self.layout.ids_by_offset(first, second, in_time))

    def describe(self, feature: int) -> Feature:
        """What an id means, as `Encoder.describe` gives it."""
        return self.layout.describe(feature)

    def _by_action(self, rows: NDArray[np.float32]) -> Values:
        return rows[..., self._terms].sum(axis=-1, dtype=float)

    def _look(self, screen: ArrayLike, remember: bool) -> Values:
        changes = self._encoder.changes(screen, remember)
        self._index.find(changes)
        _update_values(self._values, self._sums, self._weights, self._terms, *changes)
        return self._values


@kernel
def _update_values(
    values: Values, sums: Values, weights: NDArray[np.float32], terms: Terms, slots: Ids, on: int, off: int
) -> None:
    columns = weights.shape[1]
    total, zero = load(sums, 0, _LANES), filled(load(weights, 0, _LANES), 0)
    for i in range(on + off):
        coming = slots[natural(min(i + _AHEAD, on + off - 1))] * columns
        prefetch(weights, coming, 0)
        prefetch(weights, coming + columns - 1, 0)
        row = widened(load_where(weights, slots[i] * columns, (1 << columns) - 1, zero))
        total = total + row if i < on else total - row
    store(sums, 0, total)
    for action in range(len(terms)):
        values[action] = value_of(action, terms, sums)
