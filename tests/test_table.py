"""Tables, against Bayes' rule and a search that are written out in NumPy."""

from types import SimpleNamespace

import jax.numpy as jnp
import numpy as np
import numpyro.distributions as dist
import pytest
from helpers import play
from jax import random
from scipy.special import entr

import lindley
from lindley.compute.training.learner import Learner
from lindley.compute.training.methods import Default
from lindley.compute.training.schedule import Run
from lindley.compute.training.table import tabled, worth_tabling

PHASES = (np.arange(4000) + 0.5) / 4000


def chance(xp, phase, wait):
    return 0.5 + 0.48 * xp.exp(-wait / 60) * xp.cos(phase * wait)


def outcome(theta, design):
    return dist.Bernoulli(chance(jnp, theta["phase"], design["wait"]))


FRINGES = lindley.Model(
    {"phase": dist.Uniform()}, {"wait": lindley.Real(0.5, 80, log=True)}, outcome, trials=12
)


def gains(belief, waits):
    chances = chance(np, PHASES[None, :], np.reshape(waits, (-1, 1)))
    expected = chances @ belief
    return entr(expected) + entr(1 - expected) - (entr(chances) + entr(1 - chances)) @ belief


def share_of_the_best(policy, answers):
    """The designs' expected gains under the true posteriors, against those of the best waits."""
    belief, own, best = np.full(len(PHASES), 1 / len(PHASES)), 0, 0
    for design, answer in zip(play(policy, answers), answers, strict=True):
        own += gains(belief, design["wait"])[0]
        best += gains(belief, np.geomspace(0.5, 80, 200)).max()
        belief *= np.abs(1 - answer - chance(np, PHASES, design["wait"]))
        belief /= belief.sum()
    return own / best


@pytest.fixture(scope="module")
def table():
    return tabled(Learner(FRINGES, 12, Default()).blank, FRINGES, random.key(0))


def test_a_table_shows_nearly_the_best_design_after_any_history(table):
    for answers in np.random.default_rng(0).integers(2, size=(3, 12)).tolist():
        assert share_of_the_best(table, answers) > 0.97


def test_a_table_reads_designs_that_it_would_not_have_chosen(table):
    session, belief = lindley.Session(table), np.ones(len(PHASES))
    for wait, answer in zip([1, 2, 5, 5, 10, 20, 45, 75], [1, 1, 0, 0, 1, 1, 0, 1], strict=True):
        session.tell(answer, shown={"wait": wait})
        belief *= np.abs(1 - answer - chance(np, PHASES, wait))
        belief /= belief.sum()
        best = gains(belief, np.geomspace(0.5, 80, 200)).max()
        assert gains(belief, session.ask()["wait"])[0] > 0.9 * best


def test_a_trial_away_from_every_landmark_counts_for_less(table):
    def evidence(point):
        network, none = table.network, np.zeros(0)
        start = network.start(table.weights)
        return np.ptp(network.observe(table.weights, start, point, none, np.ones(1), none))

    last = table.weights["points"].max(0)
    assert evidence(last + 0.5) < 0.1 * evidence(last)


def test_a_table_that_beats_the_network_is_kept_and_saved(tmp_path, monkeypatch):
    def untrained(run, generator):
        return SimpleNamespace(position=run.learner.fresh(generator), nats=0.0)

    monkeypatch.setattr(Run, "finish", untrained)
    lindley.train(FRINGES, estimates=False).save(tmp_path / "fringes.lindley")
    policy = lindley.load(tmp_path / "fringes.lindley")
    assert policy.record["curve"][-1]["action"] == "replaced by a table"
    assert share_of_the_best(policy, [1, 0, 0, 1, 1, 1, 0, 1, 0, 0, 1, 0]) > 0.97


def test_no_table_is_tried_where_its_hypotheses_would_run_out():
    assert worth_tabling(FRINGES, 3.0)
    assert not worth_tabling(FRINGES, 5.0)
