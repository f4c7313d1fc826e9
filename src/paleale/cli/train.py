"""`paleale train`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

import paleale
from paleale.cli.flags import SettingFlags, given, refuse_run_as_game
from paleale.cli.output import JsonFlag, print_json, showing_progress
from paleale.errors import UsageError
from paleale.parsing import counted, short

if TYPE_CHECKING:
    from paleale.experiments.trial import Run

_CURVE_WIDTH, _CURVE_HEIGHT = 60, 8
_CURVE_EPISODES = 20  # With fewer, the curve would be mostly interpolation.


def train(
    game: str | None = None,
    /,
    *,
    out: Path | None = None,
    config: Path | None = None,
    checkpoint_seconds: str | None = None,
    as_json: JsonFlag = False,
    flags: Annotated[SettingFlags | None, Parameter(name="*")] = None,
) -> None:
    """Train an agent, then evaluate its frozen weights.

    The same command again resumes the run, as does --out alone. A larger --frames extends it.

    Args:
        game: Such as pong, "Ms. Pac-Man" or ALE/MsPacman-v5.
        out: The run folder. Default runs/GAME-FEATURES-PROTOCOL-SEED.
        config: A TOML file with any of the settings below. Flags override it.
        checkpoint_seconds: How often to save. Default 180.
    """
    if game and "," in game:
        raise UsageError(f"train takes one game. For several, use `paleale sweep --games {game}`.")
    refuse_run_as_game(game, "--out")
    with showing_progress() as on_progress:
        run = paleale.train(
            game,
            out=out,
            config=config,
            checkpoint_seconds=checkpoint_seconds,
            on_progress=on_progress,
            **given(flags),
        )
    if as_json:
        print_json(run.to_dict())
        return
    _print_curve(run)
    print(f"Trained for {run.frames:,} frames in {counted(run.episodes, 'episode')}.")
    print(f"Mean of the last {counted(min(100, run.episodes), 'training episode')}: {run.train_mean:,.1f}")
    if run.settings.protocol == "machado2018":
        for budget, score in run.milestones.items():
            print(f"  at {short(budget)} frames: {score:,.1f}")
    if run.eval_mean is not None:
        print(f"Frozen weights: {run.evaluation}")
    print(f"Learning curve: {run.path / 'curve.png'}")


def _print_curve(run: Run) -> None:
    import numpy as np

    from paleale.visuals.curve import smoothed

    frames = [episode.total_frames for episode in run.training]
    curve = np.interp(np.linspace(frames[0], frames[-1], _CURVE_WIDTH), frames, smoothed(run)[0])
    if curve.min() == curve.max() or run.episodes < _CURVE_EPISODES:
        return
    levels = np.rint((curve - curve.min()) / np.ptp(curve) * (_CURVE_HEIGHT - 1))
    for level, score in reversed(list(enumerate(np.linspace(curve.min(), curve.max(), _CURVE_HEIGHT)))):
        print(f"{score:10,.1f} |{''.join(np.where(levels == level, '*', ' ')).rstrip()}")
    print(f"{'':10} +{f' {short(run.frames)} frames':->{_CURVE_WIDTH}}")
