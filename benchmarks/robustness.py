"""The share of its information that a policy keeps when one design in ten is a random one.

python benchmarks/robustness.py [BUNDLED POLICY ...]
"""

import sys
from typing import Any

import jax.numpy as jnp
from shares import share

import lindley

BUNDLED = ("location-finding", "discounting", "discounting-survey", "death-process")


class Disturbed(lindley.Policy):
    def __init__(self, policy: lindley.Policy, model: lindley.Model) -> None:
        self.policy, self.chance = policy, lindley.baselines.random(model)
        self.space, self.outcome_space = policy.space, policy.outcome_space
        self.trials, self.first_memory = policy.trials, policy.first_memory
        self.remember = policy.remember

    @property
    def noise_size(self) -> int:
        return 1 + self.chance.noise_size

    def suggest(self, state: Any, noise: Any) -> Any:
        design, logits = self.policy.suggest(state, noise)
        return jnp.where(noise[0] < 0.1, self.chance.suggest(state, noise[1:])[0], design), logits


if __name__ == "__main__":
    for name in sys.argv[1:] or BUNDLED:
        policy, model = lindley.load(name), getattr(lindley.models, name.replace("-", "_"))()
        whole, disturbed = (
            lindley.evaluate(each, model, rollouts=512)
            for each in (policy, Disturbed(policy, model))
        )
        print(f"| `{name}` | {whole.lower:.2f} | {disturbed.lower:.2f} | {share(disturbed, whole)} |")
