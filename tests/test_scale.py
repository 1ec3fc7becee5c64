"""Checkpoints, several devices and several hosts, each against one unbroken process."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import host
import jax
import numpy as np
import pytest
from helpers import linear

import lindley

pytestmark = pytest.mark.usefixtures("unoptimised")
on_cpu = pytest.mark.skipif(jax.default_backend() != "cpu", reason="It splits a CPU into devices.")


@pytest.fixture(scope="module")
def unbroken():
    return host.train()


def assert_same(policy, unbroken, tolerance=1e-5):
    for name, array in unbroken.weights.items():
        np.testing.assert_allclose(policy.weights[name], array, rtol=0, atol=tolerance)
    assert policy.score.lower == pytest.approx(unbroken.score.lower, abs=10 * tolerance)
    assert policy.record["steps"] == unbroken.record["steps"]


def start(folder, **settings):
    settings = {**os.environ, "JAX_DISABLE_MOST_OPTIMIZATIONS": "1", **settings}
    command = [sys.executable, host.__file__]
    return subprocess.Popen(command, cwd=folder, env=settings, stdout=subprocess.PIPE, text=True)


def test_an_interrupted_run_resumes_to_the_same_policy(unbroken, tmp_path):
    path, seen = tmp_path / "run.checkpoint", []

    def interrupt(done, total, note):
        if done > 12:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        host.train(checkpoint=path, progress=interrupt)
    resumed = host.train(checkpoint=path, progress=lambda done, *_: seen.append(done))
    assert_same(resumed, unbroken, 0)
    assert resumed.record == unbroken.record
    assert seen[0] == 9

    whole = path.read_bytes()
    with pytest.raises(lindley.TrainingError, match="differs in its seed"):
        host.train(checkpoint=path, seed=1)
    for damaged in (b"", b"my notes", whole[:-100]):
        path.write_bytes(damaged)
        with pytest.raises(lindley.TrainingError, match="damaged"):
            lindley.train(linear(), 2, checkpoint=path)
        assert path.read_bytes() == damaged


@on_cpu
def test_two_devices_give_one_devices_policy(unbroken, tmp_path):
    assert start(tmp_path, JAX_NUM_CPU_DEVICES="2").communicate() == ("", None)
    assert_same(lindley.load(tmp_path / "devices.lindley"), unbroken)


@on_cpu
@pytest.mark.skipif(sys.platform != "linux", reason="JAX joins CPU hosts on Linux")
def test_two_hosts_give_one_hosts_policy_and_losing_one_leaves_a_checkpoint(unbroken, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as spare:
        address = f"127.0.0.1:{spare.getsockname()[1]}"
    job = {"SLURM_JOB_ID": "1", "SLURM_STEP_NODELIST": "127.0.0.1", "SLURM_NTASKS": "2"}
    job |= {"JAX_COORDINATOR_ADDRESS": address, "JAX_COORDINATOR_BIND_ADDRESS": address}
    job |= {"no_proxy": "127.0.0.1", "SLURM_LOCALID": "0"}
    hosts = [start(tmp_path, SLURM_PROCID=number, **job) for number in "01"]
    try:
        said = [process.communicate(timeout=300)[0] for process in hosts]
    finally:
        for process in hosts:
            process.kill()
    for number in "01":
        assert_same(lindley.load(Path(tmp_path, f"host{number}.lindley")), unbroken)
    assert "The hosts lost touch" in said[0]
    assert_same(host.train(checkpoint=tmp_path / "lost.checkpoint"), unbroken)
