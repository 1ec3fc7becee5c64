"""Each training gradient against finite differences, or against the exact sum over histories."""

import dataclasses

import jax
import jax.numpy as jnp
import numpy as np
import numpyro.distributions as dist
import pytest
from helpers import linear, linear_information, mean_gradient, surrogate, threshold, untrained
from jax import random

import lindley
from lindley.compute.training.contrastive import Enumerated, Sampled, Stepwise
from lindley.compute.training.lookahead import Lookahead
from lindley.live.networks import Fixed

SMALL = lindley.Pooled(width=8, encoding=3, softplus=True)


@pytest.mark.parametrize("kind", ["pathwise", "enumerated"])
def test_the_papers_gradients_meet_finite_differences(kind):
    model = (
        lindley.models.location_finding(1, 1, softening=0.3) if kind == "pathwise" else threshold()
    )
    objective = Sampled(model, 16, score=False) if kind == "pathwise" else Enumerated(model, 16, 3)
    policy, generator = untrained(model, 3, SMALL), np.random.default_rng(1)
    value = jax.jit(jax.value_and_grad(surrogate(objective, policy, 32), 1))
    gradient = value(random.key(0), policy.weights)[1]
    for name, array in policy.weights.items():
        step = 2e-3 * generator.standard_normal(array.shape).astype("f4")
        ends = [value(random.key(0), {**policy.weights, name: array + s})[0] for s in (step, -step)]
        change = float(ends[0] - ends[1]) / 2
        assert float((gradient[name] * step).sum()) == pytest.approx(change, 0.02, 1e-6)


def test_the_score_gradients_means_are_the_enumerated_gradient():
    model = threshold()
    policy = untrained(model, 3, dataclasses.replace(SMALL, two_heads=True))
    name = "emit.0.matrix"
    exact, own_error = mean_gradient(Enumerated(model, 31, 3), policy, name, 400)
    for objective in (Sampled(model, 31, score=True), Stepwise(model, 31)):
        sampled, error = mean_gradient(objective, policy, name, 200)
        error = np.hypot(error, own_error)
        assert (np.abs(sampled - exact) < 4 * error).all()
        assert (np.abs(exact) > 8 * error).any()


def test_a_gradient_through_a_few_samples_has_the_mean_of_that_through_all(monkeypatch):
    policy, objective = untrained(linear(), 3, Fixed()), Sampled(linear(), 200, score=False)
    few, error = mean_gradient(objective, policy, "points")
    monkeypatch.setattr("lindley.compute.training.contrastive._SLOPED", 200)
    every, _ = mean_gradient(objective, policy, "points")
    assert (np.abs(few - every) < error).all()  # the rollouts are the same
    assert (np.abs(every) > 8 * error).any()


def as_multivariate(model):
    """The same model, in a family whose noise cannot be read back from an outcome."""

    def outcome(theta, design):
        normal = model.outcome(theta, design)
        return dist.MultivariateNormal(normal.loc[None], scale_tril=jnp.eye(1) * normal.scale)

    return model.replace(outcome=outcome)


def as_clipped(model):
    """The same model for all practical purposes, but scored by its one-step gain."""
    return model.replace(
        outcome=lambda *both: lindley.Clipped(model.outcome(*both), -50, 50).expand((1,))
    )


@pytest.mark.parametrize(
    ("recast", "targets"),
    [(None, None), (None, "first"), (as_multivariate, None), (as_clipped, None)],
)
def test_the_default_gradient_is_the_slope_of_the_closed_form(recast, targets):
    model = linear(2, 0.7, targets)
    model = recast(model) if recast else model
    designs, scales = np.array([[0.6, 0.3], [0.5, -0.2], [0.1, 0.7]]), model.survey.scales
    policy = untrained(model, 3, Fixed())
    policy.weights["points"] = scales.point(designs)
    objective = Lookahead(model, policy.network)
    objective.flow = dataclasses.replace(objective.flow, cap=None)
    slope, error = mean_gradient(objective, policy, "points")
    truth = np.zeros_like(designs)
    for index in np.ndindex(*designs.shape):
        step = np.zeros_like(designs)
        step[index] = 1e-5
        ends = [
            linear_information(designs + s, 0.7, slice(1 if targets else 2)) for s in (step, -step)
        ]
        truth[index] = (ends[0] - ends[1]) / 2e-5 * scales.design_spread[index[1]]
    # Self-normalised weights are biased by about one part in their effective number.
    assert (np.abs(slope - truth) < 4 * error + 0.03 * np.abs(truth).max()).all()
    assert error.max() < 0.05 * np.abs(truth).max()
