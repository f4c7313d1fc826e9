"""Choosing an action from its values."""

import numpy as np
from numpy.typing import NDArray

from paleale.kernels.bits import shift_down
from paleale.kernels.compiler import inline, kernel

TIE = 1e-6

# A generator is one 64-bit counter in an array. Being our own, it never changes with NumPy.
Generator = NDArray[np.int64]
_STEP, _FIRST_MIX, _SECOND_MIX = (
    constant - 2**64 for constant in (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB)
)


def new_generator(seed: int) -> Generator:
    return np.array([seed % 2**64], np.uint64).view(np.int64)


@inline
def _uniform(generator: Generator) -> float:
    """SplitMix64 (Steele, Lea and Flood 2014), as a number in [0, 1)."""
    # Signed overflow is undefined in compiled code, so the arithmetic is unsigned.
    generator[0] = np.int64(np.uint64(generator[0]) + np.uint64(_STEP))
    bits = generator[0]
    bits = np.int64(np.uint64(bits ^ shift_down(bits, 30)) * np.uint64(_FIRST_MIX))
    bits = np.int64(np.uint64(bits ^ shift_down(bits, 27)) * np.uint64(_SECOND_MIX))
    return shift_down(bits ^ shift_down(bits, 31), 11) / 2.0**53


@kernel
def epsilon_greedy(values: NDArray[np.float64], actions: int, epsilon: float, generator: Generator) -> int:
    """With probability ε any action; otherwise any of those within 1e-6 of the best."""
    return held_epsilon_greedy(values, actions, epsilon, 1, generator)[0]


@kernel
def held_epsilon_greedy(
    values: NDArray[np.float64], actions: int, epsilon: float, longest: int, generator: Generator
) -> tuple[int, int]:
    """An ε-greedy action, and for how many decisions to take it.

    A random action lasts n or more with chance 1/n, up to `longest`.
    """
    explore, pick = _uniform(generator) < epsilon, _uniform(generator)
    if explore:
        return int(pick * actions), min(int(1 / (1 - _uniform(generator))), longest) if longest > 1 else 1
    best = values[0]
    for action in range(actions):
        best = max(best, values[action])
    tied = 0
    for action in range(actions):
        tied += values[action] >= best - TIE
    skip = int(pick * tied)
    for action in range(actions):
        if values[action] >= best - TIE:
            if skip == 0:
                return action, 1
            skip -= 1
    return 0, 1  # The values are NaN, which the learner reports.
