"""Gymnasium's `step` on PaleALE/…-v5 as a ratio to ALE/…-v5, and EnvPool beside it if it is installed."""

import time
from importlib.util import find_spec
from typing import Any

import ale_py
import gymnasium
import numpy as np
from common import Table
from cyclopts import run
from gymnasium.wrappers import AtariPreprocessing

import paleale

gymnasium.register_envs(ale_py)
ale_py.ALEInterface.setLoggerMode(ale_py.LoggerMode.Error)


def steps_per_second(env: gymnasium.Env, steps: int) -> float:
    env.reset(seed=0)
    env.step(0)
    seconds = 0.0
    for action in np.random.default_rng(0).integers(0, env.action_space.n, steps).tolist():
        began = time.process_time()
        _, _, over, truncated, _ = env.step(action)
        seconds += time.process_time() - began
        if over or truncated:
            env.reset()
    return steps / seconds


def preprocessed(name: str) -> gymnasium.Env:
    return AtariPreprocessing(gymnasium.make(name, frameskip=1))


def envpool_speed(name: str, steps: int) -> float:
    """One environment on one thread, with EnvPool's own resizing and stacking."""
    import envpool

    env: Any = envpool.make(name, "gymnasium", num_envs=1, num_threads=1, repeat_action_probability=0.25)
    env.reset()
    actions, began = np.random.default_rng(0).integers(0, env.action_space.n, (steps, 1)), time.process_time()
    for action in actions:
        env.step(action)
    return steps / (time.process_time() - began)


def main(games: str = "all", steps: int = 1000, extras: bool = False) -> list[float]:
    """With --extras, also under AtariPreprocessing, and EnvPool."""
    with_envpool = extras and find_spec("envpool") is not None
    table = Table("ALE steps/s", "PaleALE", *["preprocessed"] * extras, *["EnvPool"] * with_envpool)
    for game in paleale.games(games):
        name = f"{game.name.title().replace('_', '')}-v5"
        stock = steps_per_second(gymnasium.make(f"ALE/{name}"), steps)
        ratios = [steps_per_second(gymnasium.make(f"PaleALE/{name}"), steps) / stock]
        if extras:
            theirs, ours = (steps_per_second(preprocessed(f"{s}/{name}"), steps) for s in ("ALE", "PaleALE"))
            ratios.append(ours / theirs)
        if with_envpool:
            ratios.append(envpool_speed(name, steps) / stock)
        table.add(game.name, stock, *ratios)
    return table.summarise()


if __name__ == "__main__":
    run(main, result_action="return_none")
