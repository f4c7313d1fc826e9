"""The episodes of a trial: how its settings and seed become a console and random numbers."""

from collections.abc import Sequence

import numpy as np

from paleale.atari.engine import Bytes, open_engine
from paleale.atari.episodes import EpisodeRules, Episodes
from paleale.experiments.run_folder import Episode
from paleale.experiments.settings import Settings
from paleale.features.encoder import Encoder
from paleale.features.layout import FEATURE_SETS

TRAINING, EVALUATION = range(2)


class Series:
    """Training's episodes, or an evaluation's, on a console that nothing else touches."""

    def __init__(self, settings: Settings, purpose: int) -> None:
        self._settings, self._purpose = settings, purpose
        engine = open_engine(settings.game, settings.engine, settings.console_seed)
        rules = EpisodeRules(
            settings.frame_skip, settings.sticky, settings.averaging, settings.episode_frames
        )
        self.episodes = Episodes(engine, rules, sticky_seed=self._random_numbers(0)[0] % 2**31)
        self.log: list[Episode] = []
        self._reads_ram = FEATURE_SETS[settings.features].reads_ram

    def observation(self) -> Bytes:
        """What the trial's features are found in."""
        return self.episodes.engine.ram() if self._reads_ram else self.episodes.screen

    @property
    def total_frames(self) -> int:
        return self.log[-1].total_frames if self.log else 0

    def start(self) -> int:
        """Begin the next episode, and return the seed for the agent's choices in it."""
        for_noops, for_agent = self._random_numbers(len(self.log) + 1)
        most = self._settings.noops
        self.episodes.reset(1 + for_noops % most if most else 0)
        return for_agent

    def finish(self) -> Episode:
        played = self.episodes
        total = self.total_frames + played.frames
        self.log.append(Episode(len(self.log) + 1, played.frames, total, played.score, played.decisions))
        return self.log[-1]

    def _random_numbers(self, episode: int) -> list[int]:
        # Deriving these afresh for each episode leaves a checkpoint no generator to keep.
        sequence = np.random.SeedSequence(self._settings.seed, spawn_key=(self._purpose, episode))
        return sequence.generate_state(2, np.uint64).tolist()


def make_encoder(settings: Settings, background: Bytes | None) -> Encoder:
    return Encoder(
        settings.features,
        settings.game,
        background=background,
        tile_width=settings.tile_width,
        tile_height=settings.tile_height,
        reach=settings.reach,
        colours=settings.colours,
    )


def mean_score(episodes: Sequence[Episode]) -> float | None:
    return sum(episode.score for episode in episodes) / len(episodes) if episodes else None
