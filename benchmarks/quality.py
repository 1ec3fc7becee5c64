"""Train with defaults, and hold the policy against Greedy on the same simulated participants.

python benchmarks/quality.py [MODEL ...] [--rollouts N]
"""

import argparse
import time

import quality_models
from shares import share

import lindley

MODELS = {make.__name__: make for make in quality_models.DEVELOPMENT + quality_models.HELD_OUT}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=list(MODELS))
    parser.add_argument("--rollouts", type=int, default=512)
    arguments = parser.parse_args()
    print("| Model | Training | Policy | Greedy | Share |\n|---|---|---|---|---|")
    for name in arguments.models:
        started = time.perf_counter()
        model = (MODELS.get(name) or getattr(lindley.models, name))()
        policy = lindley.train(model)
        seconds = time.perf_counter() - started
        ours, greedy = (
            lindley.evaluate(each, model, rollouts=arguments.rollouts, seed=1)
            for each in (policy, lindley.Greedy(model))
        )
        brackets = " | ".join(f"{score.lower:.2f} to {score.upper:.2f}" for score in (ours, greedy))
        print(f"| `{name}` | {seconds:.0f} s | {brackets} | {share(ours, greedy)} |", flush=True)


if __name__ == "__main__":
    main()
