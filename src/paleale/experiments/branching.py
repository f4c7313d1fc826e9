"""One game's branching factor, from the start that Nelson (2021) uses."""

import time
from dataclasses import asdict, dataclass, fields
from typing import Any

from paleale.atari.engine import DEFAULT_ENGINE, ENGINES, IDENTITIES, Engine, open_engine
from paleale.atari.games import ACTION_SETS, NOOP, Game, find_game
from paleale.errors import UsageError, unknown
from paleale.experiments.progress import OnProgress, Progress, ignore_progress
from paleale.experiments.resources import GIGABYTE, core_count, memory_budget
from paleale.parsing import choice, count
from paleale.search.counting import MAX_STATES, Expansion, Search
from paleale.search.divergence import DivergenceWatch
from paleale.search.estimate import branching_factor, published_factors

METHODS = ("bfs", "id", "both")
PAPERS_CONSOLE_SEED = 0

# How a search ended. The last two leave only the depths that were finished.
REACHED, EXHAUSTED, OUT_OF_MEMORY, CRASHED = (
    "reached limit",
    "exhausted",
    "out of memory",
    "crashed",
)


@dataclass(frozen=True)
class SearchSettings:
    states: int = 1_000_000
    method: str = "bfs"
    engine: str = DEFAULT_ENGINE
    frame_skip: int = 1
    actions: str = "minimal"
    identity: str = "ram"

    @classmethod
    def of(cls, **given: Any) -> SearchSettings:
        """Checked settings. Those that are None take their defaults."""
        known = [setting.name for setting in fields(cls)]
        for name in given.keys() - known:
            raise unknown("setting", name, known)
        raw = cls(**{name: value for name, value in given.items() if value is not None})
        settings = cls(
            count("states", raw.states, 1, MAX_STATES),
            choice("method", raw.method, METHODS),
            choice("engine", raw.engine, ENGINES),
            count("frame_skip", raw.frame_skip, 1, 1000),
            choice("action set", raw.actions, ACTION_SETS),
            choice("identity", raw.identity, IDENTITIES),
        )
        if settings.identity == "machine" and settings.engine == "ale":
            raise UsageError(
                "ale-py's snapshots leave out part of the machine, so --identity machine needs "
                "--engine native."
            )
        return settings


@dataclass(frozen=True)
class StateCount:
    """The result of a search. `counts[d]` is the number of states within d steps of the start."""

    game: str
    actions: int
    counts: list[int]
    status: str
    published: float | None = None  # The paper's estimate, if it is of the same thing.
    id_counts: list[int] | None = None  # With method `both`: those of iterative deepening.
    ram_diverges_at: int | None = None  # With identity `machine`: see DivergenceWatch.
    edges: int = 0
    cpu_seconds: float = 0.0
    error: str | None = None

    @property
    def depth(self) -> int:
        return len(self.counts) - 1

    @property
    def branching_factor(self) -> float | None:
        """None if the search failed before it finished a depth."""
        return branching_factor(self.counts[-1], self.depth) if self.finished or self.depth else None

    @property
    def finished(self) -> bool:
        return self.status in (REACHED, EXHAUSTED)

    @property
    def methods_agree(self) -> bool | None:
        return None if self.id_counts is None else self.id_counts == self.counts

    @property
    def note(self) -> str:
        notes = {
            "the states ran out": self.status == EXHAUSTED,
            self.status: not self.finished,
            "methods agree": self.methods_agree,
            "methods DISAGREE": self.methods_agree is False,
            f"equal RAM diverges at depth {self.ram_diverges_at}": self.ram_diverges_at,
        }
        return "; ".join(note for note, applies in notes.items() if applies)

    def to_dict(self) -> dict[str, Any]:
        derived = {"branching_factor": self.branching_factor, "methods_agree": self.methods_agree}
        return asdict(self) | derived

    @classmethod
    def from_dict(cls, saved: dict[str, Any]) -> StateCount:
        return cls(**{field.name: saved[field.name] for field in fields(cls)})


def count_states(
    game: str | Engine,
    states: int | str | None = None,
    *,
    workers: int | str | None = None,
    memory: float | str | None = None,
    on_progress: OnProgress = ignore_progress,
    **settings: Any,
) -> StateCount:
    """Count the states that a game can reach, depth by depth, and estimate its branching factor.

    Args:
        game: A name, to search from the paper's start; or an engine from `open_engine`, to search
            from wherever it is.
        states: Finish the depth at which the count reaches this. By default a million.
        workers: How many cores to use. By default all. The counts do not depend on it.
        memory: Stop with the finished depths rather than use more gigabytes than this. By default
            most of what is free.
        on_progress: Called many times a second.
        settings: `method`, `engine`, `frame_skip`, `actions` or `identity`, as the command has them.
    """
    threads, budget = core_count(workers), memory_budget(memory)
    if isinstance(game, str):
        chosen = SearchSettings.of(states=states, **settings)
        engine = papers_start(find_game(game), chosen.engine)
        published = published_factor(engine.game, chosen)
    elif isinstance(game, Engine):
        chosen = SearchSettings.of(**{"states": states, **settings, "engine": game.name})
        engine, published = game.copy(), None
    else:
        raise UsageError(f"The game must be a name or an engine from open_engine, not {game!r}.")
    actions, began = engine.game.actions(chosen.actions), time.process_time()
    expander = engine.expander(actions, chosen.frame_skip, chosen.identity)
    divergence = DivergenceWatch(expander) if chosen.identity == "machine" else None

    def search_by(method: str) -> tuple[list[int], int, str]:
        task = f"Counting {engine.game.name}" + (" by deepening" if method == "id" else "")

        def on_batch(expansion: Expansion, depth: int) -> None:
            if divergence:
                divergence(expansion, depth)
            note = f"depth {len(search.counts)}"
            total = max(chosen.states, search.seen.count + 1)
            on_progress(Progress(task, search.seen.count, total, "states", note, counts=search.counts))

        # The divergence watch keeps two tables as large as the search's own.
        search = Search(expander, chosen.states, budget / (3 if divergence else 1), threads, on_batch)
        try:
            search.iterative_deepening() if method == "id" else search.breadth_first()
            status = REACHED if search.counts[-1] >= chosen.states else EXHAUSTED
        except MemoryError:
            status = OUT_OF_MEMORY
        on_progress(Progress(task, search.counts[-1], search.counts[-1], "states", counts=search.counts))
        return search.counts, search.edges, status

    counts, edges, status = search_by("id" if chosen.method == "id" else "bfs")
    id_counts = None
    if chosen.method == "both" and status != OUT_OF_MEMORY:
        id_counts, id_edges, id_status = search_by("id")
        edges += id_edges
        if id_status == OUT_OF_MEMORY:
            id_counts, status = None, id_status
    error = (
        f"The search would need more than {budget / GIGABYTE:.3g} GB, and stopped after depth "
        f"{len(counts) - 1}. Lower --states or --workers, or raise --memory."
    )
    return StateCount(
        game=engine.game.name,
        actions=len(actions),
        counts=counts,
        status=status,
        published=published,
        id_counts=id_counts,
        ram_diverges_at=divergence.depth if divergence else None,
        edges=edges,
        cpu_seconds=round(time.process_time() - began, 3),
        error=error if status == OUT_OF_MEMORY else None,
    )


def papers_start(game: Game, engine_name: str) -> Engine:
    engine = open_engine(game, engine_name, PAPERS_CONSOLE_SEED)
    engine.reset()
    if game.name in ("trondead", "qbert"):  # The first frame changes no RAM, so the search would end there.
        engine.play(bytes([NOOP]), 0)
    return engine


def published_factor(game: Game, settings: SearchSettings) -> float | None:
    as_in_paper = settings.frame_skip == 1 and game.actions(settings.actions) == game.minimal_actions
    return published_factors().get(game.name) if as_in_paper and settings.identity == "ram" else None
