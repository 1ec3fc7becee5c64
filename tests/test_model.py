"""Priors, and the faults that a model is checked for."""

import math

import jax
import jax.numpy as jnp
import numpy as np
import numpyro.distributions as dist
import pytest
from helpers import assert_within, threshold
from jax import random

import lindley
from lindley.compute.prior import Prior

pytestmark = pytest.mark.usefixtures("unoptimised")


@pytest.mark.parametrize(
    "prior",
    [
        dist.Gamma(2.0, 1e-3),
        dist.Uniform(-40.0, 0.0),
        dist.Dirichlet(jnp.array([1.0, 2.0, 3.0])),
        dist.MultivariateNormal(jnp.array([5.0, -1.0]), jnp.array([[1.0, 0.5], [0.5, 2.0]])),
        dist.Categorical(jnp.array([0.2, 0.5, 0.3])),
        dist.Poisson(40.0),
    ],
    ids=lambda prior: type(prior).__name__,
)
def test_latents_have_the_priors_mean_and_a_density_that_sums_to_one(prior):
    latent, count = Prior({"a": prior}), 2**15
    draws = np.asarray(jax.jit(latent.thetas)(latent.sample(random.key(0), count)))
    for row, mean in zip(
        draws,
        np.ravel(prior.mean if prior.event_shape or not hasattr(prior, "probs") else 1.1),
        strict=True,
    ):
        assert_within(row.mean(), mean, row.std() / count**0.5)
    points = np.random.default_rng(0).uniform(-9, 9, (latent.size, count))
    density = np.exp(jax.jit(latent.unpack)(points)[1]) * 18**latent.size
    assert_within(density.mean(), 1, density.std() / count**0.5)


def normal(mean):
    return lambda theta, design: dist.Normal(mean(theta["threshold"], design["level"]), 1.0)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"prior": {"threshold": 3.0}}, "'threshold' must be a NumPyro distribution"),
        ({"prior": {"threshold": dist.Delta(1.0)}}, "'threshold'.*only one value"),
        ({"prior": {"threshold": dist.Uniform(2.0, 2.0)}}, "'threshold'"),
        ({"prior": {"threshold": dist.Normal(0.0, 1.0).expand((999,))}}, "limit is 256"),
        ({"prior": {"treshold": dist.Normal()}}, "Did you mean 'treshold'"),
        ({"design": {}}, "design must be a dict"),
        ({"targets": "slope"}, "targets must name parameters"),
        ({"max_repeats": 1}, "step="),
        ({"outcome": lambda theta, design: theta["threshold"]}, "returned an array"),
        ({"outcome": normal(lambda a, x: a if x > 0 else -a)}, "line \\d+.*jnp.where"),
        ({"outcome": normal(lambda a, x: math.exp(a * x))}, "jax.numpy"),
        ({"outcome": normal(lambda a, x: a)}, "does not depend on the design"),
        ({"outcome": normal(lambda a, x: x)}, "does not depend on threshold"),
        (
            {"outcome": normal(lambda a, x: x * jnp.log(a + 2.3))},
            r"theta \(threshold=-[23].*level=",
        ),
        (
            {"outcome": lambda theta, design: dist.Bernoulli(theta["threshold"] * design["level"])},
            "Bernoulli argument 'probs' is NaN or out of range",
        ),
        ({"design": {"level": lindley.Real(100, 1000)}}, "1 in 100.0%.*same units"),
    ],
)
def test_a_fault_is_named_in_the_users_terms(changes, message):
    with pytest.raises(lindley.ModelError, match=message):
        lindley.check(threshold().replace(**changes))


def test_the_check_summarises_outcomes_and_warns_of_what_is_unused():
    prior = {"threshold": dist.Normal(), "spare": dist.Normal()}
    design = {"level": lindley.Real(-300, 300), "colour": lindley.Choice(["red", "green"])}
    report = str(lindley.check(threshold().replace(prior=prior, design=design)))
    for text in ("0 or 1", "parameter 'spare'", "design field 'colour'", "tell almost nothing"):
        assert text in report


def test_noise_too_fine_for_float32_is_simulated_in_float64():
    def outcome(theta, design):
        return dist.Normal(1e7 + theta["threshold"] * design["level"], 0.5)

    model = threshold().replace(outcome=outcome, design={"level": lindley.Levels([-1, 1])})
    score = lindley.evaluate(lindley.baselines.random(model, 3), model, rollouts=2048)
    assert_within(score.lower, 0.5 * math.log(1 + 3 / 0.25), score.error)
    assert jnp.zeros(1).dtype == jnp.float32
