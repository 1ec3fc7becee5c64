"""The bookmark, on a network whose weights are set by hand."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from web_helpers import assert_close, node, random_policy

import lindley
from lindley.live.networks import Bookmarked
from lindley.live.outcomes import OutcomeSpace

EDGE = 4.0
# What an outcome does. STAY moves the anchor to the trial and zooms in. BORED changes neither, and
# makes the wide head win. That head overshoots the range, so its design is the edge.
STAY, BORED = 9, -9
LEFT = [(-2, STAY), (-2, BORED), (EDGE, BORED)]
COURSES = {
    "there and back": ([*LEFT, (3, STAY), (-2, STAY), (3, STAY)], [-2, EDGE, EDGE, -2, 3, -2]),
    "no zoom to keep": ([(-2, BORED), (EDGE, BORED), (3, STAY)], [EDGE, EDGE, 3]),
    "the same place again": ([*LEFT, (-2.01, STAY)], [-2, EDGE, EDGE, -2.01]),
    "a catch trial": ([(-2, STAY), (EDGE, BORED), (-2, STAY), (3, STAY)], [-2, EDGE, -2, 3]),
    "a return not shown": ([*LEFT, (3, STAY), (3, STAY)], [-2, EDGE, EDGE, -2, -2]),
}


@pytest.fixture(scope="module")
def policy():
    """The anchored head offers the anchor itself. A return beats both heads."""
    network = Bookmarked(width=1, anchors=1, embedding=1, heads=2, hidden=1, depth=1, wide=1)
    policy = random_policy({"x": lindley.Real(-EDGE, EDGE)}, OutcomeSpace(), network, trials=12)
    weights = policy.weights
    for array in weights.values():
        array[:] = 0
    weights["update.0.matrix"][2] = 100  # the hidden unit is 1 after STAY, and 0 after BORED
    weights["update.1.matrix"][0] = -30, 0, 60, 60, 0
    weights["update.1.bias"][:] = 30, 30, -30, -30, 30
    weights["place.0.matrix"][:] = 1
    weights["place.1.matrix"][0, 2] = 2
    weights["place.1.bias"][:] = 0, 3 * EDGE, 0, 0, 0, 1
    weights["return.1.bias"][:] = 5, 0
    return policy


@pytest.mark.parametrize(("trials", "expected"), COURSES.values(), ids=COURSES)
def test_a_policy_returns_only_to_a_fine_place_that_it_meant_to_leave(policy, trials, expected):
    session = lindley.Session(policy)
    for (shown, outcome), design in zip(trials, expected, strict=True):
        session.tell(outcome, shown={"x": shown})
        assert session.ask()["x"] == pytest.approx(design, abs=1e-5)


def test_leaving_starts_the_anchors_afresh_in_jax_too(policy):
    def trial(state, inputs):
        state = policy.observe(state, *inputs)
        return state, (policy.suggest(state, None)[0], state.memory.network[0])

    trials, expected = COURSES["there and back"]
    start = jax.tree.map(jnp.asarray, policy.start(policy.trials))
    asked, memory = jax.lax.scan(trial, start, tuple(np.array(trials, "f4").T[..., None]))[1]
    assert np.ravel(asked) == pytest.approx(expected, abs=1e-5)
    assert np.ravel(memory.log_scales) == pytest.approx([-6, -6, 0, -6, -6, -6])
    assert policy.scales.coordinates(memory.anchors[2, 0]) == pytest.approx(EDGE)


def test_javascript_follows_a_trained_policy_as_it_leaves_and_returns(tmp_path):
    policy, generator = lindley.load("location-finding"), np.random.default_rng(0)
    sources, runs, visits = np.array([[1, 0.5], [-0.7, -0.4]]), [], []
    for _ in range(4):
        session, trials = lindley.Session(policy), []
        while not session.done:
            asked = session.ask()
            shown = asked if len(trials) % 9 < 8 else {"position": [0.0, 0.0]}
            squares = ((sources - shown["position"]) ** 2).sum(1)
            outcome = generator.normal(np.log(0.1 + (1 / (1e-4 + squares)).sum()), 0.5)
            session.tell(outcome, shown=shown)
            trials.append([asked, shown, outcome])
            visits += [squares.argmin()] * int(squares.min() < 0.05**2)
        runs.append(trials)
    assert np.count_nonzero(np.diff(visits)) > 2 * len(runs)
    script = """return given.map((trials) => {
        const session = new Session();
        return trials.map(([, shown, outcome]) => {
            const asked = session.ask();
            session.tell(outcome, {shown});
            return asked;
        });
    });"""
    lindley.export(policy, tmp_path)
    assert_close(node(tmp_path, script, runs), [[trial[0] for trial in run] for run in runs])


def test_a_design_shown_absurdly_far_away_leaves_the_next_one_finite(tmp_path):
    policy, far = lindley.load("location-finding"), {"position": [1e18, -1e300]}
    session = lindley.Session(policy)
    session.tell(-2.3, shown=far)
    assert np.isfinite(session.ask()["position"]).all()
    script = """const session = new Session();
    session.tell(-2.3, {shown: given});
    return session.ask();"""
    lindley.export(policy, tmp_path)
    assert_close(node(tmp_path, script, far), session.ask())
