"""Counting speed as a ratio to bare ale-py and to the paper's program, its use of cores, and its memory."""

import resource
import time

from common import Table, bare_speed
from cyclopts import App

import paleale

AUTHORS_RATIO = 0.69  # Nelson's C++ on ALE 0.12.1, in edges a second over bare frames a second.

app = App(result_action="return_none")


@app.command
def speed(games: str = "all", states: str = "10k", engine: str = "native") -> list[float]:
    """Edges per CPU second on one core. An edge is one action tried in one state."""
    paleale.count_states("pong", 100, engine=engine)
    table = Table("bare frames/s", "edges/s", "× bare", "× the author's C++")
    for game in paleale.games(games):
        result, bare = (
            paleale.count_states(game.name, states, engine=engine, workers=1),
            bare_speed(game, 3000),
        )
        edges = result.edges / result.cpu_seconds
        table.add(game.name, bare, edges, edges / bare, edges / bare / AUTHORS_RATIO)
    return table.summarise()


@app.command
def cores(games: str = "boxing,pong,freeway,seaquest", states: str = "500k", workers: int = 2) -> None:
    """Wall-clock seconds of one search on one core and on several. It needs an idle machine."""
    paleale.count_states("pong", 100)
    table = Table("1 core", f"{workers} cores", "speed-up")
    for game in paleale.games(games):
        seconds, counts = [], []
        for threads in 1, workers:
            began = time.perf_counter()
            counts.append(paleale.count_states(game.name, states, workers=threads).counts)
            seconds.append(time.perf_counter() - began)
        assert counts[0] == counts[1]
        table.add(game.name, *seconds, seconds[0] / seconds[1])
    table.summarise()


@app.command
def memory(game: str = "boxing", states: str = "10M", engine: str = "native") -> None:
    """The peak memory of the whole process."""
    result = paleale.count_states(game, states, engine=engine, workers=1)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    Table("states", "CPU seconds", "peak MB").add(game, result.counts[-1], result.cpu_seconds, peak / 1e6)


if __name__ == "__main__":
    app()
