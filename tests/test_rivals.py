"""What rival designs teach, under gains that are given outright."""

import jax
import jax.numpy as jnp
import numpy as np
from helpers import assert_within, threshold, untrained
from jax import random

from lindley.compute.training.neighbours import condensed
from lindley.compute.training.rivals import among_heads
from lindley.compute.training.unroll import Trace
from lindley.live.networks.base import Offers

ROLLOUTS = 512


def lesson(points, logits, gain):
    """The slopes in the points and logits of a single trial's heads."""
    policy = untrained(threshold(), 1)

    def credit(points, logits):
        every = jnp.ones(ROLLOUTS)[None, None]
        scales = jnp.ones((1, len(points), ROLLOUTS))
        offers = Offers(
            (points[None, :, None] * every)[:, :, None], scales, logits[None, :, None] * every
        )
        shown, picks = offers.points[:, 0], jnp.zeros((1, 0, ROLLOUTS), int)
        trace = Trace(shown, shown, shown, scales[:, 0], picks, offers, [])
        contest = among_heads(policy, random.key(0), trace)
        rivals = (
            contest.designs[:, :, 0] - policy.scales.design_centre[0]
        ) / policy.scales.design_spread[0]
        return contest.credit(jax.lax.stop_gradient(gain(rivals))) / ROLLOUTS

    return jax.jit(jax.grad(credit, (0, 1)))(jnp.array(points), jnp.array(logits))


def test_scouts_draw_an_idle_head_to_a_higher_peak_and_leave_the_busy_one():
    slopes, _ = lesson([0.0, 0.0], [3.0, -3.0], lambda x: 1.0 * (abs(x) < 0.2) + 2.0 * (x < -1))
    assert slopes[0] == 0
    assert slopes[1] < -0.1


def test_a_head_that_is_never_chosen_revives_once_it_is_the_best():
    slopes, urges = lesson([0.0, 1.0], [20.0, -20.0], lambda x: 1 - (x - 1) ** 2 / 2)
    assert urges[1] > 0.1 > -0.1 > urges[0]
    np.testing.assert_allclose(slopes, 0, atol=1e-4)


def test_condensed_neighbours_keep_the_posteriors_mean():
    generator = np.random.default_rng(0)
    thetas = generator.normal(size=(1, 1, 128)).astype("f4")
    log_weights = jax.nn.log_softmax(2 * thetas[0])
    draw = jax.jit(jax.vmap(condensed, (0, None, None)))
    kept, weights = map(np.asarray, draw(random.split(random.key(0), 4000), thetas, log_weights))
    np.testing.assert_allclose(np.exp(weights).sum(-1), 1, 1e-5)
    means = (kept[:, 0] * np.exp(weights)).sum(-1)
    assert_within(
        means.mean(), float((thetas[0] * np.exp(log_weights)).sum()), means.std() / 4000**0.5
    )
