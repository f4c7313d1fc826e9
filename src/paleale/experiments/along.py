"""How branching varies in real play: a small search at each decision of one episode."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import numpy as np

from paleale.atari.engine import Engine, Successors
from paleale.atari.games import NOOP, find_game
from paleale.errors import UsageError
from paleale.experiments.branching import SearchSettings
from paleale.experiments.evaluation import decisions, open_run
from paleale.experiments.play import EVALUATION, Series
from paleale.experiments.progress import OnProgress, Progress
from paleale.experiments.resources import memory_budget
from paleale.experiments.run_folder import RunFolder
from paleale.experiments.settings import Settings
from paleale.search.counting import Search
from paleale.search.estimate import branching_factor

RANDOM = "random"
STATES, DEPTH = 100, 3
# Many games note the joystick in RAM even while they ignore it. Such a difference is soon gone.
_LASTING_FRAMES = 10


class Decision(NamedTuple):
    frame: int
    score: int
    outcomes: int  # The distinct states that one step can lead to.
    lasting: int  # How many of them are still distinct after some frames of NOOP.
    depth: int
    states: int  # Within that depth, the start included.
    branching_factor: float


@dataclass(frozen=True)
class LocalBranching:
    game: str
    player: str  # "random", or the run folder's name; and then any seed that was given.
    actions: int
    frame_skip: int
    score: int
    decisions: list[Decision]

    @property
    def name(self) -> str:
        return f"{self.game}-along-{self.player}"

    @property
    def median(self) -> float:
        return median(decision.branching_factor for decision in self.decisions)

    @property
    def no_choice_share(self) -> float:
        """The share of decisions at which no action makes a difference that lasts."""
        return sum(decision.lasting == 1 for decision in self.decisions) / len(self.decisions)

    def to_dict(self) -> dict[str, Any]:
        summary = {"median": self.median, "no_choice_share": self.no_choice_share}
        return vars(self) | summary | {"decisions": [decision._asdict() for decision in self.decisions]}


def search_along(
    game: str | None,
    along: Path | str,
    given: dict[str, Any],
    depth: int,
    frames: int | None,
    seed: int | str | None,
    threads: int,
    on_progress: OnProgress,
) -> LocalBranching:
    """A step and its actions are the player's own, unless `given` has others."""
    if is_random := isinstance(along, str) and along.strip().lower() == RANDOM:
        playing = {"seed": seed, "engine": given.get("engine"), "actions": given.get("actions") or "minimal"}
        agent, settings = None, Settings.of({"game": game, **playing})
    else:
        if not Path(along).expanduser().exists():
            raise UsageError(
                f"--along takes a run folder or the word random, and there is no folder {along}."
            )
        agent, settings = open_run(along, seed, engine=given.get("engine"))
        if game and settings.game != find_game(game).name:
            raise UsageError(f"The agent in {along} plays {settings.game}, and no other game.")
    own = {
        "states": STATES,
        **{name: getattr(settings, name) for name in ("engine", "frame_skip", "actions")},
    }
    search = SearchSettings.of(**own | {name: value for name, value in given.items() if value is not None})
    if search.method != "bfs":
        raise UsageError("--along searches breadth first, so it takes no other --method.")

    series, task = Series(settings, EVALUATION), f"Searching along {settings.game}"
    episodes, last = series.episodes, min(frames or settings.episode_frames, settings.episode_frames)
    scout = _Scout(episodes.engine, search, depth, memory_budget(None) / threads)

    def places() -> Iterator[_Place]:
        for _ in decisions(agent, series) if agent else _random_decisions(series, settings):
            if episodes.frames >= last:
                return
            on_progress(Progress(task, episodes.frames, last, "frames", f"score {episodes.score:,}"))
            yield _Place(scout.snapshot(), episodes.frames, episodes.score)

    with ThreadPoolExecutor(threads if scout.thread_safe else 1) as pool:
        found = list(pool.map(scout.look_ahead, places(), buffersize=2 * threads))
    on_progress(Progress(task, episodes.frames, episodes.frames, "frames", f"score {episodes.score:,}"))
    if not found:
        raise UsageError("The game ended during its no-op start. Try another --seed.")
    player = RANDOM if is_random else RunFolder(along).path.resolve().name
    player += f"-seed-{settings.seed}" * (seed is not None)
    actions = len(episodes.engine.game.actions(search.actions))
    return LocalBranching(settings.game, player, actions, search.frame_skip, episodes.score, found)


def _random_decisions(series: Series, settings: Settings) -> Iterator[int]:
    actions = find_game(settings.game).actions(settings.actions)
    generator = np.random.RandomState(series.start() % 2**32)
    while not series.episodes.done:
        yield (action := actions[generator.randint(len(actions))])
        series.episodes.step(action)


class _Place(NamedTuple):
    start: Successors
    frame: int
    score: int


class _Scout:
    """Searches from snapshots of one console, on a copy of it."""

    def __init__(self, console: Engine, settings: SearchSettings, depth: int, memory: float) -> None:
        self._memory = memory
        self._console, self._states, self._depth = console, max(settings.states, 2), depth
        self._step = console.game.actions(settings.actions), settings.frame_skip, settings.identity
        self._acting = console.copy().expander(*self._step)
        self._waiting = console.copy().expander([NOOP], _LASTING_FRAMES, settings.identity)
        self.thread_safe = self._acting.thread_safe

    def snapshot(self) -> Successors:
        return self._console.expander(*self._step).start

    def look_ahead(self, place: _Place) -> Decision:
        start, frame, score = place
        search = Search(self._acting, self._states, self._memory, start=start)
        search.breadth_first(self._depth)
        states, depth = search.counts[-1], len(search.counts) - 1
        after = self._acting.expand(start.snapshots)
        later = self._waiting.expand(after.snapshots)
        outcomes, lasting = (len(set(map(bytes, reached.keys))) for reached in (after, later))
        return Decision(
            frame, score, outcomes, lasting, depth, states, max(1.0, branching_factor(states, depth))
        )
