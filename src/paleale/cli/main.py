"""The `paleale` command: its subcommands, and how each kind of failure ends."""

import logging
import os
import shlex
import sys
from collections.abc import Callable, Sequence

from cyclopts import App, CycloptsError, Parameter, UnusedCliTokensError

from paleale.cli.branching import branching
from paleale.cli.evaluate import evaluate
from paleale.cli.explain import explain
from paleale.cli.games import games
from paleale.cli.output import StderrHandler
from paleale.cli.report import report
from paleale.cli.status import status
from paleale.cli.sweep import sweep
from paleale.cli.train import train
from paleale.cli.verify import verify
from paleale.cli.watch import watch
from paleale.errors import Interrupted, PalealeError, UsageError
from paleale.version import __version__

app = App(
    name="paleale",
    help="Atari research on a light budget.",
    help_format="plaintext",
    version=__version__,
    default_parameter=Parameter(negative=(), show_default=False),
    suppress_keyboard_interrupt=False,
    result_action="return_value",
)
_COMMANDS: tuple[Callable[..., int | None], ...] = (
    train,
    evaluate,
    watch,
    explain,
    branching,
    sweep,
    status,
    report,
    games,
    verify,
)
for order, command in enumerate(_COMMANDS):
    app.command(command, sort_key=order)


def run(arguments: Sequence[str]) -> int:
    """Carry out a command line and return its exit code."""
    logger, handler = logging.getLogger("paleale"), StderrHandler()
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        return app(arguments, exit_on_error=False, print_error=False) or 0
    except UnusedCliTokensError as error:
        extra, command = shlex.join(error.unused_tokens or []), shlex.join(arguments[:1])
        message = f"Unexpected {extra}. Lists have commas and no spaces, and other values follow their flag"
        message, code = f"{message}: see `paleale {command} --help`.", UsageError.exit_code
    except CycloptsError as error:
        message, code = f"{error}", UsageError.exit_code
    except (PalealeError, Interrupted) as error:
        message, code = str(error), error.exit_code
    except KeyboardInterrupt:
        message, code = "Stopped. Work that was saved is intact, and the same command continues from it.", 130
    except MemoryError:
        message, code = "Out of memory. Work that was saved is intact.", 1
    finally:
        logger.removeHandler(handler)
    print(f"paleale: {message}", file=sys.stderr)
    return code


def main() -> None:
    try:
        code = run(sys.argv[1:])
        sys.stdout.flush()
    except BrokenPipeError:  # As in `paleale games | head`.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        code = 0
    sys.exit(code)
