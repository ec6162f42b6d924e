"""The one map that all parallel work goes through: on this machine's cores, or on a Dask cluster."""

import pickle
import sys
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from itertools import chain, islice
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from afterquake.errors import InputError, import_extra
from afterquake.progress import track

Task = TypeVar("Task")
Result = TypeVar("Result")

# Starting workers costs about this long, so shorter jobs finish sooner without them.
SERIAL_SECONDS = 1.5
CONNECT_SECONDS = 10
FIRST_WORKER_SECONDS = 60
MOST_WINDOWS_WORKERS = 60  # it cannot wait on more processes at once
TASKS_A_THREAD = 3  # in flight on a cluster: enough that one slow task does not idle the others


class _Place(threading.local):
    client: Any = None  # of the Dask scheduler in use
    on_worker = False


_place = _Place()


def ordered_map(
    function: Callable[[Task], Result],
    tasks: Iterable[Task],
    description: str | None = None,
    workers: int | None = None,
) -> Iterator[Result]:
    """Yield `function(task)` in the tasks' order, holding only a few tasks and results at a time.

    Tasks carry their own seeds, so results do not depend on `workers` (by default, every core) or on `scheduler`.
    """
    if _place.client is not None and workers != 1:
        results = _on_cluster(_place.client, function, iter(tasks))
    else:
        results = _local_map(function, iter(tasks), 1 if _place.on_worker else workers)
    if description is None:
        return results
    return track(results, description, len(tasks) if isinstance(tasks, Sized) else None)


@contextmanager
def scheduler(address: str | None) -> Iterator[None]:
    """Inside this block, `ordered_map` runs on the Dask scheduler at `address`. With None, nothing changes."""
    if address is None:
        yield
        return
    distributed = import_extra("distributed", "dask")
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"{address}: no Dask scheduler answers there. Start one with `dask scheduler`, and give the address "
            "that it prints, such as tcp://127.0.0.1:8786."
        ) from error
    outer, _place.client = _place.client, client
    try:
        try:
            client.wait_for_workers(1, timeout=FIRST_WORKER_SECONDS)
        except TimeoutError as error:
            raise InputError(f"{address}: the scheduler has no workers. Run `dask worker {address}`.") from error
        yield
    finally:
        _place.client = outer
        client.close()


def one_blas_thread() -> AbstractContextManager[Any]:
    """Our matrices are small: more threads only slow them down, and change the last digits."""
    return _thread_pools().limit(limits=1, user_api="blas")


@cache
def _thread_pools() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  (its BLAS must be loaded before the controller looks)

    return ThreadpoolController()


def _local_map(function: Callable[[Task], Result], tasks: Iterator[Task], workers: int | None) -> Iterator[Result]:
    started = time.monotonic()
    for task in tasks:
        if workers != 1 and (workers is not None or time.monotonic() - started > SERIAL_SECONDS):
            yield from _in_processes(function, task, tasks, workers)
            return
        with one_blas_thread():
            result = function(task)
        yield result


def _in_processes(
    function: Callable[[Task], Result], first: Task, rest: Iterator[Task], workers: int | None
) -> Iterator[Result]:
    from joblib import Parallel, cpu_count, delayed, parallel_config

    workers = workers or cpu_count()
    if sys.platform == "win32":
        workers = min(workers, MOST_WINDOWS_WORKERS)
    # Loky spawns (forking hangs after JAX or Polars) and, unlike multiprocessing, never reruns the caller's script.
    with parallel_config("loky", inner_max_num_threads=1):
        pool = Parallel(workers, return_as="generator", max_nbytes=None)
    yield from pool(delayed(_as_worker)(function, task) for task in chain([first], rest))


def _on_cluster(client: Any, function: Callable[[Task], Result], tasks: Iterator[Task]) -> Iterator[Result]:
    from concurrent.futures import CancelledError

    import cloudpickle
    from distributed import KilledWorker
    from distributed.comm import CommClosedError

    def submit(*call: Any) -> Any:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return client.submit(*call, pure=False)

    address = client.scheduler.address
    try:
        # Sent once, and as a task: scattered data would die with its worker. As bytes, Dask looks inside nothing.
        shared = submit(bytes, cloudpickle.dumps(function))
        futures = (submit(_run_on_worker, shared, cloudpickle.dumps(task)) for task in tasks)
        flying = deque(islice(futures, TASKS_A_THREAD * max(1, sum(client.nthreads().values()))))
        while flying:
            result = flying.popleft().result()
            flying.extend(islice(futures, 1))
            yield result
    except KilledWorker as error:
        raise InputError(f"{address}: one task killed several workers. Give each worker more memory.") from error
    except (CancelledError, CommClosedError) as error:
        raise InputError(f"{address}: the Dask scheduler went away. Start it and run this again.") from error


def _run_on_worker(function: bytes, task: bytes) -> Any:
    one_blas_thread()  # for good: the limit is the process's, and its other threads may be in the middle of a task
    return _as_worker(pickle.loads(function), pickle.loads(task))


def _as_worker(function: Callable[[Task], Result], task: Task) -> Result:
    """A map inside a task stays in its process: a worker with workers of its own waits minutes for them to end."""
    outer, _place.on_worker = _place.on_worker, True  # with one core, joblib runs tasks in the caller's thread
    try:
        return function(task)
    finally:
        _place.on_worker = outer
