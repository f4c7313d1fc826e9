"""Joysticks, paddles and the console's switches. A pressed contact reads 0."""

from paleale.atari.games import ACTION_NAMES, Game
from paleale.kernels.bits import natural
from paleale.kernels.compiler import Record, inline

RESET, SELECT = len(ACTION_NAMES), len(ACTION_NAMES) + 1  # Played like actions.
PADDLE_MIN = 27_450  # In ohms.
_PADDLE_TURN = 23_000
_SWITCHES_UP = 0x3F
_DIRECTION_BITS = {"RIGHT": 0x80, "LEFT": 0x40, "DOWN": 0x20, "UP": 0x10}
_CHARGED, _NEVER_CHARGED = -1, -2

# A frame notes in `inputs_read` which of the agent's inputs it read, so that a search can tell
# which actions it cannot have told apart.
READ_SWCHA, READ_FIRE, READ_PADDLE = 1, 2, 4


def pins(game: Game) -> list[tuple[int, int, int, int, int]]:
    """For each action and then each switch: SWCHA, SWCHB, INPT4, INPT5 and the paddle's turn."""
    rows = []
    for name in ACTION_NAMES:
        stick, fire = (
            sum(bit for way, bit in _DIRECTION_BITS.items() if way in name),
            "FIRE" in name,
        )
        if game.has_paddle:
            button = fire * (0x40 if game.controller == "second paddle" else 0x80)
            turn = _PADDLE_TURN * (("LEFT" in name) - ("RIGHT" in name))
            rows.append((0xFF ^ button, _SWITCHES_UP, 0x80, 0x80, turn))
        elif game.controller == "right joystick":
            rows.append((0xFF ^ stick >> 4, _SWITCHES_UP, 0x80, 0x80 * (not fire), 0))
        else:
            rows.append((0xFF ^ stick, _SWITCHES_UP, 0x80 * (not fire), 0x80, 0))
    return [*rows, *((0xFF, _SWITCHES_UP ^ switch, 0x80, 0x80, 0) for switch in (1, 2))]


def paddle_middle(game: Game) -> int:
    return (PADDLE_MIN + game.paddle_max) // 2 if game.has_paddle else 0


def wire_paddles(console: Record, game: Game, connected: bool) -> None:
    """Until a game's first reset ale-py gives its paddles no resistance."""
    second = game.controller == "second paddle"  # Such a game has paddles in the right port too.
    left = _charge_cycles.py_func(paddle_middle(game)) if connected else _CHARGED  # type: ignore[attr-defined]
    console["paddle_cycles"][:2] = left if game.has_paddle else _NEVER_CHARGED
    console["paddle_cycles"][2:] = _CHARGED if second else _NEVER_CHARGED
    console["agents_paddle"] = int(second) if game.has_paddle and connected else -1
    console["paddle_max"] = game.paddle_max


@inline
def _charge_cycles(resistance: int) -> int:
    return 119 * resistance // 6250


@inline
def hold(c: Record, action: int) -> None:
    """Set the inputs for one frame."""
    press(c, action)
    c.paddle = turned_paddle(c, c.paddle, action, 1)


@inline
def press(c: Record, action: int) -> None:
    row = c.pins[natural(action)]
    c.swcha, c.swchb, c.fire[0], c.fire[1] = row[0], row[1], row[2], row[3]


@inline
def turned_paddle(c: Record, paddle: int, action: int, frames: int) -> int:
    return min(max(paddle + frames * c.pins[natural(action), 4], PADDLE_MIN), c.paddle_max)


@inline
def read_paddle(c: Record, number: int) -> int:
    """Bit 7 of INPT0 to INPT3."""
    cycles = c.paddle_cycles[number]
    if cycles == _CHARGED:
        return 0x80
    if cycles == _NEVER_CHARGED or c.vblank & 0x80:
        return 0
    if number == c.agents_paddle:
        c.inputs_read |= READ_PADDLE
        cycles = _charge_cycles(natural(c.paddle))
    # In ale-py a paddle that was full before this frame began reads as empty.
    return 0x80 if c.origin <= c.dump_released + cycles < c.cycle else 0
