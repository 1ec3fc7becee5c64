"""A model: a prior, a design space, and the distribution of one trial's outcome."""

import difflib
import gc
import math
import traceback
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import cached_property
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import numpyro.distributions as dist
from jax import Array, random

from lindley import limits
from lindley.compute import distributions
from lindley.compute.devices import precision
from lindley.compute.likelihood import Likelihood
from lindley.compute.prior import Prior
from lindley.compute.scalarise import used_inputs
from lindley.compute.survey import Survey, survey
from lindley.compute.traits import Traits, find_traits
from lindley.errors import LindleyError, ModelError
from lindley.live.fields import Field
from lindley.live.space import DesignSpace

_CENSORED = (
    dist.LeftCensoredDistribution,
    dist.RightCensoredDistribution,
    dist.IntervalCensoredDistribution,
)


class Model:
    """A Bayesian model of an experiment.

    Args:
        prior: A NumPyro distribution for each named parameter.
        design: A field, such as `Real`, for each named part of a design.
        outcome: Takes one participant's parameters and one design, as dicts, and returns the
            NumPyro distribution of that trial's outcome. Write it with `jax.numpy`.
        targets: The parameters to learn about. The rest are nuisances. By default, all.
        max_repeats: How often the same design may be shown in one experiment.
        trials: The usual length of the experiment, for when none is given.
        question: How a trial is put to a person, as a template such as "Is {level} dB audible?".
        answers: A template for each outcome, from the least. Trained policies keep both.
    """

    def __init__(
        self,
        prior: Mapping[str, Any],
        design: Mapping[str, Field],
        outcome: Callable[[dict[str, Any], dict[str, Any]], Any],
        *,
        targets: str | Sequence[str] | None = None,
        max_repeats: int | None = None,
        trials: int | None = None,
        question: str | None = None,
        answers: Sequence[str] | None = None,
    ) -> None:
        self.space = DesignSpace(design, max_repeats)
        self.latent = Prior(prior)
        self.prior, self.design, self.outcome = dict(prior), self.space.fields, outcome
        self.targets = _targets(targets, list(prior))
        self.max_repeats = self.space.max_repeats
        self.trials = None if trials is None else limits.whole("trials", trials, limits.TRIALS)
        self.question, self.answers = question, answers
        self.likelihood = Likelihood(self._distribution)
        self._trace_once()

    def replace(self, **changes: Any) -> "Model":
        """A copy with some arguments changed, such as `model.replace(targets="threshold")`."""
        names = ("prior", "design", "outcome", "max_repeats", "trials", "question", "answers")
        targets = None if self.nuisances is None else self.targets
        return Model(
            **{**{name: getattr(self, name) for name in names}, "targets": targets, **changes}
        )

    def __repr__(self) -> str:
        return f"Model(prior={list(self.prior)}, design={list(self.design)})"

    @cached_property
    def nuisances(self) -> tuple[bool, ...] | None:
        """Which elements of a latent are nuisances, or None if none is."""
        mask = tuple(name not in self.targets for name in self.latent.names)
        return mask if any(mask) else None

    @cached_property
    def traits(self) -> Traits:
        """What simulation shows of the model. Raises ModelError if that is a fault."""
        with precision(False):
            traits = find_traits(self)
        if traits.double:  # JAX would reuse its float32 copies of the model's NumPy constants
            jax.clear_caches()
            gc.collect()
        return traits

    @cached_property
    def survey(self) -> Survey:
        with self.precision():
            return survey(self)

    @cached_property
    def cost(self) -> int:
        """The rough work in one likelihood term. Budgets are set from this, never by the clock."""
        sizes = self.latent.width, self.space.size, self.traits.outcome_space.size
        with self.precision():
            return self.likelihood.operations(*sizes) * (3 if self.traits.double else 1)

    @cached_property
    def unread(self) -> dict[str, list[str]]:
        """The names in "theta" and in "design" on which the outcome does not depend."""
        with self.precision():
            theta = jax.eval_shape(self.latent.to_model, np.zeros(self.latent.width))
            design = jax.eval_shape(self.space.to_model, np.zeros(self.space.size))
            used = used_inputs(self.outcome, theta, design)
        return {
            kind: [name for name, flags in names.items() if not any(jax.tree.leaves(flags))]
            for kind, names in zip(("theta", "design"), used, strict=True)
        }

    def precision(self) -> AbstractContextManager[Any]:
        """A context with the float precision that this model needs."""
        return precision(self.traits.double)

    def horizon(self, trials: int | None) -> int:
        """The checked length of an experiment: the model's own unless `trials` is given."""
        if trials is None and self.trials is None:
            raise ModelError("Say how many trials the experiment has: trials=30, or --trials 30.")
        trials = limits.whole("trials", self.trials if trials is None else trials, limits.TRIALS)
        self.space.require_room(trials)
        return trials

    def describe(self, theta: Any, design: Any) -> str:
        """One theta and design in the user's terms, for messages."""
        values = self.latent.to_model(np.asarray(theta))
        return f"theta ({_listed(values)}) and design ({self.describe_design(design)})"

    def describe_design(self, design: Any) -> str:
        return _listed(self.space.to_python(np.asarray(design, float)))

    def _distribution(self, theta: Array, design: Array) -> Any:
        theta_names = _Names("theta", self.latent.to_model(theta))
        return self.outcome(theta_names, _Names("design", self.space.to_model(design)))

    def _trace_once(self) -> None:
        """Run the outcome function on placeholders, so that a slip shows where it is written."""

        def trace() -> None:
            theta = self.latent.thetas(jnp.zeros(self.latent.size))
            distribution = self._distribution(theta, jnp.zeros(self.space.size))
            _require_outcome(distribution)
            distributions.log_density(distribution, distributions.draw(distribution, random.key(0)))

        try:
            jax.eval_shape(trace)
        except LindleyError:
            raise
        except Exception as error:
            raise ModelError(_explain(error, self.outcome)) from error


def require_model(model: object) -> Model:
    if not isinstance(model, Model):
        hint = " Call the function to get its model." if callable(model) else ""
        raise ModelError(f"A lindley.Model is needed, not {model!r:.80}.{hint}")
    return model


@jax.tree_util.register_pytree_node_class
class _Names(dict[str, Any]):
    """A dict whose missing keys are explained."""

    def __init__(self, noun: str, values: dict[str, Any]) -> None:
        super().__init__(values)
        self.noun = noun

    def __missing__(self, key: str) -> Any:
        raise ModelError(f"outcome() reads {self.noun}[{key!r}], but {_among(key, list(self))}")

    def tree_flatten(self) -> tuple[Any, Any]:
        return list(self.values()), (self.noun, tuple(self))

    @classmethod
    def tree_unflatten(cls, static: Any, values: Any) -> "_Names":
        return cls(static[0], dict(zip(static[1], values, strict=True)))


def _among(name: object, names: list[str]) -> str:
    close = difflib.get_close_matches(str(name), names, 1)
    return f"the names are {names}." + (f" Did you mean {close[0]!r}?" if close else "")


def _targets(targets: str | Sequence[str] | None, names: list[str]) -> tuple[str, ...]:
    if targets is None:
        return tuple(names)
    chosen = list(targets) if isinstance(targets, list | tuple | set) else [targets]
    for name in chosen or [None]:
        if name not in names:
            raise ModelError(f"targets must name parameters, not {name!r}: {_among(name, names)}")
    return tuple(name for name in names if name in chosen)


def _require_outcome(distribution: Any) -> None:
    if not isinstance(distribution, dist.Distribution):
        found = "an array" if isinstance(distribution, jax.Array) else type(distribution).__name__
        raise ModelError(
            "outcome() must return one NumPyro distribution, such as dist.Normal(mean, 1.0), "
            f"but it returned {found}."
        )
    if any(isinstance(part, _CENSORED) for part in distributions.parts(distribution)):
        raise ModelError(
            "NumPyro's censored distributions draw uncensored values, so they cannot simulate an "
            "experiment. Return lindley.Clipped(base, low, high) instead."
        )
    size = math.prod(distributions.shape_of(distribution))
    if not 0 < size <= limits.OUTCOME_NUMBERS:
        raise ModelError(
            f"An outcome holds {size:,} numbers; from 1 to {limits.OUTCOME_NUMBERS} fit."
        )


def _explain(error: Exception, outcome: Any) -> str:
    source = getattr(getattr(outcome, "__code__", None), "co_filename", None)
    frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename == source]
    where = f" at line {frames[-1].lineno} of {source}" if frames else ""
    if isinstance(error, jax.errors.TracerBoolConversionError):
        cause = "it branches on a parameter or design. Use jnp.where(test, a, b) in place of `if`."
    elif isinstance(error, jax.errors.JAXTypeError | jax.errors.JAXIndexError):
        cause = (
            "it hands a parameter or design to NumPy, math or a Python list. "
            "Use jax.numpy's functions and arrays."
        )
    else:
        cause = f"{type(error).__name__}: {str(error).partition(chr(10))[0]}"
    return f"outcome(theta, design) failed{where}: {cause}"


def _listed(values: Mapping[str, Any]) -> str:
    def show(value: Any) -> str:
        if isinstance(value, str | dict):
            return repr(value)
        return np.array2string(
            np.asarray(value), separator=", ", formatter={"float": "{:.4g}".format}
        )

    return ", ".join(f"{name}={show(value)}" for name, value in values.items())
