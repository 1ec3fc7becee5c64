"""Replay an `Items` policy on people who answered all 27 of Kirby's questions.

python benchmarks/replay.py FILE.csv

The file has a row for each person, and a column `q<number>_<now>_<later>_<days>` for each item, in
the standard order, with 1 for the later amount. Veillard and Vincent published such data, in the
repository `drbenvincent/Veillard-Vincent`. The likelihood is theirs.
"""

import re
import sys

import jax.numpy as jnp
import numpy as np
import numpyro.distributions as dist
import pandas as pd
from jax.nn import sigmoid

import lindley

ADAPTIVE, STANDARD = 6, 12
GRID = np.linspace(-14, 5, 1901)
PRIOR = dist.Normal(-4.5, 2.0)


def waits(log_k: np.ndarray, item: dict) -> np.ndarray:
    later = item["later"] / (1 + jnp.exp(log_k) * item["days"])
    return 0.01 + 0.98 * sigmoid(1.7 * (later - item["now"]))


def main() -> None:
    table = pd.read_csv(sys.argv[1]).filter(regex=r"^q\d")
    numbers = [map(int, re.findall(r"_(\d+)", name)) for name in table]
    items = [dict(zip(("now", "later", "days"), row, strict=True)) for row in numbers]
    model = lindley.Model(
        {"log_k": PRIOR},
        {"item": lindley.Items(items)},
        lambda theta, design: dist.Bernoulli(waits(theta["log_k"], design["item"])),
        max_repeats=1,
    )
    policy, chances = lindley.train(model, ADAPTIVE), np.array([waits(GRID, x) for x in items])
    prior, errors = np.exp(PRIOR.log_prob(GRID)), []
    for answers in table.to_numpy():
        session, asked = lindley.Session(policy), []
        while not session.done:
            asked.append(items.index(session.ask()["item"]))
            session.tell(answers[asked[-1]])
        likelihoods = np.where(answers[:, None], chances, 1 - chances)
        whole, *parts = (
            np.average(GRID, weights=prior * likelihoods[rows].prod(0))
            for rows in (slice(None), asked, slice(STANDARD))
        )
        errors.append(np.subtract(parts, whole))
    names = f"The policy's first {ADAPTIVE}", f"The standard order's first {STANDARD}"
    for name, squares in zip(names, np.square(errors).T, strict=True):
        rms = squares.mean() ** 0.5
        print(f"{name}: {rms:.3f} ± {squares.std() / len(squares) ** 0.5 / (2 * rms):.3f}")


if __name__ == "__main__":
    main()
