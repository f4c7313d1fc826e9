import copy
import pickle

import naive
import numpy as np
import pytest
from helpers import played_rams, played_screens, scribbles

from paleale import Encoder, UsageError
from paleale.atari.engine import open_engine
from paleale.atari.episodes import EpisodeRules, Episodes
from paleale.atari.games import find_game
from paleale.features import background as backgrounds

BLACK = np.zeros((210, 160), np.uint8)


def assert_matches_oracle(encoder, screens):
    layout, earlier = encoder.layout, set()
    tile = layout.tile_width, layout.tile_height
    for screen in screens:
        if layout.name == "blob-prost":
            now = naive.blob_primitives(screen, encoder.background, tile, layout.colours, layout.reach)
        else:
            now = naive.tile_primitives(screen, encoder.background, tile, layout.colours)
        ids = encoder.encode(screen).tolist()
        expected = naive.features(layout.name, now, earlier)
        assert len(ids) == len(expected)
        assert {encoder.describe(feature)[:4] for feature in ids} == expected
        earlier = now


@pytest.mark.parametrize(
    ("features", "size"),
    [
        ("basic", 28_672),
        ("b-pros", 6_885_440),
        ("b-prost", 20_598_848),
        ("blob-prost", 114_702_400),
        ("bass", 1_606_528),
        ("ram", 524_800),
        ("lsh", 100_000),
    ],
)
def test_sizes_are_the_papers(features, size):
    assert Encoder(features, "pong", background=BLACK).size == size


@pytest.mark.parametrize(
    "game",
    [
        *(
            "pong",
            "asterix",
            "qbert",
            "enduro",
            "space_invaders",
            "seaquest",
            "alien",
            "battle_zone",
        ),
        *("ms_pacman", "yars_revenge", "air_raid", "carnival", "pooyan", "journey_escape"),
    ],
)
def test_real_screens_match_the_oracle(game):
    screens = played_screens(game, 120, averaging=game != "air_raid")
    assert_matches_oracle(Encoder("blob-prost", game), [screens[20], *screens[-2:]])
    assert_matches_oracle(Encoder("b-prost", game, background=screens[60]), [screens[20], *screens[-2:]])


@pytest.mark.parametrize("seed", range(24))
def test_generated_screens_match_the_oracle_under_any_settings(seed):
    rng = np.random.default_rng(seed)
    game = find_game(["pong", "adventure", "carnival"][seed % 3])
    features = ["blob-prost", "b-prost", "blob-prost", "b-pros", "blob-prost", "basic"][seed // 4]
    blobs = features == "blob-prost"
    encoder = Encoder(
        features,
        game.name,
        background=None if blobs and seed % 2 else np.zeros((game.height, 160), np.uint8),
        tile_width=rng.choice([2, 3, 4, 7, 160] if blobs else [7, 10, 33, 160]),
        tile_height=rng.choice([2, 7, 11, 250] if blobs else [9, 15, 64]),
        reach=[1, 2, 5, 6, 13, 32][seed % 6],
        colours=rng.choice([2, 8, 16, 64, 128, 128]),
    )
    assert_matches_oracle(encoder, scribbles(rng, game.height, 4))


def test_the_most_blobs_that_a_screen_can_hold():
    dots = np.zeros((250, 160), np.uint8)
    dots[::2, ::2] = 2
    encoder = Encoder("blob-prost", "adventure", reach=1, tile_width=40, tile_height=50)
    assert_matches_oracle(encoder, [dots, dots[::-1, ::-1]])


@pytest.mark.parametrize(("gap", "blobs"), [(6, 1), (7, 2)])
def test_pixels_six_apart_are_one_blob(gap, blobs):
    screen = BLACK.copy()
    screen[50, 50] = screen[50 + gap, 50 - gap] = 8
    encoder = Encoder("blob-prost", "pong")
    described = [encoder.describe(feature) for feature in encoder.encode(screen)]
    assert sum(kind == "blob" and colours == (4,) for kind, colours, *_ in described) == blobs


@pytest.mark.parametrize("features", ["b-prost", "bass", "lsh"])
def test_every_id_means_something_else(features):
    encoder = Encoder(features, "pong", background=BLACK, tile_width=60, tile_height=80, colours=4)
    assert len({encoder.describe(feature) for feature in range(encoder.size)}) == encoder.size
    with pytest.raises(UsageError, match="feature id must be between"):
        encoder.describe(encoder.size)


def observations(features, game, count):
    return played_rams(game, count) if features == "ram" else played_screens(game, count)


@pytest.mark.parametrize("features", ["blob-prost", "bass", "ram", "lsh"])
def test_changes_add_up_to_the_whole_set(features):
    whole, stepwise = (Encoder(features, "asterix", background=BLACK) for _ in range(2))
    active = set()
    for number, screen in enumerate(observations(features, "asterix", 40)):
        if number == 30:
            whole.reset(), stepwise.reset(), active.clear()
            assert not stepwise.active().size
        ids, on, off = stepwise.changes(screen)
        turned_on, turned_off = ids[:on].tolist(), ids[on : on + off].tolist()
        assert active.isdisjoint(turned_on) and active.issuperset(turned_off)
        assert len({*turned_on, *turned_off}) == on + off
        active ^= {*turned_on, *turned_off}
        assert active == set(whole.encode(screen).tolist()) == set(stepwise.active().tolist())


@pytest.mark.parametrize("features", ["blob-prost", "bass", "ram", "lsh"])
def test_a_planner_can_name_the_previous_screen_or_copy_the_encoder(features):
    first, second, third = observations(features, "asterix", 60)[-3:]
    encoder = Encoder(features, "asterix", background=BLACK)
    encoder.encode(first)
    copies = copy.deepcopy(encoder), pickle.loads(pickle.dumps(encoder))
    expected = set(encoder.encode(second))
    encoder.encode(third)
    assert set(encoder.encode(second, previous=first)) == expected
    assert all(set(duplicate.encode(second)) == expected for duplicate in copies)


def test_any_memory_layout_is_read_right():
    screen = played_screens("pong", 40)[-1]
    frozen = screen.copy()
    frozen.flags.writeable = False
    expected = set(Encoder("blob-prost", "pong").encode(screen))
    for variant in np.asfortranarray(screen), screen.repeat(2, axis=1)[:, ::2], frozen:
        assert set(Encoder("blob-prost", "pong").encode(variant)) == expected


@pytest.mark.parametrize(
    ("screen", "message"),
    [
        (np.zeros((210, 160, 3), np.uint8), "RGB image"),
        (np.zeros((250, 160), np.uint8), r"shape \(250, 160\).*\(210, 160\)"),
        (np.zeros((210, 160)), "float64"),
        (None, "object"),
    ],
)
def test_a_wrong_screen_is_refused(screen, message):
    with pytest.raises(UsageError, match=message):
        Encoder("blob-prost", "pong").encode(screen)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"tile_width": 0}, "tile_width must be between"),
        ({"reach": 33}, "reach must be between"),
        ({"colours": 100}, "colours must be 2, 4"),
        ({"tile_width": 1, "tile_height": 1}, "larger tiles"),
        ({"background": np.zeros((3, 3), np.uint8)}, "The background is"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(UsageError, match=message):
        Encoder("blob-prost", "pong", **settings)


def test_the_background_is_each_pixels_commonest_value():
    game = find_game("enduro")
    episodes = Episodes(open_engine(game, "ale"), EpisodeRules())
    episodes.reset()
    screens = []
    for action in np.random.RandomState(0).choice(game.minimal_actions, 50):
        episodes.step(action)
        screens.append(episodes.screen.copy())
    expected = np.apply_along_axis(lambda values: np.bincount(values).argmax(), 0, np.array(screens))
    assert (backgrounds.estimate_background(game, True, "ale", 50) == expected).all()


def test_the_background_is_cached_and_a_damaged_cache_is_replaced(tmp_path, monkeypatch):
    estimates = []
    monkeypatch.setenv("PALEALE_CACHE", str(tmp_path))
    monkeypatch.setattr(
        backgrounds, "estimate_background", lambda *given: estimates.append(given) or BLACK + 4
    )
    for _ in range(2):
        assert (Encoder("basic", "pong").background == 4).all()
    assert len(estimates) == 1
    (cached,) = tmp_path.glob("backgrounds/*")
    cached.write_bytes(cached.read_bytes().replace(b"\4" * 9, b"\5" * 9, 1))
    assert (Encoder("basic", "pong").background == 4).all()
    assert len(estimates) == 2
