"""The 104 single-player games: their names and their fixed facts."""

import csv
import re
from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

from paleale.errors import UsageError
from paleale.parsing import bare

WIDTH = 160
ACTION_NAMES = (
    *("NOOP", "FIRE", "UP", "RIGHT", "LEFT", "DOWN", "UPRIGHT", "UPLEFT", "DOWNRIGHT", "DOWNLEFT"),
    *("UPFIRE", "RIGHTFIRE", "LEFTFIRE", "DOWNFIRE"),
    *("UPRIGHTFIRE", "UPLEFTFIRE", "DOWNRIGHTFIRE", "DOWNLEFTFIRE"),
)
NOOP = 0
ACTION_SETS = ("full", "minimal")
GAME_SETS = ("training", "dqn49", "atari57", "all")

_TWO_PLAYER = ("combat", "joust", "mazecraze", "warlords")
_ALIASES = {
    "montezumasrevenge": "montezumarevenge",
    "upanddown": "upndown",
    "jamesbond007": "jamesbond",
    "pitfallii": "pitfall2",
}
_GYMNASIUM_ID = re.compile(
    r"^(?:\w+:)?(?:(?:pale)?ale/)?(.*?)(?:(?:-ram)?(?:noframeskip|deterministic)?-v\d+)?$",
    re.DOTALL,
)


@dataclass(frozen=True)
class Game:
    name: str  # ale-py's ROM id.
    md5: str
    cartridge: str
    television: str
    top_line: int  # The scan line that is row 0 of the screen.
    height: int
    hmove_blank: bool
    controller: str
    paddle_max: int  # The paddle's greatest resistance; 0 in joystick games.
    minimal_actions: tuple[int, ...]
    sets: tuple[str, ...]

    @property
    def has_paddle(self) -> bool:
        return self.paddle_max > 0

    @property
    def rom_path(self) -> Path:
        from ale_py import roms

        return Path(str(roms.get_rom_path(self.name)))

    def actions(self, action_set: str) -> tuple[int, ...]:
        return self.minimal_actions if action_set == "minimal" else tuple(range(len(ACTION_NAMES)))


def _read_games() -> dict[str, Game]:
    lines = Path(__file__).with_name("games.csv").read_text(encoding="utf-8").splitlines()
    return {
        row["game"]: Game(
            name=row["game"],
            md5=row["md5"],
            cartridge=row["cartridge"],
            television=row["television"],
            top_line=int(row["top_line"]),
            height=int(row["height"]),
            hmove_blank=row["hmove_blank"] == "1",
            controller=row["controller"],
            paddle_max=int(row["paddle_max"]),
            minimal_actions=tuple(map(int, row["minimal_actions"].split())),
            sets=(*row["sets"].split(), "all"),
        )
        for row in csv.DictReader(lines)
    }


GAMES = _read_games()
_BY_BARE_NAME = {bare(name): game for name, game in GAMES.items()}


def _key(name: str) -> str:
    key = bare(_GYMNASIUM_ID.sub(r"\1", str(name).strip().lower()))
    return _ALIASES.get(key, key)


def known_game(name: str) -> Game | None:
    """The game that `ms_pacman`, `Ms. Pac-Man` or `ALE/MsPacman-v5` means."""
    return _BY_BARE_NAME.get(_key(name))


def find_game(name: str) -> Game:
    """The same, or an error that says why there is none."""
    if game := known_game(name):
        return game
    key = _key(name)
    if key in _TWO_PLAYER:
        raise UsageError(f"{name} needs two players. `paleale games` lists the games for one.")
    if key in GAME_SETS:
        raise UsageError(f"{name!r} is a set of games, and this takes one game.")
    close = get_close_matches(key, _BY_BARE_NAME, n=1)
    hint = f" Did you mean {_BY_BARE_NAME[close[0]].name!r}?" if close else ""
    raise UsageError(f"Unknown game {name!r}.{hint} `paleale games` lists them all.")


def games(names: str | Iterable[str] = "all") -> list[Game]:
    """The games that some names, comma-separated lists and names of sets mean, each once."""
    listed = names if isinstance(names, str) else ",".join(names)
    found: list[Game] = []
    for name in filter(str.strip, listed.split(",")):
        members = [game for game in GAMES.values() if bare(name) in game.sets]
        found += members or [find_game(name)]
    if not found:
        raise UsageError(f"Name at least one game, or a set: {', '.join(GAME_SETS)}.")
    return list(dict.fromkeys(found))
