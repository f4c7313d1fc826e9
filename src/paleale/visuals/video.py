"""Write pictures of palette bytes as a GIF or an MP4, one at a time."""

from collections.abc import Iterable
from contextlib import closing
from itertools import chain
from pathlib import Path

import numpy as np
from imageio_ffmpeg import write_frames
from PIL import GifImagePlugin, Image

from paleale.atari.palette import Bytes

_CLEAR = 1  # It is black in every palette, as 0 is, and so is free to mean "as before".


def write_gif(path: Path, pictures: Iterable[Bytes], palette: Bytes, rate: float) -> None:
    # Pillow's `save_all` holds every picture in memory, so the file is written piece by piece.
    # A GIF counts time in hundredths of a second, and viewers slow down any delay under two.
    shown, written = None, 0
    with path.open("wb") as file:
        for number, pixels in enumerate(pictures, 1):
            delay = round(100 * number / rate) - written
            if delay < 2:
                continue
            written += delay
            pixels = pixels * (pixels != _CLEAR)
            picture = Image.fromarray(pixels if shown is None else np.where(pixels == shown, _CLEAR, pixels))
            picture.putpalette(palette.tobytes())
            if shown is None:
                file.writelines(GifImagePlugin.getheader(picture, info={"loop": 0})[0])
            box = None if shown is None else Image.fromarray(pixels ^ shown).getbbox() or (0, 0, 1, 1)
            options = {"duration": 10 * delay, "transparency": _CLEAR, "disposal": 1}
            file.writelines(GifImagePlugin.getdata(picture.crop(box), (box or (0, 0))[:2], **options))
            shown = pixels
        file.write(b";")


def write_mp4(path: Path, pictures: Iterable[Bytes], palette: Bytes, rate: float) -> None:
    first = next(rest := iter(pictures))
    # Video keeps colour at half the resolution, so small pictures are doubled.
    doubling = ["-vf", "scale=iw*2:ih*2:flags=neighbor"] * (first.shape[1] < 640)
    writer = write_frames(
        str(path.resolve()),
        first.shape[::-1],
        fps=rate,
        quality=None,
        macro_block_size=1,
        ffmpeg_log_level="error",
        output_params=[*doubling, "-preset", "veryfast", "-crf", "18"],
    )
    with closing(writer):
        writer.send(None)
        for pixels in chain([first], rest):
            writer.send(np.take(palette, pixels, axis=0))
