"""The bookmark, on a network whose weights are set by hand."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from web_helpers import assert_close, node, random_policy

import lindley
from lindley.live.networks import Bookmarked
from lindley.live.outcomes import OutcomeSpace

WIDE = 1.0  # the wide head's point
IN, OUT = 9, -9  # outcomes


@pytest.fixture(scope="module")
def policy():
    """The anchor jumps to each trial. A high outcome zooms in, and a low one zooms out.

    The anchored head offers the anchor itself, and beats the wide one. A return beats both.
    """
    network = Bookmarked(width=1, anchors=1, embedding=1, heads=2, hidden=1, depth=1, wide=1)
    policy = random_policy({"x": lindley.Real(-4, 4)}, OutcomeSpace(), network, trials=12)
    weights = policy.weights
    for array in weights.values():
        array[:] = 0
    weights["place.1.bias"][:] = 0, WIDE / 2, 0, 0, 0, 1
    weights["return.1.bias"][:] = 2, 0
    weights["update.0.matrix"][2] = 100
    weights["update.1.bias"][:] = 0, 0, 30, 30, -30
    weights["update.1.matrix"][0, -1] = 60
    return policy


def offers(policy, trials):
    """What a session asks for after each trial, which is a design shown and its outcome."""
    session, asked = lindley.Session(policy), []
    for shown, outcome in trials:
        session.tell(outcome, shown={"x": shown})
        asked.append(session.ask()["x"])
    return asked


THERE_AND_BACK = [(-2, IN), (WIDE, OUT), (3, IN), (-2, IN), (3, IN)]


def test_a_policy_returns_to_the_place_that_it_left_once_it_has_found_another(policy):
    assert offers(policy, THERE_AND_BACK) == pytest.approx([-2, WIDE, -2, 3, -2], abs=1e-5)


def test_a_place_that_was_not_zoomed_in_on_is_not_kept(policy):
    assert offers(policy, [(-2, OUT), (WIDE, OUT), (3, IN)]) == pytest.approx(
        [-2, WIDE, 3], abs=1e-5
    )


def test_finding_the_same_place_again_brings_back_no_old_memory(policy):
    assert offers(policy, [(-2, IN), (WIDE, OUT), (-2.01, IN)])[-1] == pytest.approx(
        -2.01, abs=1e-5
    )


def test_jax_follows_the_same_course(policy):
    @jax.jit
    def asked(shown, outcomes):
        def trial(state, inputs):
            state = policy.observe(state, *inputs)
            return state, policy.suggest(state, None)[0]

        start = jax.tree.map(jnp.asarray, policy.start(policy.trials))
        return jax.lax.scan(trial, start, (shown, outcomes))[1]

    shown, outcomes = np.array(THERE_AND_BACK, "f4").T[..., None]
    assert np.ravel(asked(shown, outcomes)) == pytest.approx(offers(policy, THERE_AND_BACK), 1e-5)


def test_javascript_follows_the_same_course(policy, tmp_path):
    lindley.export(policy, tmp_path)
    script = """
        const session = new Session();
        return given.map(([x, outcome]) => (session.tell(outcome, {shown: {x}}), session.ask().x));
    """
    assert_close(node(tmp_path, script, THERE_AND_BACK), offers(policy, THERE_AND_BACK))
