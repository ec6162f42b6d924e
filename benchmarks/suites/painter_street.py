"""The Painter Street overpass in 15 earthquakes (California Geological Survey, CSMIP station 89324).

Displacements are held against the agency's own, and each earthquake is assessed with the others as the healthy data.
The records have no damage labels, so the verdicts are printed and not scored.
"""

import re
import zipfile

import numpy as np

import afterquake
from afterquake.core.building import Building, Sensor
from afterquake.core.hazus import GRAVITY
from afterquake.pipeline.assess import measure_record
from afterquake.signals.integration import SineSeries
from benchmarks.measure import DATA, Figure

# The column's height is not published with the records: 7 m is our assumption, and only scales the drift ratio.
COLUMN_HEIGHT = 7.0
BRIDGE = Building("Painter Street", 1, (Sensor("3", 0), Sensor("7", 1)), (COLUMN_HEIGHT,))
STRONG = 0.3 * GRAVITY


def run():
    paths = sorted((DATA / "structures" / "painter-street-bridge").glob("*.zip"))
    records = {path: afterquake.read(path, BRIDGE) for path in paths}
    complete = {path: record for path, record in records.items() if len(record.channels) == 2}
    errors = []
    for path, record in complete.items():
        theirs = agency_displacements(path)
        shaking = measure_record(record, BRIDGE)
        relative = shaking.drifts[0].peak * COLUMN_HEIGHT / np.abs(theirs["7"] - theirs["3"]).max()
        ours = SineSeries.of(record.values, record.sample_rate).displacement(0.04)
        absolute = [
            np.abs(row).max() / np.abs(theirs[c.name]).max() for c, row in zip(record.channels, ours, strict=True)
        ]
        errors.append((shaking.accelerations[0].peak >= STRONG, abs(relative - 1), np.abs(np.add(absolute, -1)).max()))
    strong, relative, absolute = np.array(errors).T
    yield Figure("earthquakes in which the base reached 0.3 g", strong.sum())
    yield Figure("in those, top past base: largest difference from the agency", relative[strong > 0].max(), at_most=0.1)
    yield Figure("in those, each sensor's own peak: largest difference", absolute[strong > 0].max(), at_most=0.1)
    yield Figure("in all 14, top past base: largest difference from the agency", relative.max())

    print("earthquake | base, g | drift | first mode's change | verdict | with no baseline")
    verdicts = []
    for path, record in records.items():
        baseline = afterquake.learn(BRIDGE, [other for name, other in complete.items() if name != path])
        answer, alone = (afterquake.assess(reference, record) for reference in (baseline, BRIDGE))
        base = f"{answer.accelerations[0].peak / GRAVITY:.2f}"
        drift = f"{answer.drifts[0].peak:.2%}" if answer.drifts else "-"
        change = f"{answer.modes[0].change:+.0%}" if answer.modes else "-"
        print(
            f"{path.stem.removesuffix('_ce89324p')} | {base} | {drift} | {change} | {answer.verdict} | {alone.verdict}"
        )
        verdicts.append(answer.verdict)
    yield Figure("earthquakes called damaged", verdicts.count("damaged"))


def agency_displacements(path):
    """In metres, by station channel."""
    found = {}
    with zipfile.ZipFile(path) as archive:
        texts = [archive.read(name).decode("latin-1") for name in archive.namelist() if name.lower().endswith(".v2")]
    for text in texts:
        line = re.search(r"^chan +(\d+):.*", text, re.I | re.M)
        station = re.search(r"sta chn: *(\d+)", line[0], re.I) or line
        block = re.search(r"(\d+) points of displ data.*\n", text, re.I)
        digits = "".join(text[block.end() :].splitlines())
        found.setdefault(
            station[1], np.array([digits[10 * n : 10 * n + 10] for n in range(int(block[1]))], float) / 100
        )
    return found
