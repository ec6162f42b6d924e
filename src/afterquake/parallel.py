"""The one map that all parallel work goes through."""

import time
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import AbstractContextManager
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from afterquake.progress import track

Task = TypeVar("Task")
Result = TypeVar("Result")

# Starting workers costs about this long, so shorter jobs finish sooner without them.
SERIAL_SECONDS = 1.5


def ordered_map(
    function: Callable[[Task], Result],
    tasks: Iterable[Task],
    description: str | None = None,
    workers: int | None = None,
) -> Iterator[Result]:
    """Yield `function(task)` in the tasks' order, holding only a few tasks and results at a time.

    Tasks carry their own seeds, so results do not depend on `workers` (by default, every core).
    """
    results = _local_map(function, iter(tasks), workers)
    if description is None:
        return results
    return track(results, description, len(tasks) if isinstance(tasks, Sized) else None)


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
    from itertools import chain

    from joblib import Parallel, delayed, parallel_config

    # Loky spawns (forking hangs after JAX or Polars) and, unlike multiprocessing, never reruns the caller's script.
    with parallel_config("loky", inner_max_num_threads=1):
        pool = Parallel(workers or -1, return_as="generator", max_nbytes=None)
    yield from pool(delayed(function)(task) for task in chain([first], rest))
