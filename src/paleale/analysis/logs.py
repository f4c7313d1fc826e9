"""Training logs of other libraries: Dopamine's baselines and Stable-Baselines3's monitors."""

import json
import re
from collections import defaultdict
from math import isfinite
from pathlib import Path
from typing import Any

import numpy as np

from paleale.analysis.numbers import Cell, NumberReader
from paleale.analysis.scores import EPISODES, LAST_EPISODES, Conditions, Contestant, Score
from paleale.analysis.tables import SEPARATORS, split_rows
from paleale.atari.games import find_game, known_game
from paleale.errors import UsageError
from paleale.experiments.settings import SCORED_EPISODES

_ITERATION = 1_000_000  # Frames.


def read_dopamine(text: str, path: Path) -> list[Contestant]:
    """A game's `{Iteration, Value, Agent}` records. The k-th of an agent and iteration is of run k."""
    stem, variant = re.fullmatch(r"(.*?)(?:_(cnn|impala))?", path.stem, re.IGNORECASE).groups()  # type: ignore[union-attr]
    runs: defaultdict[str, defaultdict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    try:
        for record in json.loads(text):
            fields = {key.lower(): value for key, value in record.items()}
            value = float("nan" if fields["value"] is None else fields["value"])
            runs[str(fields["agent"])][int(fields["iteration"])].append(value)
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError, OverflowError) as error:
        raise UsageError(
            f"it is not a list of Iteration, Value and Agent, as Dopamine's are ({error})."
        ) from None
    if (game := known_game(stem)) is None:
        raise UsageError("Dopamine's files are named for their game, such as pong.json, and this one is not.")

    contestants = []
    for agent, by_iteration in runs.items():
        name, iterations = f"{agent} ({variant})" if variant else agent, sorted(by_iteration)
        found = Contestant(name, "Dopamine", Conditions("dopamine", "200M frames", LAST_EPISODES))
        if iterations[-1] < 198:
            found.conditions = found.conditions._replace(budget=f"{iterations[-1] + 1}M frames")
        trials, final = (
            max(map(len, by_iteration.values())),
            [v for v in by_iteration[iterations[-1]] if isfinite(v)],
        )
        if final:
            found.games[game.name] = Score.of_trials([Score(value, spread=EPISODES) for value in final])
        if trials > len(final):
            found.missing[game.name] = ["a run has no score at the last iteration"] * (trials - len(final))
        found.curves[game.name] = [
            np.array(
                [
                    ((i + 1) * _ITERATION, by_iteration[i][run])
                    for i in iterations
                    if run < len(by_iteration[i])
                ]
            ).T
            for run in range(trials)
        ]
        contestants.append(found)
    return contestants


def is_monitor(path: Path) -> bool:
    return path.name.lower().endswith("monitor.csv")


def read_monitors(texts: dict[Path, str], name: str) -> Contestant:
    """The monitors in one folder are one trial's environments. It scores its last 100 episodes."""
    episodes, games = [], set()
    for path, text in texts.items():
        header, timed = _monitor_episodes(text, path.name)
        episodes += timed
        # The id is often null. RL Zoo's folders are named like PongNoFrameskip-v4_1.
        hints = (
            re.sub(r"_\d+$", "", part)
            for part in (path.name.split(".")[0], *reversed(path.resolve().parent.parts))
        )
        stated = header.get("env_id") not in (None, "None")
        game = find_game(header["env_id"]) if stated else next(filter(None, map(known_game, hints)), None)
        if game is None:
            raise UsageError(f"{path.name} has no env_id. Put it in a folder named for its game.")
        games.add(game.name)
    if len(games) > 1:
        raise UsageError(
            f"monitors of {' and '.join(sorted(games))} share a folder. Give each trial its own."
        )

    found = Contestant(name, "Stable-Baselines3", Conditions(scoring=LAST_EPISODES))
    found.notes.append("A monitor outside reward clipping or episodic life does not log whole games' scores.")
    if scores := [score for _, score in sorted(episodes)[-SCORED_EPISODES:]]:
        found.games[games.pop()] = Score.of_trials([Score.of_episodes(scores)])
    else:
        found.missing[games.pop()] = ["a monitor has no episodes"]
    return found


def _monitor_episodes(text: str, name: str) -> tuple[dict[str, Any], list[tuple[float, float]]]:
    """A monitor's line of JSON, and each episode's (time, score)."""
    try:
        header = json.JSONDecoder().raw_decode(text, text.index("{"))[0]
        start = float(header.get("t_start", 0))
        separator, rows = next(
            (separator, rows[at:])
            for separator in SEPARATORS
            for rows in [list(split_rows(text, separator))]
            for at, (_, cells) in enumerate(rows[:20])
            if {"r", "t"} <= {cell.lower() for cell in cells}
        )
    except ValueError, TypeError, StopIteration:
        raise UsageError(
            f"{name} is not a line of JSON and then the columns r,l,t, as monitors are."
        ) from None
    columns = [[cell.lower() for cell in rows[0][1]].index(title) for title in "tr"]
    cells = [
        [Cell("".join(row[i : i + 1]), f"{name}, line {line}") for i in columns] for line, row in rows[1:]
    ]
    numbers = NumberReader((cell for pair in cells for cell in pair), None, separator == ",")
    episodes = []
    for time, score in cells:
        if (when := numbers.read(time)) is None or (reward := numbers.read(score)) is None:
            raise UsageError(f"{time.place} has no reward or no time.")
        episodes.append((start + when[0], reward[0]))
    return header, episodes
