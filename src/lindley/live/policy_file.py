"""The policy file: a zip of a versioned JSON header and named float32 arrays. It holds no code."""

import dataclasses
import json
import math
import os
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from lindley import limits
from lindley.errors import LindleyError, PolicyFileError
from lindley.live import atomic
from lindley.live.estimator import SCORES, Estimator, Parameter
from lindley.live.fields import Choice, Integer, Items, Levels, Real
from lindley.live.network_policy import NetworkPolicy
from lindley.live.networks import NETWORKS
from lindley.live.networks.base import Plan, Weights
from lindley.live.networks.reader import Reader
from lindley.live.outcomes import OutcomeSpace
from lindley.live.scales import Scales
from lindley.live.space import DesignSpace

FORMAT = 1
BUNDLED = Path(__file__).parent.parent / "bundled"
_HEADER = "header.json"
_FIELDS = (Real, Integer, Levels, Choice, Items)
_UNBOUNDED = {"low": -math.inf, "high": math.inf}  # JSON has no infinity: it is written as null
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, OSError),
    *(ValueError, TypeError, LookupError, AttributeError, ArithmeticError, LindleyError),
)


def save(policy: NetworkPolicy, path: str | os.PathLike[str]) -> None:
    header = json.dumps(describe(policy), indent=1, allow_nan=False)
    members = {_HEADER: header.encode(), **packed_weights(policy)}
    _require_small(sum(map(len, members.values())), path)
    with atomic.replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data)


def load(source: str | os.PathLike[str]) -> NetworkPolicy:
    """Read a policy file, or the bundled policy of that name. No code in the file is ever run."""
    path = _find(source)
    try:
        _require_small(path.stat().st_size, path)
        with path.open("rb") as file:
            return _read(file, path)
    except OSError as error:
        raise PolicyFileError(f"Cannot read {path}: {error.strerror}.") from error


def packed_weights(policy: NetworkPolicy) -> dict[str, bytes]:
    folders = {"weights": policy.weights}
    if policy.estimator:
        folders["estimator"] = policy.estimator.weights
    return {
        f"{folder}/{name}": np.asarray(array, "<f4").tobytes()
        for folder, weights in folders.items()
        for name, array in weights.items()
    }


def describe_space(space: DesignSpace) -> dict[str, Any]:
    fields = [{"name": name, **_describe(field)} for name, field in space.fields.items()]
    return {"fields": fields, "max_repeats": space.max_repeats}


def _find(source: str | os.PathLike[str]) -> Path:
    bundled = dict(sorted((path.stem, path) for path in BUNDLED.glob("*.lindley")))
    if (path := Path(source)).is_file():
        return path
    if isinstance(source, str) and source in bundled:
        return bundled[source]
    raise PolicyFileError(
        f"There is no policy file at {path}. The bundled policies are: {', '.join(bundled)}."
    )


def _require_small(size: int, path: str | os.PathLike[str]) -> None:
    if size > limits.POLICY_BYTES:
        raise PolicyFileError(
            f"{path} is too large for a policy: {size / 2**20:,.0f} MiB, "
            f"and the limit is {limits.POLICY_BYTES // 2**20} MiB."
        )


def _read(file: Any, path: Path) -> NetworkPolicy:
    try:
        with zipfile.ZipFile(file) as archive:
            members = archive.infolist()
            _require_small(sum(member.file_size for member in members), path)
            if any(
                m.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for m in members
            ):
                raise ValueError("it is packed by an unknown method")
            header = json.loads(_member(archive, _HEADER))
            if header["format"] > FORMAT:
                raise PolicyFileError(
                    f"{path} has format {header['format']}, from a newer lindley; this one reads "
                    f"up to format {FORMAT}. Upgrade lindley to load it."
                )
            return _policy(header, archive)
    except PolicyFileError:
        raise
    except _DAMAGE as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise PolicyFileError(f"{path} is damaged, or is not a policy file: {cause}.") from error


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    if name not in archive.namelist():
        raise KeyError(name)
    with archive.open(name) as member:
        return member.read(archive.getinfo(name).file_size + 1)


def describe(policy: NetworkPolicy) -> dict[str, Any]:
    """The header."""
    estimator = policy.estimator
    return {
        "format": FORMAT,
        "trials": policy.trials,
        "design": describe_space(policy.space),
        "outcome": _describe(policy.outcome_space),
        "network": _describe(policy.network),
        "scales": {name: array.tolist() for name, array in vars(policy.scales).items()},
        "weights": {name: array.shape for name, array in policy.weights.items()},
        "estimator": estimator
        and {
            "reader": _describe(estimator.reader),
            "parameters": [{"name": n, **p._asdict()} for n, p in estimator.parameters.items()],
            "quantiles": estimator.quantiles.tolist(),
            "weights": {name: array.shape for name, array in estimator.weights.items()},
        },
        "record": policy.record,
    }


def _policy(header: dict[str, Any], archive: zipfile.ZipFile) -> NetworkPolicy:
    fields = {entry.pop("name"): _build(entry, _FIELDS) for entry in header["design"]["fields"]}
    space = DesignSpace(fields, header["design"]["max_repeats"])
    outcomes = _build(header["outcome"], (OutcomeSpace,))
    if not outcomes.low < outcomes.high or not 0 < outcomes.size <= limits.OUTCOME_NUMBERS:
        raise ValueError("its outcome space is empty or too large")
    scales = Scales(**{name: np.array(values, float) for name, values in header["scales"].items()})
    for name, array in vars(scales).items():
        _require_array(name, array, (space.dimensions if "design" in name else outcomes.size,))
        if "centre" not in name and (array <= 0).any():
            raise ValueError(f"{name} is not positive")
    trials = limits.whole("trials", header["trials"], limits.TRIALS)
    network = _build(header["network"], NETWORKS)
    policy = NetworkPolicy(space, outcomes, trials, network, scales, {}, dict(header["record"]))
    policy.weights.update(_weights(archive, "weights", header, network.blueprint(policy.layout)))
    policy.score  # noqa: B018 (a malformed score raises here, not later)
    if entry := header.get("estimator"):
        return dataclasses.replace(policy, estimator=_estimator(entry, archive, policy))
    return policy


def _estimator(entry: dict[str, Any], archive: zipfile.ZipFile, policy: NetworkPolicy) -> Estimator:
    parameters = {
        str(p["name"]): Parameter(
            tuple(limits.whole("shape", n, limits.PARAMETERS) for n in p["shape"]), bool(p["whole"])
        )
        for p in entry["parameters"]
    }
    reader, quantiles = _build(entry["reader"], (Reader,)), np.array(entry["quantiles"], float)
    numbers = sum(math.prod(parameter.shape) for parameter in parameters.values())
    _require_array("quantiles", quantiles, (numbers, len(SCORES)))
    estimator = Estimator(reader, {}, parameters, quantiles)
    summary = policy.summary(policy.start(policy.trials))
    plans = reader.blueprint(policy.layout, len(summary), estimator.outputs)
    estimator.weights.update(_weights(archive, "estimator", entry, plans))
    return estimator


def _weights(
    archive: zipfile.ZipFile, folder: str, entry: dict[str, Any], plans: dict[str, Plan]
) -> Weights:
    weights = {}
    for name, plan in plans.items():
        array = np.frombuffer(_member(archive, f"{folder}/{name}"), "<f4")
        weights[name] = array.reshape(entry["weights"][name])
        _require_array(name, weights[name], plan.shape)
    return weights


def _require_array(name: str, array: Any, shape: tuple[int, ...]) -> None:
    if array.shape != shape:
        raise ValueError(f"{name} has shape {array.shape}, where {shape} is needed")
    if not np.isfinite(array).all():
        raise ValueError(f"{name} holds NaN or infinity")


def _describe(item: Any) -> dict[str, Any]:
    entry = {"kind": type(item).__name__, **dataclasses.asdict(item)}
    return {key: None if value == _UNBOUNDED.get(key) else value for key, value in entry.items()}


def _build(entry: dict[str, Any], kinds: tuple[type, ...]) -> Any:
    kind = {kind.__name__: kind for kind in kinds}.get(name := entry.pop("kind"))
    if kind is None:
        raise ValueError(f"it names an unknown kind, {name!r}")
    if "shape" in entry:
        entry["shape"] = tuple(entry["shape"])
    return kind(**{key: _UNBOUNDED.get(key) if x is None else x for key, x in entry.items()})
