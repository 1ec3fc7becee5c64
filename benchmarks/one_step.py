"""One trial's expected information at sixteen designs, against `pyro.contrib.oed`.

Each estimate is held against the truth, over several seeds. Pyro's nested estimator is run at many
sizes, and the quickest that is as accurate as lindley counts.
"""

import itertools
from collections.abc import Callable

import numpy as np
from timing import apart, seconds

DESIGNS = np.linspace(0, 1, 16)[:, None] * [2.4, -1.0]
SEEDS = 6
OUTER, INNER = (2048, 4096, 8192, 16_384), (256, 1024)


def truth() -> np.ndarray:
    """The outcome's entropy, on a fine grid, less that of its noise."""
    sources, grid = np.random.default_rng(0).normal(size=(2_000_000, 2, 2)), np.arange(-6, 14, 0.01)
    noise, gains = np.exp(-2 * np.linspace(-3, 3, 601) ** 2), []
    for design in DESIGNS:
        signal = np.log(0.1 + (1 / (1e-4 + ((sources - design) ** 2).sum(-1))).sum(-1))
        mass = np.convolve(np.histogram(signal, grid)[0] / len(signal), noise / noise.sum())
        entropy = -(mass * np.log(mass / 0.01 + 1e-300)).sum()
        gains.append(entropy - np.log(0.5 * (2 * np.pi * np.e) ** 0.5))
    return np.array(gains)


def measured(estimate: Callable[[int], np.ndarray], exact: np.ndarray) -> tuple[float, ...]:
    """The RMS error, and the seconds of the first call and of the quickest."""
    found: list[np.ndarray] = []
    times = [seconds(lambda seed=seed: found.append(estimate(seed))) for seed in range(SEEDS)]
    return np.sqrt(np.mean((np.array(found) - exact) ** 2)), times[0], min(times)


def ours(exact: np.ndarray) -> dict[str, tuple[float, ...]]:
    import lindley

    model, designs = lindley.models.location_finding(), [{"position": x} for x in DESIGNS]
    return {"lindley": measured(lambda seed: lindley.information(model, designs, seed=seed), exact)}


def theirs(exact: np.ndarray) -> dict[str, tuple[float, ...]]:
    import pyro
    import pyro.distributions as dist
    import torch
    from pyro.contrib.oed.eig import nmc_eig

    def model(design: torch.Tensor) -> torch.Tensor:
        with pyro.plate_stack("batch", design.shape[:-1]):
            sources = pyro.sample("sources", dist.Normal(torch.zeros(2, 2), 1).to_event(2))
            squared = ((sources - design[..., None, :]) ** 2).sum(-1)
            signal = torch.log(0.1 + (1 / (1e-4 + squared)).sum(-1))
            return pyro.sample("y", dist.Normal(signal, 0.5))

    def nested(outer: int, inner: int) -> tuple[float, ...]:
        def estimate(seed: int) -> np.ndarray:
            pyro.set_rng_seed(seed)
            each = torch.tensor(DESIGNS, dtype=torch.float32)[:, None]
            return np.array([nmc_eig(model, x, "y", "sources", outer, inner).item() for x in each])

        return measured(estimate, exact)

    return {f"Pyro, {n:,} × {m:,}": nested(n, m) for n, m in itertools.product(OUTER, INNER)}


if __name__ == "__main__":
    exact = truth()
    rows = apart(ours, exact)[0] | apart(theirs, exact)[0]
    print("| | RMS error | First call | Later calls | Ratio |\n|---|---|---|---|---|")
    for name, (error, first, later) in rows.items():
        ratio = later / rows["lindley"][2]
        print(f"| {name} | {error:.4f} | {first:.2f} s | {later:.3f} s | {ratio:.0f} |")
