"""`paleale branching`"""

import statistics
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import paleale
from paleale.cli.output import JsonFlag, print_json, print_table, showing_progress

if TYPE_CHECKING:
    from paleale.experiments.branching import StateCount


def branching(
    *games: str,
    states: str | None = None,
    method: str | None = None,
    engine: str | None = None,
    frame_skip: str | None = None,
    actions: str | None = None,
    identity: str | None = None,
    workers: str | None = None,
    memory: str | None = None,
    out: Path | None = None,
    as_json: JsonFlag = False,
) -> int:
    """Count reachable states and estimate the branching factor.

    Args:
        games: Games, or sets of them: training, dqn49, atari57, all.
        states: Finish the depth at which the count reaches this. Default 1M.
        method: bfs (the default), id for iterative deepening, or both, to check that they agree.
        engine: native (the default) or ale.
        frame_skip: Frames per step. Default 1.
        actions: minimal (the default) or full.
        identity: What tells states apart: ram (the default: RAM and paddle) or machine.
        workers: How many cores to use. Default all.
        memory: Stop a search before all together need this many GB. Default 70% of what is free.
        out: A folder for tables and a plot. It keeps finished games, and the same command continues.
    """
    with showing_progress(drop_finished=True) as on_progress:
        results = paleale.branching(
            games,
            states=states,
            method=method,
            engine=engine,
            frame_skip=frame_skip,
            actions=actions,
            identity=identity,
            workers=workers,
            memory=memory,
            out=out,
            on_progress=on_progress,
        )
    if as_json:
        print_json([result.to_dict() for result in results])
    else:
        _print_results(results)
        if out:
            print(f"Tables and growth.png are in {out}")
    for result in results:
        if result.error or result.methods_agree is False:
            print(
                f"paleale: {result.game}: {result.error or 'the two methods disagree.'}",
                file=sys.stderr,
            )
    return int(any(not result.finished or result.methods_agree is False for result in results))


def _print_results(results: list["StateCount"]) -> None:
    def figure(value: float | None) -> str:
        return "-" if value is None else f"{value:.2f}"

    rows = (
        (
            r.game,
            r.actions,
            r.depth,
            f"{r.counts[-1]:,}",
            figure(r.branching_factor),
            figure(r.published),
            _note(r),
        )
        for r in results
    )
    header = "game", "actions", "depth", "states", "branching", "published (1M)", "note"
    print_table(header, rows, text_columns=("game", "note"))
    factors = [r.branching_factor or 0 for r in results if r.finished]
    if len(factors) > 1:
        below = sum(factor < 2 for factor in factors)
        print(f"Median {statistics.median(factors):.2f}; {below} of {len(factors)} are below 2.")


def _note(result: "StateCount") -> str:
    notes = {
        "the states ran out": result.status == "exhausted",
        result.status: not result.finished,
        "methods agree": result.methods_agree,
        "methods DISAGREE": result.methods_agree is False,
        f"equal RAM diverges at depth {result.ram_diverges_at}": result.ram_diverges_at,
    }
    return "; ".join(note for note, applies in notes.items() if applies)
