"""Observe an Atari environment through one of the paper's feature sets."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Discrete, Sequence
from gymnasium.utils import RecordConstructorArgs

from paleale.errors import UsageError
from paleale.features.active import Ids
from paleale.features.encoder import Encoder


class FeatureObservation(gymnasium.ObservationWrapper, RecordConstructorArgs):
    """Each observation is the array of active feature ids, for a `PaleALE/` or `ALE/` environment.

    It reads the palette screen or RAM from the emulator, whatever the environment's `obs_type`; "ram"
    wastes the least. `settings` are `Encoder`'s. Gymnasium's screens are not colour-averaged.
    """

    def __init__(self, env: gymnasium.Env, features: str = "blob-prost", **settings: Any) -> None:
        RecordConstructorArgs.__init__(self, features=features, **settings)
        gymnasium.ObservationWrapper.__init__(self, env)
        if not env.has_wrapper_attr("ale"):
            raise UsageError(f"FeatureObservation needs an Atari environment, not {env}.")
        self._atari: Any = env.unwrapped
        self.encoder = Encoder(features, env.get_wrapper_attr("_game"), **{"averaging": False, **settings})
        self.observation_space = Sequence(Discrete(self.encoder.size), stack=True)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Ids, dict[str, Any]]:
        self.encoder.reset()
        return super().reset(seed=seed, options=options)

    def observation(self, observation: Any) -> Ids:
        console = self._atari.ale
        ids = self.encoder.encode(
            console.getRAM() if self.encoder.layout.kinds.reads_ram else console.getScreen()
        )
        return np.sort(ids).astype(np.int64)  # Sorted, so that equal states give equal observations.
