"""The native console against bare ale-py, drawing no frame, two in five, and all."""

import time

from common import FRAME_SKIP, Table, bare_speed, random_actions
from cyclopts import run

import paleale
from paleale.atari.games import Game


def native_speed(game: Game, draw: int, frames: int) -> float:
    engine, over = paleale.open_engine(game, "native"), False
    seconds = played = 0.0
    for action in random_actions(game, frames // FRAME_SKIP):
        if over:
            engine.reset()
        decision, began = bytes([action]) * FRAME_SKIP, time.process_time()
        _, steps, over = engine.play(decision, draw)
        if draw:
            engine.last_two_screens()
        seconds += time.process_time() - began
        played += steps
    return played / seconds


def main(games: str = "all", frames: int = 10_000) -> list[float]:
    paleale.open_engine("pong", "native").last_two_screens()
    table = Table("bare frames/s", "none drawn", "2 in 5", "all")
    for game in paleale.games(games):
        bare = bare_speed(game, frames)
        table.add(game.name, bare, *(native_speed(game, draw, frames) / bare for draw in (0, 2, 5)))
    return table.summarise()


if __name__ == "__main__":
    run(main, result_action="return_none")
