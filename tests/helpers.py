import signal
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
    # A shell starts background jobs with SIGINT ignored. A child would inherit that, and never stop.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        return subprocess.Popen([*COMMAND, *map(str, arguments)], **pipes, **options)
    finally:
        signal.signal(signal.SIGINT, before)


def random_play(game, decisions, averaging=True):
    game = find_game(game)
    episodes = Episodes(open_engine(game, "ale"), EpisodeRules(averaging=averaging))
    for action in np.random.default_rng(0).choice(game.minimal_actions, decisions).tolist():
        if episodes.done:
            episodes.reset()
        episodes.step(action)
        yield episodes


def played_screens(game, decisions, averaging=True):
    return [episodes.screen.copy() for episodes in random_play(game, decisions, averaging)]


def played_rams(game, decisions):
    return [episodes.engine.ram() for episodes in random_play(game, decisions)]


def scribbles(rng, height, count):
    """Screens that each change part of the last: boxes, specks and diagonals, up to the edges."""
    screen = np.zeros((height, 160), np.uint8)
    palette = [0, 255, *rng.integers(0, 256, 3)]
    for _ in range(count):
        for _ in range(rng.integers(0, 9)):
            y, x = rng.choice([0, height - 1, *rng.integers(0, height, 4)]), rng.integers(-5, 160)
            patch = screen[y : y + rng.integers(1, 40), max(x, 0) : x + rng.integers(6, 70)]
            shapes = rng.random(patch.shape) < 0.02, np.eye(*patch.shape, dtype=bool), ...
            patch[shapes[rng.integers(3)]] = rng.choice(palette)
        yield screen.copy()


def contents(folder):
    return {
        path.name: path.read_bytes() for path in folder.iterdir() if path.is_file() and path.name != ".lock"
    }


def checkpoint_arrays(folder, leave_out=()):
    with np.load(folder / "checkpoint.npz") as saved:
        return {name: saved[name].tobytes() for name in saved if name not in leave_out}


def wait_until(condition, pause=0.0005):
    deadline = time.monotonic() + 200
    while not (outcome := condition()):
        assert time.monotonic() < deadline
        time.sleep(pause)
    return outcome


def episodes_in(folder):
    return len(path.read_bytes().splitlines()) if (path := folder / "episodes.csv").exists() else 0
