"""`paleale branching`"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

import paleale
from paleale.cli.flags import SlurmFlags, cluster
from paleale.cli.output import JsonFlag, print_json, print_sheet, print_table, showing_progress
from paleale.errors import UsageError

if TYPE_CHECKING:
    from paleale.experiments.branching import StateCount


def branching(
    *games: str,
    listed: Annotated[str | None, Parameter(name="--games", show=False)] = None,
    states: str | None = None,
    method: str | None = None,
    engine: str | None = None,
    frame_skip: str | None = None,
    actions: str | None = None,
    identity: str | None = None,
    workers: str | None = None,
    memory: str | None = None,
    out: Path | None = None,
    along: str | None = None,
    depth: str | None = None,
    frames: str | None = None,
    seed: str | None = None,
    as_json: JsonFlag = False,
    slurm: SlurmFlags | None = None,
) -> int:
    """Count reachable states and estimate the branching factor.

    Args:
        games: Games, or sets of them: training, dqn49, atari57, all.
        states: Finish the depth at which the count reaches this. Default 1M, and 100 with --along.
        method: bfs (the default), id for iterative deepening, or both, to check that they agree.
        engine: native (the default) or ale.
        frame_skip: Frames per step. Default 1, and the player's with --along.
        actions: minimal (the default) or full. With --along, the default is the player's.
        identity: What tells states apart: ram (the default: RAM and paddle) or machine.
        workers: How many cores to use. Default all.
        memory: Stop a search before all together need this many GB. Default 70% of what is free.
        out: A folder for tables and a plot. It keeps finished games, and the same command continues.
        along: A run folder, or random: search at each decision of an episode that it plays, and plot that.
        depth: With --along: the most steps that a search goes. Default 3.
        frames: With --along: stop after this many frames.
        seed: With --along: another seed plays another episode.
    """
    games = (*filter(None, [listed]), *games)
    if out and out.suffix.lower() in (".png", ".csv", ".json") and not out.is_dir():
        raise UsageError(f"--out names a folder for the tables and the plot, and {out} looks like a file.")
    search: dict[str, Any] = {
        "states": states,
        "method": method,
        "engine": engine,
        "frame_skip": frame_skip,
        "actions": actions,
        "identity": identity,
        "workers": workers,
    }
    episode = {"depth": depth, "frames": frames, "seed": seed}
    if along is not None:
        if memory or cluster(slurm):
            raise UsageError("--along runs small searches here, and takes neither --memory nor --slurm.")
        _branching_along(games, along, out or Path(), search | episode, as_json)
        return 0
    if stray := [f"--{name}" for name, value in episode.items() if value is not None]:
        raise UsageError(f"{stray[0]} goes only with --along. A search from the start ends at --states.")
    with showing_progress(drop_finished=True) as on_progress:
        results = paleale.branching(
            games, memory=memory, out=out, slurm=cluster(slurm), on_progress=on_progress, **search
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


def _print_results(results: list[StateCount]) -> None:
    from paleale.analysis.sheets import branching_sheet

    sheet = branching_sheet(results, [], "")
    print_sheet(sheet)
    print(sheet.caption)


def _branching_along(
    games: tuple[str, ...], along: str, out: Path, settings: dict[str, Any], as_json: bool
) -> None:
    names = [game.name for game in paleale.games(games)] if games else [None]
    with showing_progress(drop_finished=True) as on_progress:
        results = [
            paleale.branching_along(name, along, out=out, on_progress=on_progress, **settings)
            for name in names
        ]
    if as_json:
        print_json([result.to_dict() for result in results])
        return
    header = "Game", "Actions", "Decisions", "Score", "Median b", "No action matters", "Plot"
    rows = [
        (
            result.game,
            result.actions,
            f"{len(result.decisions):,}",
            f"{result.score:,}",
            f"{result.median:.2f}",
            f"{result.no_choice_share:.1%}",
            out / f"{result.name}.png",
        )
        for result in results
    ]
    print_table(header, rows, (0, 6))
