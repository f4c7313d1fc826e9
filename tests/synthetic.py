"""Made-up features for learners."""

import numpy as np

from paleale.features.extractor import Changes

SIZE = 300


def changes_between(before, after):
    on, off = sorted(after - before), sorted(before - after)
    return Changes(np.array(on + off, np.int32), len(on), len(off))


def wandering_sets(rng, steps):
    """Some features flicker, some stay on for long, and some come back after their traces died."""
    chance, active = np.geomspace(0.002, 0.6, SIZE), np.zeros(SIZE, bool)
    for _ in range(steps):
        active ^= rng.random(SIZE) < np.where(active & (np.arange(SIZE) % 2 == 0), 0.7, chance)
        yield set(np.flatnonzero(active).tolist())
