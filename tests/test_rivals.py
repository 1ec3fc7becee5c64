"""What rival designs teach, under gains that are given outright."""

import dataclasses

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from helpers import assert_within, threshold, untrained
from jax import random

from lindley.compute.training.neighbours import condensed
from lindley.compute.training.rivals import among_heads, with_scouts
from lindley.compute.training.unroll import Flow, Trace, unroll
from lindley.live.networks import Anchored
from lindley.live.networks.base import Offers

ROLLOUTS = 512


def lesson(points, logits, gain, scouts=True):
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
        contest = (
            with_scouts(policy, random.key(0), trace) if scouts else among_heads(policy, trace)
        )
        rivals = (
            contest.designs[:, :, 0] - policy.scales.design_centre[0]
        ) / policy.scales.design_spread[0]
        return contest.credit(jax.lax.stop_gradient(gain(rivals))) / ROLLOUTS

    return jax.jit(jax.grad(credit, (0, 1)))(jnp.array(points), jnp.array(logits))


def test_scouts_draw_an_idle_head_to_a_higher_peak_and_leave_the_busy_one():
    slopes, _ = lesson([0.0, 0.0], [3.0, -3.0], lambda x: 1.0 * (abs(x) < 0.2) + 2.0 * (x < -1))
    assert slopes[0] == 0
    assert slopes[1] < -0.1


@pytest.mark.parametrize(("scouts", "least"), [(True, 0.1), (False, 0.01)])
def test_a_head_that_is_never_chosen_revives_once_it_is_the_best(scouts, least):
    slopes, urges = lesson([0.0, 1.0], [20.0, -20.0], lambda x: 1 - (x - 1) ** 2 / 2, scouts)
    assert urges[1] > least > -least > urges[0]
    np.testing.assert_allclose(slopes, 0, atol=1e-4)


def test_a_wide_head_stays_out_when_the_anchors_zoom_in():
    policy = untrained(threshold(), 1, Anchored(16, 3, heads=2, wide=1))
    network, weights, picks = policy.network, policy.weights, np.zeros(0, int)
    start = network.start(weights)
    zoomed = start._replace(anchors=0 * start.anchors + 5, log_scales=start.log_scales - 6)
    before, after = (network.offer(weights, memory, picks) for memory in (start, zoomed))
    assert after.points[0] == before.points[0]
    assert after.points[1] == pytest.approx(5, abs=0.01)
    assert after.scales == pytest.approx([1, np.exp(-6)], 1e-4)


def test_the_cap_on_a_slope_grows_as_a_policy_zooms_in():
    model, flow = threshold(), Flow(cap=0.1, through_history=0, slack=0.5)
    policy = untrained(model, 3)

    def steep(itinerary):
        own = dataclasses.replace(policy, weights={**policy.weights, "itinerary": itinerary})
        trace = unroll(own, model, flow, random.key(0), jnp.zeros((1, 1)))
        return 1e3 * trace.points.sum(), trace.scales

    slopes, scales = jax.jit(jax.grad(steep, has_aux=True))(policy.weights["itinerary"])
    assert scales[-1] < 0.9
    # The itinerary moves a point by its length scale.
    np.testing.assert_allclose(slopes, scales * 0.1 / np.sqrt(scales), 1e-4)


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
