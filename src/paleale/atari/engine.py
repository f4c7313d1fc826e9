"""What an emulator must do to serve as an engine."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from paleale.atari.games import Game, find_game
from paleale.parsing import choice, count

Bytes = NDArray[np.uint8]

ENGINES = ("native", "ale")
IDENTITIES = ("ram", "machine")
DEFAULT_ENGINE = "native"
DEFAULT_CONSOLE_SEED = 4753849  # ale-py's `system_random_seed`.
MAX_CONSOLE_SEED = 2**31 - 1


class Successors(NamedTuple):
    """The results of trying every action in some states, in order. Repeats may be left out."""

    snapshots: Bytes  # (m, snapshot size)
    keys: Bytes  # (m, key size) what tells states apart
    over: NDArray[np.bool_]  # (m,)
    rows: NDArray[np.int32]  # (states, actions) where each result is in the arrays above


class Expander(Protocol):
    """An engine's part in a search. Its snapshots are rows of bytes and hold no screen."""

    start: Successors  # The one state that the engine was in when the search began.
    batch_size: int  # How many states to expand in one call.
    thread_safe: bool

    def expand(self, snapshots: Bytes) -> Successors: ...

    def ram_keys(self, snapshots: Bytes) -> Bytes:
        """The keys that these states have when RAM and paddle are all that counts."""


@runtime_checkable
class Engine(Protocol):
    """A console with a game in it. It knows nothing of frame skip, stickiness or episode caps."""

    name: str
    game: Game

    def reset(self) -> None:
        """Start a new game, as ale-py's `reset_game` does. The result depends on earlier play."""

    def play(self, actions: bytes, draw: int) -> tuple[int, int, bool]:
        """Play one frame per action, or until the game is over. Return (reward, frames, over).

        Afterwards `screen` is valid if `draw` is at least 1, and `last_two_screens` if it is 2.
        """

    def screen(self) -> Bytes:
        """The last frame as palette bytes, shape (height, 160). Playing overwrites it."""

    def last_two_screens(self) -> Bytes:
        """The screens after the last two frames played, in either order, shape (2, height, 160)."""

    def ram(self) -> Bytes:
        """A copy of the 128 bytes of RAM."""

    def lives(self) -> int: ...

    def save(self) -> bytes:
        """A snapshot. On every engine, `restore` and then `reset` continues exactly."""

    def restore(self, saved: bytes) -> None: ...

    def copy(self) -> Engine:
        """Another console in the same state, as far as a snapshot holds it."""

    def expander(self, actions: Sequence[int], frame_skip: int, identity: str) -> Expander:
        """Prepare a search from the present state. The search may disturb the engine."""


def open_engine(
    game: Game | str, engine: str = DEFAULT_ENGINE, console_seed: int = DEFAULT_CONSOLE_SEED
) -> Engine:
    """Switch on a console, as ale-py's `loadROM` does."""
    game = game if isinstance(game, Game) else find_game(game)
    console_seed = count("console_seed", console_seed, 0, MAX_CONSOLE_SEED)
    if choice("engine", engine, ENGINES) == "ale":
        from paleale.atari.ale_engine import AleEngine

        return AleEngine(game, console_seed)
    from paleale.atari.native.engine import NativeEngine

    return NativeEngine(game, console_seed)
