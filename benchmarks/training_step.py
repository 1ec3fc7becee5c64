"""One step of the paper's method on location finding, against the same step written in PyTorch.

The sizes are the paper's: 2,000 rollouts, 2,000 contrastive samples and 30 trials. Eager PyTorch
needs about 7 GB. `torch.compile` needs a C++ compiler. Each library uses a GPU if it sees one.
"""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from timing import apart, first_and_later

ROLLOUTS, SAMPLES, TRIALS = 2000, 2000, 30


def ours() -> tuple[float, float]:
    import lindley

    class Enough(Exception):
        pass

    def note(done: float, *_: Any) -> None:
        moments.append(time.perf_counter())
        if done == 12:
            raise Enough

    moments, method = [time.perf_counter()], lindley.Paper(samples=SAMPLES, batch=ROLLOUTS)
    try:
        lindley.train(lindley.models.location_finding(), TRIALS, method=method, progress=note)
    except Enough:
        first, *later = np.diff(moments)
    return first, min(later)


def pytorch(compiled: bool) -> tuple[float, float]:
    import torch
    from torch import nn

    torch.set_default_device("cuda" if torch.cuda.is_available() else "cpu")
    encoder = nn.Sequential(nn.Linear(3, 256), nn.ReLU(), nn.Linear(256, 16))
    emitter = nn.Linear(16, 2)
    optimiser = torch.optim.Adam([*encoder.parameters(), *emitter.parameters()], 5e-5)

    def signal(sources: torch.Tensor, designs: torch.Tensor) -> torch.Tensor:
        squared = ((sources - designs[..., None, :]) ** 2).sum(-1)
        return torch.log(0.1 + (1 / (1e-4 + squared)).sum(-1))

    def bound(truth: torch.Tensor, others: torch.Tensor, noise: torch.Tensor) -> torch.Tensor:
        memory, own, rest = torch.zeros(ROLLOUTS, 16), 0, 0
        for trial in range(TRIALS):
            design = emitter(memory)
            outcome = signal(truth, design) + 0.5 * noise[trial]
            memory = memory + encoder(torch.cat([design, outcome[:, None]], 1))
            own = own - 2 * (outcome - signal(truth, design)) ** 2
            rest = rest - 2 * (outcome[:, None] - signal(others, design[:, None])) ** 2
        return (own - torch.logaddexp(own, rest.logsumexp(1))).mean()

    objective: Callable[..., torch.Tensor] = torch.compile(bound) if compiled else bound

    def step() -> None:
        shapes = (ROLLOUTS, 2, 2), (SAMPLES, 2, 2), (TRIALS, ROLLOUTS)
        optimiser.zero_grad()
        (-objective(*map(torch.randn, shapes))).backward()
        optimiser.step()
        emitter.bias.sum().item()  # waits for a GPU

    return first_and_later(step, 5 if compiled or torch.cuda.is_available() else 1)


if __name__ == "__main__":
    runs = {"lindley": (ours,), "PyTorch": (pytorch, False), "`torch.compile`": (pytorch, True)}
    print("| | To the first step | A step | Ratio | Memory |\n|---|---|---|---|---|")
    fastest = None
    for name, run in runs.items():
        (first, step), peak = apart(*run)
        fastest = fastest or step
        row = f"{first:.0f} s | {step:.3g} s | {step / fastest:.1f} | {peak:.1f} GB"
        print(f"| {name} | {row} |", flush=True)
