"""Set up JAX for a command: a cache of compiled programs, and any other hosts."""

import contextlib
import os

from platformdirs import user_cache_path

from lindley.errors import ClusterError

_CACHE_BYTES = 2**29


def cache_compilations() -> None:
    """Keep programs for later commands. JAX reads these as it is imported. A user's own win."""
    folder = user_cache_path("lindley", appauthor=False) / "compiled"
    if "JAX_COMPILATION_CACHE_DIR" not in os.environ:
        with contextlib.suppress(OSError):
            folder.mkdir(0o700, parents=True, exist_ok=True)
        if os.access(folder, os.W_OK):
            os.environ["JAX_COMPILATION_CACHE_DIR"] = str(folder)
            os.environ.setdefault("JAX_COMPILATION_CACHE_MAX_SIZE", str(_CACHE_BYTES))
    os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0.05")


def join_hosts() -> bool:
    """Join the job's other processes. Returns whether this one is to print and save the result."""
    import jax

    try:
        jax.distributed.initialize()
    except ValueError as error:
        raise ClusterError(
            f"--distributed needs a launcher that JAX knows, such as srun or mpirun: {error}"
        ) from error
    return jax.process_index() == 0
