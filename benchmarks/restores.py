"""Trace a difference between the engines' counts, by replaying its actions on an unbroken ale-py."""

from collections.abc import Iterator

from cyclopts import run

from paleale.atari.games import Game, find_game
from paleale.experiments.branching import papers_start
from paleale.search.seen import SeenStates, fingerprints


def edges(game: Game, engine: str) -> Iterator[tuple[bytes, bytes]]:
    """Each action sequence that breadth-first search tries, with the RAM that the engine gives it."""
    expander, seen = papers_start(game, engine).expander(game.minimal_actions, 1, "ram"), SeenStates()
    seen.admit(fingerprints(expander.start.keys), 0)
    level = [(b"", expander.start.snapshots)]
    while level:
        following = []
        for path, snapshot in level:
            found = expander.expand(snapshot)
            new = seen.admit(fingerprints(found.keys), len(path) + 1) & ~found.over
            for action, row in zip(game.minimal_actions, found.rows[0], strict=True):
                yield path + bytes([action]), found.keys[row, :128].tobytes()
                if new[row]:
                    following.append((path + bytes([action]), found.snapshots[row : row + 1].copy()))
                    new[row] = False
        level = following


def main(*games: str) -> None:
    for game in map(find_game, games):
        pairs = zip(edges(game, "native"), edges(game, "ale"), strict=False)
        (path, native), (_, restored) = next(pair for pair in pairs if pair[0] != pair[1])
        unbroken, console = papers_start(game, "ale"), papers_start(game, "native")
        unbroken.play(path, 0)
        console.play(path[:-1], 0)
        unfinished = bool(console.console["mid_frame"])
        truth = unbroken.ram().tobytes()
        print(
            f"{game.name}: first difference at depth {len(path)}, from a frame that is "
            f"{'un' * unfinished}finished. Unbroken ale-py agrees with the native engine: {truth == native}; "
            f"with restored ale-py: {truth == restored}.",
            flush=True,
        )


if __name__ == "__main__":
    run(main)
