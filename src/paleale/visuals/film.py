"""Film an episode of a saved agent."""

import math
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from paleale.atari.engine import Bytes
from paleale.atari.games import find_game
from paleale.atari.palette import rgb_table
from paleale.errors import UsageError
from paleale.experiments.evaluation import decisions, open_run
from paleale.experiments.moments import moments
from paleale.experiments.play import EVALUATION, Series
from paleale.experiments.progress import OnProgress, Progress, ignore_progress
from paleale.experiments.run_folder import Episode
from paleale.files import replacing
from paleale.parsing import count
from paleale.visuals.overlay import Overlay
from paleale.visuals.video import write_gif, write_mp4

_FRAME_RATES = {"NTSC": 60, "PAL": 50}


def watch(
    run: Path | str,
    out: Path | str = "play.gif",
    *,
    overlay: bool = False,
    frames: int | str | None = None,
    seed: int | str | None = None,
    protocol: str | None = None,
    engine: str | None = None,
    on_progress: OnProgress = ignore_progress,
) -> Episode:
    """Film the first episode that `evaluate` would play, as the agent sees it, at real speed.

    `out` ends in .gif or .mp4. `overlay` adds the blobs or tiles, the actions' values, and the pairs
    that most favour the chosen action. `frames` cuts the film short. Returns what was filmed.
    """
    path = Path(out).expanduser()
    write = {".gif": write_gif, ".mp4": write_mp4}.get(path.suffix.lower())
    if write is None:
        raise UsageError(f"Cannot film to {path}: its name must end in .gif or .mp4.")
    limit = math.inf if frames is None else count("frames", frames, 1)
    agent, settings = open_run(run, seed, protocol, engine)
    series, game = Series(settings, EVALUATION), find_game(settings.game)
    episodes, artist = series.episodes, Overlay(agent, game) if overlay else None

    def screens() -> Iterator[Bytes]:
        for _ in chain(decisions(agent, series), [None]):  # One more for the screen at the end.
            yield episodes.screen.repeat(2, axis=1)  # An Atari pixel is about twice as wide as high.

    def pictures() -> Iterator[Bytes]:
        task, total = f"Filming {game.name}", int(min(limit, settings.episode_frames))
        for picture in map(artist.draw, moments(agent, series)) if artist else screens():
            yield picture
            if episodes.frames >= limit:
                break
            on_progress(Progress(task, episodes.frames, total, "frames", f"score {episodes.score:,}"))
        on_progress(Progress(task, episodes.frames, episodes.frames, "frames", f"score {episodes.score:,}"))

    with replacing(path) as draft:
        draft.touch()  # Fail before playing if the place cannot be written.
        palette = artist.palette if artist else rgb_table(game.television)
        write(draft, pictures(), palette, _FRAME_RATES[game.television] / settings.frame_skip)
    return series.finish()
