import pytest

import paleale
from paleale import UsageError
from paleale.atari.games import find_game
from paleale.parsing import count, real


@pytest.mark.parametrize(
    ("spelling", "game"),
    [
        *((name, "ms_pacman") for name in ("ms_pacman", "Ms. Pac-Man", "MsPacman", "ALE/MsPacman-v5")),
        ("MsPacmanNoFrameskip-v4", "ms_pacman"),
        ("paleale:PaleALE/Pitfall2-v5", "pitfall2"),
        ("Pitfall!", "pitfall"),
        ("Q*Bert", "qbert"),
        ("Montezuma’s Revenge", "montezuma_revenge"),
        ("Up and Down", "up_n_down"),
        (" videochess ", "video_chess"),
    ],
)
def test_game_spellings(spelling, game):
    assert find_game(spelling).name == game


def test_sets_of_games():
    assert [len(paleale.games(name)) for name in ("training", "DQN49", "atari57", "all")] == [9, 49, 57, 104]
    assert [game.name for game in paleale.games(["pong, boxing", "Pong"])] == ["pong", "boxing"]
    assert sum(game.height > 210 for game in paleale.games()) == 13


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("pnog", "Did you mean 'pong'"),
        ("Maze Craze", "two players"),
        ("all", "set of games"),
        ("", "Unknown game"),
    ],
)
def test_names_that_are_no_game(name, message):
    with pytest.raises(UsageError, match=message):
        find_game(name)


@pytest.mark.parametrize(
    ("text", "number"),
    [
        *[("200M", 200_000_000), ("10k", 10_000), ("1e6", 10**6), ("200_000_000", 200_000_000)],
        *[("1,000,000", 10**6), ("2.5m", 2_500_000), ("1.250M", 1_250_000), (2e6, 2_000_000), (" 7 ", 7)],
    ],
)
def test_counts(text, number):
    assert count("frames", text) == number


@pytest.mark.parametrize(
    "text", ["", "ten", "1.5", "1,5M", "10.000", "-3", "nan", "inf", "1e999", True, [1], "9" * 5000]
)
def test_bad_counts(text):
    with pytest.raises(UsageError, match="frames must be"):
        count("frames", text)


@pytest.mark.parametrize("text", ["nan", "1.01", "-0.1", "0,5", True])
def test_bad_fractions(text):
    with pytest.raises(UsageError, match="gamma must be"):
        real("gamma", text)
