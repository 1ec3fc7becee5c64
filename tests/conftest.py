"""Compilation is most of the suite's time, so it is shared and, where it can be, cut short."""

import jax
import pytest


@pytest.fixture(scope="session", autouse=True)
def shared_compilations(tmp_path_factory):
    jax.config.update("jax_compilation_cache_dir", str(tmp_path_factory.mktemp("compiled")))
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.05)


@pytest.fixture(scope="module")
def unoptimised():
    """For a module that compiles many small programs and runs each once."""
    jax.config.update("jax_disable_most_optimizations", True)
    yield
    jax.config.update("jax_disable_most_optimizations", False)
