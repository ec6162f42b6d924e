"""Made-up demands, and the decision that follows from them."""

from dataclasses import replace

from afterquake.core.building import Building, Sensor
from afterquake.core.evidence import Evidence
from afterquake.core.hazus import GRAVITY
from afterquake.core.shaking import Drift, Event, FloorAcceleration, Shaking
from afterquake.fragility.judging import judged
from afterquake.pipeline.verdict import Findings, decide
from afterquake.response.limits import drift_limits

UNCHANGED = Evidence(score=1.0, threshold=10.0, detectable_loss=0.05)
CHANGED = replace(UNCHANGED, score=50.0)


def building(storeys=8, **keys):
    sensors = tuple(Sensor(f"{axis}{floor}", floor, axis) for floor in (0, storeys) for axis in "xy")
    return Building("Offices", storeys, sensors, (3.5,) * storeys, **keys)


def shaking(of, drift=0.001, roof=0.1, storey=2, others=0.0005, **fields):
    """`storey` drifts along y, with these `fields`. Accelerations, in g, rise to the roof's."""
    drifts = [
        Drift(each, axis, others, False, drift_limits(of, axis)[each - 1])
        for axis in "xy"
        for each in range(1, of.storeys + 1)
    ]
    drifts[of.storeys + storey - 1] = replace(drifts[of.storeys + storey - 1], peak=drift, **fields)
    floors = [FloorAcceleration(n, "x", GRAVITY * roof * (n + 1) / (of.storeys + 1)) for n in range(of.storeys + 1)]
    return judged(Shaking(Event(0, 10, 20), tuple(floors), tuple(drifts)), of)


def decision(of, shaken=None, evidence=UNCHANGED, **changes):
    return decide(replace(Findings(evidence, shaken, None, (), None, None, None, None), **changes), of)
