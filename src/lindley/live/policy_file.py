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
from lindley.live.fields import Choice, Integer, Items, Levels, Real
from lindley.live.network_policy import NetworkPolicy
from lindley.live.networks import NETWORKS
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
    members = {_HEADER: json.dumps(_header(policy), indent=1, allow_nan=False).encode()}
    for name, array in policy.weights.items():
        members[f"weights/{name}"] = np.asarray(array, "<f4").tobytes()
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


def describe_space(space: DesignSpace) -> dict[str, Any]:
    fields = [{"name": name, **_describe(field)} for name, field in space.fields.items()]
    return {"fields": fields, "max_repeats": space.max_repeats}


def _find(source: str | os.PathLike[str]) -> Path:
    bundled = {path.stem: path for path in sorted(BUNDLED.glob("*.lindley"))}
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


def _header(policy: NetworkPolicy) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "trials": policy.trials,
        "design": describe_space(policy.space),
        "outcome": _describe(policy.outcome_space),
        "network": _describe(policy.network),
        "scales": {name: array.tolist() for name, array in vars(policy.scales).items()},
        "weights": {name: array.shape for name, array in policy.weights.items()},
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
    for name, plan in network.blueprint(policy.layout).items():
        array = np.frombuffer(_member(archive, f"weights/{name}"), "<f4")
        policy.weights[name] = array.reshape(header["weights"][name])
        _require_array(name, policy.weights[name], plan.shape)
    policy.score  # noqa: B018 (a malformed score raises here, not later)
    return policy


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
