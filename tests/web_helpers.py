"""Random policies that need no training, and the outside programs that run their exports."""

import dataclasses
import json
import math
import os
import shutil
import subprocess

import numpy as np
import pytest
from live_helpers import YES_NO

import lindley
from lindley.live.estimator import SCORES, Estimator, Parameter
from lindley.live.network_policy import NetworkPolicy
from lindley.live.networks import Anchored
from lindley.live.networks.reader import Reader
from lindley.live.scales import Scales
from lindley.live.space import DesignSpace

PARAMETERS = {"mu": Parameter((), False), "at": Parameter((2,), False), "n": Parameter((), True)}


def require(found, reason):
    """Skip without an outside program, unless `.ci/run` has promised to install them all."""
    if not found:
        (pytest.fail if os.environ.get("LINDLEY_NO_SKIPS") else pytest.skip)(reason)
    return found


def random_policy(
    fields, outcomes=YES_NO, network=None, trials=8, max_repeats=None, parameters=PARAMETERS, seed=0
):
    """A policy and an estimator whose random weights make them answer to every outcome."""
    random, space = np.random.default_rng(seed), DesignSpace(fields, max_repeats)

    def weights(plans):
        sizes = {n: p.shape[0] ** -0.5 if p.role == "matrix" else 0.5 for n, p in plans.items()}
        return {n: random.normal(0, sizes[n], p.shape).astype("f4") for n, p in plans.items()}

    low, high = (np.clip(end, -6, 9999) for end in space.span)
    high = np.where(space.bounded, high, np.minimum(high, low + 12))
    scales = Scales((low + high) / 2, (high - low) / 4, *random.uniform(0.5, 2, (3, outcomes.size)))
    policy = NetworkPolicy(
        space, outcomes, trials, network or Anchored(16, 3, 4, 3, 24, wide=1), scales, {}
    )
    policy.weights.update(weights(policy.network.blueprint(policy.layout)))
    if not parameters:
        return policy
    numbers = sum(math.prod(parameter.shape) for parameter in parameters.values())
    quantiles = random.uniform(0, 1, (numbers, len(SCORES))).cumsum(1) - 8
    estimator = Estimator(Reader(12, 6, 3), {}, parameters, quantiles)
    summary = len(policy.summary(policy.start(trials)))
    plans = estimator.reader.blueprint(policy.layout, summary, estimator.outputs)
    estimator.weights.update(weights(plans))
    return dataclasses.replace(policy, estimator=estimator)


def survey(trials=4):
    fields = {"amount": lindley.Integer(1, 99), "delay": lindley.Levels([1, 14, 90], unit="days")}
    policy = random_policy(fields, trials=trials, max_repeats=1)
    answers = ["${amount} today", "$100 in {delay:duration}"]
    policy.record["wording"] = {"question": "${amount} or {delay:duration}?", "answers": answers}
    return policy


def node(folder, script, given=None):
    """What the body of a function returns, with the export in a folder and `given` in scope."""
    program = require(shutil.which("node"), "Node.js is not on PATH.")
    source = f"""
        import fs from "node:fs";
        import {{ Session, policy, wording }} from "./policy.mjs";
        const given = JSON.parse(fs.readFileSync(0, "utf8"));
        const refusal = (call) => {{ try {{ call(); }} catch (error) {{ return String(error); }} }};
        console.log(JSON.stringify(await (async () => {{ {script} }})()));
    """
    command = [program, "--input-type=module", "--eval", source]
    result = subprocess.run(
        command, input=json.dumps(given), cwd=folder, capture_output=True, encoding="utf-8"
    )
    assert result.returncode == 0, result.stderr[-2000:]
    return json.loads(result.stdout)


def assert_close(found, expected, where="result"):
    """The same structure and text, and numbers as near as two sums in float32 come."""
    if isinstance(expected, dict):
        assert found.keys() == expected.keys(), where
        for key in expected:
            assert_close(found[key], expected[key], f"{where}[{key!r}]")
    elif isinstance(expected, list | tuple | np.ndarray):
        assert len(found) == len(expected), where
        for index, pair in enumerate(zip(found, expected, strict=True)):
            assert_close(*pair, f"{where}[{index}]")
    elif isinstance(expected, float):
        assert found == pytest.approx(expected, rel=1e-4, abs=1e-4), where
    else:
        assert found == expected, where
