"""The weights that a network starts with."""

import numpy as np

from lindley.live.networks.base import Plan, Weights
from lindley.live.space import DesignSpace


def fresh_weights(
    plans: dict[str, Plan], space: DesignSpace, generator: np.random.Generator
) -> Weights:
    weights = {
        name: plan.centre + plan.gain * generator.standard_normal(plan.shape)
        for name, plan in plans.items()
    }
    for number, field in enumerate(space.unordered):
        if (name := f"options.{number}") in weights and field.features.size:
            weights[name] = _embed(field.features, weights[name], generator)
    return {name: array.astype("float32") for name, array in weights.items()}


def _embed(features: np.ndarray, noise: np.ndarray, generator: np.random.Generator) -> np.ndarray:
    """Start options that have similar numbers with similar embeddings."""
    ranks = np.stack([np.searchsorted(np.sort(column), column) for column in features.T], 1)
    waves = generator.standard_normal((ranks.shape[1], noise.shape[1])) / ranks.shape[1] ** 0.5
    phases = 2 * np.pi * generator.random((1, noise.shape[1]))
    return 1.3 * np.cos(6 * ranks / len(ranks) @ waves + phases) + 0.2 * noise
