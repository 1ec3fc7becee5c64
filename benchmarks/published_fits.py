"""`lindley fit` on real discounting choices, against their authors' estimates.

lindley fit benchmarks/published_fits.py TRIALS.csv --column outcome=R --out fits.csv
python benchmarks/published_fits.py TRIALS.csv fits.csv

The data and model are those of Skrynka and Vincent (2019), doi:10.3758/s13423-019-01655-0. Join
their files into one, with the columns participant, condition, A, DA, B, DB, R and published_logk.
"""

import math
import sys

import jax.numpy as jnp
import numpyro.distributions as dist
import pandas as pd
from jax.scipy.special import ndtr

import lindley


def outcome(theta: dict, design: dict) -> dist.Distribution:
    first, second = (design[x] / (1 + jnp.exp(theta["log_k"]) * design[f"D{x}"]) for x in "AB")
    return dist.Bernoulli(0.01 + 0.98 * ndtr((second - first) / theta["alpha"]))


model = lindley.Model(
    prior={"log_k": dist.Normal(math.log(1 / 50), 2.0), "alpha": dist.Exponential(1.0)},
    design={name: lindley.Real(0, math.inf) for name in ("A", "DA", "B", "DB")},
    outcome=outcome,
)

if __name__ == "__main__":
    trials, fits = (
        pd.read_csv(path).set_index(["participant", "condition"]) for path in sys.argv[1:]
    )
    published = trials["published_logk"].groupby(level=[0, 1]).first()
    errors = (fits.query("parameter == 'log_k'")["mean"] - published).abs()
    print(f"{errors.count()} fits. The worst is {errors.max():.3f} from its published log k.")
