import os

from afterquake.parallel import ordered_map


def process_of(_):
    return os.getpid()


def processes_of_an_inner_map(_):
    return os.getpid(), set(ordered_map(process_of, range(4), workers=2))


def test_a_worker_starts_no_workers_of_its_own():
    for worker, inner in ordered_map(processes_of_an_inner_map, range(2), workers=2):
        assert inner == {worker} != {os.getpid()}
