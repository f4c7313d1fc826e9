"""Which of a feature's weights add up to each action's value."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from paleale.kernels.bits import natural
from paleale.kernels.compiler import inline

Terms = NDArray[np.int64]  # Shape (actions, terms): the columns of weights that each action sums.

# The joystick's (right, down) in ale-py's actions 2 to 9. Actions 10 to 17 add the button to these.
_DIRECTIONS = (0, -1), (1, 0), (-1, 0), (0, 1), (1, -1), (-1, -1), (1, 1), (-1, 1)
_CONTROLS = [((0, 0), 0), ((0, 0), 1), *((way, fire) for fire in (0, 1) for way in _DIRECTIONS)]

# Half of each step goes to the first term, which all actions share.
SHARED_STEPS = np.array([4, 1, 1, 1, 1]) / 8


def terms_of(actions: Sequence[int], shared: bool) -> Terms:
    """A column for each action, unless they are `shared`. Then an action sums five: one that all have,
    and those of its direction, of that direction's horizontal and vertical parts, and of its button."""
    if not shared:
        return np.arange(len(actions)).reshape(-1, 1)
    parts = [
        [("all", 0), ("direction", way), ("right", way[0]), ("down", way[1]), ("button", fire)]
        for way, fire in (_CONTROLS[action] for action in actions)
    ]
    columns = list(dict.fromkeys(part for same_term in zip(*parts, strict=True) for part in same_term))
    return np.array([[columns.index(part) for part in action] for action in parts])


def columns_of(terms: Terms, counting: bool) -> int:
    """The length of a feature's row: the weights that `terms` names, and then any count."""
    return int(terms.max()) + 1 + counting


@inline
def value_of(action: int, terms: Terms, sums: NDArray[np.float64]) -> float:
    """`sums` has the sum of each column's weights over the active features."""
    value = 0.0
    for term in range(terms.shape[1]):
        value += sums[natural(terms[natural(action), term])]
    return value
