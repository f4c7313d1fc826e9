"""A report: the statistics of some inputs, and the files that show them."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from paleale.analysis.inputs import Survey, read_inputs
from paleale.analysis.literature import DQN, HUMAN_TABLES, human_scores
from paleale.analysis.numbers import DECIMAL_MARKS
from paleale.analysis.scores import EPISODES, Contestant
from paleale.analysis.statistics import SIGNIFICANCE, Comparison, Humans, Summary, compare, summarise
from paleale.atari.games import games as find_games
from paleale.errors import UsageError
from paleale.files import replacing
from paleale.parsing import choice, real

MAX_AGENTS = 200


@dataclass(frozen=True)
class Report:
    agents: list[Contestant]
    summaries: dict[str, Summary | None]  # By name, with the best and middle trials that are compared.
    baseline: Contestant | None
    comparisons: list[Comparison]
    surveys: list[Survey]
    human_table: str
    humans: Humans
    significance: float

    @property
    def games(self) -> list[str]:
        return sorted({game for agent in self.agents for game in (*agent.games, *agent.missing)})

    @property
    def left_out(self) -> list[str]:
        """The games without a human score, which no normalised figure includes."""
        return [game for game in self.games if game not in self.humans]

    @property
    def missing(self) -> list[str]:
        """A line for each trial that has no score."""
        return [
            f"{agent.name} on {game}: {reason}"
            for agent in self.agents
            for game, reasons in agent.missing.items()
            for reason in reasons
        ]

    @property
    def notes(self) -> list[str]:
        if not self.agents:
            return []
        notes = [
            f"Human and random scores are from {HUMAN_TABLES[self.human_table][1]} ({self.human_table})."
        ]
        if self.left_out:
            notes.append(
                f"Without a human score, and left out of normalised figures: {', '.join(self.left_out)}."
            )
        if len(played := {frozenset(a.games.keys() & self.humans) for a in self.agents if a.games}) > 1:
            way_out = " --games common uses the same ones." * bool(frozenset.intersection(*played))
            notes.append(f"The agents' normalised figures are over different games.{way_out}")
        return notes + list(dict.fromkeys(note for agent in self.agents for note in agent.notes))

    def to_dict(self) -> dict[str, Any]:
        return {
            "agents": {agent.name: self._agent_dict(agent) for agent in self.agents},
            "baseline": self.baseline and self.baseline.name,
            "comparisons": [asdict(comparison) for comparison in self.comparisons],
            "human_table": self.human_table,
            "left_out": self.left_out,
            "notes": self.notes,
            "branching": [result.to_dict() for survey in self.surveys for result in survey.results],
        }

    def _agent_dict(self, agent: Contestant) -> dict[str, Any]:
        summary = self.summaries[agent.name]
        games = {
            game: {"mean": score.mean, "trials": score.trials, "std": score.std, "std_over": score.spread}
            | ({"best": score.best.mean, "middle": score.middle.mean} if score.parts else {})
            for game, score in sorted(agent.games.items())
        }
        return {
            "games": games,
            "median": summary and summary.median.value,
            "median_interval": summary and summary.median.interval,
            "iqm": summary and summary.iqm.value,
            "iqm_interval": summary and summary.iqm.interval,
            "normalised_games": summary.games if summary else 0,
            "games_at_75_percent": summary.at_human_level if summary else 0,
            "conditions": agent.conditions._asdict(),
            "source": agent.source,
            "missing": agent.missing,
        }


def report(
    *inputs: str | Path,
    out: Path | str | None = None,
    csv: Path | str | None = None,
    trials_csv: Path | str | None = None,
    markdown: Path | str | None = None,
    latex: Path | str | None = None,
    plots: Path | str | None = None,
    baseline: str | None = None,
    games: str | Iterable[str] | None = None,
    human: str = "mnih2015",
    significance: float | str = SIGNIFICANCE,
    decimal: str | None = None,
) -> Report:
    """Analyse runs, sweeps, searches, score files and published results, and write the files asked for.

    Args:
        inputs: Folders, files, or names such as liang2016, dqn and machado2018.
        out: A self-contained HTML page.
        csv: A table with a row per agent and game.
        trials_csv: A table with a row per trial.
        markdown: The page's tables.
        latex: The same, for the booktabs package.
        plots: A folder for the page's figures, as PNG and PDF.
        baseline: The agent to compare the others with. By default DQN, or else the last.
        games: Only these games or sets; or "common", for those that every agent has.
        human: The table of human scores: mnih2015 or atari57.
        significance: The level of Welch's tests.
        decimal: "point" or "comma", for score files in which 1,234 could be either.
    """
    if not inputs:
        raise UsageError(
            "Name what to report on: run or sweep folders, score files, or liang2016, dqn, machado2018."
        )
    human, level = choice("table of human scores", human, HUMAN_TABLES), real("significance", significance)
    found = read_inputs(inputs, decimal and choice("decimal mark", decimal, DECIMAL_MARKS))
    agents, humans = found.contestants, human_scores(human)
    if len(agents) > MAX_AGENTS:
        raise UsageError(f"These inputs hold {len(agents):,} agents, and a report has at most {MAX_AGENTS}.")
    wanted = {"html": out, "csv": csv, "trials_csv": trials_csv, "markdown": markdown, "latex": latex}
    targets = {kind: Path(path).expanduser() for kind, path in wanted.items() if path}
    if out and targets["html"].suffix.lower() not in (".html", ".htm"):
        raise UsageError(
            f"--out writes an HTML page, so {out} must end in .html. "
            "For other formats use --csv, --markdown, --latex or --plots."
        )
    for path in targets.values():
        if path.resolve() in found.files:
            raise UsageError(f"{path} is one of the inputs, and would be overwritten. Choose another name.")
    if games is not None and agents:
        _keep_games(agents, games)

    reference = _baseline(agents, baseline)
    rivals = [
        rival
        for agent in agents
        if reference and agent is not reference and agent.games
        for rival in _rivals(agent, reference)
    ]
    result = Report(
        agents=agents,
        summaries={
            agent.name: summarise(agent, humans) for agent in {a.name: a for a in agents + rivals}.values()
        },
        baseline=reference,
        comparisons=[compare(rival, reference, level) for rival in rivals if reference],
        surveys=found.surveys,
        human_table=human,
        humans=humans,
        significance=level,
    )

    from paleale.analysis.documents import WRITERS

    for kind, path in targets.items():
        with replacing(path) as draft:
            draft.write_text(WRITERS[kind](result), encoding="utf-8", newline="")
    if plots:
        from paleale.analysis.plots import save_plots

        save_plots(result, Path(plots).expanduser())
    return result


def _baseline(agents: list[Contestant], name: str | None) -> Contestant | None:
    by_name = {agent.name: agent for agent in agents}
    if name is None:
        scored = [agent.name for agent in agents if agent.games]
        name = None if len(scored) < 2 else DQN if DQN in scored else scored[-1]
    elif name not in by_name:
        try:
            name = choice("baseline", name, by_name)
        except UsageError as error:
            raise UsageError(f"{error} The baseline must be among the inputs.") from None
    return by_name[name] if name and len(agents) > 1 else None


def _rivals(agent: Contestant, baseline: Contestant) -> list[Contestant]:
    """Against a baseline of one trial, Liang et al. also compare their best and middle trials."""
    one_trial = all(score.spread == EPISODES or score.trials == 1 for score in baseline.games.values())
    several = any(len(score.parts) > 1 for score in agent.games.values())
    return [agent, agent.picked("best"), agent.picked("middle")] if one_trial and several else [agent]


def _keep_games(agents: list[Contestant], names: str | Iterable[str]) -> None:
    if names == "common":
        wanted = set.intersection(*(set(agent.games) or set(agent.missing) for agent in agents))
    else:
        wanted = {game.name for game in find_games(names)}
    for agent in agents:
        for by_game in agent.games, agent.curves, agent.missing:
            for game in by_game.keys() - wanted:
                del by_game[game]
    if not any(agent.games or agent.missing for agent in agents):
        raise UsageError("--games leaves no game with a score.")
