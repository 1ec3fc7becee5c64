"""Turn the names on a command line into models and policies."""

import runpy
import sys
import traceback
from pathlib import Path
from typing import TYPE_CHECKING, Any

import lindley
from lindley.errors import ModelError
from lindley.live.space import DesignSpace

if TYPE_CHECKING:
    from lindley.compute.model import Model

_FROM_MODEL = ("random", "greedy", "variational", "seqbed", "badapted")
_QUESTIONNAIRES = ("kirby", "frye")


def model_name(source: str) -> str:
    path, name = _split(source)
    return name if name and name != "model" else path.stem


def find_model(source: str, targets: list[str] | None = None) -> "Model":
    """A built-in model, or one from a Python file: a `Model`, or a function that returns one."""
    path, name = _split(source)
    if path.suffix == ".py":
        model = _from_file(path, name)
    elif path.suffix == ".lindley":
        raise ModelError(f"{source} is a policy. Give its model here: a .py file or built-in name.")
    elif (name := source.replace("-", "_")) in lindley.models.__all__:
        model = getattr(lindley.models, name)()
    else:
        names = ", ".join(lindley.models.__all__).replace("_", "-")
        raise ModelError(f"{source!r} is neither a .py file nor a built-in model ({names}).")
    return model.replace(targets=targets) if targets else model


def find_policy(
    source: str, model_source: str | None, targets: list[str] | None, trials: int | None
) -> tuple[lindley.Policy, "Model"]:
    """A policy, and the model to score it on. The targets default to those of its training."""
    if source in _FROM_MODEL + _QUESTIONNAIRES:
        if model_source is None:
            raise ModelError(f"Name the model too, after the policy: {source} MODEL")
        model = find_model(model_source, targets)
        return named_policy(source, model, trials), model
    policy = lindley.load(source)
    trained = policy.record.get("model", {})
    model = find_model(model_source) if model_source else _built_in(policy.space, trained, source)
    if (
        not targets
        and model.nuisances is None
        and set(trained.get("targets", ())) < set(model.prior)
    ):
        targets = trained.get("targets")
    return policy, model.replace(targets=targets) if targets else model


def named_policy(source: str, model: "Model", trials: int | None) -> lindley.Policy:
    """A baseline for the model, or a policy that is loaded."""
    if source in _FROM_MODEL:
        return getattr(lindley.baselines, source)(model, trials)
    return (
        getattr(lindley.baselines, source)() if source in _QUESTIONNAIRES else lindley.load(source)
    )


def _built_in(space: DesignSpace, trained: dict[str, Any], source: str) -> "Model":
    for model in map(find_model, lindley.models.__all__):
        if model.space == space and model.traits.fingerprint == trained.get("fingerprint"):
            return model
    raise ModelError(f"Name the model to score the policy on, after the policy: {source} MODEL")


def _split(source: str) -> tuple[Path, str | None]:
    file, colon, name = source.rpartition(":")
    return (Path(file), name) if colon and file.endswith(".py") else (Path(source), None)


def _from_file(path: Path, name: str | None) -> "Model":
    if not path.is_file():
        raise ModelError(f"There is no file at {path}.")
    lindley.Model  # noqa: B018 (without JAX this says why, before the file's own imports fail)
    sys.path.insert(0, str(path.resolve().parent))  # as Python does for a script
    try:
        found = _choose(runpy.run_path(str(path)), path, name)
        model = found() if callable(found) else found
    except lindley.LindleyError:
        raise
    except Exception as error:
        lines = [
            f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == str(path)
        ]
        where = f" at line {lines[-1]}" if lines else ""
        raise ModelError(f"{path} failed{where}: {type(error).__name__}: {error}") from error
    if not isinstance(model, lindley.Model):
        raise ModelError(f"{name or 'model'!r} in {path} is not a lindley.Model: {model!r:.80}.")
    return model


def _choose(names: dict[str, Any], path: Path, name: str | None) -> Any:
    models = [key for key, value in names.items() if isinstance(value, lindley.Model)]
    if name is None and "model" not in names and len(models) == 1:
        name = models[0]
    if (name or "model") not in names:
        held = f"Its models are {models}" if models else "It defines no lindley.Model"
        raise ModelError(f"{path} has no {name or 'model'!r}. {held}; name one as {path}:name.")
    return names[name or "model"]
