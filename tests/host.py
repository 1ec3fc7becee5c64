"""A host of a job on loopback. It trains twice, and host 1 dies during the second run."""

import functools
import os
import sys

import jax
from helpers import linear
from jaxlib import _jax

import lindley
from lindley.cli.runtime import join_hosts

METHOD = lindley.Paper(encoder=lindley.Pooled(8, 4), samples=16, batch=16, rate=0.01)


def train(**settings):
    return lindley.train(linear(), 2, method=METHOD, steps=20, estimates=False, **settings)


def die_late(done, total, note):
    if done > 12 and jax.process_index() == 1:
        os._exit(9)


if __name__ == "__main__":
    # Gloo would listen on the address of the machine's name.
    gloo = functools.partial(_jax.make_gloo_tcp_collectives, hostname="127.0.0.1")
    _jax.make_gloo_tcp_collectives = gloo
    if "SLURM_PROCID" not in os.environ:
        train().save("devices.lindley")
        sys.exit()
    join_hosts()
    train().save(f"host{jax.process_index()}.lindley")
    try:
        train(checkpoint="lost.checkpoint", progress=die_late)
    except lindley.ClusterError as error:
        print(error, flush=True)
        os._exit(1)
