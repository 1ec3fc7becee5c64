"""The errors that lindley raises. Each message names the cause and, if there is one, the cure."""

from collections.abc import Iterator
from contextlib import contextmanager


class LindleyError(Exception):
    """The base of every error that lindley raises on purpose."""


class ModelError(LindleyError, ValueError):
    """A model or design space is malformed."""


class SettingError(LindleyError, ValueError):
    """An argument is out of range, or does not suit the model."""


class TrainingError(LindleyError, RuntimeError):
    """Training cannot go on."""


class PolicyFileError(LindleyError, ValueError):
    """A policy file cannot be read or written."""


class SessionError(LindleyError, ValueError):
    """A session was given something that it cannot record. Its state is unchanged."""


class LogError(LindleyError, OSError):
    """A session's log cannot be read or written. What it held is unchanged."""


class DataError(LindleyError, ValueError):
    """Recorded trials are malformed, or the model rules them out."""


class ClusterError(LindleyError):
    """The hosts of a job cannot work together."""


@contextmanager
def needing_compute() -> Iterator[None]:
    """Say why an import of the compute half fails, where only the live half is installed."""
    try:
        yield
    except ModuleNotFoundError as error:
        missing = (error.name or "").partition(".")[0]
        if missing not in ("jax", "numpyro", "optax", "scipy", "matplotlib"):
            raise
        raise LindleyError(
            f"Models, training, scoring and fitting need {missing}, which is not installed. For "
            "those, install lindley under Python 3.12 or newer, and not on an Intel Mac. Policies "
            "load, run and export without it."
        ) from error
