"""A GPU's results against a CPU's, on the same random streams, and against its own second run.

python benchmarks/accelerator.py [MODEL ...], where JAX sees a GPU. The models are bundled ones.
"""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import product
from typing import Any

import numpy as np
from timing import apart

MODELS = ["location-finding", "discounting", "death-process"]
ROLLOUTS, STEPS = 256, 30


def measure(name: str, on_cpu: bool) -> tuple[Any, np.ndarray, np.ndarray]:
    """The bundled policy's score, the default method's first gradient, and its later weights."""
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    if on_cpu:
        os.environ["JAX_PLATFORMS"] = "cpu"
    import jax
    from jax.flatten_util import ravel_pytree

    import lindley
    from lindley.compute.devices import compiled
    from lindley.compute.training.learner import Learner
    from lindley.compute.training.methods import Default

    if not on_cpu and jax.default_backend() == "cpu":
        sys.exit("JAX sees no GPU.")
    model, key = getattr(lindley.models, name.replace("-", "_"))(), jax.random.key(0)
    score = lindley.evaluate(lindley.load(name), model, rollouts=ROLLOUTS, progress=False)
    with model.precision():
        learner = Learner(model, model.trials, Default())
        start = learner.fresh(np.random.default_rng(0))
        pool = jax.device_put(model.latent.sample(key, 4096))

        def surrogate(weights: Any) -> Any:
            return learner.objective.surrogate(learner.policy(weights), key, pool, 64, 0.0)[0]

        gradient = compiled(jax.grad(surrogate))(start.weights)
        steps = learner.steps(start, key, np.ones(0 if on_cpu else STEPS), 1.0)
        weights = [start, *steps][-1].weights
    return score.summary(), *(np.asarray(ravel_pytree(x)[0]) for x in (gradient, weights))


if __name__ == "__main__":
    names = sys.argv[1:] or MODELS
    runs = list(product(names, (True, False, False)))
    with ThreadPoolExecutor(len(runs)) as threads:
        results = threads.map(lambda run: apart(measure, *run)[0], runs)
        print("| Model | CPU's score | GPU's score | Gradients differ by | Second run |")
        print("|---|---|---|---|---|")
        for name, cpu, gpu, again in zip(names, results, results, results, strict=False):
            scores = (f"{own[0]['lower']:.4f} ± {own[0]['error']:.3f}" for own in (cpu, gpu))
            gap = np.linalg.norm(gpu[1] - cpu[1]) / np.linalg.norm(cpu[1])
            same = gpu[0] == again[0] and np.array_equal(gpu[2], again[2])
            cells = name, *scores, f"{gap:.0e}", "identical" if same else "differs"
            print(f"| {' | '.join(cells)} |", flush=True)
