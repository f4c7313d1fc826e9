"""Test the claim that RAM and paddle are the whole state, during a search of whole machines."""

import numpy as np

from paleale.atari.engine import Expander
from paleale.search.counting import Expansion
from paleale.search.seen import SeenStates, fingerprints


class DivergenceWatch:
    """Looks for two machines with equal RAM that one action takes to different RAM.

    One step is enough: if equal RAM ever parts under the same actions, there is a last step at
    which it was equal, and the search visits both machines of that step.

    Attributes:
        depth: The first depth at which the RAM of such successors differs, or None.
    """

    def __init__(self, expander: Expander) -> None:
        self.depth: int | None = None
        self._expander = expander
        self._rams, self._behaviours = SeenStates(), SeenStates()

    def __call__(self, expansion: Expansion, depth: int) -> None:
        if self.depth is not None:
            return
        successors = expansion.successors
        rams = fingerprints(self._expander.ram_keys(expansion.parents))
        following = fingerprints(self._expander.ram_keys(successors.snapshots))[successors.rows]
        behaviours = np.hstack([rams, following.reshape(len(rams), -1)])
        self._rams.admit(rams, 0)
        self._behaviours.admit(fingerprints(behaviours.view(np.uint8)), 0)
        if self._behaviours.count > self._rams.count:
            self.depth = depth
