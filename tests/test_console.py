"""The native console against ale-py, on the games."""

import pickle
import zlib

import numpy as np
import pytest

import paleale
from paleale.atari.ale_engine import load_ale
from paleale.atari.games import GAMES
from paleale.atari.native.machine import STATE_TYPE
from paleale.envs.interface import NativeInterface
from paleale.experiments import verification
from paleale.experiments.verification import compare_engines


@pytest.mark.parametrize("game", GAMES)
def test_every_frame_equals_ale_pys(game):
    verdict = compare_engines(game, frames=1500, episode_frames=1100)
    assert (verdict.difference, verdict.frames) == (None, 1500)


@pytest.mark.parametrize("game", GAMES)
def test_the_games_facts_and_rules_equal_ale_pys(game):
    """Random play seldom wins or reaches a high score, so RAM is scrambled to get there."""
    game, rng = GAMES[game], np.random.default_rng(0)
    ale = load_ale(game.rom_path)
    assert tuple(action.value for action in ale.getMinimalActionSet()) == game.minimal_actions
    assert tuple(ale.getScreenDims()) == (game.height, 160)
    native = NativeInterface(ale, game)
    for _ in range(4):
        for _ in range(15):
            place, value = int(rng.integers(128)), int(rng.integers(256))
            ale.setRAM(place, value), native.setRAM(place, value)
            first, second = ((side.act(1), side.game_over(), side.lives()) for side in (ale, native))
            if ale.getRAM().tobytes() != native.getRAM().tobytes():
                pytest.fail(f"RAM differs after byte {place} became {value}")
            assert first == second
        ale.reset_game(), native.reset_game()


def test_verify_reports_the_first_difference(monkeypatch):
    class Faulty(NativeInterface):
        def act(self, action):
            reward = super().act(action)
            if self.getEpisodeFrameNumber() == 7:
                self.setRAM(3, self.getRAM()[3] ^ 1)
            return reward

    monkeypatch.setattr(verification, "NativeInterface", Faulty)
    verdict = compare_engines("pong", 100, 100)
    assert verdict.frames == 7
    assert verdict.difference.startswith("RAM[3] is") and verdict.difference.endswith("frame 7 of episode 1")


def history(engine, seed, decisions=40):
    record = []
    for step, action in enumerate(np.random.default_rng(seed).integers(0, 18, decisions).tolist()):
        if step == 30:
            engine.reset()
        result = engine.play(bytes([action]) * (1 + step % 5), step % 3)
        record.append((result, engine.ram().tobytes(), engine.last_two_screens().tobytes(), engine.lives()))
    return record


@pytest.mark.parametrize(
    "game", ["qbert", "tetris", "tic_tac_toe_3d", "pitfall2", "klax", "montezuma_revenge", "pong", "air_raid"]
)
def test_snapshots_are_exact_where_ale_pys_are_not(game):
    engine, other = paleale.open_engine(game), paleale.open_engine(game, console_seed=1)
    for seed in range(6):
        saved, copies = engine.save(), [engine.copy(), pickle.loads(pickle.dumps(engine))]
        other.restore(saved)
        expected = history(engine, seed, 10 + 8 * seed)
        assert all(history(twin, seed, 10 + 8 * seed) == expected for twin in (other, *copies))


@pytest.mark.parametrize("game", ["tic_tac_toe_3d", "video_checkers", "journey_escape", "qbert"])
def test_screens_of_undrawn_frames_are_right_despite_stale_pixels(game):
    stock, native, rng = paleale.open_engine(game, "ale"), paleale.open_engine(game), np.random.default_rng(1)
    for _ in range(500):
        actions = bytes([rng.choice(stock.game.minimal_actions)]) * int(rng.integers(1, 9))
        assert stock.play(actions, 2) == native.play(actions, int(rng.integers(3)))
        if rng.random() < 0.5:
            assert sorted(map(bytes, stock.last_two_screens())) == sorted(
                map(bytes, native.last_two_screens())
            )


def test_a_bad_snapshot_or_action_leaves_the_console_as_it_was():
    engine = paleale.open_engine("pong")
    saved = engine.save()
    unsafe = bytearray(saved[:-4])
    unsafe[saved.index(engine.ram().tobytes()) + STATE_TYPE.fields["position"][1]] = 200
    for bad, message in (
        (paleale.open_engine("boxing").save(), "not a snapshot of pong"),
        (paleale.open_engine("pong", "ale").save(), "not a snapshot of pong"),
        (saved[:-1], "damaged"),
        (saved[:100] + bytes([saved[100] ^ 1]) + saved[101:], "damaged"),
        (bytes(unsafe) + zlib.crc32(unsafe).to_bytes(4, "little"), "damaged"),
    ):
        with pytest.raises(paleale.UsageError, match=message):
            engine.restore(bad)
    with pytest.raises(paleale.UsageError, match="from 0 to 17"):
        engine.play(bytes([1, 18]), 0)
    assert engine.save() == saved
