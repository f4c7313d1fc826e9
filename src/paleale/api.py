"""The jobs that end with a picture: each joins an experiment to its plot."""

from pathlib import Path
from typing import Any

from paleale.experiments.progress import OnProgress, ignore_progress
from paleale.experiments.settings import parsed, read_config
from paleale.experiments.trial import CHECKPOINT_SECONDS, Run, run_trial
from paleale.parsing import real


def train(
    game: str | None = None,
    *,
    out: Path | str | None = None,
    config: Path | str | None = None,
    checkpoint_seconds: float | str | None = None,
    on_progress: OnProgress = ignore_progress,
    **settings: Any,
) -> Run:
    """Train an agent and evaluate its frozen weights, or continue doing so.

    Args:
        game: Its name.
        out: The run folder. By default runs/GAME-FEATURES-PROTOCOL-SEED.
        config: A TOML file of settings, which those given here override.
        checkpoint_seconds: How often to save; by default every 180 seconds.
        on_progress: Called after each episode.
        settings: Any of the command's flags, such as `features`, `frames` or `lambda_`.
    """
    given = (read_config(Path(config)) if config else {}) | parsed({"game": game, **settings})
    interval = CHECKPOINT_SECONDS if checkpoint_seconds is None else checkpoint_seconds
    run = run_trial(given, out, real("checkpoint_seconds", interval, 0, 10**7), on_progress)

    from paleale.visuals.curve import draw_curve

    draw_curve(run)
    return run
