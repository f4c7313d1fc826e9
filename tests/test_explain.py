"""Reading an agent: contributions, `explain` and the overlay."""

import json
from itertools import islice

import naive
import numpy as np
import pytest
from helpers import contents, played_screens
from imageio_ffmpeg import count_frames_and_secs
from PIL import Image, ImageSequence

import paleale
from paleale.atari.games import find_game
from paleale.experiments.evaluation import open_run
from paleale.experiments.moments import moments
from paleale.experiments.play import EVALUATION, Series
from paleale.features.layout import Layout
from paleale.visuals.overlay import Overlay


@pytest.fixture(scope="module")
def pong(tmp_path_factory):
    settings = {"protocol": "liang2016-minimal", "frames": "200k", "eval_episodes": 1}
    return paleale.train("pong", out=tmp_path_factory.mktemp("pong"), **settings)


def played(run, count=None):
    agent, settings = open_run(run.path)
    return agent, list(islice(moments(agent, Series(settings, EVALUATION)), count))


def test_contributions_are_the_saved_weights_and_sum_to_the_values(pong):
    agent, encoder = paleale.load(pong.path), paleale.Encoder("blob-prost", "pong")
    with np.load(pong.path / "checkpoint.npz") as saved:
        stored = dict(zip(saved["ids"].tolist(), saved["weights"][2:], strict=True))
    for screen in [*played_screens("pong", 60)[-20:], played_screens("qbert", 30)[-1]]:
        ids, weights, bias = agent.contributions(screen)
        assert sorted(ids) == sorted(encoder.encode(screen))
        assert (weights == [stored.get(feature, np.zeros(6)) for feature in ids.tolist()]).all()
        assert bias + weights.sum(axis=0) == pytest.approx(agent.observe(screen), abs=1e-9)
        assert sorted(agent.contributions().ids) == sorted(ids)


@pytest.mark.parametrize("ids", [[-1], [114_702_400], [0.5], "a"])
def test_bad_ids_are_refused(pong, ids):
    with pytest.raises(paleale.UsageError, match="Feature ids are whole numbers"):
        paleale.load(pong.path).weights(ids)


@pytest.mark.parametrize("in_time", [False, True])
@pytest.mark.parametrize(("first", "second"), [(0, 3), (3, 1), (2, 2)])
def test_a_map_holds_each_offsets_id(first, second, in_time):
    layout = Layout.checked("b-prost", 210, 40, 70, 6, 4)
    ids = layout.ids_by_offset(first, second, in_time)
    assert ids.shape == (5, 7)
    for (row, column), feature in np.ndenumerate(ids):
        kind, colours, _, offset, _ = layout.describe(feature)
        forwards, backwards = (
            ((first, second), (column - 3, row - 2)),
            ((second, first), (3 - column, 2 - row)),
        )
        assert kind == ("time" if in_time else "space")
        assert (colours, offset) in ([forwards] if in_time else [forwards, backwards])


def test_every_active_feature_is_located_between_its_blobs(pong):
    agent, (*_, before, now) = played(pong, 40)
    earlier, blobs = (naive.blob_primitives(moment.screen, None, (4, 7)) for moment in (before, now))
    assert now.primitives == blobs and now.earlier == earlier != blobs
    for feature in map(agent.describe, now.terms.ids):
        places = now.locate(feature)
        assert tuple(place.colour for place in places) == feature.colours
        assert places[0] in (earlier if feature.kind == "time" else blobs) and places[-1] in blobs
        if feature.offset:
            assert tuple(np.subtract(places[1], places[0])[1:]) == feature.offset


def test_in_pong_it_shows_the_ball_against_the_paddle(cli, pong, tmp_path):
    before = contents(pong.path)
    found = json.loads(cli("explain", pong.path, "--out", tmp_path / "a.png", "--json")[1])
    green_paddle, white_ball, blurred_ball = 100, 7, 5
    assert found["pair"] in ([green_paddle, white_ball], [green_paddle, blurred_ball])
    assert Image.open(tmp_path / "a.png").size[0] == 1600 and contents(pong.path) == before

    agent, episode = played(pong)
    distinct = np.unique(agent.weights(np.unique(np.concatenate([m.terms.ids for m in episode]))), axis=0)
    largest = np.sort(np.abs(distinct).max(axis=1))[::-1][:8]
    assert [np.abs(seen["weights"]).max() for seen in found["strongest"]] == largest.tolist()


def test_a_chosen_pair_and_action(cli, refused, pong, tmp_path):
    out = "--out", tmp_path / "a.svg"
    assert "(28, 127)" in cli("explain", pong.path, *out, "--pair", "28, 127", "--action", "right")[1]
    assert "RIGHT minus the mean" in (tmp_path / "a.svg").read_text()
    assert "two colours" in refused("explain", pong.path, *out, "--pair", "5")
    assert "between 0 and 127" in refused("explain", pong.path, *out, "--pair", "5,128")
    assert "RIGHTFIRE" in refused("explain", pong.path, *out, "--action", "UP")
    assert ".png" in refused("explain", pong.path, "--out", tmp_path / "a.gif")


def test_an_overlay_film_shows_the_same_episode_and_marks_every_blob(cli, pong, tmp_path):
    arguments = "watch", pong.path, "--overlay", "--frames", 200, "--out"
    assert cli(*arguments, tmp_path / "a.gif")[0] == cli(*arguments, tmp_path / "a.mp4")[0] == 0
    assert count_frames_and_secs(tmp_path / "a.mp4")[0] == 41
    agent, episode = played(pong, 41)
    overlay = Overlay(agent, find_game("pong"))
    with Image.open(tmp_path / "a.gif") as film:
        for moment, picture in zip(episode, ImageSequence.Iterator(film), strict=True):
            drawn = overlay.draw(moment)
            assert (np.asarray(picture.convert("RGB")) == overlay.palette[drawn]).all()
            assert (drawn[::2, :480:3] == moment.screen & 0xFE).all()
            assert {2 * blob.colour for blob in moment.primitives} <= set(np.unique(drawn[:, 480:960]))


@pytest.mark.parametrize(
    ("features", "game", "pairs"),
    [
        ("basic", "breakout", False),
        ("b-pros", "air_raid", True),
        ("bass", "breakout", False),
        ("ram", "breakout", False),
        ("lsh", "breakout", False),
        ("blob-prost", "montezuma_revenge", True),  # It finds no reward, so every weight is 0.
    ],
)
def test_every_feature_set_can_be_read(features, game, pairs, tmp_path):
    run = paleale.train(
        game, features=features, episodes=3, episode_frames=500, eval_episodes=0, out=tmp_path
    )
    explanation = paleale.explain(run.path, tmp_path / "a.png")
    assert (explanation.pair is not None) == pairs
    assert bool(explanation.strongest) == any(episode.score for episode in run.training)
    assert json.loads(json.dumps(explanation.to_dict()))["features"] == features
    assert paleale.watch(run.path, tmp_path / "a.gif", overlay=True, frames=50).frames == 50
    assert Image.open(tmp_path / "a.gif").height == 2 * find_game(game).height
    if not pairs:
        with pytest.raises(paleale.UsageError, match="no pairs by offset"):
            paleale.explain(run.path, None, pair=(0, 1))
