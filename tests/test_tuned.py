"""The tuned agent: each of its rules against a dense twin, and its runs as users make them."""

import shutil
from collections import Counter
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from helpers import checkpoint_arrays, played_screens
from naive import DenseTunedSarsa, controls_of
from synthetic import SIZE, changes_between, wandering_sets

import paleale
from paleale.experiments.settings import Settings
from paleale.learning import replay
from paleale.learning.index import BIAS, FIRST_FEATURE, FeatureIndex
from paleale.learning.policy import held_epsilon_greedy, new_generator
from paleale.learning.replay import Replaying
from paleale.learning.sarsa import Sarsa, SarsaRules
from paleale.learning.sharing import terms_of

EXACT = SarsaRules(alpha=0.2, epsilon=0.3, trace_cutoff=0)
CHANGES = {"shared_weights": True, "feature_steps": True, "curiosity": 0.1, "clip_rewards": True, "hold": 5}
TUNED = replace(EXACT, **CHANGES)
ALL_ACTIONS, PONG_ACTIONS = tuple(range(18)), (0, 1, 3, 4, 11, 12)
SMALL = {"game": "assault", "agent": "tuned", "sticky": 0.25, "episode_frames": 600, "eval_episodes": 2}


def play(learner, index, steps, seed):
    """One made-up episode, as a list of (active features, action, reward)."""
    rng, episode, active, reward = np.random.default_rng(seed), [], set(), None
    for following in wandering_sets(rng, steps):
        index.add(changes := changes_between(active, following))
        action = (
            learner.step(reward, changes, index.slots)
            if episode
            else learner.begin(changes, index.slots, seed)
        )
        active, reward = following, rng.choice([0, 0, 0, 25, -50, 75])
        episode.append((active, action, reward))
    learner.end(reward)
    return episode


def assert_same_weights(learner, index, twin, actions, tolerance=3e-7):
    learned = learner.weights()[BIAS:, terms_of(actions, twin.rules.shared_weights)].sum(axis=-1)
    expected = twin.by_action()[[0, *index.ids() + 1]]
    assert np.abs(expected).max() > 0.003
    np.testing.assert_allclose(learned, expected, atol=tolerance)


@pytest.mark.parametrize("actions", [ALL_ACTIONS, PONG_ACTIONS], ids=["full", "minimal"])
@pytest.mark.parametrize("changed", [[], *([name] for name in CHANGES), list(CHANGES)], ids="+".join)
def test_each_rule_equals_the_dense_equations(actions, changed):
    rules = replace(EXACT, **{name: CHANGES[name] for name in changed})
    learner, index, twin = Sarsa(actions, rules), FeatureIndex(SIZE), DenseTunedSarsa(SIZE, actions, rules)
    for seed, steps in enumerate([1, 32, 333, 700]):
        twin.learn(play(learner, index, steps, seed))
    assert_same_weights(learner, index, twin, actions)


def test_the_cutoff_is_relative_to_a_fresh_trace():
    rules = replace(TUNED, trace_cutoff=0.01)
    learner, index, twin = (
        Sarsa(ALL_ACTIONS, rules),
        FeatureIndex(SIZE),
        DenseTunedSarsa(SIZE, ALL_ACTIONS, rules),
    )
    twin.learn(play(learner, index, 400, 0))
    assert_same_weights(learner, index, twin, ALL_ACTIONS, tolerance=1e-4)


def test_greedy_choices_follow_the_shared_values():
    rules = replace(TUNED, epsilon=0)
    episode = play(Sarsa(ALL_ACTIONS, rules), FeatureIndex(SIZE), 200, 0)
    values = DenseTunedSarsa(SIZE, ALL_ACTIONS, rules).learn(episode)
    assert len({action for _, action, _ in episode}) > 1
    assert all(q[action] >= q.max() - 1e-5 for q, (_, action, _) in zip(values, episode, strict=True))


@pytest.mark.parametrize(("window", "most_changes"), [(100, 10**6), (10**6, 7000), (1, 10**6)])
def test_replay_learns_again_from_an_episode_that_fits(window, most_changes, monkeypatch):
    monkeypatch.setattr(replay, "MOST_CHANGES", most_changes)
    learner, index = Replaying(Sarsa(ALL_ACTIONS, TUNED), 18, window), FeatureIndex(SIZE)
    twin, recent = DenseTunedSarsa(SIZE, ALL_ACTIONS, TUNED), []

    def fit(episodes):
        states = [[set(), *(active for active, _, _ in episode)] for episode in episodes]
        changes = sum(len(a ^ b) for sets in states for a, b in pairwise(sets))
        return sum(map(len, episodes)) <= window and changes <= most_changes

    for seed, steps in enumerate([40, 2, 50, 333, 30, 64, 20]):
        twin.learn(episode := play(learner, index, steps, seed))
        recent += [episode] * fit([episode])
        while not fit(recent):
            del recent[0]
        if recent:
            twin.learn(recent[seed % len(recent)], again=True)
    assert learner.save()["replay_lengths"].tolist() == list(map(len, recent))
    assert_same_weights(learner, index, twin, ALL_ACTIONS)


def test_a_random_action_lasts_n_decisions_or_more_with_chance_one_in_n():
    generator, values = new_generator(0), np.array([0.0, 1.0])
    lengths = np.array([held_epsilon_greedy(values, 2, 1.0, 6, generator)[1] for _ in range(20_000)])
    np.testing.assert_allclose(
        [np.mean(lengths >= n) for n in range(1, 8)], [*1 / np.arange(1, 7), 0], atol=0.01
    )
    assert held_epsilon_greedy(values, 2, 0.0, 6, generator) == (1, 1)


def test_the_learner_holds_its_random_actions_for_that_long():
    generator, expected = new_generator(7), []
    while len(expected) < 300:
        action, length = held_epsilon_greedy(np.zeros(18), 18, 1.0, 5, generator)
        expected += [action] * length
    learner, index = Sarsa(ALL_ACTIONS, replace(TUNED, epsilon=1)), FeatureIndex(SIZE)
    for steps in 1, 2, 3, 300:  # Nothing is held from one episode into the next.
        assert [action for _, action, _ in play(learner, index, steps, 7)] == expected[:steps]


def test_flags_override_the_agents_own_settings():
    chosen = Settings.of({"game": "pong", "agent": "tuned", "hold": 1})
    assert chosen.shared_weights and chosen.unusual() == {"hold": 1}
    assert Settings.of({"game": "pong", "shared-weights": "on"}).unusual() == {"shared_weights": True}


def test_curiosity_goes_with_the_counts_that_it_reads():
    assert Settings.of({"game": "pong", "agent": "tuned", "feature_steps": False}).curiosity == 0
    with pytest.raises(paleale.UsageError, match="needs --feature-steps"):
        Settings.of({"game": "pong", "curiosity": 0.02})


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    return paleale.train(**SMALL, replay=500, frames=12_000, out=tmp_path_factory.mktemp("tuned"))


def test_a_run_in_pieces_equals_an_unbroken_one(unbroken, tmp_path):
    for frames in 1, 5_000, 12_000:
        run = paleale.train(**SMALL, replay=500, frames=frames, out=tmp_path)
    assert (run.training, run.evaluation.episodes) == (unbroken.training, unbroken.evaluation.episodes)
    assert checkpoint_arrays(tmp_path, ()) == checkpoint_arrays(unbroken.path, ())
    assert run.to_dict()["agent"] == "tuned"
    with pytest.raises(paleale.UsageError, match="agent"):
        paleale.train(out=tmp_path, agent="paper")


@pytest.mark.parametrize(
    ("name", "place", "value"),
    [
        ("replay_slots", 5, 10**9),
        ("replay_slots", 5, -1),
        ("replay_decisions", (3, 0), 10**6),
        ("replay_decisions", (3, 2), 18),
        ("replay_lengths", 0, 0),
    ],
)
def test_recorded_episodes_that_a_kernel_could_not_take_are_refused(unbroken, tmp_path, name, place, value):
    folder = shutil.copytree(unbroken.path, tmp_path / "run")
    with np.load(folder / "checkpoint.npz") as saved:
        arrays = dict(saved)
    arrays[name][place] = value
    np.savez(folder / "checkpoint.npz", **arrays)
    with pytest.raises(paleale.UsageError, match="damaged"):
        paleale.train(out=folder, frames=13_000)


def test_weights_with_a_column_too_many_are_refused(unbroken, tmp_path):
    folder = shutil.copytree(unbroken.path, tmp_path / "run")
    with np.load(folder / "checkpoint.npz") as saved:
        arrays = dict(saved)
    np.savez(folder / "checkpoint.npz", **arrays | {"weights": np.pad(arrays["weights"], [(0, 0), (0, 1)])})
    with pytest.raises(paleale.UsageError, match="weights do not fit"):
        paleale.load(folder)


def test_a_saved_agents_values_add_up_the_columns_that_the_manual_lists(unbroken):
    agent, encoder = paleale.load(unbroken.path), paleale.Encoder("blob-prost", "assault")
    with np.load(unbroken.path / "checkpoint.npz") as saved:
        weights = saved["weights"].astype(float)
        rows = dict(zip(saved["ids"].tolist(), weights[FIRST_FEATURE:], strict=True))
    columns = list(
        Counter(part for parts in zip(*map(controls_of, range(18)), strict=True) for part in parts)
    )
    for screen in played_screens("assault", 30):
        sums = weights[BIAS] + sum(rows.get(feature, 0) for feature in encoder.encode(screen).tolist())
        expected = [sum(sums[columns.index(part)] for part in controls_of(action)) for action in range(18)]
        terms = agent.contributions(screen)
        np.testing.assert_allclose(terms.bias + terms.weights.sum(axis=0), expected, atol=1e-9)
        np.testing.assert_allclose(agent.observe(screen), expected, atol=1e-9)
    assert np.ptp(expected) > 1e-4


def test_the_two_agents_have_their_own_folders_and_names(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    given = SMALL | {"frames": 1, "eval_episodes": 0}
    runs = [paleale.train(**given | {"agent": agent}).path for agent in ("paper", "tuned")]
    assert [run.name for run in runs] == [f"assault-blob-prost{tag}-liang2016-0" for tag in ("", "-tuned")]
    assert list(paleale.report(runs[1]).to_dict()["agents"]) == ["blob-prost-tuned"]
    planned = paleale.sweep("pong", agent="paper,tuned", dry_run=True).tasks
    assert [task.name for task in planned] == [
        f"pong/blob-prost{tag}_liang2016_seed=0" for tag in ("", "-tuned")
    ]
