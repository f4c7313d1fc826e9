"""SIGINT and SIGTERM: put off until a job can save, or raised where it can clean up."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

from paleale.errors import Interrupted


@contextmanager
def _handled(numbers: tuple[int, ...], handler: Callable[[int, object], None]) -> Iterator[None]:
    on_main_thread = threading.current_thread() is threading.main_thread()
    wanted = [number for number in numbers if on_main_thread and signal.getsignal(number) != signal.SIG_IGN]
    before = {number: signal.signal(number, handler) for number in wanted}
    try:
        yield
    finally:
        for number, earlier in before.items():
            signal.signal(number, earlier or signal.SIG_DFL)


@contextmanager
def deferred_signals() -> Iterator[list[int]]:
    """Yield a list that collects the signals received. A second Ctrl-C is not put off."""
    received: list[int] = []

    def note(number: int, frame: object) -> None:
        if number == signal.SIGINT and number in received:
            raise KeyboardInterrupt
        received.append(number)

    with _handled((signal.SIGINT, signal.SIGTERM), note):
        yield received


def interrupted_by_sigterm() -> AbstractContextManager[None]:
    def interrupt(number: int, frame: object) -> None:
        raise Interrupted("Stopped. The same command continues.", number)

    return _handled((signal.SIGTERM,), interrupt)
