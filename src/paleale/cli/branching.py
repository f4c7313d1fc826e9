"""`paleale branching`"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import paleale
from paleale.cli.flags import SlurmFlags, cluster
from paleale.cli.output import JsonFlag, print_json, print_sheet, showing_progress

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
    slurm: SlurmFlags | None = None,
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
            slurm=cluster(slurm),
            on_progress=on_progress,
        )
    if (
        queued := len(paleale.games(games)) - sum(result.finished for result in results)
        if cluster(slurm)
        else 0
    ):
        print(f"{queued} games are with Slurm. The same command gathers their results.", file=sys.stderr)
        results = [result for result in results if result.finished]
    if as_json:
        print_json([result.to_dict() for result in results])
    elif results:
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
    from paleale.analysis.sheets import branching_sheet

    sheet = branching_sheet(results, [], "")
    print_sheet(sheet)
    print(sheet.caption)
