import copy
import pickle
import subprocess
import sys
import warnings

import ale_py
import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.wrappers import AtariPreprocessing, RecordVideo

import paleale
from paleale.envs import interface

gymnasium.register_envs(ale_py)


def both(name, **options):
    return [gymnasium.make(f"{space}/{name}-v5", **options) for space in ("ALE", "PaleALE")]


def assert_same(first, second):
    assert data_equivalence(first, second, exact=True)


def assert_same_play(stock, ours, steps, seed=0):
    """Also steps a little past each ending, where sticky actions still draw."""
    assert (stock.action_space, stock.observation_space) == (ours.action_space, ours.observation_space)
    stock.action_space.seed(1)
    if seed is not None:
        assert_same(stock.reset(seed=seed), ours.reset(seed=seed))
    past_end = 0
    for _ in range(steps):
        action = stock.action_space.sample()
        assert_same(result := stock.step(action), ours.step(action))
        past_end += np.any(result[2]) or np.any(result[3])
        if past_end == 2:
            past_end = 0
            assert_same(stock.reset(), ours.reset())


def test_every_game_is_registered_as_ale_py_registers_it():
    stock = [spec for spec in gymnasium.registry.values() if spec.namespace == "ALE"]
    assert len(stock) == 104
    for spec in stock:
        ours = gymnasium.spec(f"Pale{spec.id}")
        assert (ours.kwargs, ours.max_episode_steps) == (spec.kwargs, spec.max_episode_steps)


def test_the_id_with_a_module_needs_no_import():
    script = "import gymnasium; print(gymnasium.make('paleale:PaleALE/Pong-v5').reset(seed=0)[0].shape)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "(210, 160, 3)\n"


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("Breakout", {}),
        ("Berzerk", {"max_num_frames_per_episode": 203}),
        ("DoubleDunk", {"max_num_frames_per_episode": 150, "obs_type": "ram"}),
        ("AirRaid", {}),
        ("AirRaid", {"obs_type": "grayscale", "frameskip": 3}),
        ("Qbert", {"obs_type": "grayscale", "frameskip": 1, "max_num_frames_per_episode": 70}),
        ("Skiing", {"full_action_space": True, "repeat_action_probability": 0.9}),
        ("Pong", {"frameskip": (2, 5), "repeat_action_probability": 0.0, "mode": 0, "difficulty": 0}),
        ("JourneyEscape", {"max_num_frames_per_episode": None}),
        ("Seaquest", {"continuous": True}),
    ],
)
def test_play_equals_ale_pys_on_the_native_console(name, options):
    stock, ours = both(name, **options)
    assert_same_play(stock, ours, 400, seed=3)
    assert_same_play(stock, ours, 20, seed=2**40)
    assert ours.unwrapped.ale.native


def test_a_game_that_ends_on_its_last_allowed_frame():
    env = gymnasium.make("ALE/Breakout-v5", frameskip=1)
    env.reset(seed=0)
    while not (last := env.step(1))[2]:
        pass
    frames = last[4]["episode_frame_number"]
    stock, ours = both("Breakout", frameskip=1, max_num_frames_per_episode=frames, obs_type="ram")
    stock.reset(seed=0), ours.reset(seed=0)
    for _ in range(frames + 1):
        assert_same(stock.step(1), ours.step(1))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("Breakout", {"mode": 4}),
        ("Pong", {"difficulty": 1}),
        ("Pong", {"continuous": True}),
        ("Pong", {"sound_obs": True}),
        ("Berzerk", {"max_num_frames_per_episode": 10}),
    ],
)
def test_what_the_console_lacks_runs_on_ale_py(name, options):
    assert_same_play(*both(name, **options), 60)


def test_a_mode_set_during_play_hands_over_exactly():
    stock, ours = both("SpaceInvaders")
    assert_same_play(stock, ours, 100)
    for env in stock, ours:
        env.unwrapped.ale.setRAM(5, 9)
        env.unwrapped.ale.setMode(3)
    assert_same(stock.reset(), ours.reset())
    assert_same_play(stock, ours, 50, seed=None)
    assert not ours.unwrapped.ale.native


def test_a_handover_that_cannot_be_exact_is_refused(monkeypatch):
    monkeypatch.setattr(interface, "_LONGEST_JOURNAL", 20)
    stock, ours = both("Pong")
    assert_same_play(stock, ours, 30)
    with pytest.raises(paleale.UsageError, match="Another mode needs ale-py"):
        ours.unwrapped.ale.setMode(1)
    assert_same_play(stock, ours, 5, seed=None)


def test_states_restore_exactly_and_ale_pys_are_accepted():
    stock, ours = both("Seaquest", repeat_action_probability=0.0)
    assert_same_play(stock, ours, 50)
    state, theirs = (pickle.loads(pickle.dumps(env.unwrapped.clone_state(True))) for env in (ours, stock))
    first = [ours.step(step % 6) for step in range(60)]
    for saved in state, theirs:
        ours.unwrapped.restore_state(saved)
        assert_same([ours.step(step % 6) for step in range(60)], first)


@pytest.mark.parametrize("obs_type", ["rgb", "palette", "ram"])
def test_gymnasiums_checker_passes(obs_type):
    env = gymnasium.make("PaleALE/Pong-v5", obs_type=obs_type).unwrapped
    with warnings.catch_warnings(record=True) as complaints:
        warnings.simplefilter("always")
        check_env(env, skip_render_check=True)
    assert [str(complaint.message) for complaint in complaints] == []
    for twin in copy.deepcopy(env), pickle.loads(pickle.dumps(env)):
        assert_same(twin.reset(seed=1), env.reset(seed=1))


def test_the_palette_observation_is_ale_pys_screen():
    stock, ours = gymnasium.make("ALE/Pooyan-v5"), gymnasium.make("PaleALE/Pooyan-v5", obs_type="palette")
    stock.reset(seed=0), ours.reset(seed=0), stock.step(1)
    assert_same(ours.step(1)[0], stock.unwrapped.ale.getScreen())


@pytest.mark.parametrize("grayscale", [True, False])
def test_atari_preprocessing(grayscale):
    options = {"terminal_on_life_loss": True, "grayscale_obs": grayscale}
    assert_same_play(*(AtariPreprocessing(env, **options) for env in both("Breakout", frameskip=1)), 150)


@pytest.mark.parametrize("mode", ["sync", "async", None])
def test_vector_environments(mode):
    stock, ours = (gymnasium.make_vec(f"{space}/Breakout-v5", 2, mode) for space in ("ALE", "PaleALE"))
    try:
        assert_same_play(stock, ours, 250)
    finally:
        stock.close(), ours.close()


def test_video_recording(tmp_path):
    pytest.importorskip("moviepy")  # Not a test dependency, because it would hold Pillow back.
    stock, ours = both("Pong", render_mode="rgb_array")
    ours = RecordVideo(ours, str(tmp_path / "films"), episode_trigger=lambda _: True, disable_logger=True)
    assert_same_play(stock, ours, 10)
    assert_same(ours.recorded_frames[-1], stock.render())
    ours.close()
    assert next(tmp_path.glob("films/*.mp4")).stat().st_size > 1000


def test_the_feature_wrapper_observes_the_encoders_ids():
    stock, ours = (paleale.FeatureObservation(env, reach=3) for env in both("Asterix"))
    assert_same_play(stock, ours, 20)
    encoder, ale = paleale.Encoder("blob-prost", "asterix", reach=3), ours.unwrapped.ale
    assert ours.reset()[0].tolist() == sorted(encoder.encode(ale.getScreen()))
    observation = ours.step(0)[0]
    assert observation.tolist() == sorted(encoder.encode(ale.getScreen()))
    assert observation in ours.observation_space
    with pytest.raises(paleale.UsageError, match="needs an Atari environment"):
        paleale.FeatureObservation(gymnasium.make("CartPole-v1"))


def test_a_wrong_buffer_never_reaches_a_kernel():
    with pytest.raises(ValueError, match="shape"):
        gymnasium.make("PaleALE/Pong-v5").unwrapped.ale.getScreenRGB(np.zeros((10, 10, 3), np.uint8))
