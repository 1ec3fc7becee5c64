"""Small models whose information is known, and policies that need no training."""

import dataclasses
import functools
import re
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import numpyro.distributions as dist
from jax import random

import lindley
from lindley.live.network_policy import NetworkPolicy
from lindley.live.networks import Anchored


def examples(page, language="python"):
    """The blocks of code on a page of the manual."""
    text = (Path(__file__).parent.parent / page).read_text("utf-8")
    return re.findall(f"```{language}\n(.*?)```", text, re.DOTALL)


def assert_within(value, truth, error, slack=0.0):
    """Four standard errors: a false alarm once in 15,000 seeds."""
    assert abs(value - truth) <= 4 * error + slack, f"{value} is not {truth} ± {error}"


def assert_brackets(score, truth, width):
    assert score.lower <= truth + 4 * score.error
    assert score.upper >= truth - 4 * score.upper_error
    assert score.upper - score.lower <= width


@functools.cache
def linear(size=2, noise=1.0, targets=None):
    """y = first * x[0] + rest · x[1:] + noise, with standard normal priors."""

    def outcome(theta, design):
        x = design["x"]
        return dist.Normal(theta["first"] * x[0] + theta["rest"] @ x[1:], noise)

    prior = {"first": dist.Normal(0.0, 1.0), "rest": dist.Normal(jnp.zeros(size - 1), 1.0)}
    return lindley.Model(prior, {"x": lindley.Real(-1, 1, shape=(size,))}, outcome, targets=targets)


def linear_information(designs, noise, targets=slice(None)):
    designs = np.asarray(designs, float)
    covariance = np.linalg.inv(np.eye(designs.shape[1]) + designs.T @ designs / noise**2)
    return -0.5 * np.linalg.slogdet(covariance[targets, targets])[1]


@functools.cache
def threshold():
    def outcome(theta, design):
        return dist.Bernoulli(logits=3 * (design["level"] - theta["threshold"]))

    return lindley.Model(
        {"threshold": dist.Normal(0.0, 1.0)}, {"level": lindley.Real(-3, 3)}, outcome
    )


def listed(model, designs):
    """A policy that shows some designs, which are given as vectors."""
    designs = np.asarray(designs, float)
    return lindley.baselines.listed(model, [model.space.to_python(row) for row in designs])


def untrained(model, trials, network=None, seed=0):
    """A network with large random weights, so that its designs vary with every outcome."""
    network, generator = network or Anchored(16, 3, 4, hidden=24), np.random.default_rng(seed)
    outcomes = model.traits.outcome_space
    blank = NetworkPolicy(model.space, outcomes, trials, network, model.survey.scales, {})
    weights = {
        name: (generator.standard_normal(plan.shape) * 0.8 / plan.shape[0] ** 0.5).astype("f4")
        for name, plan in network.blueprint(blank.layout).items()
    }
    return dataclasses.replace(blank, weights=weights)


def play(policy, outcomes, **settings):
    """The designs that a session asks for, given its outcomes."""
    session = lindley.Session(policy, **settings)
    for outcome in outcomes:
        session.ask()
        session.tell(outcome)
    return session.designs


def surrogate(objective, policy, count):
    """The mean surrogate as a function of a key and the weights."""
    pool = jnp.asarray(objective.model.latent.sample(random.key(0), 2**16))

    def mean(key, weights):
        changed = dataclasses.replace(policy, weights=weights)
        return objective.surrogate(changed, key, pool, count, 0.0)[0] / count

    return mean


def mean_gradient(objective, policy, name, repeats=40, count=256):
    """The mean of one array's gradient over many batches, and its standard error."""
    slope = jax.jit(jax.grad(surrogate(objective, policy, count), 1))
    slopes = np.array([slope(random.key(seed), policy.weights)[name] for seed in range(repeats)])
    return slopes.mean(0), slopes.std(0, ddof=1) / repeats**0.5
