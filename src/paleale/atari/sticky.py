"""Sticky actions, drawn exactly as ale-py draws them."""

import numpy as np

from paleale.atari.games import NOOP
from paleale.atari.twister import SAVED_SIZE, Twister

_FRAMES_AT_ONCE = 1024


class StickyActions:
    """On each frame, with some probability, the console keeps the action that it holds."""

    def __init__(self, probability: float, seed: int) -> None:
        self.held = NOOP
        self._threshold = float(np.float32(probability)) * 2**32
        self._twister = Twister(seed)
        self._sticks = b""  # For each frame to come, whether it keeps the held action.

    def play(self, action: int, frames: int) -> bytes:
        """The action that is played on each of `frames` frames while `action` is requested."""
        if len(self._sticks) < frames:
            # ale-py draws for the second player too, and ignores that number.
            draws = self._twister.draw(2 * (frames + _FRAMES_AT_ONCE))[::2]
            self._sticks += (draws < self._threshold).tobytes()
        stuck = self._sticks.find(0, 0, frames)
        self._sticks = self._sticks[frames:]
        if stuck < 0:
            return bytes((self.held,)) * frames
        played = bytes((self.held,)) * stuck + bytes((action,)) * (frames - stuck)
        self.held = action
        return played

    def save(self) -> bytes:
        """The random numbers to come. Like ale-py's snapshots, it leaves out the held action."""
        return self._twister.save() + self._sticks

    def restore(self, saved: bytes) -> None:
        self._twister.restore(saved)
        self._sticks = saved[SAVED_SIZE:]
