"""`paleale verify`"""

from pathlib import Path

import paleale
from paleale.cli.flags import refuse_run_as_game
from paleale.cli.output import JsonFlag, print_json, print_table, showing_progress


def verify(
    *games: str,
    frames: str = "2000",
    episode_frames: str | None = None,
    seed: str = "0",
    run: Path | None = None,
    workers: str | None = None,
    as_json: JsonFlag = False,
) -> int:
    """Compare the native engine with ale-py on this machine, frame by frame.

    Args:
        games: Games, or sets of them. Default all.
        frames: How many to play of each game. Default 2,000.
        episode_frames: Reset after this many. Default a third of --frames.
        seed: Seeds the random actions and the sticky ones. Default 0.
        run: A run folder whose agent plays in place of random actions.
        workers: How many cores to use. Default all.
    """
    for game in games:
        refuse_run_as_game(game, "--run")
    with showing_progress(drop_finished=True) as on_progress:
        verdicts = paleale.verify(
            games,
            frames=frames,
            episode_frames=episode_frames,
            seed=seed,
            run=run,
            workers=workers,
            on_progress=on_progress,
        )
    equal = sum(verdict.difference is None for verdict in verdicts)
    if as_json:
        print_json([verdict.to_dict() for verdict in verdicts])
    else:
        rows = ((v.game, f"{v.frames:,}", v.episodes, v.difference or "none") for v in verdicts)
        print_table(("game", "frames", "episodes", "first difference"), rows, text_columns=(0, 3))
        print(f"{equal} of {len(verdicts)} games are the same on both engines.")
    return int(equal < len(verdicts))
