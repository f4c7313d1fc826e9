"""Score tables as people save them: a row per score, or a row per game with a column per agent."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import numpy as np

from paleale.analysis.numbers import Cell, NumberReader, is_blank
from paleale.analysis.scores import EPISODES, Conditions, Contestant, Score
from paleale.atari.games import find_game, known_game
from paleale.errors import UsageError
from paleale.parsing import bare, count, short

SEPARATORS = ",;\t|"
_HEADER_WITHIN = 200  # Lines.
_SAME_BUDGET = 0.95  # Trials end with an episode, so their last frames differ a little.
_ROLES = {
    "game": "game games env environment envid envname rom task",
    "score": "score scores finalscore evalmean meanscore averagescore avgscore mean return "
    "meanreturn episodicreturn reward meanreward value",
    "agent": "agent agents algorithm algo method model",
    "seed": "seed trial run runid",
    "frames": "frames frame totalframes",
    "std": "std sd stddev stdev standarddeviation",
    "std_over": "stdover",
    "trials": "trials seeds runs n",
    **{name: name for name in Conditions._fields},
}
_ROLE_OF = {name: role for role, names in _ROLES.items() for name in names.split()}
_SUMMARY_ROW = re.compile(r"(mean|median|average|avg|total|sum|iqm|wins).*")
_STATISTIC_SUFFIX = re.compile(r"(.+?)[\s_-]+\(?(mean|std|sd)\)?", re.IGNORECASE)

Row = tuple[int, list[str]]  # With its line number.


class _Entry(NamedTuple):
    agent: str
    game: str
    score: Score | None
    line: int
    seed: str
    frames: int | None
    conditions: Conditions


def read_table(text: str, name: str, source: str, decimal: str | None) -> list[Contestant]:
    """`name` is the agent's where the table has no names."""
    candidates = (_game_column(text, separator) for separator in SEPARATORS)
    _, separator, game_column = max(candidates, key=lambda found: found[0])
    if game_column is None:
        raise UsageError("no column holds games' names. A score table has a game on each row.")
    header, rows = _split_header(list(split_rows(text, separator)), game_column)
    roles = _roles(header, game_column)
    long = "score" in roles
    numeric = [roles[role] for role in ("score", "std") if role in roles]
    if not long:
        others = (i for i in range(len(header)) if i not in roles.values() and (header[i] or i > game_column))
        numeric = [i for i in others if not _holds_words(cells[i] for _, cells in rows)]

    def cell(row: Row, column: int) -> Cell:
        return Cell(row[1][column], f"line {row[0]}, column {header[column] or column + 1!r}")

    numbers = NumberReader((cell(row, i) for row in rows for i in numeric), decimal, separator in ",|")
    columns = [(name, roles["score"], roles.get("std"))] if long else list(_agent_columns(header, numeric))
    entries = []
    for row in rows:
        # An apostrophe in front is how a spreadsheet is told that a cell is text.
        given = {role: row[1][column].removeprefix("'") for role, column in roles.items()}
        try:
            game = find_game(given["game"]).name
            frames, trials = (
                count(role, given[role]) if given.get(role) else None for role in ("frames", "trials")
            )
        except UsageError as error:
            raise UsageError(f"line {row[0]}: {error}") from None
        if given.get("agent") == "":
            raise UsageError(f"line {row[0]} names no agent.")
        seed = given.get("seed", "")
        seed_number = int(seed) if re.fullmatch(r"\d{1,20}", seed) else None
        conditions = Conditions(*(given.get(part) or None for part in Conditions._fields))
        for agent, mean_column, std_column in columns:
            if not agent and row[1][mean_column]:
                raise UsageError(f"{cell(row, mean_column).place} has a value but no heading.")
            mean, std = numbers.read(cell(row, mean_column)) or (None, None)
            std = std if std_column is None else (numbers.read(cell(row, std_column)) or (None,))[0]
            summary = (std is not None or (trials or 1) > 1) and given.get("std_over") != EPISODES
            score = (
                None
                if mean is None
                else Score(mean, std, trials)
                if summary
                else Score(mean, None, None, EPISODES, seed=seed_number)
            )
            label = " ".join(filter(None, [given.get("agent"), agent * (not long or "agent" not in given)]))
            entries.append(_Entry(label, game, score, row[0], seed, frames, conditions))

    contestants = _gathered([entry for entry in entries if entry.score or long], source)
    unused = [title for i, title in enumerate(header) if title and i not in (*roles.values(), *numeric)]
    if unused and contestants:
        contestants[0].notes.append(f"{source}: these columns were not read: {', '.join(unused)}.")
    return contestants


def _holds_words(cells: Iterable[str]) -> bool:
    """Whether a column is remarks: it has text, and none of that starts like a number."""
    texts = [text for text in cells if not is_blank(text)]
    return bool(texts) and all(text[0].isalpha() for text in texts)


def split_rows(text: str, separator: str) -> Iterator[Row]:
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=separator != "\t"
    )
    try:
        for cells in reader:
            if "".join(cells).strip(" \t-:"):  # Neither empty nor a rule in Markdown.
                yield reader.line_num, [text.strip() for text in cells]
    except csv.Error as error:
        raise UsageError(f"line {reader.line_num} cannot be read: {error}.") from None


_is_game = lru_cache(4096)(lambda text: known_game(text) is not None)


def _game_column(text: str, separator: str) -> tuple[int, str, int | None]:
    """How many games the best column names under this separator, the separator, and that column."""
    votes: defaultdict[int, int] = defaultdict(int)
    for _, cells in islice(split_rows(text[: 2**17], separator), _HEADER_WITHIN):
        for column, entry in enumerate(cells if len(cells) > 1 else []):
            votes[column] += _is_game(entry) + (_ROLE_OF.get(bare(entry)) == "game")
    best = max(votes, key=votes.__getitem__, default=0)
    return votes[best], separator, best if votes[best] else None


def _split_header(rows: list[Row], game_column: int) -> tuple[list[str], list[Row]]:
    """The header and the rows of scores, without titles above and footers below."""

    def name(row: Row) -> str:
        return row[1][game_column] if game_column < len(row[1]) else ""

    def filled(row: Row) -> int:
        return sum(map(bool, row[1]))

    first = next((i for i, row in enumerate(rows) if _is_game(name(row)) and filled(row) > 1), len(rows))
    if (
        first < len(rows)
        and sum(map(_is_game, rows[first][1])) > 1
        and not any(map(_is_game, map(name, rows[first + 1 :])))
    ):
        raise UsageError("the games are columns. Turn the table, so that each is a row.")
    titled = [i for i, row in enumerate(rows[:first]) if _ROLE_OF.get(bare(name(row))) == "game"]
    at = titled[-1] if titled else first - 1
    if at < 0 or filled(rows[at]) < 1 + bool(name(rows[at])):
        raise UsageError("there is no header above the scores. Add a row such as game,score.")
    header = rows[at][1]
    data = []
    for row in rows[at + 1 :]:
        remark = filled(row) == 1 or _SUMMARY_ROW.fullmatch(
            bare(next(filter(None, row[1]))) * (not name(row)) or bare(name(row))
        )
        if row[1] == header or (remark and not _is_game(name(row))):
            continue
        if any(row[1][len(header) :]):
            raise UsageError(
                f"line {row[0]} has more cells than the header. Quote any number that has a comma."
            )
        data.append((row[0], row[1] + [""] * (len(header) - len(row[1]))))
    return header, data


def _roles(header: list[str], game_column: int) -> dict[str, int]:
    roles = {"game": game_column}
    for column, title in enumerate(header):
        role = _ROLE_OF.get(bare(title))
        if role in roles and role != "game":
            raise UsageError(
                f"the columns {header[roles[role]]!r} and {title!r} could both be the {role}. Rename one."
            )
        if role and role != "game":
            roles[role] = column
    return roles


def _agent_columns(header: list[str], columns: list[int]) -> Iterator[tuple[str, int, int | None]]:
    """(agent, its column, any column of deviations), for headings like `DQN`, or `DQN mean` and `DQN std`."""
    split = {i: _STATISTIC_SUFFIX.fullmatch(header[i]) for i in columns}
    spreads = {found[1]: i for i, found in split.items() if found and found[2].lower() != "mean"}
    for column, found in split.items():
        if column not in spreads.values():
            agent = found[1] if found else header[column]
            yield agent, column, spreads.get(agent)


def _gathered(entries: list[_Entry], source: str) -> list[Contestant]:
    """Rows under different conditions are never trials of one agent."""
    grouped: defaultdict[tuple[str, Conditions], list[_Entry]] = defaultdict(list)
    for entry in entries:
        grouped[entry.agent, entry.conditions.caseless()].append(entry)
    contestants = []
    for group in grouped.values():
        by_game: defaultdict[str, list[_Entry]] = defaultdict(list)
        for entry in group:
            by_game[entry.game].append(entry)
        last, conditions = max(entry.frames or 0 for entry in group), group[0].conditions
        if last and not conditions.budget:
            conditions = conditions._replace(budget=f"{short(last)} frames")
        contestant = Contestant(group[0].agent, source, conditions)
        for game, rows in by_game.items():
            _add_game(contestant, game, rows, last)
        contestants.append(contestant)
    return contestants


def _add_game(contestant: Contestant, game: str, rows: list[_Entry], last: int) -> None:
    """With frames, rows at the agent's last frames are scores, and earlier ones a learning curve."""
    trials: defaultdict[object, list[_Entry]] = defaultdict(list)
    repeats: defaultdict[object, int] = defaultdict(int)
    for row in rows:
        repeats[row.seed, row.frames] += 1
        trials[row.seed, repeats[row.seed, row.frames]].append(row)
    if not any(row.seed for row in rows) and all((row.frames or last) >= _SAME_BUDGET * last for row in rows):
        trials = defaultdict(list, {row.line: [row] for row in rows}) if last else trials

    finals = []
    for trial in trials.values():
        scored = sorted((row for row in trial if row.score), key=lambda row: row.frames or 0)
        if len(scored) > 1:
            curve = [(row.frames or 0, row.score.mean) for row in scored if row.score]
            contestant.curves.setdefault(game, []).append(np.array(curve, float).T)
        if scored and scored[-1].score and (scored[-1].frames or last) >= _SAME_BUDGET * last:
            finals.append(scored[-1].score)
        else:
            reason = f"stops at {short(scored[-1].frames or 0)} frames" if scored else "has no score"
            contestant.missing.setdefault(game, []).append(f"line {trial[-1].line} {reason}")
    if finals:
        summary = len(finals) == 1 and finals[0].spread != EPISODES
        contestant.games[game] = finals[0] if summary else Score.of_trials(finals)
