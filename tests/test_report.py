import csv
import json
import shutil
from html.parser import HTMLParser
from itertools import product

import numpy as np
import pytest
from scipy import stats

import paleale
from paleale.analysis.literature import PUBLISHED, human_scores
from paleale.analysis.scores import EPISODES, Contestant, Score
from paleale.analysis.statistics import THRESHOLDS, compare, summarise, welch

HUMANS = human_scores("mnih2015")


def contestant(trials):
    games = {
        game: Score.of_trials([Score(x, spread=EPISODES) for x in values]) for game, values in trials.items()
    }
    return Contestant("agent", "test", games=games)


def test_the_papers_figures_follow_from_its_published_columns():
    report = paleale.report("liang2016", "dqn")
    compared = {comparison.agent: comparison for comparison in report.comparisons}
    best, middle = compared["Blob-PROST, best trial"], compared["Blob-PROST, middle trial"]
    assert (best.won, middle.won, best.games) == (32, 21, 49)
    assert round(100 * compared["Blob-PROST (minimal actions)"].trials_above) == 41
    levels = (report.summaries[name] for name in (best.agent, middle.agent, "DQN"))
    assert [(summary.at_human_level, summary.games) for summary in levels] == [(34, 49), (20, 49), (29, 49)]
    assert "differ" in best.caveat and len(report.left_out) == 3

    strict = paleale.report("liang2016", significance=0.025).comparisons[-2:]
    # The paper has 3 and 3. It misprints DQN's deviation on gopher as 32.8 for 3,279.
    assert [c.lost - c.significantly_worse for c in strict] == [4, 3] and strict[0].p_values["gopher"] > 0.025
    blob, pros = paleale.report("liang2016-table4", games="common").comparisons
    assert (blob.baseline, blob.caveat, pros.lost, pros.games) == ("B-PROST (minimal actions)", "", 40, 49)
    assert blob.significantly_better == 19  # Two-sided. The paper's 23 does not follow from its table.


def test_machados_medians_and_wins():
    report = paleale.report("machado2018-10M", human="atari57")
    assert [round(100 * summary.median.value, 1) for summary in report.summaries.values()] == [25.1, 4.0]
    assert (report.comparisons[0].won, report.comparisons[0].games) == (48, 60)


@pytest.mark.parametrize("name", PUBLISHED)
def test_every_published_name_has_scores_of_real_games(name):
    for agent in PUBLISHED[name]():
        assert len(agent.games) >= 9 and set(agent.games) <= {game.name for game in paleale.games()}


@pytest.mark.parametrize("seed", range(5))
def test_statistics_equal_scipys_and_plain_loops(seed):
    rng, games = np.random.default_rng(seed), sorted(HUMANS)[: 5 + seed]
    levels = rng.lognormal(-0.5, 0.8, (2, len(games), 3 + seed)).round(1)
    ours, theirs = (
        contestant(
            {
                g: HUMANS[g][0] + row * (HUMANS[g][1] - HUMANS[g][0])
                for g, row in zip(games, table, strict=True)
            }
        )
        for table in levels
    )
    summary, comparison = summarise(ours, HUMANS), compare(ours, theirs)
    assert summary.median.value == pytest.approx(np.median(levels[0].mean(axis=1)))
    assert summary.iqm.value == pytest.approx(stats.trim_mean(levels[0], 0.25, axis=None))
    assert summary.profile[0, 11] == pytest.approx((levels[0] > THRESHOLDS[11]).mean())
    wins = [
        np.mean([(a > b) + (a == b) / 2 for a, b in product(*pair)]) for pair in zip(*levels, strict=True)
    ]
    assert comparison.improvement.value == pytest.approx(np.mean(wins))
    expected = stats.ttest_ind(*levels, axis=1, equal_var=False).pvalue
    assert list(comparison.p_values.values()) == pytest.approx(expected)

    resampled = [
        stats.trim_mean([rng.choice(row, len(row)) for row in levels[0]], 0.25, None) for _ in range(1500)
    ]
    low, high = np.percentile(resampled, [2.5, 97.5])
    assert summary.iqm.interval == pytest.approx((low, high), abs=0.08 * (high - low))


def test_welch_from_summaries_and_only_between_like_spreads():
    expected = stats.ttest_ind_from_stats(10, 3, 24, 12, 5, 5, equal_var=False).pvalue
    assert welch(Score(10, 3, 24), Score(12, 5, 5)) == pytest.approx(expected)
    assert welch(Score(10, 3, 24), Score(12, 5, 30, EPISODES)) is welch(Score(1, 1), Score(2, 1, 5)) is None
    assert (welch(Score(1, 0, 5), Score(1, 0, 5)), welch(Score(1, 0, 5), Score(2, 0, 5))) == (1, 0)


def test_games_weigh_the_same_however_many_trials_they_have():
    humans = dict.fromkeys("abcd", (0, 1))
    summary = summarise(contestant({"a": [0] * 21, "b": [1], "c": [2], "d": [9]}), humans)
    assert (summary.iqm.value, summary.iqm.interval) == (pytest.approx(1.5), None)
    assert contestant({"a": range(1, 25)}).games["a"].middle.mean == 13


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sweep")
    options = {"trials": 2, "frames": "3k", "episode_frames": 900, "eval_episodes": 2}
    paleale.sweep("asterix,carnival", alpha=[0.5, 0.1], out=folder, **options)
    return folder


def test_a_sweeps_scores_are_its_evaluations(cli, sweep):
    trial = sweep / "asterix/blob-prost_liang2016_episode_frames=900_seed={}"
    result = json.loads(cli("report", sweep, str(trial).format(0), "dqn", "--json")[1])
    assert list(result["agents"]) == ["blob-prost alpha=0.5", "blob-prost alpha=0.1", "DQN"]
    ours, mean = (
        result["agents"]["blob-prost alpha=0.5"],
        np.mean([paleale.evaluate(str(trial).format(s)).mean for s in (0, 1)]),
    )
    assert ours["games"]["asterix"].items() >= {"mean": mean, "trials": 2}.items()
    assert ours["median"] == pytest.approx((mean - 210) / (8503 - 210))
    assert result["left_out"] == ["carnival"] and "protocol" in result["comparisons"][0]["caveat"]
    assert result["comparisons"][1]["agent"] == "blob-prost alpha=0.5, best trial"


@pytest.mark.parametrize("kind", ["csv", "trials_csv"])
def test_an_exported_table_keeps_scores_and_conditions(sweep, tmp_path, kind):
    def facts(report):
        return [
            (
                agent.name,
                agent.conditions,
                {game: (s.mean, s.std, s.trials) for game, s in agent.games.items()},
            )
            for agent in report.agents
        ]

    ours = paleale.report(sweep, **{kind: tmp_path / "scores.csv"})
    assert facts(paleale.report(tmp_path / "scores.csv")) == facts(ours)


def test_a_trial_beside_its_export_counts_once(sweep, tmp_path):
    ours = paleale.report(sweep, trials_csv=tmp_path / "trials.csv")
    both = paleale.report(sweep, tmp_path / "trials.csv", trials_csv=tmp_path / "again.csv")
    assert [agent.games for agent in both.agents] == [agent.games for agent in ours.agents]
    paleale.report(tmp_path / "trials.csv", trials_csv=tmp_path / "again.csv")
    assert (tmp_path / "again.csv").read_text() == (tmp_path / "trials.csv").read_text()


def test_scores_under_different_conditions_are_not_pooled(tmp_path):
    (tmp_path / "a.csv").write_text(
        "agent,game,score,Protocol\nA,pong,1,sticky\nA,pong,3,Sticky\nA,pong,20,=plain\n"
    )
    (tmp_path / "b.csv").write_text("agent,game,score,protocol\nA,pong,5,STICKY\n")
    report = paleale.report(tmp_path / "a.csv", tmp_path / "b.csv", csv=tmp_path / "out.csv")
    found = [(agent.conditions.protocol, agent.games["pong"].values) for agent in report.agents]
    assert found == [("sticky", [5, 3, 1]), ("=plain", [20])]
    assert ",'=plain," in (tmp_path / "out.csv").read_text()


def test_trials_and_figures_can_be_files_of_their_own(cli, sweep, tmp_path):
    files = "--trials-csv", tmp_path / "trials.csv", "--plots", tmp_path / "figures"
    assert cli("report", sweep, "liang2016-table1", *files)[0] == 0
    rows = list(csv.DictReader((tmp_path / "trials.csv").read_text().splitlines()))
    trial = paleale.evaluate(sweep / "asterix/blob-prost_liang2016_episode_frames=900_seed=1")
    assert len(rows) == 8 and list(rows[1].values()) == [
        "blob-prost alpha=0.5",
        "asterix",
        "1",
        str(trial.mean),
        "liang2016 episode_frames=900",
        "3,000 frames",
        "frozen weights",
    ]
    names = "aggregate-scores", "performance-profiles", "trials-by-game", "learning-curves"
    expected = {f"{name}.{suffix}" for name in names for suffix in ("png", "pdf")}
    assert {path.name for path in (tmp_path / "figures").iterdir()} == expected


def test_unfinished_and_damaged_trials_are_listed(sweep, tmp_path):
    copy = shutil.copytree(sweep, tmp_path / "copy")
    trials = sorted(copy.glob("*/*=900_seed=*"))
    shutil.rmtree(trials[0])
    (trials[1] / "evaluation.csv").unlink()
    (trials[2] / "episodes.csv").write_text("episode,frames,total_frames,score\n1,800,800,0,1\n2,8")
    (trials[3] / "episodes.csv").write_text("episode;frames;total_frames;score\n1;800;800;0\n")
    reasons = ["not started", "not been evaluated", "unfinished, at 800 frames", "damaged table"]
    missing = paleale.report(copy, out=tmp_path / "page.html").missing
    assert all(reason in line for reason, line in zip(reasons, missing, strict=True))
    assert "unfinished, at 800 frames" in (tmp_path / "page.html").read_text()


def test_an_agent_that_has_not_started_is_no_baseline(cli, sweep, tmp_path):
    copy = shutil.copytree(sweep, tmp_path / "copy")
    for trial in copy.glob("*/*alpha=0.1*"):
        shutil.rmtree(trial)
    report = paleale.report(copy, games="common")
    assert (report.baseline, len(report.missing), len(report.agents[0].games)) == (None, 4, 2)
    assert "0 (4 missing)" in cli("report", copy)[1]


def test_a_deviation_over_episodes_is_not_read_back_as_one_over_trials(tmp_path):
    paleale.report("dqn", csv=tmp_path / "scores.csv")
    score = paleale.report(tmp_path / "scores.csv").agents[0].games["pong"]
    assert (score.mean, score.std, score.trials) == (18.9, None, 1)


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = set(), [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text.append(data.strip())


def test_the_page_is_whole_and_self_contained(cli, sweep, tmp_path):
    paleale.branching("boxing,pong", states=200, out=tmp_path / "search")
    assert cli("report", sweep, tmp_path / "search", "liang2016", "--out", tmp_path / "page.html")[0] == 0
    page = Page(tmp_path / "page.html")
    sections = {"Summary", "Against DQN", "Performance profiles", "Learning curves", "Branching factors"}
    assert sections <= set(page.text)
    assert all(link.startswith(("#", "data:image/svg+xml")) for link in page.links)


def test_names_stay_text_in_every_format(tmp_path):
    names = ["<script>alert(1)</script>", "=HYPERLINK(1)", r"_a|b $\frac{$ 50% & \input{x}"]
    with (tmp_path / "in.csv").open("w", newline="") as file:
        rows = [[name, "pong", seed, frames, seed] for name in names for seed in (1, 2) for frames in (1, 9)]
        csv.writer(file).writerows([["agent", "game", "seed", "frames", "score"], *rows])
    files = {
        kind: tmp_path / f"{kind}.{'html' if kind == 'out' else 'txt'}"
        for kind in ("out", "csv", "trials_csv", "markdown", "latex")
    }
    report = paleale.report(tmp_path / "in.csv", **files, plots=tmp_path)

    page = Page(files["out"])
    assert "script" not in page.tags and set(names) <= set(page.text)
    assert all("\n'=HYPERLINK(1)," in files[kind].read_text() for kind in ("csv", "trials_csv"))
    assert r"\_a\|b \$\\frac{\$ 50% \& \\input{x}" in files["markdown"].read_text()
    latex = files["latex"].read_text()
    assert r"\input" not in latex and r"\$\textbackslash{}frac\{\$ 50\% \&" in latex
    reread = paleale.report(files["csv"].rename(tmp_path / "again.csv"))
    assert [(a.name, a.games["pong"].mean, a.games["pong"].trials) for a in reread.agents] == [
        (agent.name, 1.5, 2) for agent in report.agents
    ]


def test_mistakes(refused, tmp_path):
    (tmp_path / "in.csv").write_text("game,A\npong,1\n")
    assert "Did you mean 'liang2016'" in refused("report", "liang2017")
    assert "Unknown baseline" in refused("report", "liang2016", "--baseline", "Rainbow")
    assert "would be overwritten" in refused("report", tmp_path / "in.csv", "--csv", tmp_path / "in.csv")
    assert "leaves no game" in refused("report", tmp_path / "in.csv", "--games", "qbert")
    assert "holds no sweep" in refused("status", tmp_path)
