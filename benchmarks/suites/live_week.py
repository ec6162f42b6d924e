"""The watcher's memory over a replayed week: 4 channels at 50 Hz, an earthquake every 12 hours, the dashboard in use.

Run as a module, it is the SeedLink server.
"""

import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import numpy as np
import psutil

import afterquake
from afterquake.live import packets
from afterquake.live.seedlink_server import Server
from afterquake.store.contents import pack_record, unpack_record
from benchmarks.measure import Figure
from tests.live.ordeal import ask
from tests.live.rehearsal import T0, Process, earthquake, free_port, town_hall
from tests.live.webhook import until

HOURS, STEP = 7 * 24, 300


def run():
    truth, baseline = town_hall()
    with TemporaryDirectory() as name:
        folder, port, web, store = Path(name), free_port(), free_port(), Path(name, "store.db")
        afterquake.save_baseline(baseline, folder / "baseline")
        for file, record in (
            ("quiet", truth.ambient(3600, np.random.default_rng(0))),
            ("shaken", earthquake(quiet=1780)),
        ):
            (folder / file).write_bytes(pack_record(truth.record(record.values.astype(np.float32))))
        options = ("--seedlink", f"127.0.0.1:{port}", "--store", store, "--step", STEP, "--port", web)
        with (
            Process(__name__, folder, port),
            Process("afterquake", "watch", folder / "baseline", *options, stderr=subprocess.DEVNULL) as watcher,
        ):
            until(lambda: store.exists() and ask(store, "SELECT count(*) FROM assessments")[0][0])
            megabytes = []
            for hour in range(6, HOURS + 1, 6):
                while ask(store, "SELECT max(ended) FROM assessments")[0][0] < T0 + 3600 * hour - 2 * STEP:
                    assert watcher.running.poll() is None
                    time.sleep(0.5)
                httpx.get(f"http://127.0.0.1:{web}/buildings/1", trust_env=False, timeout=60).raise_for_status()
                megabytes.append(psutil.Process(watcher.running.pid).memory_info().rss / 2**20)
        daily = np.reshape(megabytes, (7, 4)).max(axis=1)
        for day, most in enumerate(daily, 1):
            yield Figure(f"resident MB on day {day}", most)
        yield Figure("day 7 over day 2", daily[6] / daily[1], at_most=1.05)
        yield Figure("events, of 14", len(afterquake.events(store)), 14, 14)
        count, size = ask(store, "SELECT count(*), avg(length(body)) FROM assessments WHERE kind = 'sliding'")[0]
        yield Figure("sliding assessments", count)
        yield Figure("bytes in each", size)


def serve(folder, port):
    quiet, shaken = (unpack_record((folder / name).read_bytes()) for name in ("quiet", "shaken"))
    packets.PACKET_SECONDS = 2.0  # full packets, as a digitiser sends them

    def week():
        for hour in range(HOURS):
            yield from packets.packets_of(shaken if hour % 12 == 3 else quiet, T0 + 3600 * hour)

    Server(week, port, float("inf"), "si").serve_forever()


if __name__ == "__main__":
    serve(Path(sys.argv[1]), int(sys.argv[2]))
