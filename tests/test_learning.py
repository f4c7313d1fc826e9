import numpy as np
import pytest
from naive import DenseSarsa
from synthetic import SIZE, changes_between, wandering_sets

from paleale import DivergenceError
from paleale.features.extractor import Changes
from paleale.kernels.memory import grown, zeros
from paleale.learning.index import BIAS, FIRST_FEATURE, UNSEEN, FeatureIndex
from paleale.learning.policy import epsilon_greedy, new_generator
from paleale.learning.sarsa import Sarsa, SarsaRules


def learn_side_by_side(seed, actions, rates, twins):
    """Feed the learner and its dense twins the same episodes. Return its weights in their order."""
    rng, learner, index = np.random.default_rng(seed), Sarsa(range(actions), rates), FeatureIndex(SIZE)
    for steps in 1, 32, 333, 70:
        active, action = set(), None
        for following in wandering_sets(rng, steps):
            changes, reward = changes_between(active, following), rng.choice([0, 0, 0, 25, -50])
            index.add(changes)
            if action is None:
                chosen = learner.begin(changes, index.slots, seed)
            else:
                chosen = learner.step(reward, changes, index.slots)
                for twin in twins:
                    twin.update(active, action, reward, following, chosen)
            active, action = following, chosen
        learner.end(75)
        for twin in twins:
            twin.update(active, action, 75, None, None)
    weights = np.zeros((SIZE + 1, actions))
    weights[0], weights[index.ids() + 1] = (
        learner.weights()[BIAS],
        learner.weights()[FIRST_FEATURE:],
    )
    assert not learner.weights()[UNSEEN].any()
    return weights


@pytest.mark.parametrize("actions", [3, 8, 9, 18])
@pytest.mark.parametrize(("gamma", "lambda_"), [(0.99, 0.9), (0.9, 0), (0.97, 1), (0, 0.5), (0.5, 0.1)])
def test_without_a_cutoff_the_weights_equal_the_dense_equations(actions, gamma, lambda_):
    twin = DenseSarsa(SIZE, actions, 0.2, gamma, lambda_)
    weights = learn_side_by_side(actions, actions, SarsaRules(0.2, gamma, lambda_, 0.3, 0.0), [twin])
    assert np.abs(twin.weights).max() > 0.005
    np.testing.assert_allclose(weights, twin.weights, atol=2e-7)


@pytest.mark.parametrize("lambda_", [0.9, 0.98])
def test_a_cutoff_loses_less_than_dropping_traces_at_once_would(lambda_):
    exact, eager = (DenseSarsa(SIZE, 4, 0.1, 0.99, lambda_, cutoff) for cutoff in (0, 0.01))
    weights = learn_side_by_side(0, 4, SarsaRules(0.1, 0.99, lambda_, 0.3, 0.01), [exact, eager])
    assert 1e-7 < np.abs(weights - exact.weights).mean() < np.abs(eager.weights - exact.weights).mean()


@pytest.mark.parametrize("start", [0, 13, 31])
@pytest.mark.parametrize(("lambda_", "delay"), [(0.9, 39), (0.99, 229)])
def test_a_trace_of_a_hundredth_is_still_there(start, lambda_, delay):
    learner, nothing = Sarsa(range(3), SarsaRules(lambda_=lambda_)), changes_between(set(), set())
    learner.begin(nothing, 3, 0)
    for _ in range(start):
        learner.step(0, nothing, 3)
    action = learner.step(0, changes_between(set(), {2}), 3)
    learner.step(0, changes_between({2}, set()), 3)
    for _ in range(delay - 1):
        learner.step(0, nothing, 3)
    learner.end(1)
    trace = (0.99 * lambda_) ** delay
    assert 0.01 < trace < 0.0112
    assert learner.weights()[2, action] == pytest.approx(0.5 / 2 * trace, rel=1e-4)


def test_greedy_choices_follow_the_dense_values():
    rng, learner, index = (
        np.random.default_rng(0),
        Sarsa(range(6), SarsaRules(epsilon=0, trace_cutoff=0)),
        FeatureIndex(SIZE),
    )
    twin, active, action = DenseSarsa(SIZE, 6, 0.5, 0.99, 0.9), set(), None
    for following in wandering_sets(rng, 200):
        changes, reward = changes_between(active, following), rng.choice([0, 1, -1])
        index.add(changes)
        values = twin.values(following)
        if action is None:
            chosen = learner.begin(changes, index.slots, 0)
        else:
            chosen = learner.step(reward, changes, index.slots)
            twin.update(active, action, reward, following, chosen)
        assert values[chosen] >= values.max() - 1e-5
        active, action = following, chosen


def test_divergence_is_reported():
    with pytest.raises(DivergenceError, match="smaller --alpha"):
        learn_side_by_side(0, 3, SarsaRules(alpha=500), [])


@pytest.mark.parametrize(
    ("epsilon", "shares"),
    [(0.0, [0.5, 0, 0.5, 0]), (0.2, [0.45, 0.05, 0.45, 0.05]), (1.0, [0.25] * 4)],
)
def test_ties_and_exploration_are_uniform(epsilon, shares):
    values, generator = np.array([1, 1 - 2e-6, 1 - 5e-7, 0, 99]), new_generator(2**64 - 1)
    picks = [epsilon_greedy(values, 4, epsilon, generator) for _ in range(20_000)]
    np.testing.assert_allclose(np.bincount(picks, minlength=4) / len(picks), shares, atol=0.012)


def test_the_index_numbers_ids_as_a_dictionary_would():
    rng, size = np.random.default_rng(0), 1_000_003
    index, slots = FeatureIndex(size), {}
    for count in 1, 50, 5000, 70_000:
        ids = np.append(rng.integers(0, size, count), [0, size - 1]).astype(np.int32)
        found, added = (Changes(ids.copy(), len(ids), 0) for _ in range(2))
        index.find(found)
        assert found.ids.tolist() == [slots.get(feature, UNSEEN) for feature in ids.tolist()]
        index.add(added)
        assert added.ids.tolist() == [slots.setdefault(f, len(slots) + FIRST_FEATURE) for f in ids.tolist()]
    assert FeatureIndex.of(size, index.ids()).ids().tolist() == list(slots)


@pytest.mark.parametrize("ids", [[1, 1], [-1], [100]])
def test_an_index_refuses_ids_that_a_kernel_could_not_take(ids):
    with pytest.raises(ValueError, match="feature"):
        FeatureIndex.of(100, np.array(ids, np.int32))


def test_an_array_keeps_its_contents_as_it_grows():
    array = zeros(5_000_000, np.int32)
    array[:] = np.arange(len(array))
    larger = grown(array, 4_500_000, 11_000_000)
    assert len(larger) >= 11_000_000 and not larger[4_500_000:].any()
    assert (larger[:4_500_000] == np.arange(4_500_000)).all()
