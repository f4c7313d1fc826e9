"""What is written once above the engines."""

import naive
import numpy as np
import pytest

import paleale
from paleale.atari.ale_engine import load_ale
from paleale.atari.averaging import Averager
from paleale.atari.episodes import EpisodeRules, Episodes
from paleale.atari.games import find_game
from paleale.atari.palette import colours, grey_table, rgb_table
from paleale.atari.sticky import StickyActions
from paleale.envs.pictures import picture

engines = pytest.mark.parametrize("engine", ["ale", "native"])


@engines
@pytest.mark.parametrize(("game", "sticky"), [("breakout", 0.25), ("seaquest", 0.9), ("boxing", 0.0)])
def test_frame_skip_and_sticky_actions_equal_ale_pys(engine, game, sticky):
    ale = load_ale(find_game(game).rom_path, frame_skip=5, repeat_action_probability=sticky, random_seed=77)
    episodes = Episodes(paleale.open_engine(game, engine), EpisodeRules(sticky=sticky, averaging=False), 77)
    for action in np.random.default_rng(0).integers(0, 18, 700).tolist():
        if episodes.done:
            episodes.reset(), ale.reset_game()
        assert episodes.step(action) == ale.act(action)
        assert (episodes.screen == ale.getScreen()).all()
        assert (episodes.done, episodes.frames) == (ale.game_over(), ale.getEpisodeFrameNumber())


@engines
@pytest.mark.parametrize("game", ["asteroids", "pacman", "breakout"])
def test_averaging_equals_ale_pys_on_single_frames(engine, game):
    ale = load_ale(find_game(game).rom_path, color_averaging=True)
    episodes = Episodes(paleale.open_engine(game, engine), EpisodeRules())
    ale.reset_game()
    assert (episodes.reset() == episodes.engine.screen()).all()
    for _ in range(130):
        episodes.step(1)
        for _ in range(5):
            ale.act(1)
        assert (episodes.screen == ale.getScreen()).all()


@pytest.mark.parametrize("television", ["NTSC", "PAL"])
def test_averaging_equals_its_definition_on_any_bytes(television):
    frames = np.random.default_rng(0).integers(0, 256, (2, 8, 160), np.uint8)
    frames[1, :2], frames[:, 4], frames[0, 6] = frames[0, :2], frames[:, 3], frames[0, 5]
    palette = colours(television).tolist()
    expected = [naive.blend(a, b, palette) for a, b in zip(*frames.reshape(2, -1).tolist(), strict=True)]
    assert Averager(television, 8)(frames).ravel().tolist() == expected


def test_pictures_equal_a_plain_look_up():
    screen = np.random.default_rng(0).integers(0, 256, (9, 160), np.uint8)
    screen[3:6], screen[8, 40:] = screen[2], screen[7, 40:]
    assert (picture(screen, "PAL", 3) == rgb_table("PAL")[screen]).all()
    assert (picture(screen, "PAL", 1) == grey_table("PAL")[screen]).all()


@engines
def test_no_ops_count_toward_the_cap_but_not_the_frames_or_score(engine):
    episodes = Episodes(paleale.open_engine("skiing", engine), EpisodeRules(episode_frames=103))
    episodes.reset(noops=12)
    assert (episodes.frames, episodes.score) == (0, 0)
    rewards = []
    while not episodes.done:
        rewards.append(episodes.step(0))
    assert (episodes.frames, episodes.decisions, episodes.game_over) == (43, 9, False)
    assert episodes.score == sum(rewards) < 0


def test_sticky_draws_continue_from_a_save():
    first, second = StickyActions(0.5, 1), StickyActions(0.5, 2)
    first.play(0, 1000)
    second.restore(first.save())
    assert all(first.play(step % 18, 7) == second.play(step % 18, 7) for step in range(1000))


@pytest.mark.parametrize(
    "game",
    [
        "assault",
        "solaris",
        "yars_revenge",
        "pitfall2",
        "klax",
        "tic_tac_toe_3d",
        "video_checkers",
        "qbert",
        "tetris",
    ],
)
def test_on_ale_py_restore_then_reset_continues_exactly(game):
    """The last three are stopped in an unfinished frame, which ale-py's snapshots forget."""
    native, unbroken = paleale.open_engine(game), paleale.open_engine(game, "ale")
    for action in np.random.default_rng(0).choice(native.game.minimal_actions, 600).repeat(5).tolist():
        if native.console["mid_frame"]:
            break
        native.play(bytes([action]), 0), unbroken.play(bytes([action]), 0)
    assert native.console["mid_frame"] == (game in ("tic_tac_toe_3d", "qbert", "tetris"))
    resumed = unbroken.copy()
    for engine in unbroken, resumed:
        engine.reset()
    assert resumed.save() == unbroken.save()
    assert (resumed.screen() == unbroken.screen()).all()


@engines
def test_the_consoles_seed_is_a_setting(engine):
    rams = [paleale.open_engine("solaris", engine, seed).ram().tolist() for seed in (0, 1)]
    assert (
        rams[0] != rams[1] == load_ale(find_game("solaris").rom_path, system_random_seed=1).getRAM().tolist()
    )
