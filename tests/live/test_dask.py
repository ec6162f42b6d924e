"""A real scheduler and two worker processes on loopback."""

import json
import os
import socket
import subprocess
import sys
import time
from functools import partial

import numpy as np
import pytest

import afterquake
from afterquake import parallel
from afterquake.api.assessing import assess_all
from afterquake.errors import InputError
from afterquake.parallel import ordered_map, scheduler
from tests.live.rehearsal import save_csv, town_hall


def start_dask(*arguments):
    command = [sys.executable, "-m", "dask", *map(str, arguments), "--host", "127.0.0.1", "--no-dashboard"]
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "2"}
    return subprocess.Popen(command, stderr=subprocess.DEVNULL, env=environment)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    distributed = pytest.importorskip("distributed")
    found = tmp_path_factory.mktemp("dask") / "scheduler.json"
    loopback = ("--dashboard-address", "127.0.0.1:0")
    processes = [start_dask("scheduler", "--port", 0, "--scheduler-file", found, *loopback)]
    try:
        for _ in range(2):
            processes.append(start_dask("worker", "--scheduler-file", found, "--nthreads", 1, "--no-nanny", *loopback))
        with distributed.Client(scheduler_file=str(found), timeout=120, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield json.loads(found.read_text())["address"], processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_few_tasks_are_in_flight_and_each_has_one_blas_thread(cluster):
    drawn = []

    def threads(_):
        from threadpoolctl import threadpool_info

        return max(pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"), os.getpid()

    with scheduler(cluster[0]):
        count, process = next(ordered_map(threads, (drawn.append(task) for task in range(1000))))
    assert count == 1
    assert process in [worker.pid for worker in cluster[1]]
    assert len(drawn) <= 2 * parallel.TASKS_A_THREAD + 1


def test_a_task_s_error_reaches_the_caller(cluster):
    def refuse(task):
        raise InputError(f"{task}: unreadable")

    with scheduler(cluster[0]), pytest.raises(InputError, match="one: unreadable"):
        list(ordered_map(refuse, ["one"]))


def test_learning_and_assessing_give_the_local_result(cluster, tmp_path, monkeypatch):
    truth, rng = town_hall()[0], np.random.default_rng(0)
    monkeypatch.chdir(tmp_path)
    save_csv(truth.damaged({2: 0.3}).ambient(300, rng), "after.csv")
    (tmp_path / "bad.csv").write_bytes(b"\0" * 99)
    healthy = truth.ambient(1200, rng)

    def answers():
        baseline = afterquake.learn(truth.building, [healthy])
        after, bad = assess_all(baseline, ["after.csv", "bad.csv"])
        return after.to_dict(), repr(bad)

    with scheduler(cluster[0]):
        remote = answers()
    assert remote == answers()
    assert remote[0]["verdict"] == "damaged"


def test_results_are_the_local_ones_even_when_a_worker_is_killed(cluster):
    def spectrum(scale, pause, seed):
        time.sleep(pause)
        matrix = np.random.default_rng(seed).normal(size=(40, 40)) * scale
        return np.linalg.eigvalsh(matrix @ matrix.T).tobytes(), os.getpid()

    address, workers = cluster
    local = [value for value, _ in ordered_map(partial(spectrum, 2.0, 0), range(40), workers=1)]
    remote = []
    with scheduler(address):
        for value, process in ordered_map(partial(spectrum, 2.0, 0.05), range(40)):
            remote.append(value)
            if len(remote) == 10:
                next(worker for worker in workers if worker.pid == process).kill()
    assert remote == local
    assert sorted(worker.poll() is None for worker in workers) == [False, True]


def test_a_scheduler_that_does_not_answer_is_named(monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(parallel, "CONNECT_SECONDS", 0.3)
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{held.getsockname()[1]}"
        with pytest.raises(InputError, match="no Dask scheduler answers"), scheduler(address):
            pass


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r"\[dask\]"), scheduler("tcp://127.0.0.1:0"):
        pass
