"""The live half: sessions, fields and the paper's network."""

import ast
import itertools
import math
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import play, threshold, untrained

import lindley
from lindley import Choice, Integer, Items, Levels, Real
from lindley.live.outcomes import OutcomeSpace
from lindley.live.random_policy import RandomPolicy
from lindley.live.space import DesignSpace


@pytest.fixture(scope="module")
def policy():
    return untrained(threshold(), 4)


def random_designs(fields, trials, seed=0, max_repeats=None):
    policy = RandomPolicy(DesignSpace(fields, max_repeats), OutcomeSpace(), trials)
    return play(policy, [0.0] * trials, seed=seed)


def test_asking_twice_gives_one_design_and_sessions_share_nothing(policy):
    first, second = lindley.Session(policy), lindley.Session(policy)
    opening = first.ask()
    assert first.ask() == opening
    first.tell(1)
    assert second.ask() == opening != first.ask()
    assert (first.designs, first.outcomes, second.designs) == ([opening], [1], [])


def test_the_end_is_clear_and_going_past_it_is_explicit(policy):
    with pytest.raises(lindley.SessionError, match="ended, after 4 trials"):
        play(policy, [1] * 5)
    assert play(policy, [1] * 6, trials=6)[:4] == play(policy, [1] * 4)


@pytest.mark.parametrize("outcome", [None, math.nan, 2, 0.5, "1", [1, 0], [[1], 0]])
def test_a_bad_outcome_is_refused_and_nothing_changes(policy, outcome):
    session = lindley.Session(policy)
    session.ask()
    with pytest.raises(lindley.SessionError, match="must be 0 or 1"):
        session.tell(outcome)
    session.tell(True)
    assert [*session.designs, session.ask()] == play(policy, [1, 1])


def test_the_policy_reads_what_was_shown(policy):
    def after(shown):
        session = lindley.Session(policy)
        session.ask()
        session.tell(1, shown=shown)
        return session.designs[0], session.ask()

    asked, following = after(None)
    assert after(asked)[1] == pytest.approx(following)
    assert after({"level": 2.37})[0] == {"level": 2.37}
    assert after({"level": 2.37})[1] != pytest.approx(following)
    with pytest.raises(lindley.SessionError, match="has the fields"):
        after({"Level": 1})


@pytest.mark.parametrize("two_heads", [False, True])
def test_theorem_3_the_papers_network_is_blind_to_order(two_heads):
    policy = untrained(threshold(), 5, lindley.Pooled(two_heads=two_heads))

    def after(history):
        session = lindley.Session(policy)
        for level, outcome in history:
            session.tell(outcome, shown={"level": level})
        return session.ask()["level"]

    history = [(-1.0, 0), (0.3, 1), (2.0, 1), (0.1, 0)]
    assert np.ptp([after(order) for order in itertools.permutations(history)]) < 1e-5
    assert abs(after([(-1.0, 1), *history[1:]]) - after(history)) > 1e-3


def test_steps_and_levels_are_exact():
    levels = [0.02, 0.05, 0.1, 0.2, 0.5, 1]
    designs = random_designs({"x": Real(0, 50, step=0.1), "c": Levels(levels)}, 500)
    assert all(design["x"] == float(f"{design['x']:.1f}") for design in designs)
    assert {design["c"] for design in designs} == set(levels)


@pytest.mark.parametrize("seed", range(5))
def test_a_cap_that_just_fits_shows_every_design_that_often(seed):
    fields = {"n": Integer(1, 3), "side": Choice(["left", "right"]), "x": Real(0, 1, step=0.5)}
    designs = random_designs(fields, 36, seed, max_repeats=2)
    assert set(map(designs.count, designs)) == {2}
    with pytest.raises(lindley.ModelError, match="fill 36 trials, not 37"):
        random_designs(fields, 37, max_repeats=2)


@pytest.mark.parametrize(
    ("field", "message"),
    [
        (Real(0, 100, step=10000), "leaves one value"),
        (Real(5, 1), "must be below"),
        (Real(-40, 0, log=True), "log scale"),
        (Real("0", 1), "single numbers"),
        (Integer(0.5, 3), "must be whole"),
        (Levels([1, 1, 2]), "twice"),
        (Levels(["a", "b"]), "use Choice"),
        (Choice(["only"]), "from 2"),
        (Items([{"a": 1}, {"b": 2}]), "row 2"),
        (Items([{"a": 1}, {"a": math.nan}]), "row 2, column 'a'"),
        ((0, 1), "be a Real"),
    ],
)
def test_a_bad_field_is_named(field, message):
    with pytest.raises(lindley.ModelError, match=f"'contrast'.*{message}"):
        DesignSpace({"contrast": field})


def test_the_live_half_runs_without_jax():
    script = """
import sys
sys.modules.update(dict.fromkeys(["jax", "numpyro", "optax", "scipy", "typer", "rich"]))
import lindley
session = lindley.Session(lindley.load("location-finding"))
while not session.done:
    session.ask()
    session.tell(0.5)
print(len(session.designs))
lindley.train
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.stdout == "30\n"
    assert "Policies load, run and export without it" in result.stderr


def test_the_live_half_never_imports_the_compute_half():
    for path in (Path(lindley.__file__).parent / "live").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                assert not any(word in ast.unparse(node) for word in ("compute", "jax")), path
