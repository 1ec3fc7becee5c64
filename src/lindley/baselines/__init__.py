"""Policies to hold a trained one against. `Session` and `evaluate` take each unchanged."""

from lindley.baselines.given import Listed
from lindley.baselines.likelihood_free import SeqBED
from lindley.baselines.mean_field import Variational
from lindley.baselines.population import Badapted
from lindley.baselines.questionnaires import Frye, Kirby
from lindley.compute.greedy import Greedy
from lindley.compute.model import Model, require_model
from lindley.compute.training.train import train
from lindley.live.policy import Policy
from lindley.live.random_policy import RandomPolicy
from lindley.progress import Report


def random(model: Model, trials: int | None = None) -> Policy:
    """Uniform over a bounded field, and a standard normal in an unbounded one's coordinates."""
    return RandomPolicy(
        require_model(model).space, model.traits.outcome_space, model.horizon(trials)
    )


def fixed(
    model: Model,
    trials: int | None = None,
    *,
    steps: int | None = None,
    seed: int = 0,
    progress: bool | Report | None = None,
) -> Policy:
    """A trained list of designs, the same for every participant."""
    return train(model, trials, method="fixed", steps=steps, seed=seed, progress=progress)


listed, greedy, variational, seqbed = Listed, Greedy, Variational, SeqBED
kirby, frye, badapted = Kirby, Frye, Badapted
