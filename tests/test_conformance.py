"""What must hold for every built-in model and every kind of design space."""

import json

import jax
import jax.numpy as jnp
import numpy as np
import numpyro.distributions as dist
import pytest
from helpers import play, untrained
from jax import random

import lindley
from lindley import Choice, Integer, Items, Levels, Real
from lindley.compute.disturbed import Disturbed
from lindley.compute.panel import Panel

pytestmark = pytest.mark.usefixtures("unoptimised")

TRIALS = 6
ROWS = [{"text": f"item {i}", "x": i / 4 - 1, "pair": [i, 1]} for i in range(8)]


def on(field, read=lambda x: x, family=lambda x: dist.Bernoulli(logits=x), **settings):
    def outcome(theta, design):
        return family(read(design["d"]) - theta["a"])

    return lambda: lindley.Model({"a": dist.Normal(0.0, 1.0)}, {"d": field}, outcome, **settings)


def mixed():
    def outcome(theta, design):
        drive = theta["a"][design["c"]] * design["r"] + design["i"] / 5 + design["q"]["x"]
        return dist.Poisson(jnp.exp(jnp.array([drive, design["l"] - drive]).clip(-3, 3)))

    design = {
        "c": Choice(["left", "right"]),
        "r": Real(-1, 1, step=0.1),
        "q": Items(ROWS),
        "i": Integer(0, 3),
        "l": Levels([0.5, 0.1, 2]),
    }
    return lindley.Model({"a": dist.Normal(jnp.zeros(2), 1.0)}, design, outcome, max_repeats=1)


CASES = {
    **{name: getattr(lindley.models, name) for name in lindley.models.__all__},
    "steps under a cap": on(Real(-1, 1, step=0.5), max_repeats=2),
    "log": on(
        Real(0.01, 100, log=True), jnp.log, lambda x: dist.Categorical(logits=x * jnp.arange(3))
    ),
    "endless integer": on(Integer(1, np.inf), jnp.log, lambda x: dist.StudentT(4.0, x, 1.0)),
    "levels": on(
        Levels([0.02, 0.05, 0.1, 0.2, 0.5, 1]), family=lambda x: dist.Binomial(5, logits=x)
    ),
    "bank": on(Items(ROWS), lambda row: row["x"], max_repeats=1),
    "mixed": mixed,
}


@pytest.fixture(scope="module", params=CASES)
def case(request):
    """A model, a policy on it, and a group of its rollouts in JAX."""
    model = CASES[request.param]()
    policy = untrained(model, TRIALS)
    (rollouts,) = Panel(model, TRIALS, 1, random.key(0)).play(policy)
    return model, policy, jax.tree.map(np.asarray, rollouts)


def replay(policy, rollouts, number):
    return play(policy, map(policy.outcome_space.to_python, rollouts.outcomes[..., number]))


def assert_showable(model, designs):
    assert json.loads(json.dumps(designs)) == designs
    for name, field in model.design.items():
        for value in (design[name] for design in designs):
            if isinstance(field, Real):
                assert np.shape(value) == field.shape
                assert np.all((field.low <= np.array(value)) & (np.array(value) <= field.high))
                assert isinstance(value, int) == isinstance(field, Integer)
                assert not field.step or value == round(value, 1)
            else:
                assert value in (field.values if isinstance(field, Levels) else field.options)
    assert max(map(designs.count, designs)) <= (model.max_repeats or TRIALS)


def test_the_model_passes_its_check(case):
    assert lindley.check(case[0]).warnings == ()


def test_numpy_gives_the_designs_of_jax_and_they_can_be_shown(case):
    model, policy, rollouts = case
    for number in range(8):
        designs = replay(policy, rollouts, number)
        assert_showable(model, designs)
        floats = [model.space.from_python(design) for design in designs]
        np.testing.assert_allclose(floats, rollouts.designs[..., number], rtol=2e-3, atol=2e-3)


def test_a_saved_policy_gives_the_same_designs(case, tmp_path):
    _, policy, rollouts = case
    policy.save(tmp_path / "policy.lindley")
    loaded = lindley.load(tmp_path / "policy.lindley")
    assert (loaded.space, loaded.outcome_space) == (policy.space, policy.outcome_space)
    assert replay(loaded, rollouts, 0) == replay(policy, rollouts, 0)


def test_random_designs_can_be_shown(case):
    model, _, rollouts = case
    policy = lindley.baselines.random(model, TRIALS)
    outcomes = [policy.outcome_space.to_python(row) for row in rollouts.outcomes[..., 0]]
    runs = [play(policy, outcomes, seed=seed) for seed in (0, 0, *range(1, 20))]
    assert runs[0] == runs[1] != runs[2]
    for designs in runs:
        assert_showable(model, designs)


def test_the_kernel_is_numpyros_density(case):
    model, _, (latents, designs, outcomes) = case

    def plain(theta, design, outcome):
        distribution = model.outcome(model.latent.to_model(theta), model.space.to_model(design))
        outcome = outcome.reshape(distribution.shape())
        return distribution.log_prob(
            outcome.astype(int if distribution.is_discrete else float)
        ).sum()

    trial = jax.jit(model.latent.thetas)(latents), designs[-1], outcomes[-1]
    ours, theirs = jax.jit(model.likelihood)(*trial), jax.jit(jax.vmap(plain, 1))(*trial)
    assert np.mean(np.isclose(ours, theirs, rtol=0.02, atol=0.02)) > 0.95


def test_a_disturbed_bank_shows_random_items_and_keeps_its_cap():
    model = CASES["bank"]()
    policy = Disturbed(untrained(model, TRIALS), 1.0)
    (rollouts,) = Panel(model, TRIALS, 1, random.key(0)).play(policy)
    picks = np.asarray(rollouts.designs[:, 0])
    assert len(set(picks[0])) == len(ROWS)
    assert {len(set(own)) for own in picks.T} == {TRIALS}
