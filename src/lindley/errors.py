"""The errors that lindley raises. Each message names the cause and, if there is one, the cure."""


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
