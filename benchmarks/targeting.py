"""A target's RMS error with and without targeting, where a nuisance competes for the trials.

Each trial probes the threshold of one eye. Only the left eye's matters.
"""

import jax.numpy as jnp
import numpy as np
import numpyro.distributions as dist
from scipy.special import expit

import lindley

TRIALS, OBSERVERS = 12, 2000
GRID = np.linspace(-4, 4, 401)


def outcome(theta: dict, design: dict) -> dist.Distribution:
    threshold = jnp.array([theta["left"], theta["right"]])[design["eye"]]
    return dist.Bernoulli(logits=3 * (design["level"] - threshold))


def errors(policy: lindley.Policy) -> np.ndarray:
    generator, found = np.random.default_rng(0), []
    for left, right in generator.normal(0, [1, 2], (OBSERVERS, 2)):
        session, weights = lindley.Session(policy), np.exp(-0.5 * GRID**2)
        for luck in generator.random(TRIALS):
            eye, level = session.ask().values()
            seen = luck < expit(3 * (level - (left if eye == "left" else right)))
            session.tell(seen)
            if eye == "left":
                weights = weights * expit((3 if seen else -3) * (level - GRID))
        found.append(weights @ GRID / weights.sum() - left)
    return np.array(found)


def main() -> None:
    prior = {"left": dist.Normal(0.0, 1.0), "right": dist.Normal(0.0, 2.0)}
    design = {"eye": lindley.Choice(["left", "right"]), "level": lindley.Real(-6, 6)}
    for targets in (None, "left"):
        model = lindley.Model(prior, design, outcome, targets=targets)
        squares = errors(lindley.train(model, TRIALS)) ** 2
        rms = squares.mean() ** 0.5
        print(f"targets={targets}: {rms:.3f} ± {squares.std() / OBSERVERS**0.5 / (2 * rms):.3f}")


if __name__ == "__main__":
    main()
