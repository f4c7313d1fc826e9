"""`paleale games`"""

import paleale
from paleale.atari.games import WIDTH
from paleale.cli.output import JsonFlag, print_json, print_table


def games(*names: str, as_json: JsonFlag = False) -> None:
    """List the games, with their minimal actions, controller and screen size.

    Args:
        names: Only these games or sets: training, dqn49, atari57, all.
    """
    rows = [
        {
            "game": game.name,
            "actions": len(game.minimal_actions),
            "controller": "paddle" if game.has_paddle else "joystick",
            "width": WIDTH,
            "height": game.height,
            "sets": [name for name in game.sets if name != "all"],
        }
        for game in paleale.games(names or "all")
    ]
    if as_json:
        print_json(rows)
    else:
        cells = (
            [" ".join(cell) if isinstance(cell, list) else cell for cell in row.values()] for row in rows
        )
        print_table(list(rows[0]), cells, text_columns=(0, 2, 5))
