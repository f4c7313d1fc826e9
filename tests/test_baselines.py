"""BASS, RAM and LSH."""

import gymnasium
import naive
import numpy as np
import pytest
from helpers import checkpoint_arrays, played_rams, played_screens, scribbles

import paleale
from paleale import Encoder, UsageError
from paleale.features.hashing import random_vectors

BASELINES = ["bass", "ram", "lsh"]


def meanings(encoder, observation):
    def plain(feature):
        if feature.kind == "and":
            return frozenset(map(plain, feature.parts))
        return feature.parts or (*feature.colours, *feature.tile)

    ids = encoder.encode(observation).tolist()
    found = {plain(encoder.describe(feature)) for feature in ids}
    assert len(found) == len(ids)
    return found


@pytest.mark.parametrize("game", ["pong", "asterix", "air_raid"])
def test_bass_is_basic_in_eight_colours_with_all_pairs(game):
    screens = played_screens(game, 80)
    encoder = Encoder("bass", game, background=screens[40])
    for screen in screens[40], screens[20], screens[-1]:
        tiles = naive.tile_primitives(screen, screens[40], (10, 15), colours=8)
        assert meanings(encoder, screen) == naive.with_all_pairs(tiles)


@pytest.mark.parametrize("seed", range(3))
def test_bass_on_generated_screens_under_other_settings(seed):
    background, colours = np.zeros((210, 160), np.uint8), [2, 16, 128][seed]
    encoder = Encoder("bass", "pong", background=background, tile_width=33, tile_height=20, colours=colours)
    for screen in scribbles(np.random.default_rng(seed), 210, 4):
        tiles = naive.tile_primitives(screen, background, (33, 20), colours)
        assert meanings(encoder, screen) == naive.with_all_pairs(tiles)


def test_ram_is_its_bits_with_all_pairs():
    encoder, rng = Encoder("ram", "pong"), np.random.default_rng(0)
    sparse = [(rng.integers(0, 256, 128) * (rng.random(128) < 0.2)).astype(np.uint8) for _ in range(3)]
    for ram in played_rams("pong", 40)[-1], *sparse, np.zeros(128, np.uint8):
        assert meanings(encoder, ram) == naive.with_all_pairs(naive.ram_bits(ram))
    assert (np.sort(encoder.encode(np.full(128, 255, np.uint8))) == np.arange(encoder.size)).all()


@pytest.mark.parametrize(("game", "colours"), [("enduro", 128), ("adventure", 128), ("pong", 8)])
def test_lsh_sums_the_terms_at_the_coordinates_that_the_screen_has(game, colours):
    encoder = Encoder("lsh", game, colours=colours)
    places, terms = random_vectors(colours * encoder.game.height * 160)
    assert places.shape == (2000, 1000) and (np.diff(places) > 0).all()
    generated = scribbles(np.random.default_rng(0), encoder.game.height, 3)
    for screen in *played_screens(game, 40)[-2:], *generated:
        assert meanings(encoder, screen) == naive.hashes(screen, places, terms, colours)


def test_lsh_gives_like_screens_like_features():
    encoder = Encoder("lsh", "pong")
    before, now = (set(encoder.encode(screen)) for screen in played_screens("pong", 40)[-2:])
    other = set(encoder.encode(played_screens("qbert", 40)[-1]))
    assert len(now & before) > 1500 and len(now & other) < 100


def test_the_ram_set_refuses_a_screen():
    with pytest.raises(UsageError, match=r"console's RAM.*\(210, 160\).*getRAM"):
        Encoder("ram", "pong").encode(np.zeros((210, 160), np.uint8))


@pytest.mark.parametrize("features", BASELINES)
def test_a_baseline_trains_resumes_and_plays_on_either_engine(features, tmp_path):
    settings = {"features": features, "eval_episodes": 1, "episode_frames": 600}
    unbroken = paleale.train("breakout", episodes=6, out=tmp_path / "unbroken", **settings)
    for episodes in 3, 6:
        paleale.train("breakout", episodes=episodes, out=tmp_path / "resumed", **settings)
    assert checkpoint_arrays(tmp_path / "resumed") == checkpoint_arrays(unbroken.path)
    assert np.load(unbroken.path / "checkpoint.npz")["weights"].any()
    assert paleale.evaluate(unbroken.path, engine="ale").episodes == unbroken.evaluation.episodes
    assert paleale.verify(run=unbroken.path, frames=50)[0].difference is None


def test_the_wrapper_reads_ram_whatever_the_observation():
    env = paleale.FeatureObservation(gymnasium.make("PaleALE/Pong-v5"), "ram")
    ids, _ = env.reset(seed=0)
    assert set(ids) == set(Encoder("ram", "pong").encode(env.unwrapped.ale.getRAM()))
