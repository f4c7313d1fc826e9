"""The Mersenne Twister as ale-py seeds it, for the console and for sticky actions."""

import numpy as np
from numpy.typing import NDArray


class Twister:
    """MT19937 with the standard seeding from one integer."""

    def __init__(self, seed: int) -> None:
        self._bits = np.random.MT19937()
        self._bits.state = np.random.RandomState(seed % 2**32).get_state(legacy=False)  # type: ignore[assignment]

    def draw(self, count: int) -> NDArray[np.uint64]:
        """The next `count` 32-bit outputs."""
        return self._bits.random_raw(count)

    def save(self) -> bytes:
        state = self._bits.state["state"]
        return np.append(state["key"], state["pos"]).astype("<u4").tobytes()

    def restore(self, saved: bytes) -> None:
        *key, position = np.frombuffer(saved, "<u4", 625).tolist()
        if position > len(key):
            raise ValueError("a random generator's position is out of range")
        self._bits.state = {
            "bit_generator": "MT19937",
            "state": {"key": np.array(key, np.uint32), "pos": position},
        }


SAVED_SIZE = 625 * 4
