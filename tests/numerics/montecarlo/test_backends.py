import json
import os
import signal
import threading
import time

import joblib
import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import batchrisk as br
from batchrisk.numerics.montecarlo import runner
from batchrisk.numerics.montecarlo.backends import Backend

SETTING = {"n": 60, "p": 90, "snr": 4, "b": [2, 2.5], "seed": 3}


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(runner, "_ENTRIES_PER_BLOCK", 1_000_000)


@pytest.mark.parametrize(("method", "trials"), [("direct", 100), ("reduced", 2500)])
def test_samples_do_not_depend_on_the_jobs(method, trials):
    one, two = (br.simulate("bmn", **SETTING, method=method, trials=trials, jobs=j) for j in (1, 2))
    assert np.array_equal(one.samples, two.samples)
    assert len(np.unique(one.samples)) == 2 * trials


@pytest.mark.parametrize("jobs", [1, 2])
def test_each_worker_has_one_blas_thread(jobs, monkeypatch):
    # The test run itself has one thread, which would leave nothing to limit.
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")
    with threadpool_limits(2):
        before = threadpool_info()
        for pools in Backend(jobs).run([threadpool_info] * 2):
            assert {pool["num_threads"] for pool in pools if pool["user_api"] == "blas"} == {1}
        assert threadpool_info() == before


@pytest.mark.slow
def test_a_callers_joblib_back_end_does_not_get_in_the_way():
    with joblib.parallel_config(backend="multiprocessing"):
        assert list(Backend(2).run([int, float])) == [0, 0.0]


def test_a_cluster_gives_the_same_samples(client, cli):
    for method in ("direct", "reduced"):
        here, there = (
            br.simulate("bmn", **SETTING, method=method, client=c) for c in (None, client)
        )
        assert np.array_equal(here.samples, there.samples)
    line = "sweep bmn --n 40 --gamma 2,3 --snr 4 -b 2 --trials 50 --json"
    remote = cli(line, "--scheduler", client.scheduler.address)
    assert json.loads(remote.out) == json.loads(cli(line).out)


@pytest.mark.slow
def test_a_worker_killed_mid_run_changes_nothing(client):
    victim, pid = next(iter(client.run(os.getpid).items()))
    killed_with = []

    def kill_once_busy():
        for _ in range(2000):
            held = len(client.processing().get(victim, ()))
            if held and any(client.has_what().values()):
                os.kill(pid, signal.SIGKILL)
                killed_with.append(held)
                return
            time.sleep(0.005)

    killer = threading.Thread(target=kill_once_busy)
    killer.start()
    there = br.simulate("bmn", **SETTING, trials=3000, client=client)
    killer.join()
    assert killed_with
    assert np.array_equal(there.samples, br.simulate("bmn", **SETTING, trials=3000).samples)
