"""Checkpoints on a Dask cluster of worker processes, on loopback."""

import ctypes
import os
import resource
import signal
from concurrent.futures import Executor

import dask
import narrowfp
import pytest
from distributed import Client, LocalCluster

KEYWORDS = {"to": "mxfp4", "rounding": "stochastic", "seed": 3}


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with (
        # By default the cluster gives a dead worker 15 s to start again, too few on a busy machine.
        dask.config.set({"distributed.deploy.lost-worker-timeout": "10 minutes"}),
        LocalCluster(host="127.0.0.1", **options) as cluster,
        Client(cluster) as connected,
    ):
        yield connected


@pytest.fixture
def alone(fp8_model, tmp_path):
    narrowfp.convert_checkpoint(fp8_model[0], tmp_path / "alone", **KEYWORDS)
    return tmp_path / "alone"


def test_a_cluster_gives_what_one_process_does(client, fp8_model, alone, tmp_path, contents):
    folder, out, executor = fp8_model[0], tmp_path / "out", client.get_executor()
    narrowfp.convert_checkpoint(folder, out, executor=executor, **KEYWORDS)
    assert contents(out) == contents(alone)

    assert narrowfp.compare_checkpoints(out, folder, executor=executor, ulps=1)
    nearest = narrowfp.compare_checkpoints(out, folder, executor=executor)
    assert not nearest
    assert nearest == narrowfp.compare_checkpoints(out, folder)


def test_a_client_is_no_executor(client, fp8_model):
    with pytest.raises(TypeError, match=r"Client is no .* pass its get_executor\(\)"):
        narrowfp.compare_checkpoints(fp8_model[0], fp8_model[0], executor=client)


class KillsAWorker(Executor):
    """The first worker to take the second task dies in it, where `arm` has arranged."""

    def __init__(self, executor, record, arm):
        self.executor, self.record, self.arm, self.count = executor, record, arm, 0

    def submit(self, work, *arguments):
        self.count += 1
        doomed, record, arm = self.count == 2, self.record, self.arm

        def task():
            if doomed and not record.exists():
                record.write_text(str(os.getpid()))
                arm()
            return work(*arguments)

        return self.executor.submit(task)

    def assert_killed(self, client):
        assert int(self.record.read_text()) not in client.run(os.getpid).values()


def test_a_worker_dies_while_it_writes_a_shard(client, fp8_model, alone, tmp_path, contents):
    def die_past_20_kb_of_a_file():
        # Python ignores this signal, and lets only its main thread change that.
        ctypes.CDLL(None).signal(signal.SIGXFSZ, None)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    executor = KillsAWorker(client.get_executor(), tmp_path / "pid", die_past_20_kb_of_a_file)
    narrowfp.convert_checkpoint(fp8_model[0], tmp_path / "out", executor=executor, **KEYWORDS)
    executor.assert_killed(client)
    assert contents(tmp_path / "out") == contents(alone)


def test_a_worker_is_killed_during_a_comparison(client, fp8_model, alone, tmp_path):
    executor = KillsAWorker(
        client.get_executor(), tmp_path / "pid", lambda: os.kill(os.getpid(), signal.SIGKILL)
    )
    result = narrowfp.compare_checkpoints(alone, fp8_model[0], executor=executor)
    executor.assert_killed(client)
    assert result == narrowfp.compare_checkpoints(alone, fp8_model[0])
