"""A saved agent, studied and drawn."""

from collections.abc import Sequence
from pathlib import Path

from paleale.atari.games import ACTION_NAMES, find_game
from paleale.errors import UsageError
from paleale.experiments.explanation import Explanation, study_run
from paleale.experiments.run_folder import RunFolder
from paleale.parsing import choice
from paleale.visuals.figures import save_plot
from paleale.visuals.weights import weights_figure


def explain(
    run: Path | str,
    out: Path | str | None = "explain.png",
    *,
    pair: str | Sequence[int] | None = None,
    action: str | None = None,
    seed: int | str | None = None,
    engine: str | None = None,
) -> Explanation:
    """Draw a saved agent's strongest features, and two colours' weights by offset.

    Args:
        run: The run folder.
        out: A .png, .pdf or .svg file, or None for no picture.
        pair: The two colours. By default the one that the agent moves, and the one that sways it most.
        action: Map this action's weights, such as "UPFIRE". By default, compare opposite directions.
        seed: Another seed takes its examples from another episode.
        engine: native or ale. By default the run's.
    """

    path = None if out is None else Path(out).expanduser()
    if path and path.suffix.lower() not in (".png", ".pdf", ".svg"):
        raise UsageError(f"Cannot draw to {path}: its name must end in .png, .pdf or .svg.")
    settings = RunFolder(run).read_settings()
    names = [ACTION_NAMES[number] for number in find_game(settings.game).actions(settings.actions)]
    mapped = None if action is None else names.index(choice("action", action, names))
    explanation = study_run(run, pair, seed, engine)
    if path:
        save_plot(weights_figure(explanation, mapped), path)
    return explanation
