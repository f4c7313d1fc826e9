"""Everything that a report can be given: folders, score files and published names."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

from paleale.analysis.literature import PUBLISHED
from paleale.analysis.logs import is_monitor, read_dopamine, read_monitors
from paleale.analysis.runs import read_runs
from paleale.analysis.scores import Contestant, Score
from paleale.analysis.tables import read_table
from paleale.errors import UsageError, unknown
from paleale.experiments.run_folder import RunFolder
from paleale.experiments.settings import Settings
from paleale.experiments.status import trials_in
from paleale.parsing import bare

if TYPE_CHECKING:
    from paleale.experiments.branching import SearchSettings, StateCount

MAX_FILE_BYTES = 50_000_000
_SUFFIXES = (".csv", ".tsv", ".md", ".json")
_NOT_SCORES = {"_hns": "scores that are already normalised", "_runtimes": "running times"}


@dataclass
class Survey:
    settings: SearchSettings
    results: list[StateCount]
    waiting: list[str]


@dataclass
class Inputs:
    contestants: list[Contestant] = field(default_factory=list)
    surveys: list[Survey] = field(default_factory=list)
    files: set[Path] = field(default_factory=set)


def read_inputs(names: Iterable[str | Path], decimal: str | None) -> Inputs:
    """Our own runs come first. `NAME=PATH` names the agent in score files that do not."""
    inputs, others = Inputs(), []
    trials: list[tuple[RunFolder, Settings]] = []
    published = {bare(name): read for name, read in PUBLISHED.items()}
    for name in dict.fromkeys(map(str, names)):
        label, _, rest = name.partition("=")
        label, path = (
            (label, Path(rest).expanduser())
            if rest and not Path(name).exists()
            else ("", Path(name).expanduser())
        )
        if not path.exists():
            if bare(name) not in published:
                raise UsageError(
                    f"There is no file or folder {name}. {unknown('published result', name, PUBLISHED)}"
                )
            others += published[bare(name)]()
            continue
        runs, searches = list(trials_in(path)), [path] * (path / "search.json").exists()
        searches += [record.parent for record in sorted(path.glob("*/search.json"))] if path.is_dir() else []
        trials += runs
        inputs.surveys += map(_read_survey, searches)
        if not runs and not searches:
            others += _read_score_files(path, label, decimal, inputs.files)
    inputs.contestants = _merged([*read_runs(trials), *others])
    return inputs


def _read_survey(path: Path) -> Survey:
    from paleale.experiments.survey import SurveyFolder

    folder = SurveyFolder(path)
    (settings, games), results = folder.read_record(), folder.results()
    return Survey(settings, list(results.values()), [game for game in games if game not in results])


def _read_score_files(root: Path, label: str, decimal: str | None, read: set[Path]) -> list[Contestant]:
    files = [root] if root.is_file() else sorted(filter(_may_hold_scores, root.rglob("*")))
    if not files:
        raise UsageError(f"{root} holds no runs, searches or score files.")
    files = [path for path in files if path.resolve() not in read]
    read.update(path.resolve() for path in files)
    found = []
    for path in files:
        if not is_monitor(path):
            found += _blaming(path, lambda: _read_file(path, label or path.stem, decimal))  # noqa: B023
    monitors = sorted(filter(is_monitor, files), key=lambda path: path.parent)
    for folder, paths in groupby(monitors, lambda path: path.parent):
        # In logs/ppo/Pong_1/0.monitor.csv the agent is ppo.
        above = () if root.is_file() else folder.relative_to(root).parts[:-1]
        name = (
            label
            or "/".join(above)
            or ("Stable-Baselines3" if root.is_file() or folder == root else root.resolve().name)
        )
        found += _blaming(folder, lambda: [read_monitors({path: _text(path) for path in paths}, name)])  # noqa: B023
    return found


def _may_hold_scores(path: Path) -> bool:
    other = path.name.startswith(".") or path.stem.lower().endswith((".vg", "readme", *_NOT_SCORES))
    return path.suffix.lower() in _SUFFIXES and path.is_file() and not other


def _blaming(path: Path, read: Callable[[], list[Contestant]]) -> list[Contestant]:
    try:
        contestants = read()
        if not any(found.games or found.missing for found in contestants):
            raise UsageError("it holds no scores.")
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from None
    return contestants


def _text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise UsageError(f"it is larger than the limit of {MAX_FILE_BYTES // 10**6} MB.")
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise UsageError('it is not UTF-8 text. From a spreadsheet, save it as "CSV UTF-8".') from None
    except OSError as error:
        raise UsageError(f"{error.strerror}.") from None


def _read_file(path: Path, name: str, decimal: str | None) -> list[Contestant]:
    for ending, content in _NOT_SCORES.items():
        if path.stem.lower().endswith(ending):
            raise UsageError(f"by its name it holds {content}. Give the file of raw scores.")
    if (text := _text(path)).startswith("frame,score,outcomes,lasting,"):
        raise UsageError("it is from `branching --along`, which reports do not read. Its plot is beside it.")
    if path.suffix.lower() == ".json":
        return read_dopamine(text, path)
    return read_table(text, name, path.name, decimal)


def _merged(contestants: list[Contestant]) -> list[Contestant]:
    """Join an agent's files, and keep apart agents that only share a name."""
    merged: dict[str, Contestant] = {}
    for new in contestants:
        for name in new.name, f"{new.name} ({new.source})", f"{new.name} ({new.source}, {len(merged) + 1})":
            if (held := merged.setdefault(name, new)) is new:
                new.name = name
                break
            if held.conditions.caseless() == new.conditions.caseless() and _join(held, new):
                break
    return list(merged.values())


def _pooled(old: Score, new: Score) -> Score:
    """A trial with the same seed and score in both, such as a run and its export, counts once."""
    known = {(trial.seed, trial.mean) for trial in old.parts if trial.seed is not None}
    return Score.of_trials([*old.parts, *(t for t in new.parts if (t.seed, t.mean) not in known)])


def _join(held: Contestant, new: Contestant) -> bool:
    shared = {game: (held.games[game], score) for game, score in new.games.items() if game in held.games}
    if not all(
        (old.parts and score.parts) or (old == score and not old.parts) for old, score in shared.values()
    ):
        return False
    pooled = {game: _pooled(old, score) for game, (old, score) in shared.items() if old.parts}
    held.games |= new.games | pooled
    held.above_dqn |= new.above_dqn
    for game, curves in new.curves.items():
        held.curves.setdefault(game, []).extend(curves)
    for game, reasons in new.missing.items():
        held.missing.setdefault(game, []).extend(reasons)
    held.notes += [note for note in new.notes if note not in held.notes]
    held.source += f"; {new.source}" * (new.source not in held.source)
    return True
