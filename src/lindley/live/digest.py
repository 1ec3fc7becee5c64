"""A policy's digest, by which a log knows the policy that it belongs to."""

import dataclasses
import hashlib
import json
from typing import Any

import numpy as np

from lindley.live.network_policy import NetworkPolicy
from lindley.live.policy import Policy


def digest(policy: Policy) -> str:
    """A hash of what decides a policy's designs. Saving and loading leave it the same."""
    parts: list[Any] = [list(policy.space.fields.items()), policy.space.max_repeats]
    parts += [policy.outcome_space, policy.trials]
    if isinstance(policy, NetworkPolicy):
        weights = {name: np.asarray(array, "<f4") for name, array in policy.weights.items()}
        parts += [policy.network, policy.scales, weights, policy.estimator]
    else:
        parts += [type(policy).__name__, policy.first_memory(policy.trials)]
        if model := getattr(policy, "model", None):  # it consults the model as it runs
            parts += [model.traits.fingerprint, model.targets]
    return _hash(json.dumps(parts, sort_keys=True, default=_describe).encode())


def _describe(item: Any) -> Any:
    if dataclasses.is_dataclass(item):
        values = {field.name: getattr(item, field.name) for field in dataclasses.fields(item)}
        return [type(item).__name__, values]
    if hasattr(item, "tolist"):
        return _hash(np.asarray(item, "<f8").tobytes()) if item.shape else item.tolist()
    return type(item).__name__


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]
