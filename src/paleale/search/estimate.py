"""From a count of states to a branching factor, and the published estimates."""

import csv
import math
from functools import cache
from pathlib import Path


def branching_factor(states: int, depth: int) -> float:
    """The b for which a uniform tree of this depth has this many states: 1 + b + … + bᵈ."""
    if states <= depth or (depth == 0 and states != 1):
        raise ValueError(f"no search finds {states} states in {depth} frames")
    if depth == 0:
        return 0.0
    # Bisect on x = log b, in logarithms throughout, because bᵈ overflows at depths that occur.
    low, high = 0.0, math.log(states) / depth
    for _ in range(100):
        x = (low + high) / 2
        log_sum = depth * x + math.log(math.expm1(-(depth + 1) * x) / math.expm1(-x))
        low, high = (x, high) if log_sum < math.log(states) else (low, x)
    factor = math.exp(low)
    whole = round(factor)
    uniform = depth + 1 if whole == 1 else (whole ** (depth + 1) - 1) // (whole - 1)
    return float(whole) if uniform == states else factor


@cache
def published_factors() -> dict[str, float]:
    """Table II of M. J. Nelson, "Estimates for the Branching Factors of Atari Games" (2021)."""
    lines = Path(__file__).with_name("nelson2021.csv").read_text(encoding="utf-8").splitlines()
    return {row["game"]: float(row["branching_factor"]) for row in csv.DictReader(lines)}
