"""One trial's expected information, against the nested estimator of `pyro.contrib.oed`.

Both work out the same nested Monte Carlo estimate, with as many outer and inner samples,
so they are equally accurate.
"""

from collections.abc import Callable

from timing import apart, first_and_later

DESIGN = [0.3, -0.2]
SIZES = (2048, 4096), (8192, 4096)


def timed(estimate: Callable[[], float]) -> tuple[float, float, float]:
    return *first_and_later(estimate, 2), estimate()


def ours(outer: int, inner: int) -> tuple[float, float, float]:
    import lindley

    model = lindley.models.location_finding()
    policy = lindley.baselines.listed(model, [{"position": DESIGN}])
    sizes = {"estimator": "contrastive", "rollouts": outer, "samples": inner}
    return timed(lambda: lindley.evaluate(policy, model, **sizes).upper)


def theirs(outer: int, inner: int) -> tuple[float, float, float]:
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

    pyro.set_rng_seed(0)
    design = torch.tensor([DESIGN])
    return timed(lambda: nmc_eig(model, design, ["y"], ["sources"], N=outer, M=inner).item())


if __name__ == "__main__":
    print("| Samples | | Nats | First call | Later calls | Memory |\n|---|---|---|---|---|---|")
    for outer, inner in SIZES:
        for name, run in {"lindley": ours, "Pyro": theirs}.items():
            (first, later, nats), peak = apart(run, outer, inner)
            row = f"{nats:.3f} | {first:.1f} s | {later:.3f} s | {peak:.1f} GB"
            print(f"| {outer:,} × {inner:,} | {name} | {row} |", flush=True)
