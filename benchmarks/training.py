"""Training speed as a ratio to bare ale-py, and where a decision's time goes."""

import resource
import time
from collections import Counter
from typing import Any

from common import Table, bare_speed, cpu_seconds
from cyclopts import App

import paleale
from paleale.experiments.settings import Settings
from paleale.experiments.trainer import Trainer
from paleale.parsing import count

app = App(result_action="return_none")


def new_trainer(game: str, features: str, actions: str, engine: str, agent: str = "paper") -> Trainer:
    given = {"game": game, "features": features, "actions": actions, "engine": engine, "agent": agent}
    warm_up = Trainer(Settings.of(given | {"episode_frames": 500}))  # Loads the kernels.
    warm_up.play_episode()
    return Trainer(Settings.of(given))


def train_until(trainer: Trainer, frames: int) -> float:
    """Frames per CPU second from here to the episode that crosses `frames`."""
    before = trainer.series.total_frames

    def train() -> None:
        while trainer.series.total_frames < frames:
            trainer.play_episode()

    seconds = cpu_seconds(train)
    return (trainer.series.total_frames - before) / seconds


@app.command
def speed(
    games: str = "training",
    features: str = "blob-prost",
    frames: str = "1M",
    actions: str = "minimal",
    engine: str = "native",
) -> list[float]:
    """From the first frame, no-op starts and resets included in the time but not in the frames."""
    table = Table("bare frames/s", "frames/s", "× bare")
    for game in paleale.games(games):
        before = bare_speed(game)
        trained = train_until(new_trainer(game.name, features, actions, engine), count("frames", frames))
        bare = (before + bare_speed(game)) / 2
        table.add(game.name, bare, trained, trained / bare)
    return table.summarise()


@app.command
def agents(games: str = "training", frames: str = "500k") -> None:
    """Frames a second of the tuned agent beside the paper's, with Blob-PROST and 18 actions."""
    table = Table("paper", "tuned", "tuned / paper")
    for game in paleale.games(games):
        paper, tuned = (
            train_until(
                new_trainer(game.name, "blob-prost", "full", "native", agent), count("frames", frames)
            )
            for agent in ("paper", "tuned")
        )
        table.add(game.name, paper, tuned, tuned / paper)
    table.summarise()


@app.command
def stages(
    games: str = "training",
    features: str = "blob-prost",
    frames: str = "1M",
    actions: str = "minimal",
    engine: str = "native",
) -> None:
    """CPU microseconds a decision in each stage, and the features that turn on or off."""
    names = "console", "averaging", "features", "index", "learner"
    table = Table(*names, "changes")
    for game in paleale.games(games):
        trainer, totals = new_trainer(game.name, features, actions, engine), Counter[str]()
        episodes = trainer.series.episodes
        calls = (episodes.engine, "play"), (episodes, "_average"), (trainer.encoder, "changes")
        for name, call in zip(
            names, (*calls, (trainer.index, "add"), (trainer.learner, "step")), strict=True
        ):
            _time_calls(*call, name, totals)
        train_until(trainer, count("frames", frames))
        microseconds = (totals[name] / totals[f"{name} calls"] / 1000 for name in names)
        table.add(game.name, *microseconds, totals["changes"] / totals["features calls"])
    table.summarise()


def _time_calls(owner: Any, method: str, name: str, totals: Counter[str]) -> None:
    function, calls = getattr(owner, method), f"{name} calls"

    def timed(*arguments: Any) -> Any:
        began = time.process_time_ns()
        result = function(*arguments)
        totals[name] += time.process_time_ns() - began
        totals[calls] += 1
        if name == "features":
            totals["changes"] += result.on + result.off
        return result

    setattr(owner, method, timed)


@app.command
def late(
    game: str = "battle_zone", frames: str = "20M", actions: str = "minimal", engine: str = "native"
) -> None:
    """One long run: the speed of each stretch, and peak memory beside its limit."""
    trainer, total = new_trainer(game, "blob-prost", actions, engine), count("frames", frames)
    table = Table("× bare", "features seen", "peak MB", "limit MB")
    for stop in sorted({min(total, 10**6), total // 4, total // 2, total - min(total // 10, 10**6), total}):
        ratio = train_until(trainer, stop) / bare_speed(trainer.encoder.game)
        seen, peak = trainer.index.features, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
        table.add(
            f"{game} to {stop:,}", ratio, seen, peak / 1e6, 400 + (4 * len(trainer.actions) + 16) * seen / 1e6
        )


if __name__ == "__main__":
    app()
