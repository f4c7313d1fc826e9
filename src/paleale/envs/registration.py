"""`PaleALE/Pong-v5` and its 103 fellows, with the arguments of ale-py's `ALE/…-v5`."""

from gymnasium import register

from paleale.atari.games import GAMES


def register_games() -> None:
    for game in GAMES:
        register(
            id=f"PaleALE/{game.title().replace('_', '')}-v5",
            entry_point="paleale.envs.env:PaleAtariEnv",
            # ale-py's own vector environment preprocesses its screens, which ours leaves to it.
            vector_entry_point="ale_py.vector_env:AtariVectorEnv",
            kwargs={
                "game": game,
                "repeat_action_probability": 0.25,
                "full_action_space": False,
                "frameskip": 4,
                "max_num_frames_per_episode": 108_000,
            },
        )
