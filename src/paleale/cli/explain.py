"""`paleale explain`"""

from pathlib import Path

import paleale
from paleale.cli.output import JsonFlag, print_json, print_table


def explain(
    run: Path,
    /,
    *,
    out: Path = Path("explain.png"),
    pair: str | None = None,
    action: str | None = None,
    seed: str | None = None,
    engine: str | None = None,
    as_json: JsonFlag = False,
) -> None:
    """Draw what a saved agent has learned.

    Args:
        run: The run folder.
        out: A .png, .pdf or .svg file. Default explain.png.
        pair: The two colours of the heat maps, such as 100,5. Default: the colour that the agent
            moves, and the one that sways it most.
        action: Map this action's weights, such as UPFIRE. Default: compare opposite directions.
        seed: Another seed takes its examples from another episode. Default: the run's.
        engine: native or ale. Default: the run's.
    """
    from paleale.visuals.labels import feature_label, largest_weight

    found = paleale.explain(run, out, pair=pair, action=action, seed=seed, engine=engine)
    if as_json:
        print_json(found.to_dict() | {"out": str(out)})
        return
    rows = [
        (seen.id, feature_label(seen.feature), largest_weight(seen.weights, found.agent.actions))
        for seen in found.strongest
    ]
    print_table(("Id", "Feature", "Largest weight"), rows, (1,))
    print(f"Picture{f', with the maps of colours {found.pair}' if found.pair else ''}: {out}")
