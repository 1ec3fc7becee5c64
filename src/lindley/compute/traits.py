"""Find by simulation what kind of model this is, so that nothing has to be declared."""

import hashlib
import itertools
import json
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import jax
import jax.numpy as jnp
import numpy as np
import numpyro.distributions as dist
from jax import Array, random

from lindley.compute import distributions
from lindley.compute.clipped import Clipped
from lindley.errors import ModelError
from lindley.live.outcomes import OutcomeSpace
from lindley.live.policy_file import describe_space
from lindley.live.random_policy import random_coordinates

if TYPE_CHECKING:
    from lindley.compute.model import Model

PROBES = 4096
_MOST_LISTED = 4096
_FEW, _MOST_SUMMED = 8, 64
_LABELS = (dist.CategoricalProbs, dist.CategoricalLogits)


@dataclass(frozen=True, eq=False)
class Traits:
    outcome_space: OutcomeSpace
    listed: np.ndarray | None
    """Every possible outcome, of shape (size, count), if they are few enough to list."""
    pathwise: bool
    """Outcomes are continuous, with no atoms, and move smoothly with the design."""
    carried: bool
    """`Likelihood.carried` knows the outcome's family, and any atoms are among the `ends`."""
    ends: tuple[tuple[float, float], ...]
    """Each bound at which a single outcome is clipped, with a value just inside it."""
    double: bool
    """The noise is too fine for float32 at the size of the outcomes."""
    fingerprint: str

    @property
    def few(self) -> bool:
        """Whether there are so few possible outcomes that a sum over them is always worthwhile."""
        return self.listed is not None and self.listed.shape[1] <= _FEW

    @property
    def summable(self) -> bool:
        """Whether a sum over them is affordable, where no slope can be had from a drawn outcome."""
        return self.listed is not None and self.listed.shape[1] <= _MOST_SUMMED

    def outcomes_or(self, draws: int) -> Any:
        """What `expected_gain` should sum over: all outcomes if it can, or else draws."""
        return self.listed if self.summable else draws


@dataclass(frozen=True, eq=False)
class Probe:
    """Single simulated trials, one in each row."""

    thetas: np.ndarray
    designs: np.ndarray
    outcomes: np.ndarray
    repeats: np.ndarray  # a second outcome of the same theta and design
    log_likelihoods: np.ndarray
    lows: np.ndarray
    highs: np.ndarray
    slopes: np.ndarray  # of the log likelihood, in the design
    stretches: np.ndarray  # the slope of the highs, as where the design sets a count's total
    valid: dict[str, np.ndarray]  # for each argument of the outcome's distribution


def random_designs(model: "Model", count: int) -> np.ndarray:
    """Random designs of shape (count, size). A few lie on the bounds, where faults hide."""
    space, generator = model.space, np.random.default_rng(0)
    first, second = generator.random((2, count, space.dimensions))
    coordinates = random_coordinates(space, first, second)
    edge = np.where(second < 0.5, *space.span)
    at_edge = (np.arange(count) % 32 == 31)[:, None] & space.bounded[None, :]
    options = np.array([field.count for field in space.unordered], int)
    picks = generator.integers(options, size=(count, len(options)))
    return space.design(np.where(at_edge, edge, coordinates), picks)


def probe(model: "Model", latents: np.ndarray, designs: np.ndarray) -> Probe:
    """Simulate a trial for each latent (size, PROBES) and design (PROBES, size)."""
    thetas, *rest = jax.tree.map(np.asarray, _simulate(model, latents, designs))
    return Probe(thetas, designs, *rest)


def find_traits(model: "Model") -> Traits:
    trials = probe(model, model.latent.sample(random.key(0), PROBES), random_designs(model, PROBES))
    require_sound(model, trials)
    facts: dict[str, Any] = {}
    jax.eval_shape(partial(_read_family, model, facts), trials.thetas[0], trials.designs[0])
    low = float(trials.lows.min()) if (trials.lows == trials.lows[0]).all() else -np.inf
    high = float(trials.highs.max()) if (trials.highs == trials.highs[0]).all() else np.inf
    space = OutcomeSpace(
        facts["shape"], low, high, facts["discrete"], facts["labels"], facts["clipped"]
    )
    noise = np.abs(trials.outcomes - trials.repeats)
    atoms = facts["discrete"] or np.mean(noise == 0) > 0.005
    unresolved = noise < 8 * np.spacing(np.abs(trials.outcomes).astype(np.float32))
    steady = (low, high) == (trials.lows.min(), trials.highs.max()) and space.size == 1
    ends = [(end, end + side * 1e-5 * (abs(end) or 1e-3)) for end, side in ((low, 1), (high, -1))]
    return Traits(
        outcome_space=space,
        listed=_list_outcomes(model, space, trials),
        pathwise=facts["reparametrised"]
        and not facts["discrete"]
        and (facts["carried"] or not atoms),
        carried=facts["carried"] and (steady or not facts["clipped"]),
        ends=tuple(end for end in ends if facts["clipped"] and np.isfinite(end[0])),
        double=not facts["discrete"] and _share_inside(unresolved, trials) > 0.05,
        fingerprint=_fingerprint(model, trials),
    )


def require_sound(model: "Model", trials: Probe) -> None:
    """Raise if any simulated trial has an invalid distribution or likelihood."""
    faults = {
        f"the outcome's {name} is NaN or out of range": ~ok for name, ok in trials.valid.items()
    }
    faults["the outcome is NaN or infinite"] = ~np.isfinite(trials.outcomes).all(1)
    faults["the likelihood is NaN or infinite"] = ~np.isfinite(trials.log_likelihoods)
    ruled_out = trials.log_likelihoods == distributions.RULED_OUT
    faults["the model draws an outcome that its own likelihood rules out"] = ruled_out
    for fault, where in faults.items():
        if where.any():
            first = where.argmax()
            raise ModelError(
                f"In {where.sum():,} of {len(where):,} simulated trials {fault}, as at "
                f"{model.describe(trials.thetas[first], trials.designs[first])}. "
                "Mend outcome(), or narrow the prior or the design's range."
            )


@partial(jax.jit, static_argnums=0)
def _simulate(model: "Model", latents: Array, designs: Array) -> tuple[Any, ...]:
    def trial(keys: Array, theta: Array, design: Array) -> tuple[Any, ...]:
        outcome, repeat = jax.vmap(model.likelihood.draw, (0, None, None))(keys, theta, design)
        log_likelihood, slope = jax.value_and_grad(model.likelihood, 1)(theta, design, outcome)

        def bounds(design: Array) -> list[Array]:
            ends = distributions.bounds(model.likelihood.distribution(theta, design))
            return [jnp.ravel(jnp.asarray(end, float)) for end in ends]

        stretch = jax.grad(lambda design: bounds(design)[1].sum())(design)
        valid = _valid(model.likelihood.distribution(theta, design))
        return theta, outcome, repeat, log_likelihood, *bounds(design), slope, stretch, valid

    keys = random.split(random.key(0), (len(designs), 2))
    return jax.vmap(trial)(keys, model.latent.thetas(latents).T, designs)


def _valid(distribution: Any) -> dict[str, Array]:
    """Whether each argument meets its constraint, give or take rounding."""
    valid = {}
    for part in distributions.parts(distribution):
        for name, constraint in part.arg_constraints.items():
            if name in vars(part) and not dist.constraints.is_dependent(constraint):
                value = jnp.asarray(vars(part)[name], float)
                ok = constraint(value) | constraint(value * (1 - 1e-6))
                if constraint is dist.constraints.simplex:
                    ok = (value > -1e-6).all(-1) & (jnp.abs(value.sum(-1) - 1) < 1e-4)
                kind = type(part).__name__.removesuffix("Probs").removesuffix("Logits")
                valid[f"{kind} argument {name!r}"] = ok.all()
    return valid


def _read_family(model: "Model", facts: dict[str, Any], theta: Array, design: Array) -> None:
    distribution = model.likelihood.distribution(theta, design)
    base, shape = distributions.unwrap(distribution), distributions.shape_of(distribution)
    facts.update(
        shape=shape,
        discrete=bool(distribution.support.is_discrete),
        labels=isinstance(base, _LABELS),
        reparametrised=bool(distribution.has_rsample) and not isinstance(base, Clipped),
        clipped=isinstance(base, Clipped),
        carried=distributions.carry(distribution, jnp.ones(shape)) is not None,
    )


def _share_inside(flags: np.ndarray, trials: Probe) -> float:
    """The share of flagged outcomes, among those that are not atoms on a bound."""
    inside = (trials.outcomes > trials.lows) & (trials.outcomes < trials.highs)
    return float(flags[inside].mean()) if inside.any() else 0.0


def _list_outcomes(model: "Model", space: OutcomeSpace, trials: Probe) -> np.ndarray | None:
    low, high = float(trials.lows.min()), float(trials.highs.max())
    fixed = (low, high) == (space.low, space.high)
    if not (space.discrete and (fixed or model.space.bounded.all())):
        return None
    if space.size * np.log(high - low + 1) > np.log(_MOST_LISTED):
        return None
    return np.array(list(itertools.product(np.arange(low, high + 1), repeat=space.size))).T


def _fingerprint(model: "Model", trials: Probe) -> str:
    """A digest of the model's names, design space and behaviour, to three significant figures."""
    firsts = np.concatenate([x[:8].ravel() for x in (trials.thetas, trials.outcomes)])
    columns = *trials.thetas.T, trials.outcomes, trials.log_likelihoods
    means = [np.abs(x).mean(dtype=float) for x in columns]  # they show what a few trials can miss
    figures = [f"{x:.3g}" for x in (*firsts, *trials.log_likelihoods[:8], *means)]
    text = json.dumps([list(model.prior), describe_space(model.space), figures])
    return hashlib.sha256(text.encode()).hexdigest()[:16]
