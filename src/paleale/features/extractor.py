"""What lies behind an `Encoder`: one way of finding features, on input that has been checked."""

from typing import NamedTuple, Protocol

from paleale.atari.engine import Bytes
from paleale.features.active import Ids


class Changes(NamedTuple):
    """How the active features differ from the last screen's. The next screen overwrites `ids`."""

    ids: Ids  # First those that turned on, then those that turned off, then leftovers.
    on: int
    off: int


class Extractor(Protocol):
    def reset(self) -> None:
        """Turn every feature off, and forget the previous screen."""

    def advance(self, observation: Bytes, remember: bool) -> None:
        """Make the active set this observation's."""

    def changes(self) -> Changes:
        """What the last `advance` changed. Ask at most once, and before `active`."""

    def active(self) -> Ids: ...
