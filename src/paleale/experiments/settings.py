"""Every setting of a trial, and the named protocols. Flags, TOML and run.json all come from here."""

import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from paleale.atari.engine import DEFAULT_CONSOLE_SEED, DEFAULT_ENGINE, ENGINES, MAX_CONSOLE_SEED
from paleale.atari.games import ACTION_SETS, find_game
from paleale.errors import UsageError, unknown
from paleale.features.layout import FEATURE_SETS, Layout, parse_colours
from paleale.parsing import bare, choice, count, real, switch

PROTOCOLS: dict[str, dict[str, Any]] = {
    "liang2016": {},
    "liang2016-minimal": {"actions": "minimal"},
    "bellemare2013": {"noops": 0, "frames": None, "episodes": 5000},
    "machado2018": {"noops": 0, "sticky": 0.25, "eval_episodes": 0},
}
SCORED_EPISODES = 100  # Without an evaluation, a trial scores the mean of this many last episodes.
AGENTS: dict[str, dict[str, Any]] = {
    "paper": {},
    "tuned": {
        "shared_weights": True,
        "feature_steps": True,
        "curiosity": 0.02,
        "clip_rewards": True,
        "hold": 30,
        "replay": 60_000,
        "lambda_": 0.85,
        "epsilon": 0.005,
    },
}

# What a protocol says about how the game is played, as opposed to for how long.
PLAY_SETTINGS = ("actions", "frame_skip", "sticky", "noops", "averaging", "episode_frames")
# These may change when a run is continued, because no episode already played depends on them.
BUDGET_SETTINGS = ("frames", "episodes", "eval_episodes")

_FROM_FEATURE_SET = ("tile_width", "tile_height", "colours")  # Unless they are given.
_SPELLINGS = {"colors": "colours", "colouraveraging": "averaging", "coloraveraging": "averaging"}


def _setting(default: Any, parse: Callable[[str, Any], Any], group: str, meaning: str) -> Any:
    return field(default=default, metadata={"parse": parse, "group": group, "help": meaning})


def _whole(least: int, most: int = 10**12) -> Callable[[str, Any], int]:
    return partial(count, least=least, most=most)


def _one_of(known: Any) -> Callable[[str, Any], str]:
    return partial(choice, known=known)


# fmt: off
@dataclass(frozen=True)
class Settings:
    """With paleale's version, these fix every score of a trial. The defaults are `liang2016`."""

    game: str = _setting("", lambda _, name: find_game(name).name, "", "")
    features: str = _setting("blob-prost", _one_of(FEATURE_SETS), "Trial",
        "basic, b-pros, b-prost or blob-prost (the default); or the earlier bass, ram or lsh.")
    protocol: str = _setting("liang2016", _one_of(PROTOCOLS), "Trial",
        "liang2016 (the default), liang2016-minimal, bellemare2013 or machado2018.")
    frames: int | None = _setting(200_000_000, _whole(1), "Trial",
        "Train until this many frames, such as 2M. The protocol's default is 200M.")
    episodes: int | None = _setting(None, _whole(1), "Trial",
        "Train until this many episodes. With --frames too, whichever comes first.")
    eval_episodes: int = _setting(499, _whole(0, 10**6), "Trial",
        "Episodes to score the frozen weights on; 0 skips that. 499, and 0 in machado2018.")
    seed: int = _setting(0, _whole(0, 2**63 - 1), "Trial",
        "Seeds exploration, no-op starts and sticky actions. Default 0.")
    agent: str = _setting("paper", _one_of(AGENTS), "Trial",
        "paper (the default) for the paper's Sarsa(λ), or tuned, which aims to need fewer frames.")
    engine: str = _setting(DEFAULT_ENGINE, _one_of(ENGINES), "Trial",
        "native (the default) or ale. The results are the same.")

    actions: str = _setting("full", _one_of(ACTION_SETS), "Protocol",
        "full for all 18 actions, or minimal for the game's own set.")
    frame_skip: int = _setting(5, _whole(1, 1000), "Protocol",
        "Frames per decision. Default 5.")
    sticky: float = _setting(0.0, real, "Protocol",
        "The chance that a frame repeats the action before. 0, and 0.25 in machado2018.")
    noops: int = _setting(24, _whole(0, 10**4), "Protocol",
        "Start each episode with 1 to this many decisions of NOOP. 24 in liang2016, else 0.")
    averaging: bool = _setting(True, switch, "Protocol",
        "Blend each decision's last two frames. On by default.")
    episode_frames: int = _setting(18_000, _whole(1), "Protocol",
        "End an episode after this many frames. Default 18,000.")
    console_seed: int = _setting(DEFAULT_CONSOLE_SEED, _whole(0, MAX_CONSOLE_SEED), "Protocol",
        "Seeds the console's RAM and timer, as ale-py's system_random_seed.")

    alpha: float = _setting(0.5, partial(real, most=1e6), "Learner",
        "The step size, before it is divided among the features. Default 0.5.")
    gamma: float = _setting(0.99, real, "Learner", "The discount. Default 0.99.")
    lambda_: float = _setting(0.9, real, "Learner", "The traces' decay. 0.9, and 0.85 when tuned.")
    epsilon: float = _setting(0.01, real, "Learner",
        "The chance of a random action, in evaluation too. 0.01, and 0.005 when tuned.")
    trace_cutoff: float = _setting(0.01, real, "Learner",
        "A trace below this may be dropped. Default 0.01.")
    shared_weights: bool = _setting(False, switch, "Learner",
        "Actions share weights for what they have in common on the joystick. On when tuned.")
    feature_steps: bool = _setting(False, switch, "Learner",
        "The more often a feature has been active, the smaller its part of a step. On when tuned.")
    curiosity: float = _setting(0.0, real, "Learner",
        "The reward for reaching rare features. It needs --feature-steps. 0, and 0.02 when tuned.")
    clip_rewards: bool = _setting(False, switch, "Learner",
        "Learn from each reward's sign alone. On when tuned.")
    hold: int = _setting(1, _whole(1, 10**4), "Learner",
        "The most decisions for which training holds a random action. 1, and 30 when tuned.")
    replay: int = _setting(0, _whole(0, 10**7), "Learner",
        "After each episode, learn again from one within this many decisions. 0, and 60k when tuned.")

    tile_width: int | None = _setting(None, _whole(1, 160), "Features",
        "In pixels. 10, and 4 for blobs.")
    tile_height: int | None = _setting(None, _whole(1, 250), "Features",
        "In pixels. 15, and 7 for blobs.")
    reach: int = _setting(6, _whole(1, 32), "Features",
        "How far apart two pixels of one blob may be. Default 6.")
    colours: int | None = _setting(None, parse_colours, "Features",
        "How many colours to tell apart: a power of two. 128, and 8 for bass.")
    # fmt: on

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Settings:
        """The chosen protocol's and agent's settings, overridden by all in `given` that are not None."""
        chosen = parsed(given)
        if "game" not in chosen:
            raise UsageError("Name a game, such as pong. `paleale games` lists them all.")
        defaults = PROTOCOLS[chosen.get("protocol", cls.protocol)] | AGENTS[chosen.get("agent", cls.agent)]
        if chosen.keys() & {"frames", "episodes"}:
            defaults |= {"frames": None, "episodes": None}
        settings = cls(**defaults | chosen)
        if settings.noops * settings.frame_skip >= settings.episode_frames:
            raise UsageError(
                f"{settings.noops} no-op decisions of {settings.frame_skip} frames would use up an "
                f"episode of {settings.episode_frames} frames. Lower --noops or raise --episode-frames."
            )
        if not settings.feature_steps:
            if chosen.get("curiosity"):
                raise UsageError("--curiosity needs --feature-steps, which counts how rare each feature is.")
            settings = replace(settings, curiosity=0.0)
        layout = Layout.checked(
            settings.features,
            find_game(settings.game).height,
            settings.tile_width,
            settings.tile_height,
            settings.reach,
            settings.colours,
        )
        return replace(settings, **{name: getattr(layout, name) for name in _FROM_FEATURE_SET})

    def to_dict(self) -> dict[str, Any]:
        return {name.rstrip("_"): value for name, value in vars(self).items()}

    def headline(self) -> dict[str, Any]:
        """The settings that name a trial in a summary."""
        names = "game", "features", "agent", "protocol", "engine", "seed"
        return {name: getattr(self, name) for name in names}

    @property
    def label(self) -> str:
        """What folders, plots and reports call its agent."""
        return self.features if self.agent == Settings.agent else f"{self.features}-{self.agent}"

    @property
    def title(self) -> str:
        """For a picture of the trial."""
        return f"{self.game}: {self.label}, {self.protocol}, seed {self.seed}"

    def without_budget(self) -> dict[str, Any]:
        """The settings that a run can never change."""
        return {name: value for name, value in self.to_dict().items() if name not in BUDGET_SETTINGS}

    def unusual(self) -> dict[str, Any]:
        """The settings that are not the protocol's, the agent's and the feature set's own."""
        usual = Settings.of(self.headline()).without_budget()
        return {name: value for name, value in self.without_budget().items() if value != usual[name]}

    def continued(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """These settings under some checked ones. A new budget replaces the whole of the old."""
        no_budget = {"frames": None, "episodes": None} if given.keys() & {"frames", "episodes"} else {}
        return parsed(vars(self) | no_budget) | dict(given)

    def played_under(self, protocol: str) -> Settings:
        """The same agent in another protocol's episodes. It keeps the actions that it has learned."""
        other = Settings.of({"game": self.game, "protocol": protocol})
        rules = {name: getattr(other, name) for name in PLAY_SETTINGS if name != "actions"}
        return replace(self, protocol=other.protocol, **rules)

    def budget_spent(self, frames: int, episodes: int) -> bool:
        limits = (frames, self.frames), (episodes, self.episodes)
        return any(limit is not None and used >= limit for used, limit in limits)


_FIELDS = {bare(setting.name): setting for setting in fields(Settings)}


@cache
def field_name(key: str) -> str:
    """The setting that a key means. Keys may differ in case and in `-` or `_`."""
    setting = _FIELDS.get(_SPELLINGS.get(bare(key), bare(key)))
    if setting is None:
        raise unknown("setting", key, [known.name.rstrip("_") for known in _FIELDS.values()])
    return setting.name


def parsed(given: Mapping[str, Any]) -> dict[str, Any]:
    """Checked values by field name."""
    chosen: dict[str, Any] = {}
    for key, value in given.items():
        name = field_name(key)
        if value is not None:
            if name in chosen:
                raise UsageError(f"The setting {key!r} is given twice, in two spellings.")
            chosen[name] = Settings.__dataclass_fields__[name].metadata["parse"](name.rstrip("_"), value)
    return chosen


def read_config(path: Path, parse: Callable[[Mapping[str, Any]], dict[str, Any]]) -> dict[str, Any]:
    """The settings in a TOML file. Tables, such as `[learner]`, only group them."""
    try:
        with path.open("rb") as file:
            content = file.read(2**20 + 1)
        if len(content) > 2**20:
            raise UsageError("It is over 1 MB, and a file of settings is a few lines.")
        document = tomllib.loads(content.decode("utf-8-sig"))
        tables = [value for value in document.values() if isinstance(value, dict)]
        top = {key: value for key, value in document.items() if not isinstance(value, dict)}
        chosen: dict[str, Any] = {}
        for table in map(parse, (top, *tables)):
            if twice := chosen.keys() & table.keys():
                raise UsageError(f"The setting {min(twice)!r} is given twice.")
            chosen |= table
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise UsageError(
            f'{path} is not valid TOML: {error}. Lines look like alpha = 0.25 or frames = "2M".'
        ) from None
    except UsageError as error:
        raise UsageError(f"In {path}: {error}") from None
    return chosen
