"""A game's background: each pixel's most frequent value in random play."""

import hashlib
import logging
from contextlib import suppress
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray

from paleale.atari.engine import DEFAULT_ENGINE, Bytes, open_engine
from paleale.atari.episodes import EpisodeRules, Episodes
from paleale.atari.games import WIDTH, Game
from paleale.files import WriteError, cache_folder, replacing
from paleale.kernels.compiler import kernel, source_digest

SCREENS = 18_000
_SEED = 0


def game_background(game: Game, averaging: bool, engine: str = DEFAULT_ENGINE) -> Bytes:
    """The background from the cache, estimated first if need be. Both engines give the same."""
    recipe = hashlib.sha256(f"{game.md5} {averaging} {source_digest(__name__)}".encode())
    path = cache_folder() / "backgrounds" / f"{game.name}-{recipe.hexdigest()[:16]}.npz"
    with suppress(OSError, ValueError, EOFError, BadZipFile), np.load(path) as saved:
        return saved["background"]
    logging.getLogger("paleale").info("Estimating the background of %s, once.", game.name)
    background = estimate_background(game, averaging, engine)
    with suppress(WriteError), replacing(path) as draft:
        np.savez(draft, background=background)
    return background


def estimate_background(game: Game, averaging: bool, engine: str, screens: int = SCREENS) -> Bytes:
    """Play minimal actions at random on a console of its own. The lowest value wins a tie."""
    episodes = Episodes(open_engine(game, engine), EpisodeRules(averaging=averaging))
    counts = np.zeros((256, game.height, WIDTH), np.int32)
    # The legacy generator's stream is frozen, so the background is the same under every NumPy.
    for action in np.random.RandomState(_SEED).choice(game.minimal_actions, screens).tolist():
        if episodes.done:
            episodes.reset()
        episodes.step(action)
        _tally(episodes.screen, counts)
    return counts.argmax(axis=0).astype(np.uint8)


@kernel
def _tally(screen: Bytes, counts: NDArray[np.int32]) -> None:
    for y in range(screen.shape[0]):
        for x in range(WIDTH):
            counts[screen[y, x], y, x] += 1
