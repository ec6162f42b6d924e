"""Real earthquakes, replayed with no baseline: does each give one event, with `assess`'s answer?

Records: CSMIP station 89324 (California Geological Survey) and USGS station 1103.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import afterquake
from afterquake.live.replaying import replay_server
from benchmarks.measure import DATA, ROOT, Figure
from tests.live.rehearsal import stored, watching


def run():
    single = alike = count = 0
    for name in ("berkeley-office", "painter-street-bridge"):
        building = ROOT / "examples" / f"{name}.toml"
        for record in sorted((DATA / "structures" / name).glob("*.zip")):
            with TemporaryDirectory() as folder:
                store = Path(folder, "store.db")
                with (
                    replay_server(record, speed=float("inf"), building=building).running() as address,
                    watching(building, store=store, seedlink=address) as wait_until,
                ):
                    wait_until(lambda store=store: stored(store, "cut"))
                events, batch = afterquake.events(store), afterquake.assess(building, record)
            peak = max(floor.peak for floor in batch.accelerations)
            count, single = count + 1, single + (len(events) == 1)
            alike += events[0].verdict == batch.verdict and abs(events[0].peak_acceleration / peak - 1) < 0.01
    yield Figure("real earthquakes replayed", count, at_least=16)
    yield Figure("that gave exactly one event", single, at_least=count)
    yield Figure("with the verdict of `assess`, and its peak within 1%", alike, at_least=count)
