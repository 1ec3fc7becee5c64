import jax
import numpy as np
import numpyro.distributions as dist
import pytest
from helpers import linear, linear_information, play, threshold
from jax import random
from scipy.special import expit
from scipy.stats import norm

import lindley
from lindley.compute.smc import absorb


def test_particles_meet_the_closed_form_even_far_outside_the_prior():
    model, designs = linear(2, 0.1), np.array([[1, 0.5], [0.2, -1], [1, 1]], "f4")
    outcomes = designs @ np.array([[6.0], [-5.0]], "f4")
    latents, step = model.latent.sample(random.key(0), 4096), jax.jit(absorb, static_argnums=0)
    for trial in range(3):
        latents = step(model, random.key(trial), latents, designs, outcomes, trial)
    covariance = np.linalg.inv(np.eye(2) + designs.T @ designs / 0.01)
    mean, spread = covariance @ designs.T @ outcomes[:, 0] / 0.01, np.diag(covariance) ** 0.5
    thetas = np.asarray(model.latent.thetas(latents))
    assert (np.abs(thetas.mean(1) - mean) < 0.15 * spread).all()
    np.testing.assert_allclose(thetas.std(1), spread, rtol=0.1)


def test_each_design_is_the_one_step_optimum_by_brute_force():
    grid, outcomes = norm.ppf((np.arange(2000) + 0.5) / 2000), [1, 1, 0, 1, 0]
    policy, weights = lindley.Greedy(threshold(), 5), np.full(2000, 1 / 2000)

    def gain(level):
        yes = expit(3 * (level - grid))
        entropies = [-p * np.log(p) - (1 - p) * np.log1p(-p) for p in (weights @ yes, yes)]
        return entropies[0] - weights @ entropies[1]

    designs = play(policy, outcomes)
    for design, outcome in zip(designs, outcomes, strict=True):
        assert gain(design["level"]) > 0.98 * max(map(gain, np.linspace(-3, 3, 121)))
        weights = weights * expit((2 * outcome - 1) * 3 * (design["level"] - grid))
        weights /= weights.sum()
    assert play(policy, outcomes) == designs


def test_a_target_changes_the_designs():
    model = linear(2, 0.5, "first")
    designs = [design["x"] for design in play(lindley.Greedy(model, 1), [0.0])]
    assert linear_information(designs, 0.5, slice(1)) > 0.9 * linear_information([[1, 0]], 0.5)


def test_a_bank_is_asked_best_first_under_its_cap_live_and_in_simulation():
    def outcome(theta, design):
        return dist.Normal(theta["a"] * design["item"]["x"], 8.0)

    bank = lindley.Items([{"x": x} for x in (1, 8, 0.5, 2, 4)])
    model = lindley.Model({"a": dist.Normal()}, {"item": bank}, outcome, max_repeats=1)
    policy = lindley.Greedy(model, 3, particles=256)
    assert [design["item"]["x"] for design in play(policy, [0.0] * 3)] == [8, 4, 2]
    score = lindley.evaluate(policy, model, estimator="quadrature", samples=4096, rollouts=512)
    assert score.lower == pytest.approx(linear_information([[8], [4], [2]], 8), abs=4 * score.error)
