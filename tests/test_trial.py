"""Training, resuming and saved agents, from Python."""

import errno
import json
import os
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest
from helpers import checkpoint_arrays, contents, episodes_in, played_screens, start_command, wait_until
from naive import DenseSarsa

import paleale
from paleale.experiments import trainer as trainers
from paleale.experiments.run_folder import read_episodes
from paleale.experiments.settings import Settings
from paleale.experiments.trainer import Trainer
from paleale.learning.index import BIAS, FIRST_FEATURE

# Its start depends on the console's history, and sticky actions add a generator to keep.
SMALL = {"game": "assault", "sticky": 0.25, "episode_frames": 600, "actions": "minimal", "eval_episodes": 2}
FLAGS = ["assault", "--sticky", 0.25, "--episode-frames", 600, "--actions", "minimal", "--eval-episodes", 2]


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    return paleale.train(**SMALL, frames=40_000, out=tmp_path_factory.mktemp("unbroken"))


@pytest.fixture
def stored(unbroken, tmp_path):
    return shutil.copytree(unbroken.path, tmp_path / "run")


def assert_same_run(folder, unbroken, leave_out=()):
    for name in "episodes.csv", "evaluation.csv":
        assert (folder / name).read_text() == (unbroken.path / name).read_text()
    assert checkpoint_arrays(folder, leave_out) == checkpoint_arrays(unbroken.path, leave_out)


def test_a_run_folder(unbroken):
    header, *rows = (unbroken.path / "episodes.csv").read_text().splitlines()
    assert header.startswith("episode,frames,total_frames,score")
    table = np.array([row.split(",") for row in rows], int)
    assert table[:, 0].tolist() == list(range(1, unbroken.episodes + 1))
    assert table[:, 2].tolist() == table[:, 1].cumsum().tolist()
    assert table[-2, 2] < 40_000 <= table[-1, 2] == unbroken.frames
    noops = (600 - table[:, 1]) / 5
    assert set(noops) <= set(range(1, 25)) and len(set(noops)) > 15
    record = json.loads((unbroken.path / "run.json").read_text())
    assert (record["format"], record["ale_py"], record["paleale"]) == (1, "0.12.1", paleale.__version__)
    assert record["rom_md5"] == paleale.games("assault")[0].md5 and record["settings"]["lambda"] == 0.9
    assert (unbroken.path / "curve.png").read_bytes().startswith(b"\x89PNG")


def test_the_whole_loop_equals_the_dense_equations():
    given = {"game": "skiing", "features": "b-prost", "tile_width": 80, "tile_height": 110, "colours": 4}
    trainer = Trainer(
        Settings.of(given | {"episode_frames": 500, "trace_cutoff": 0}), np.zeros((210, 160), np.uint8)
    )
    encoder = paleale.Encoder(
        "b-prost", "skiing", background=trainer.encoder.background, tile_width=80, tile_height=110, colours=4
    )
    episodes, twin = trainer.series.episodes, DenseSarsa(encoder.size, 18, 0.5, 0.99, 0.9)
    step, steps = episodes.step, []

    def recording_step(action):
        screen = episodes.screen.copy()
        reward = step(action)
        if started:  # The no-op start is not learned from.
            steps.append((encoder.encode(screen).tolist(), action, reward))
        return reward

    def recording_begin(*arguments, begin=trainer.learner.begin):
        nonlocal started
        started = True
        return begin(*arguments)

    episodes.step, trainer.learner.begin = recording_step, recording_begin
    for _ in range(3):
        started = False
        encoder.reset(), steps.clear(), trainer.play_episode()
        for (active, action, reward), following in zip(steps, [*steps[1:], (None, None)], strict=True):
            twin.update(active, action, reward, *following[:2])
    assert np.abs(twin.weights).max() > 0.01
    learned = trainer.learner.weights()
    np.testing.assert_allclose(learned[FIRST_FEATURE:], twin.weights[trainer.index.ids() + 1], atol=2e-6)
    np.testing.assert_allclose(learned[BIAS], twin.weights[0], atol=2e-6)


def test_pong_is_learned(tmp_path):
    run = paleale.train("pong", protocol="liang2016-minimal", frames="1M", eval_episodes=3, out=tmp_path)
    assert np.mean([episode.score for episode in run.training[:10]]) < -19
    assert np.mean([episode.score for episode in run.training[-20:]]) > -10
    assert run.eval_mean > -19


def test_both_engines_give_the_same_run_and_play_each_others_agents(unbroken, tmp_path):
    paleale.train(**SMALL, frames=15_000, engine="ale", out=tmp_path)
    assert paleale.train(**SMALL, frames=40_000, out=tmp_path).settings.engine == "ale"
    assert_same_run(tmp_path, unbroken, leave_out=("console", "settings"))
    assert paleale.evaluate(tmp_path, engine="native").episodes == unbroken.evaluation.episodes


def test_a_larger_budget_extends_a_finished_run(unbroken, tmp_path):
    for frames in 1, 9_000, 9_000, 40_000:
        paleale.train(**SMALL, frames=frames, out=tmp_path)
    assert_same_run(tmp_path, unbroken)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_the_run(unbroken, tmp_path, number):
    process = start_command("train", *FLAGS, "--frames", "1M", "--out", tmp_path)
    wait_until(lambda: episodes_in(tmp_path) > 3)
    process.send_signal(number)
    assert "The same command continues" in process.communicate()[1]
    assert process.returncode == 128 + number
    with np.load(tmp_path / "checkpoint.npz") as saved:
        assert len(saved["episodes"]) == episodes_in(tmp_path) - 1
    paleale.train(**SMALL, frames=40_000, out=tmp_path)
    assert_same_run(tmp_path, unbroken)


def test_a_run_killed_at_any_moment_ends_the_same(unbroken, tmp_path):
    moments = (
        lambda: (tmp_path / "run.json").exists(),
        lambda: episodes_in(tmp_path) > 10 and any(tmp_path.glob(".draft-*checkpoint*")),
        lambda: episodes_in(tmp_path) > 30,
        lambda: episodes_in(tmp_path) > 50 and any(tmp_path.glob(".draft-*checkpoint*")),
    )
    for moment in moments:
        with start_command(
            "train", *FLAGS, "--frames", "40k", "--checkpoint-seconds", 0.02, "--out", tmp_path
        ) as process:
            wait_until(lambda: moment() or process.poll() is not None)  # noqa: B023
            process.kill()
    with (tmp_path / "episodes.csv").open("a") as file:
        file.write("99,12")
    paleale.train(**SMALL, frames=40_000, out=tmp_path)
    assert_same_run(tmp_path, unbroken)
    assert not any(tmp_path.glob(".draft-*"))


def test_a_second_process_is_turned_away(tmp_path):
    with start_command("train", *FLAGS, "--out", tmp_path) as process:
        try:
            wait_until(lambda: episodes_in(tmp_path) > 1)
            with pytest.raises(paleale.UsageError, match="Another process"):
                paleale.train(**SMALL, out=tmp_path)
        finally:
            process.kill()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seed": 1}, "its seed is 0, not 1"),
        ({"game": "pong"}, "its game is assault, not pong"),
        ({"engine": "ale"}, "its engine is native, not ale"),
        ({"frames": 20_000}, "past this budget"),
    ],
)
def test_a_folder_with_another_run_is_left_alone(stored, change, message):
    before = contents(stored)
    with pytest.raises(paleale.UsageError, match=message):
        paleale.train(**SMALL | {"frames": 50_000} | change, out=stored)
    assert contents(stored) == before


def test_a_folder_with_other_files_is_left_alone(tmp_path):
    (tmp_path / "episodes.csv").write_text("mine")
    with pytest.raises(paleale.UsageError, match="holds files but no run"):
        paleale.train(**SMALL, out=tmp_path)
    assert contents(tmp_path) == {"episodes.csv": b"mine"}


def test_damage_anywhere_in_a_checkpoint_is_reported_or_harmless(tmp_path):
    tiny = {"game": "pong", "episodes": 1, "episode_frames": 200, "eval_episodes": 0, "out": tmp_path}
    run = paleale.train(**tiny)
    path, rng = tmp_path / "checkpoint.npz", np.random.default_rng(0)
    whole, weights = path.read_bytes(), Trainer.resume(run.settings, path).learner.weights().tobytes()
    places = [*range(0, 200, 7), *rng.integers(0, len(whole), 20), *range(len(whole) - 450, len(whole), 5)]
    reported = 0
    for damaged in b"", whole[:-30], *(whole[:i] + bytes([whole[i] ^ 0x41]) + whole[i + 1 :] for i in places):
        path.write_bytes(damaged)
        try:
            assert Trainer.resume(run.settings, path).learner.weights().tobytes() == weights
        except paleale.UsageError as error:
            reported += "is damaged" in str(error)
    assert reported > len(places) // 2
    path.write_bytes(whole[:-30])
    before = contents(tmp_path)
    with pytest.raises(paleale.UsageError, match="is damaged"):
        paleale.train(**tiny)
    assert contents(tmp_path) == before


def test_loading_never_runs_code(stored, tmp_path):
    class Trap:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    with np.load(stored / "checkpoint.npz") as saved:
        arrays = dict(saved)
    np.savez(stored / "checkpoint.npz", **arrays | {"ids": np.array([Trap()])})
    with pytest.raises(paleale.UsageError, match="is damaged"):
        paleale.load(stored)
    assert not (tmp_path / "ran").exists()


def test_a_full_disk_loses_nothing(unbroken, tmp_path, monkeypatch):
    paleale.train(**SMALL, frames=9_000, out=tmp_path)
    before = contents(tmp_path)

    def fill_up(path, **arrays):
        path.write_bytes(b"half")
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(np, "savez", fill_up)
        with pytest.raises(paleale.PalealeError, match=r"checkpoint\.npz: No space left"):
            paleale.train(**SMALL, frames=40_000, out=tmp_path)
    after = contents(tmp_path)
    assert after.keys() - before.keys() == {"failure.txt", "progress.json"} and after.keys() > before.keys()
    assert all(after[name] == before[name] for name in ("checkpoint.npz", "evaluation.csv"))
    paleale.train(**SMALL, frames=40_000, out=tmp_path)
    assert_same_run(tmp_path, unbroken)


def test_evaluation_repeats_and_changes_nothing(unbroken):
    before = contents(unbroken.path)
    again = paleale.evaluate(unbroken.path, 5)
    assert again.episodes[:2] == unbroken.evaluation.episodes and len(again.episodes) == 5
    assert again.mean == sum(again.scores) / 5
    assert paleale.evaluate(unbroken.path, 5, seed=1).episodes != again.episodes
    other = paleale.evaluate(unbroken.path, 1, protocol="bellemare2013").settings
    assert (other.noops, other.sticky, other.episode_frames, other.actions) == (0, 0, 18_000, "minimal")
    assert contents(unbroken.path) == before


def test_a_saved_agents_values_are_sums_of_its_weights(unbroken):
    agent, encoder = paleale.load(unbroken.path), paleale.Encoder("blob-prost", "assault")
    with np.load(unbroken.path / "checkpoint.npz") as saved:
        weights = saved["weights"].astype(float)
        rows = dict(zip(saved["ids"].tolist(), weights[FIRST_FEATURE:], strict=True))
    agent.epsilon, screens = 0, played_screens("assault", 150)
    for number, screen in enumerate(screens):
        if number == 100:
            agent.reset(), encoder.reset()
        expected = weights[BIAS] + sum(rows.get(feature, 0) for feature in encoder.encode(screen).tolist())
        agent.q_values(screens[0])
        np.testing.assert_allclose(agent.q_values(screen), expected, atol=1e-9)
        if number % 2:
            assert expected[agent.actions.index(agent.act(screen))] >= expected.max() - 1e-6
        else:
            np.testing.assert_allclose(agent.observe(screen), expected, atol=1e-9)
    assert agent.features_seen == unbroken.features_seen == len(rows)


def test_a_saved_agent_carries_its_background(tmp_path, monkeypatch):
    background = played_screens("pooyan", 30)[-1]
    given = {
        "game": "pooyan",
        "features": "b-pros",
        "episode_frames": 400,
        "eval_episodes": 1,
        "out": tmp_path,
    }
    monkeypatch.setattr(trainers, "game_background", lambda *_: background)
    paleale.train(**given, episodes=2)
    monkeypatch.delattr(trainers, "game_background")
    run = paleale.train(**given, episodes=3)
    assert checkpoint_arrays(tmp_path)["background"] == background.tobytes()
    assert paleale.evaluate(tmp_path).episodes == run.evaluation.episodes


@pytest.mark.parametrize(
    ("protocol", "expected"),
    [
        ("liang2016", ("full", 24, 0, 200_000_000, None, 499)),
        ("liang2016-minimal", ("minimal", 24, 0, 200_000_000, None, 499)),
        ("bellemare2013", ("full", 0, 0, None, 5000, 499)),
        ("machado2018", ("full", 0, 0.25, 200_000_000, None, 0)),
    ],
)
def test_protocols(protocol, expected):
    s = Settings.of({"game": "pong", "protocol": protocol})
    assert (s.actions, s.noops, s.sticky, s.frames, s.episodes, s.eval_episodes) == expected
    assert (s.frame_skip, s.episode_frames, s.averaging) == (5, 18_000, True)
    assert Settings.of(s.to_dict()) == s
    other_budget = Settings.of({"game": "pong", "protocol": protocol, "frames": "9M"})
    assert not other_budget.budget_spent(8_999_999, 10**6) and other_budget.budget_spent(9_000_000, 1)


def test_milestones_are_the_last_hundred_episodes_up_to_each_budget(unbroken):
    episodes = [unbroken.training[0]._make((n, 30_000, 30_000 * n, n, 1)) for n in range(1, 1700)]
    run = type(unbroken)(unbroken.path, unbroken.settings, episodes, unbroken.evaluation, 0)
    assert run.milestones == {10_000_000: np.mean(range(235, 335)), 50_000_000: np.mean(range(1568, 1668))}


def test_a_stored_run_of_format_1_opens_and_resumes_to_the_same_result(tmp_path):
    folder = shutil.copytree(Path(__file__).parent / "data" / "format-1", tmp_path / "run")
    assert paleale.evaluate(folder).episodes == read_episodes(folder / "evaluation.csv")
    settings = json.loads((folder / "run.json").read_text())["settings"] | {"episodes": 6}
    paleale.train(**settings, out=folder)
    assert_same_run(folder, paleale.train(**settings, out=tmp_path / "unbroken"))
