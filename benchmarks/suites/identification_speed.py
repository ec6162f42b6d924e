"""Identification beside pyOMA2's SSI on 10 channels at 100 Hz, and TDD beside filtering in time."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from afterquake.oma.automatic import identify_modes
from afterquake.oma.tdd import tdd
from benchmarks.measure import Figure, in_fresh_process, once, seconds
from benchmarks.ssi_peer import RATE, at_equal_settings, pyoma2
from benchmarks.tdd_peer import filtered_tdd
from tests.kit.known_modes import noisy, shear_building


def run() -> Iterator[Figure]:
    rng = np.random.default_rng(0)
    hour = shear_building(rng, 10).record(rng, 3600, RATE)
    record = hour[:, : 600 * RATE].copy()
    peer = seconds(lambda: pyoma2(record))
    peer_with_uncertainty = once(lambda: pyoma2(record, uncertainty=True))
    yield Figure("pyOMA2 on ten minutes, s", peer)
    yield Figure("pyOMA2 with uncertainty, s", peer_with_uncertainty)
    for name, job in (("equal settings", at_equal_settings), ("defaults", lambda values: identify_modes(values, RATE))):
        ours = seconds(lambda job=job: job(record), 7)
        yield Figure(f"ours at {name}, with uncertainty, s", ours)
        yield Figure(f"  times faster than pyOMA2 at {name}", peer / ours, at_least=10)
        yield Figure("  and than pyOMA2 with uncertainty", peer_with_uncertainty / ours, at_least=20)

    with tempfile.TemporaryDirectory() as folder:
        np.save(path := Path(folder) / "hour.npy", hour.T)
        _, ours = in_fresh_process("-m", "afterquake", "modes", path, "--sample-rate", RATE)
        script = "import sys, numpy; from benchmarks.ssi_peer import pyoma2; pyoma2(numpy.load(sys.argv[1]).T)"
        _, peer = in_fresh_process("-c", script, path)
    yield Figure("pyOMA2's peak memory on one hour, MB", peer)
    yield Figure("the modes command's, MB", ours)
    yield Figure("  as a share of pyOMA2's", ours / peer, at_most=0.1)
    with tempfile.TemporaryDirectory() as folder:
        day = np.lib.format.open_memmap(path := Path(folder) / "day.npy", "w+", np.float32, (24 * hour.shape[1], 10))
        day.reshape(24, -1, 10)[:] = hour.T
        del day
        elapsed, ours = in_fresh_process("-m", "afterquake", "modes", path, "--sample-rate", RATE)
    yield Figure("the modes command on a day, MB", ours, at_most=300)
    yield Figure("  s", elapsed)

    truth = shear_building(rng, 5, 0.05, first=1.0)
    window = noisy(rng, truth.record(rng, 327.68, 50, noise=0).repeat(6, axis=0))
    bands = np.outer(truth.frequencies[:3], [0.8, 1.2])
    ours = seconds(lambda: tdd(window, 50, bands), 50)
    yield Figure("TDD of 30 by 16,384 samples in three bands, ms", 1000 * ours)
    yield Figure(
        "  times faster than sosfiltfilt and SVD", seconds(filtered_tdd(window, 50, bands), 7) / ours, at_least=15
    )
