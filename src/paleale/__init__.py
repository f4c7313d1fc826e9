"""Atari research on a light budget."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from paleale.envs.registration import register_games
from paleale.errors import DivergenceError, Interrupted, PalealeError, UsageError
from paleale.version import __version__

if TYPE_CHECKING:
    from paleale.analysis.report import report
    from paleale.api.counting import branching, branching_along
    from paleale.api.explaining import explain
    from paleale.api.training import sweep, train
    from paleale.atari.engine import open_engine
    from paleale.atari.games import games
    from paleale.envs.wrappers import FeatureObservation
    from paleale.experiments.branching import count_states
    from paleale.experiments.evaluation import evaluate, load
    from paleale.experiments.slurm import Slurm
    from paleale.experiments.status import status
    from paleale.experiments.verification import verify
    from paleale.features.encoder import Encoder
    from paleale.learning.agent import Agent
    from paleale.visuals.film import watch

# Numba takes longer to import than `paleale --help` may, so these load on first use.
_HOMES = {
    "Agent": "learning.agent",
    "Encoder": "features.encoder",
    "FeatureObservation": "envs.wrappers",
    "Slurm": "experiments.slurm",
    "branching": "api.counting",
    "branching_along": "api.counting",
    "count_states": "experiments.branching",
    "evaluate": "experiments.evaluation",
    "explain": "api.explaining",
    "games": "atari.games",
    "load": "experiments.evaluation",
    "open_engine": "atari.engine",
    "report": "analysis.report",
    "status": "experiments.status",
    "sweep": "api.training",
    "train": "api.training",
    "verify": "experiments.verification",
    "watch": "visuals.film",
}

__all__ = [
    "Agent",
    "DivergenceError",
    "Encoder",
    "FeatureObservation",
    "Interrupted",
    "PalealeError",
    "Slurm",
    "UsageError",
    "__version__",
    "branching",
    "branching_along",
    "count_states",
    "evaluate",
    "explain",
    "games",
    "load",
    "open_engine",
    "report",
    "status",
    "sweep",
    "train",
    "verify",
    "watch",
]

register_games()


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'paleale' has no attribute {name!r}")
    return getattr(import_module(f"paleale.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
