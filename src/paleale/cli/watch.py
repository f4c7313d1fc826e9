"""`paleale watch`"""

from pathlib import Path

import paleale
from paleale.cli.output import JsonFlag, print_json, showing_progress


def watch(
    run: Path,
    /,
    *,
    out: Path = Path("play.gif"),
    overlay: bool = False,
    frames: str | None = None,
    seed: str | None = None,
    protocol: str | None = None,
    engine: str | None = None,
    as_json: JsonFlag = False,
) -> None:
    """Film an episode of a saved agent.

    Args:
        run: The run folder.
        out: A .gif or .mp4 file. Default play.gif.
        overlay: Add the blobs or tiles, the actions' values, and the pairs that most favour the choice.
        frames: Stop filming after this many frames; 3,600 are a minute.
        seed: Another seed plays another episode. Default: the run's.
        protocol: Play under another protocol's rules.
        engine: native or ale. Default: the run's.
    """
    with showing_progress(drop_finished=True) as on_progress:
        playing = {"frames": frames, "seed": seed, "protocol": protocol, "engine": engine}
        filmed = paleale.watch(run, out, overlay=overlay, on_progress=on_progress, **playing)
    if as_json:
        print_json({"out": str(out), "frames": filmed.frames, "score": filmed.score})
    else:
        print(f"Filmed {filmed.frames:,} frames with a score of {filmed.score:,}: {out}")
