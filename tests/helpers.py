import numpy as np
from ale_py import ALEInterface, LoggerMode

from paleale.atari.engine import open_engine
from paleale.atari.episodes import EpisodeRules, Episodes
from paleale.atari.games import find_game


def stock_ale(game, **settings):
    """ale-py as anyone would set it up, with no sticky actions unless asked for."""
    ALEInterface.setLoggerMode(LoggerMode.Error)
    ale = ALEInterface()
    setters = {bool: ale.setBool, int: ale.setInt, float: ale.setFloat}
    for name, value in ({"repeat_action_probability": 0.0, "random_seed": 0} | settings).items():
        setters[type(value)](name, value)
    ale.loadROM(str(find_game(game).rom_path))
    return ale


def played_screens(game, decisions, averaging=True):
    """The screens of seeded random play."""
    game = find_game(game)
    episodes = Episodes(open_engine(game, "ale"), EpisodeRules(averaging=averaging))
    screens = []
    for action in np.random.default_rng(0).choice(game.minimal_actions, decisions).tolist():
        if episodes.done:
            episodes.reset()
        episodes.step(action)
        screens.append(episodes.screen.copy())
    return screens
