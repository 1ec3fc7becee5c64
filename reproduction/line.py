"""One source on a line, and two trials: DAD gives up early information for a larger total."""

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.scipy.special import entr

import lindley
from reproduction import recipes
from reproduction.bench import Bench, table

_DESIGNS, _SOURCES = jnp.linspace(-3, 3, 301), jnp.linspace(-4, 4, 601)
_OUTCOMES = jnp.linspace(-5, 11, 41)


class ExactGreedy(lindley.Policy):
    """The best design on a grid for the next trial, by numerical integration (appendix D.1).

    The noise is the same everywhere, so that is the design whose outcome has the most entropy.
    The memory is the log posterior on a grid.
    """

    def __init__(self, model: lindley.Model) -> None:
        self.space, self.outcome_space = model.space, model.traits.outcome_space
        self.model, self.trials = model, model.horizon(None)

    def log_likelihood(self, design: Any, outcome: Any) -> jax.Array:
        def one(source: jax.Array) -> jax.Array:
            theta, shown = {"sources": source.reshape(1, 1)}, {"position": design.reshape(1)}
            return self.model.outcome(theta, shown).log_prob(outcome.reshape(()))

        return jax.vmap(one)(_SOURCES)

    def first_memory(self, trials: int) -> jax.Array:
        return -0.5 * _SOURCES**2

    def remember(self, state: Any, design: Any, outcome: Any) -> jax.Array:
        return state.memory + self.log_likelihood(design, outcome)

    def suggest(self, state: Any, noise: Any) -> tuple[jax.Array, Sequence[Any]]:
        each = jax.vmap(jax.vmap(self.log_likelihood, (None, 0)), (0, None))(_DESIGNS, _OUTCOMES)
        entropies = entr(jnp.exp(each) @ jax.nn.softmax(state.memory)).sum(1)
        return _DESIGNS[entropies.argmax(), None], []


def two_trials(bench: Bench) -> str:
    model = recipes.LINE

    def measure() -> list[list[str]]:
        policies = {"Exact greedy": ExactGreedy(model), "DAD": bench.trained(recipes.line())}
        settings = {"estimator": "contrastive", "samples": 4096, "rollouts": bench.size(16_384)}
        gains = np.array(
            [
                [lindley.evaluate(policy, model, trials=n, **settings).gains[0] for n in (1, 2)]
                for policy in policies.values()
            ]
        )
        firsts = [f"{lindley.Session(p).ask()['position'][0]:.2f}" for p in policies.values()]
        rows = zip(
            [*policies, "DAD's lead"], [*firsts, ""], [*gains, gains[1] - gains[0]], strict=True
        )
        return [[name, first, *map(_mean, own)] for name, first, own in rows]

    header = ["Policy", "First design", "After one trial", "After two"]
    return table(header, bench.kept("line", measure))


def _mean(terms: np.ndarray) -> str:
    return f"{terms.mean():.3f} ± {terms.std() / len(terms) ** 0.5:.3f}"
