"""Film an episode of a saved agent."""

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import numpy as np

from paleale.atari.engine import Bytes
from paleale.atari.games import WIDTH, Game, find_game
from paleale.atari.palette import rgb_table
from paleale.errors import UsageError
from paleale.experiments.evaluation import decisions, open_run
from paleale.experiments.play import EVALUATION, Series
from paleale.experiments.run_folder import Episode
from paleale.files import replacing
from paleale.parsing import count

_FRAME_RATES = {"NTSC": 60, "PAL": 50}


def watch(
    run: Path | str,
    out: Path | str = "play.gif",
    *,
    frames: int | str | None = None,
    seed: int | str | None = None,
    protocol: str | None = None,
    engine: str | None = None,
) -> Episode:
    """Film the first episode that `evaluate` would play, as the agent sees it, at real speed.

    `out` ends in .gif or .mp4. `frames` cuts the film short. Returns what was filmed.
    """
    path = Path(out).expanduser()
    write = {".gif": _write_gif, ".mp4": _write_mp4}.get(path.suffix.lower())
    if write is None:
        raise UsageError(f"Cannot film to {path}: its name must end in .gif or .mp4.")
    limit = None if frames is None else count("frames", frames, 1)
    agent, settings = open_run(run, seed, protocol, engine)
    series, game = Series(settings, EVALUATION), find_game(settings.game)

    def screens() -> Iterator[Bytes]:
        for _ in decisions(agent, series):
            yield series.episodes.screen
            if limit and series.episodes.frames >= limit:
                return

    with replacing(path) as draft:
        draft.touch()  # Fail before playing if the place cannot be written.
        write(draft, screens(), game, _FRAME_RATES[game.television] / settings.frame_skip)
    return series.finish()


def _write_gif(path: Path, screens: Iterator[Bytes], game: Game, rate: float) -> None:
    from PIL import GifImagePlugin, Image

    # Pillow's `save_all` holds every picture in memory, so the file is written piece by piece.
    # A GIF counts time in hundredths of a second, and viewers slow down any delay under two.
    shown, written = None, 0
    with path.open("wb") as file:
        for number, screen in enumerate(screens, 1):
            delay = round(100 * number / rate) - written
            if delay < 2:
                continue
            written += delay
            pixels = screen.repeat(2, axis=1)  # An Atari pixel is about twice as wide as high.
            picture = Image.fromarray(pixels)
            picture.putpalette(rgb_table(game.television).tobytes())
            if shown is None:
                file.writelines(GifImagePlugin.getheader(picture, info={"loop": 0})[0])
            box = None if shown is None else Image.fromarray(pixels ^ shown).getbbox() or (0, 0, 1, 1)
            changed = picture.crop(box)
            file.writelines(GifImagePlugin.getdata(changed, (box or (0, 0))[:2], duration=10 * delay))
            shown = pixels
        file.write(b";")


def _write_mp4(path: Path, screens: Iterator[Bytes], game: Game, rate: float) -> None:
    from imageio_ffmpeg import write_frames

    options = ["-vf", "scale=iw*4:ih*2:flags=neighbor", "-preset", "veryfast", "-crf", "18"]
    writer = write_frames(
        str(path.resolve()),
        (WIDTH, game.height),
        fps=rate,
        quality=None,
        macro_block_size=1,
        ffmpeg_log_level="error",
        output_params=options,
    )
    with closing(writer):
        writer.send(None)
        for screen in screens:
            writer.send(np.take(rgb_table(game.television), screen, axis=0))
