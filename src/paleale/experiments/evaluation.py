"""Saved agents: loading them, and scoring them without changing them."""

import logging
import statistics
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from paleale.errors import UsageError
from paleale.experiments.play import EVALUATION, Series, mean_score
from paleale.experiments.progress import OnProgress, Progress, ignore_progress
from paleale.experiments.run_folder import Episode, RunFolder
from paleale.experiments.settings import Settings, parsed
from paleale.experiments.trainer import read_agent
from paleale.learning.agent import Agent
from paleale.parsing import count


@dataclass(frozen=True)
class Evaluation:
    settings: Settings
    episodes: list[Episode]

    @property
    def scores(self) -> list[int]:
        return [episode.score for episode in self.episodes]

    @property
    def mean(self) -> float | None:
        return mean_score(self.episodes)

    @property
    def std(self) -> float | None:
        """The sample standard deviation over episodes."""
        return statistics.stdev(self.scores) if len(self.episodes) > 1 else None

    def __str__(self) -> str:
        if self.std is None:
            return f"score {self.scores[0]:,} in 1 episode" if self.episodes else "no episodes"
        return f"mean {self.mean:,.1f}, deviation {self.std:,.1f}, over {len(self.episodes):,} episodes"

    def to_dict(self) -> dict[str, Any]:
        results = {"episodes": len(self.episodes), "eval_mean": self.mean, "eval_std": self.std}
        return {
            **self.settings.headline(),
            "action_set": self.settings.actions,
            **results,
            "scores": self.scores,
        }


def load(run: Path | str) -> Agent:
    """The agent in a run folder, as of its last checkpoint."""
    return open_run(run)[0]


def open_run(
    run: Path | str,
    seed: int | str | None = None,
    protocol: str | None = None,
    engine: str | None = None,
) -> tuple[Agent, Settings]:
    """A run's agent, and the settings for it to play under: the run's own, but for those given."""
    folder = RunFolder(run)
    trained = folder.read_settings()
    playing = trained if protocol is None else trained.played_under(protocol)
    playing = replace(playing, **parsed({"seed": seed, "engine": engine}))
    if not folder.checkpoint.exists():
        raise UsageError(f"{folder.path} has no checkpoint yet. Let `paleale train` run for longer.")
    return read_agent(trained, folder.checkpoint), playing


def evaluate(
    run: Path | str,
    episodes: int | str | None = None,
    *,
    seed: int | str | None = None,
    protocol: str | None = None,
    engine: str | None = None,
    on_progress: OnProgress = ignore_progress,
) -> Evaluation:
    """Score a saved agent. Nothing in its folder changes.

    By default this repeats the run's own evaluation, or plays 499 episodes if it had none.
    """
    wanted = None if episodes is None else count("episodes", episodes, 1, 10**6)
    agent, settings = open_run(run, seed, protocol, engine)
    return score_agent(
        agent, settings, wanted or settings.eval_episodes or Settings.eval_episodes, on_progress
    )


def score_agent(agent: Agent, settings: Settings, episodes: int, on_progress: OnProgress) -> Evaluation:
    if episodes > 1 and not (settings.epsilon or settings.sticky or settings.noops > 1):
        logging.getLogger("paleale").warning(
            "With no exploration, sticky actions or no-op starts, episodes may all be the same."
        )
    series, task, total_score = Series(settings, EVALUATION), f"Evaluating {settings.game}", 0
    on_progress(Progress(task, 0, episodes, "episodes", frames=0))
    for done in range(1, episodes + 1):
        for _ in decisions(agent, series):
            pass
        total_score += series.finish().score
        note = f"mean score {total_score / done:,.1f}"
        on_progress(Progress(task, done, episodes, "episodes", note, series.total_frames))
    return Evaluation(settings, series.log)


def decisions(agent: Agent, series: Series) -> Iterator[int]:
    """Play the series' next episode. Pause with each action that is chosen, before it is played."""
    episodes = series.episodes
    agent.reset(series.start())
    while not episodes.done:
        yield (action := agent.act(series.observation()))
        episodes.step(action)
