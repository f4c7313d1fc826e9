"""The errors that reach users. The command line prints each as one message."""

from collections.abc import Collection
from difflib import get_close_matches


class PalealeError(Exception):
    """A job could not be finished."""

    exit_code = 1


class UsageError(PalealeError, ValueError):
    """A mistake that the user can fix."""

    exit_code = 2


class BusyError(UsageError):
    """Another process is working in the folder."""


class DivergenceError(PalealeError):
    """The learner's values left the range in which they mean anything."""


class Interrupted(KeyboardInterrupt):
    """A signal stopped a job after it had saved its work."""

    def __init__(self, message: str, signal_number: int) -> None:
        super().__init__(message)
        self.exit_code = 128 + signal_number


def unknown(kind: str, name: object, known: Collection[str]) -> UsageError:
    """The error for a name that is not among `known`, with the way out."""
    close = get_close_matches(str(name).lower(), known, n=1)
    hint = f"Did you mean {close[0]!r}?" if close else f"Choose from: {', '.join(known)}."
    return UsageError(f"Unknown {kind} {name!r}. {hint}")
