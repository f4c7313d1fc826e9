"""Branching along an episode."""

import csv
import json
from itertools import product

import pytest
from PIL import Image

import paleale
from paleale.experiments.evaluation import decisions, open_run
from paleale.experiments.play import EVALUATION, Series


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("along") / "agent"
    return paleale.train("asterix", protocol="liang2016-minimal", episodes=1, eval_episodes=1, out=folder)


def ram_after(console, start, frames):
    console.restore(start)
    console.play(bytes(frames), 0)
    return console.ram().tobytes()


def test_each_decision_equals_playing_every_path_and_the_episode_is_the_evaluations(run):
    result = paleale.branching_along("asterix", run.path, depth=2, states=1000)
    (episode,) = run.evaluation.episodes
    assert (result.score, len(result.decisions)) == (episode.score, episode.decisions)

    agent, settings = open_run(run.path)
    series, steps = Series(settings, EVALUATION), [[action] * 5 for action in agent.actions]
    console, last = series.episodes.engine.copy(), len(result.decisions) - 1
    for number, (_, found) in enumerate(zip(decisions(agent, series), result.decisions, strict=True)):
        if number % 10 and number != last:
            continue
        start = series.episodes.engine.save()
        after = {ram_after(console, start, step) for step in steps}
        later = {ram_after(console, start, step + [0] * 10) for step in steps}
        two_steps = {ram_after(console, start, first + second) for first, second in product(steps, steps)}
        states = len({ram_after(console, start, []), *after, *two_steps})
        expected = series.episodes.frames, series.episodes.score, len(after), len(later)
        assert (*found[:4], found.states) == (*expected, states)
        assert sum(found.branching_factor**step for step in range(found.depth + 1)) == pytest.approx(states)
    assert 0 < result.no_choice_share < 1


def test_a_joystick_that_is_only_noted_does_not_matter():
    first = paleale.branching_along("seaquest", "random", frames=5).decisions[0]
    assert (first.outcomes, first.lasting) == (9, 1)


def test_engines_and_cores_give_the_same():
    results = [
        paleale.branching_along("breakout", "random", frames=50, **options)
        for options in ({"workers": 1}, {"workers": 2}, {"engine": "ale"})
    ]
    assert results[0] == results[1] == results[2] and len(results[0].decisions) == 10


def test_the_command_writes_a_table_and_a_plot(cli, tmp_path):
    arguments = "branching", "Freeway", "--along", "Random", "--frames", 100, "--out", tmp_path
    (result,) = json.loads(cli(*arguments, "--json")[1])
    assert (result["game"], result["player"], result["actions"]) == ("freeway", "random", 3)
    rows = list(csv.DictReader((tmp_path / "freeway-along-random.csv").read_text().splitlines()))
    assert [{name: float(cell) for name, cell in row.items()} for row in rows] == result["decisions"]
    assert Image.open(tmp_path / "freeway-along-random.png").width > 1000
    assert f"{result['no_choice_share']:.1%}" in cli(*arguments)[1]


def test_the_run_names_its_game_and_another_seed_has_files_of_its_own(cli, refused, run, tmp_path):
    for seed in (), ("--seed", 3):
        assert cli("branching", "--along", run.path, "--frames", 10, "--out", tmp_path, *seed)[0] == 0
    assert {path.stem for path in tmp_path.iterdir()} == {"asterix-along-agent", "asterix-along-agent-seed-3"}
    assert "reports do not read" in refused("report", tmp_path)


def test_mistakes(refused, run, tmp_path):
    assert "plays asterix" in refused("branching", "pong", "--along", run.path)
    assert "nowhere" in refused("branching", "pong", "--along", tmp_path / "nowhere")
    assert "depth must be between" in refused("branching", "pong", "--along", "random", "--depth", 0)
    assert "breadth first" in refused("branching", "pong", "--along", "random", "--method", "id")
    assert "only with --along" in refused("branching", "pong", "--depth", 3)
    assert "--slurm" in refused("branching", "pong", "--along", "random", "--slurm")
