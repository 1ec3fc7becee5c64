"""Deep Adaptive Design for people who run experiments.

Importing lindley, loading a policy and running a session need NumPy alone. JAX is imported when a
name of the compute half is first used.
"""

import importlib
from typing import TYPE_CHECKING, Any

from lindley.errors import (
    ClusterError,
    DataError,
    LindleyError,
    LogError,
    ModelError,
    PolicyFileError,
    SessionError,
    SettingError,
    TrainingError,
    needing_compute,
)
from lindley.estimate import Estimate
from lindley.live.fields import Choice, Integer, Items, Levels, Real
from lindley.live.networks import Pooled
from lindley.live.policy import Policy
from lindley.live.policy_file import load
from lindley.live.session import Session
from lindley.live.stopping import Stop
from lindley.score import Score
from lindley.version import __version__
from lindley.web.export import export

if TYPE_CHECKING:
    from lindley import baselines, models, plots
    from lindley.compute.check import check
    from lindley.compute.clipped import Clipped
    from lindley.compute.comparing.compare import compare
    from lindley.compute.evaluate import evaluate
    from lindley.compute.first_trial import information
    from lindley.compute.fit import fit
    from lindley.compute.greedy import Greedy
    from lindley.compute.model import Model
    from lindley.compute.posterior import posterior
    from lindley.compute.training.methods import Paper
    from lindley.compute.training.train import train

__all__ = [
    "Choice",
    "Clipped",
    "ClusterError",
    "DataError",
    "Estimate",
    "Greedy",
    "Integer",
    "Items",
    "Levels",
    "LindleyError",
    "LogError",
    "Model",
    "ModelError",
    "Paper",
    "Policy",
    "PolicyFileError",
    "Pooled",
    "Real",
    "Score",
    "Session",
    "SessionError",
    "SettingError",
    "Stop",
    "TrainingError",
    "__version__",
    "baselines",
    "check",
    "compare",
    "evaluate",
    "export",
    "fit",
    "information",
    "load",
    "models",
    "plots",
    "posterior",
    "train",
]

_COMPUTE = {
    "Clipped": "compute.clipped",
    "Greedy": "compute.greedy",
    "Model": "compute.model",
    "Paper": "compute.training.methods",
    "baselines": "baselines",
    "check": "compute.check",
    "compare": "compute.comparing.compare",
    "evaluate": "compute.evaluate",
    "fit": "compute.fit",
    "information": "compute.first_trial",
    "models": "models",
    "plots": "plots",
    "posterior": "compute.posterior",
    "train": "compute.training.train",
}


def __getattr__(name: str) -> Any:
    if name not in _COMPUTE:
        raise AttributeError(f"module 'lindley' has no attribute {name!r}")
    with needing_compute():
        module = importlib.import_module(f"lindley.{_COMPUTE[name]}")
    return module if name == _COMPUTE[name] else getattr(module, name)


def __dir__() -> list[str]:
    return __all__
