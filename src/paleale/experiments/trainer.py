"""A learner at work: the training loop, and what a checkpoint keeps of it."""

import json
from dataclasses import fields
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from paleale.atari.engine import Bytes
from paleale.atari.games import find_game
from paleale.errors import UsageError
from paleale.experiments.checkpoint import Checkpoint, read_checkpoint
from paleale.experiments.play import TRAINING, Series, make_encoder
from paleale.experiments.run_folder import Episode
from paleale.experiments.settings import Settings
from paleale.features.background import game_background
from paleale.features.encoder import Encoder
from paleale.features.layout import FEATURE_SETS
from paleale.learning.agent import Agent
from paleale.learning.index import FeatureIndex
from paleale.learning.learner import Arrays, Learner
from paleale.learning.replay import Replaying
from paleale.learning.sarsa import Sarsa, SarsaRules
from paleale.learning.sharing import columns_of, terms_of


class Trainer:
    def __init__(self, settings: Settings, background: Bytes | None = None) -> None:
        game = find_game(settings.game)
        if background is None and FEATURE_SETS[settings.features].needs_background:
            background = game_background(game, settings.averaging, settings.engine)
        self.settings = settings
        self.actions = game.actions(settings.actions)
        self.series = Series(settings, TRAINING)
        self.encoder = make_encoder(settings, background)
        self.index = FeatureIndex(self.encoder.size)
        rules = SarsaRules(**{rule.name: getattr(settings, rule.name) for rule in fields(SarsaRules)})
        sarsa = Sarsa(self.actions, rules)
        self.learner: Learner = (
            Replaying(sarsa, len(self.actions), settings.replay) if settings.replay else sarsa
        )

    def play_episode(self) -> Episode:
        episodes, observe = self.series.episodes, self.series.observation
        encoder, index, learner = self.encoder, self.index, self.learner
        seed = self.series.start()
        if not episodes.done:
            encoder.reset()
            changes = encoder.changes(observe())
            index.add(changes)
            action = learner.begin(changes, index.slots, seed)
            reward = episodes.step(self.actions[action])
            while not episodes.done:
                changes = encoder.changes(observe())
                index.add(changes)
                action = learner.step(reward, changes, index.slots)
                reward = episodes.step(self.actions[action])
            learner.end(reward)
        return self.series.finish()

    def frozen(self) -> Agent:
        """An agent on the learner's own arrays, for use once training is over."""
        return _agent(self.settings, self.encoder, self.index, self.learner.weights())

    def arrays(self) -> Arrays:
        """All that a resume needs."""
        episodes = self.series.episodes
        arrays: Arrays = {
            **self.learner.save(),
            "settings": np.frombuffer(json.dumps(self.settings.to_dict()).encode(), np.uint8),
            "ids": self.index.ids(),
            "episodes": np.array(self.series.log, np.int64).reshape(-1, len(Episode._fields)),
            "console": np.frombuffer(episodes.engine.save(), np.uint8),
            "sticky": np.frombuffer(episodes.sticky.save(), np.uint8),
        }
        if self.encoder.background is not None:
            arrays["background"] = self.encoder.background
        return arrays

    @classmethod
    def resume(cls, settings: Settings, path: Path) -> Trainer:
        with read_checkpoint(path) as saved:
            trainer = cls(settings, _background(saved, settings, path))
            trainer.index = FeatureIndex.of(trainer.encoder.size, saved.read("ids"))
            trainer.learner.restore(saved, trainer.index.slots)
            trainer.series.log = [Episode(*row) for row in saved.read("episodes").tolist()]
            trainer.series.episodes.engine.restore(saved.read("console").tobytes())
            trainer.series.episodes.sticky.restore(saved.read("sticky").tobytes())
        return trainer


def read_agent(settings: Settings, path: Path) -> Agent:
    """The frozen agent in a checkpoint."""
    with read_checkpoint(path) as saved:
        encoder = make_encoder(settings, _background(saved, settings, path))
        index = FeatureIndex.of(encoder.size, saved.read("ids"))
        return _agent(settings, encoder, index, saved.read("weights"))


def _agent(settings: Settings, encoder: Encoder, index: FeatureIndex, weights: NDArray[np.float32]) -> Agent:
    actions = encoder.game.actions(settings.actions)
    terms = terms_of(actions, settings.shared_weights)
    columns = columns_of(terms, settings.feature_steps)
    return Agent(encoder, index, weights, actions, terms, columns, settings.epsilon)


def _background(saved: Checkpoint, settings: Settings, path: Path) -> Bytes | None:
    """The saved background, once it is sure that the checkpoint is this run's."""
    own = Settings.of(json.loads(saved.read("settings").tobytes())).without_budget()
    for name, value in settings.without_budget().items():
        if own[name] != value:
            raise UsageError(
                f"{path} does not belong with its run.json: its {name} is {own[name]}, not {value}."
            )
    return saved.read("background") if FEATURE_SETS[settings.features].needs_background else None
