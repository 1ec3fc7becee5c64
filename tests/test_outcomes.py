"""Every kind of outcome gets a slope that agrees with its information, found by brute force."""

import dataclasses

import jax.numpy as jnp
import numpy as np
import numpyro.distributions as dist
import pytest
from helpers import listed, mean_gradient, untrained
from scipy import special, stats

import lindley
from lindley.compute.training.lookahead import Lookahead
from lindley.live.networks import Anchored, Fixed

pytestmark = pytest.mark.usefixtures("unoptimised")

THETAS = stats.norm.ppf((np.arange(1000) + 0.5) / 1000)[:, None]
COUNTS = np.arange(400)[None, :]
WIDE = Anchored(2, 1, hidden=2, depth=1, wide=1)  # with no weights, it shows its itinerary


def binned(distribution, edges):
    """The probabilities below, between and above some edges."""
    return np.diff(distribution.cdf(np.r_[-np.inf, edges, np.inf][None, :]), axis=1)


# The outcome's distribution, and its probabilities by SciPy, from the product of theta and design.
CASES = {
    "poisson": (
        lambda z: dist.Poisson(8 * jnp.exp(z)),
        lambda z: stats.poisson.pmf(COUNTS, 8 * np.exp(z)),
    ),
    "binomial": (
        lambda z: dist.Binomial(30, logits=z),
        lambda z: stats.binom.pmf(COUNTS, 30, special.expit(z)),
    ),
    "yes or no": (
        lambda z: dist.Bernoulli(logits=2 * z),
        lambda z: special.expit(np.hstack([2 * z, -2 * z])),
    ),
    "time-out": (
        lambda z: lindley.Clipped(dist.LogNormal(z, 0.4), high=1.2),
        lambda z: binned(stats.norm(z, 0.4), np.linspace(-6, np.log(1.2), 400)),
    ),
}


def information(table):
    return special.rel_entr(table, table.mean(0) + 1e-300).sum(1).mean()


def model_of(family, field=None):
    design = {"x": field or lindley.Real(0, 1)}
    return lindley.Model({"a": dist.Normal()}, design, lambda t, d: family(t["a"], d["x"]))


@pytest.mark.parametrize(
    ("name", "network"),
    [*((name, Fixed()) for name in CASES), ("poisson", WIDE), ("time-out", WIDE)],
)
def test_the_default_slope_is_that_of_the_information(name, network):
    family, table = CASES[name]
    model = model_of(lambda a, x: family(a * x))
    policy, objective = untrained(model, 1, network), Lookahead(model, network)
    points = "itinerary" if network.adaptive else "points"
    policy.weights.update({key: 0 * array for key, array in policy.weights.items()})
    policy.weights[points] = model.survey.scales.point(np.array([[0.6]]))
    objective.flow = dataclasses.replace(objective.flow, cap=None)
    slope, error = mean_gradient(objective, policy, points)
    truth = (information(table(0.601 * THETAS)) - information(table(0.599 * THETAS))) / 0.002
    truth *= model.survey.scales.design_spread[0]
    assert abs(slope - truth) < 4 * error + 0.03 * truth
    assert error < 0.03 * truth


def test_a_total_set_by_the_design_is_drawn_right_and_searched_by_nudges():
    def family(a, total):
        return dist.Multinomial(total, logits=jnp.array([a, 0]), total_count_max=40)

    model = model_of(family, lindley.Levels(range(1, 41)))
    score = lindley.evaluate(listed(model, [[5]]), model, estimator="quadrature", rollouts=4096)
    truth = information(stats.binom.pmf(COUNTS, 5, special.expit(THETAS)))
    assert score.lower == pytest.approx(truth, abs=4 * score.error)
    assert Lookahead(model, Fixed()).flow.rough == (0,)


def test_a_support_that_moves_with_theta_passes_the_check():
    def family(a, x):
        shift = dist.transforms.AffineTransform(a * x, 1.0)
        return dist.TransformedDistribution(dist.LogNormal(0.0, 0.5), shift)

    assert lindley.check(model_of(family)).warnings == ()


def test_a_clipped_count_is_refused():
    with pytest.raises(lindley.ModelError, match="capped count"):
        model_of(lambda a, x: lindley.Clipped(dist.Poisson(jnp.exp(a * x)), high=5))
