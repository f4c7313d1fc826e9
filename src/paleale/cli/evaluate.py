"""`paleale evaluate`"""

from pathlib import Path

import paleale
from paleale.cli.output import JsonFlag, print_json, showing_progress


def evaluate(
    run: Path,
    /,
    *,
    episodes: str | None = None,
    seed: str | None = None,
    protocol: str | None = None,
    engine: str | None = None,
    as_json: JsonFlag = False,
) -> None:
    """Score a saved agent. Nothing in its folder changes.

    Args:
        run: The run folder.
        episodes: How many to play. Default: as many as the run's own evaluation, or 499.
        seed: Default: the run's, which repeats its own evaluation.
        protocol: Play under another protocol's rules. The agent keeps its own actions.
        engine: native or ale. Default: the run's.
    """
    with showing_progress() as on_progress:
        result = paleale.evaluate(
            run, episodes, seed=seed, protocol=protocol, engine=engine, on_progress=on_progress
        )
    if as_json:
        print_json(result.to_dict())
    else:
        print(f"{result.settings.game} under {result.settings.protocol}: {result}")
