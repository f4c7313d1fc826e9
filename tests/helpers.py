import subprocess
import sys
import time

import numpy as np

from paleale.atari.engine import open_engine
from paleale.atari.episodes import EpisodeRules, Episodes
from paleale.atari.games import find_game

COMMAND = [sys.executable, "-m", "paleale"]


def start_command(*arguments, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([*COMMAND, *map(str, arguments)], **pipes, **options)


def played_screens(game, decisions, averaging=True):
    """The screens of seeded random play."""
    game = find_game(game)
    episodes = Episodes(open_engine(game, "ale"), EpisodeRules(averaging=averaging))
    screens = []
    for action in np.random.default_rng(0).choice(game.minimal_actions, decisions).tolist():
        if episodes.done:
            episodes.reset()
        episodes.step(action)
        screens.append(episodes.screen.copy())
    return screens


def contents(folder):
    return {
        path.name: path.read_bytes() for path in folder.iterdir() if path.is_file() and path.name != ".lock"
    }


def checkpoint_arrays(folder, leave_out=()):
    with np.load(folder / "checkpoint.npz") as saved:
        return {name: saved[name].tobytes() for name in saved if name not in leave_out}


def wait_until(condition, pause=0.0005):
    deadline = time.monotonic() + 200
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(pause)


def episodes_in(folder):
    return len(path.read_bytes().splitlines()) if (path := folder / "episodes.csv").exists() else 0
