"""Play ale-py and the native console side by side, and find the first difference."""

from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from paleale.atari.ale_engine import load_ale
from paleale.atari.averaging import Averager
from paleale.atari.games import ACTION_NAMES, Game, find_game, games
from paleale.envs.interface import NativeInterface
from paleale.errors import UsageError
from paleale.experiments.evaluation import open_run
from paleale.experiments.progress import OnProgress, Progress, ignore_progress
from paleale.experiments.resources import core_count
from paleale.experiments.run_folder import RunFolder
from paleale.experiments.workers import Failure, Job, run_in_workers
from paleale.parsing import count

_STICKY = 0.25
_GLANCE = 0.15  # How often the console that draws little is looked at.
_CALLS = {"game over": "game_over", "lives": "lives", "frame number": "getFrameNumber"}

Policy = Callable[[Any, int], int]  # From the interface and the frames since its reset to an action.


@dataclass(frozen=True)
class Verdict:
    game: str
    frames: int  # Compared, up to any difference.
    episodes: int = 0
    longest_episode: int = 0
    best_score: int | None = None
    difference: str | None = None

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def verify(
    names: str | Iterable[str] | None = None,
    *,
    frames: int | str = 2000,
    episode_frames: int | str | None = None,
    seed: int | str = 0,
    run: Path | str | None = None,
    workers: int | str | None = None,
    on_progress: OnProgress = ignore_progress,
) -> list[Verdict]:
    """Compare RAM, screen, reward, game over and lives after every frame and reset.

    Args:
        names: Games or sets of games. By default all, or the game of `run`.
        frames: How many to play of each game.
        episode_frames: Reset after this many. By default a third of `frames`.
        seed: Seeds the random actions and the sticky ones.
        run: A run folder whose agent plays in place of random actions.
        workers: How many cores to use. By default all.
        on_progress: Called a few times a second.
    """
    total = count("frames", frames, 1)
    cap = -(-total // 3) if episode_frames is None else count("episode_frames", episode_frames, 1)
    shared = {"frames": total, "episode_frames": cap, "seed": count("seed", seed, 0, 2**31 - 1)}
    trained = None if run is None else open_run(run)[1].game
    wanted = games(names or trained or "all")
    if trained and wanted != [find_game(trained)]:
        raise UsageError(f"The agent in {run} plays {trained}, and no other game.")
    folder = None if run is None else str(RunFolder(run).path)
    tasks = [{"game": game.name, "run": folder, **shared} for game in wanted]
    verdicts = {}

    def collect(task: dict[str, Any], result: Any) -> None:
        game = task["game"]
        verdicts[game] = (
            Verdict(game, 0, difference=result.message) if isinstance(result, Failure) else Verdict(**result)
        )

    run_in_workers(
        Job(compare_engines, tasks, collect), core_count(workers), on_progress, "games", len(tasks)
    )
    return [verdicts[game.name] for game in wanted]


def compare_engines(
    game: str,
    frames: int,
    episode_frames: int,
    seed: int = 0,
    run: str | None = None,
    on_progress: OnProgress = ignore_progress,
) -> Verdict:
    """Two native consoles follow ale-py: one is looked at on every frame, and one now and then."""
    found, rng = find_game(game), np.random.default_rng(seed)
    policy, sticky = (_random_policy(rng), _STICKY) if run is None else _agents_policy(run, found, seed)
    reference = load_ale(found.rom_path, random_seed=seed, repeat_action_probability=sticky)
    watched, glanced = NativeInterface(reference, found), NativeInterface(reference, found)
    consoles = reference, watched, glanced
    rewards, episodes, length, longest, score, best = [0, 0, 0], 1, 0, 0, 0, 0
    frame = 0
    while True:
        difference = _difference(reference, watched, rewards[:2], True) or _difference(
            reference, glanced, rewards[::2], rng.random() < _GLANCE
        )
        if difference or frame == frames:
            place = f"frame {length:,} of episode {episodes:,}"
            return Verdict(
                found.name, frame, episodes, longest, best, difference and f"{difference}, at {place}"
            )
        if length and (reference.game_over() or length == episode_frames):
            for console in consoles:
                console.reset_game()
            episodes, length, score = episodes + 1, 0, 0
            continue
        action = policy(reference, length)
        rewards = [console.act(action) for console in consoles]
        frame, length, score = frame + 1, length + 1, score + rewards[0]
        longest, best = max(longest, length), max(best, score)
        if frame % 1000 == 0 or frame == frames:
            on_progress(Progress(f"Comparing {found.name}", frame, frames, "frames"))


def _difference(reference: Any, native: Any, rewards: list[int], with_screen: bool) -> str | None:
    for name, call in {"RAM": "getRAM", **({"screen": "getScreen"} if with_screen else {})}.items():
        expected, got = getattr(reference, call)(), getattr(native, call)()
        if expected.tobytes() != got.tobytes():
            where = tuple(np.argwhere(expected != got)[0].tolist())
            return f"{name}{list(where)} is {got[where]}, and {expected[where]} in ale-py"
    pairs = {name: (getattr(reference, call)(), getattr(native, call)()) for name, call in _CALLS.items()}
    for name, (expected, got) in (pairs | {"reward": tuple(rewards)}).items():
        if expected != got:
            return f"{name} is {got}, and {expected} in ale-py"
    return None


def _random_policy(rng: np.random.Generator) -> Policy:
    """Holds each action for a while, which gets further into games than changing every frame."""
    held = 0

    def choose(console: Any, frame: int) -> int:
        nonlocal held
        if rng.random() < 0.15:
            held = int(rng.integers(len(ACTION_NAMES)))
        return held

    return choose


def _agents_policy(run: str, game: Game, seed: int) -> tuple[Policy, float]:
    agent, settings = open_run(run)
    average, held = Averager(game.television, game.height), 0
    screens: list[Any] = []
    agent.reset(seed)

    def choose(console: Any, frame: int) -> int:
        nonlocal held
        screens[:] = [*screens[-1:], console.getScreen()]
        if frame == 0:
            agent.reset()
        if frame % settings.frame_skip == 0:
            screen = average(np.array(screens)) if frame and settings.averaging else screens[-1]
            held = agent.act(console.getRAM() if agent.layout.kinds.reads_ram else screen)
        return held

    return choose, settings.sticky
