"""What all benchmarks share. Times are CPU time, and speeds are ratios to ale-py in the same run."""

import time
from collections.abc import Callable, Sequence
from statistics import geometric_mean

import numpy as np

from paleale.atari.ale_engine import load_ale
from paleale.atari.games import Game

FRAME_SKIP = 5


def cpu_seconds(work: Callable[[], object]) -> float:
    began = time.process_time()
    work()
    return time.process_time() - began


def random_actions(game: Game, count: int) -> list[int]:
    return np.random.default_rng(0).choice(game.minimal_actions, count).tolist()


def bare_speed(game: Game, frames: int = 10_000) -> float:
    """Frames a second of ale-py alone: random actions, frame skip 5, no screen read."""
    ale = load_ale(game.rom_path, frame_skip=FRAME_SKIP)
    seconds = played = 0.0
    for action in random_actions(game, frames // FRAME_SKIP):
        if ale.game_over():
            ale.reset_game()
        before, began = ale.getEpisodeFrameNumber(), time.process_time()
        ale.act(action)
        seconds += time.process_time() - began
        played += ale.getEpisodeFrameNumber() - before
    return played / seconds


class Table:
    """Prints Markdown rows as they are measured, and then each column's geometric mean and least."""

    def __init__(self, *columns: str) -> None:
        self._rows: list[Sequence[float]] = []
        self._print("Game", columns)
        self._print("---", ["---:"] * len(columns))

    def add(self, name: str, *figures: float) -> None:
        self._rows.append(figures)
        self._print(name, [_figure(figure) for figure in figures])

    def summarise(self) -> list[float]:
        columns = list(zip(*self._rows, strict=True))
        means = [geometric_mean(column) for column in columns]
        self._print("**geometric mean**", [_figure(mean) for mean in means])
        self._print("least", [_figure(min(column)) for column in columns])
        return means

    @staticmethod
    def _print(name: str, cells: Sequence[str]) -> None:
        print(f"| {' | '.join([name, *cells])} |", flush=True)


def _figure(number: float) -> str:
    return f"{number:,.0f}" if number >= 100 else f"{number:.1f}" if number >= 10 else f"{number:.2f}"
