"""How often 90% intervals hold the truth, on participants simulated from each model's prior.

python benchmarks/coverage.py [POLICY ...] [--participants N]
"""

import argparse
from collections import defaultdict
from importlib import resources
from typing import Any

import jax
import numpy as np
from jax import random

import lindley
from lindley.cli.sources import find_model
from lindley.estimate import Estimate

LEVEL = 0.9


def covered(estimate: Estimate, truth: dict[str, Any]) -> dict[str, float]:
    """For each parameter, the share of its elements that lie in their intervals."""
    ends = estimate.interval(LEVEL).items()
    return {n: np.mean((low <= truth[n]) & (truth[n] <= high)) for n, (low, high) in ends}


def coverage(name: str, participants: int, seed: int) -> dict[tuple[str, str], list[float]]:
    """For each method and parameter, how much was covered for each participant."""
    policy, model = lindley.load(name), find_model(name)
    hits, draw = defaultdict(list), jax.jit(model.likelihood.draw)
    prior_key, outcome_key = random.split(random.key(seed))
    with model.precision():
        thetas = np.asarray(model.latent.thetas(model.latent.sample(prior_key, participants))).T
    for number, theta in enumerate(thetas):
        session = lindley.Session(policy, seed=number)
        for key in random.split(random.fold_in(outcome_key, number), policy.trials):
            with model.precision():
                outcome = np.asarray(draw(key, theta, model.space.from_python(session.ask())))
            session.tell(policy.outcome_space.to_python(outcome))
        fits = {
            "posterior": lindley.posterior(model, session.designs, session.outcomes, seed=number)
        }
        if policy.estimated:
            fits["session.estimate"] = session.estimate()
        for method, estimate in fits.items():
            for parameter, share in covered(estimate, model.latent.to_model(theta)).items():
                hits[method, parameter].append(share)
    return hits


if __name__ == "__main__":
    files = (resources.files("lindley") / "bundled").iterdir()
    bundled = sorted(f.name.removesuffix(".lindley") for f in files if f.name.endswith(".lindley"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("policies", nargs="*", default=bundled)
    parser.add_argument("--participants", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    for name in arguments.policies:
        found = coverage(name, arguments.participants, arguments.seed)
        for (method, parameter), shares in found.items():
            error = np.std(shares, ddof=1) / len(shares) ** 0.5
            print(f"{name}, {method}, {parameter}: {np.mean(shares):.1%} ± {error:.1%}", flush=True)
