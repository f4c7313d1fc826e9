"""Count the states within each number of steps of a start, by two methods.

Both take states in the order found and actions in the order given, and the first machine to
reach a state stands for it. A game-over state is counted and not expanded. So they must agree
wherever the engine is deterministic, even when a key is not the whole state.
"""

from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count as counting_from
from typing import NamedTuple

from paleale.atari.engine import Bytes, Expander, Successors
from paleale.search.frontier import Frontier
from paleale.search.seen import Prints, SeenStates, fingerprints

MAX_STATES = 100_000_000
_SMALLEST_SHARE = 8  # Fewer states than this are not worth handing to a thread.


class Expansion(NamedTuple):
    parents: Bytes
    successors: Successors
    prints: Prints


class Search:
    """One count. `counts[d]` is the number of states within d steps, for each finished depth.

    Args:
        expander: The engine's part.
        limit: Finish the depth at which the count reaches this.
        memory: Raise MemoryError rather than hold more than this many bytes of states.
        threads: How many cores to use, if the engine can. The counts do not depend on it.
        on_batch: Called with each batch of results and its depth, in order.
        start: One state of the same game. By default the expander's own.
    """

    def __init__(
        self,
        expander: Expander,
        limit: int,
        memory: float = float("inf"),
        threads: int = 1,
        on_batch: Callable[[Expansion, int], None] = lambda expansion, depth: None,
        start: Successors | None = None,
    ) -> None:
        self.counts = [1]
        self.edges = 0
        self.seen = SeenStates()
        self._expander, self._start = expander, start or expander.start
        self._limit, self._memory, self._on_batch = limit, memory, on_batch
        self._threads = threads if expander.thread_safe else 1
        self.seen.admit(fingerprints(self._start.keys), 0)

    def breadth_first(self, deepest: float = float("inf")) -> None:
        """Search until the limit or the `deepest` depth is reached, or the states run out."""
        frontier = self._frontier(self._start.snapshots[~self._start.over])
        with ThreadPoolExecutor(self._threads) as pool:
            while frontier.count and self.counts[-1] < self._limit and len(self.counts) <= deepest:
                following = self._frontier()
                with closing(self._expanded(frontier, pool)) as expansions:
                    for expansion in expansions:
                        held = frontier.nbytes + following.nbytes
                        _, children = self._admit(expansion, len(self.counts), 0, held)
                        if self.seen.count < self._limit:  # Otherwise this depth is the last.
                            following.add(children)
                if self.seen.count > self.counts[-1]:
                    self.counts.append(self.seen.count)
                frontier = following

    def iterative_deepening(self) -> None:
        """The same count by depth-first searches from the start, each one step deeper.

        Every round plays all its frames anew, and takes from earlier rounds only the least depth
        of each state, without which it would expand states again on finding shorter paths.
        """
        start = self._start
        with ThreadPoolExecutor(self._threads) as pool:
            for bound in counting_from(1):
                if self.counts[-1] >= self._limit:
                    return
                found = 1
                path = [self._expanded(self._frontier(start.snapshots[~start.over]), pool)]
                while path:
                    if (expansion := next(path[-1], None)) is None:
                        path.pop()
                        continue
                    held = len(path) * expansion.successors.snapshots.nbytes
                    admitted, children = self._admit(expansion, len(path), bound, held)
                    found += admitted
                    if len(path) < bound:
                        path.append(self._expanded(self._frontier(children), pool))
                if found <= self.counts[-1]:
                    return
                self.counts.append(found)

    def _frontier(self, snapshots: Bytes | None = None) -> Frontier:
        frontier = Frontier(self._expander.batch_size)
        if snapshots is not None:
            frontier.add(snapshots)
        return frontier

    def _admit(self, expansion: Expansion, depth: int, round_: int, held: int) -> tuple[int, Bytes]:
        """How many of the results count, and the snapshots of those that go on."""
        if held + self.seen.bytes_needed(len(expansion.prints)) > self._memory:
            raise MemoryError
        successors = expansion.successors
        admitted = self.seen.admit(expansion.prints, depth, round_)
        self.edges += successors.rows.size
        self._on_batch(expansion, depth)
        return int(admitted.sum()), successors.snapshots[admitted & ~successors.over]

    def _expand(self, parents: Bytes) -> Expansion:
        successors = self._expander.expand(parents)
        return Expansion(parents, successors, fingerprints(successors.keys))

    def _expanded(self, frontier: Frontier, pool: ThreadPoolExecutor) -> Generator[Expansion]:
        size = self._expander.batch_size
        if self._threads == 1 or frontier.count < 2 * _SMALLEST_SHARE:
            yield from map(self._expand, frontier.batches(size))
        else:
            share = max(_SMALLEST_SHARE, -(-frontier.count // self._threads))
            batches = frontier.batches(min(size, share))
            yield from pool.map(self._expand, batches, buffersize=2 * self._threads)
