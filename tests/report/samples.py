"""Made-up assessments that reach every part of the report."""

from dataclasses import replace
from datetime import UTC, datetime
from itertools import pairwise

import numpy as np

from afterquake.core.assessment import Assessment, ModeChange
from afterquake.core.baseline import Spectrum
from afterquake.core.building import Building, Component, Frame, LateralLine, Section, Sensor
from afterquake.core.demands import History
from afterquake.core.evidence import Evidence, MemberLoss, Place, StoreyLoss
from afterquake.core.problem import SensorProblem
from afterquake.core.shaking import (
    Drift,
    Event,
    FloorAcceleration,
    FrequencyTrack,
    GroundMotion,
    ResponseSpectrum,
    Shaking,
)
from afterquake.core.stiffness import StiffnessHistory
from afterquake.fragility.judging import judged
from afterquake.pipeline.verdict import Findings, decide


def building(storeys=5, floors=None, axes="x", bays=0):
    sensors = [Sensor(f"{axis}{floor}", floor, axis) for floor in floors or range(storeys + 1) for axis in axes]
    sections = (Section(0.02, 1e-3),) * storeys
    frame = Frame((7.0,) * bays, 2e11, sections, sections) if bays else None
    return Building("Harbour Street offices", storeys, tuple(sensors), (3.5,) * storeys, frame=frame)


def bare(verdict="inconclusive", of=None):
    reason, step = "The record is too short to judge.", "Record ten minutes more."
    return Assessment(of or building(), "after.csv", 0.0, 600.0, None, "modal", "building", verdict, reason, step)


def spectrum(scale):
    bins = np.linspace(0, 25, 2049)
    peaks = sum(bins**4 / ((bins**2 - f**2) ** 2 + (0.06 * f * bins) ** 2) for f in scale * np.array([1, 3, 5.0]))
    return Spectrum(bins, 1e-8 * peaks)


def shaking(of, axes="x"):
    periods, floors = np.geomspace(0.05, 5, 60), sorted({sensor.floor for sensor in of.sensors})
    drifts = [
        Drift(storey, axis, peak, storey not in floors, 0.005, interval=(0.9 * peak, 1.15 * peak))
        for axis in axes
        for storey in range(1, of.storeys + 1)
        for peak in [0.008 * np.cos(1.3 * storey / of.storeys) / (1 + (axis == "y"))]
    ]
    times = np.arange(600) / 10
    wave = np.sin(5 * times) * times * np.exp(1 - times / 8) / 8
    histories = [
        History(quantity, axis, floor, 0.0, 0.1, size * (1 + floor / of.storeys) * wave)
        for quantity, size in (("acceleration", 2.5), ("displacement", 0.05), ("drift", 0.004))
        for axis in axes
        for floor in range(quantity != "acceleration", of.storeys + 1)
    ]
    measured = Shaking(
        Event(5.0, 22.0, 50.0),
        tuple(FloorAcceleration(floor, axis, 3 + 2 * floor / of.storeys) for floor in floors for axis in axes),
        tuple(drifts),
        ground=tuple(GroundMotion(axis, 3.0, 0.35, 12.0, 1.8, 24.0) for axis in axes),
        spectra=tuple(
            ResponseSpectrum(floor, axis, periods, (3 + floor) * np.exp(-(np.log(periods / 0.6) ** 2)) + 1)
            for floor in floors
            for axis in axes
        ),
        drift_band=(0.2, 20.0),
        histories=tuple(histories),
    )
    return judged(measured, of)


def decided(one):
    """With the verdict, words and inspection list that its figures lead to."""
    evidence = Evidence(one.score, one.threshold, one.detectable_loss, one.storeys, one.members, places=one.places)
    findings = Findings(evidence, one.shaking, None, (), None, None, None, None)
    return replace(one, **vars(decide(findings, one.building)))


def by_storey(storeys=5, floors=None, axes="x", bays=0):
    of = building(storeys, floors, axes, bays)
    levels = sorted({sensor.floor for sensor in of.sensors})
    heights = np.array([sensor.floor for sensor in of.sensors]) / storeys
    losses = [
        StoreyLoss(below + 1, top, axis, *((0.23, (0.2, 0.26), True) if hit else (0.004, (-0.01, 0.02), False)))
        for axis in axes
        for index, (below, top) in enumerate(pairwise(levels))
        for hit in [index == min(1, storeys - 1) and axis == axes[-1]]
    ]
    times = np.arange(2.0, 50, 2)
    return replace(
        bare("damaged", of),
        time=datetime(2026, 3, 4, 5, 6, 7, tzinfo=UTC),
        level="storey",
        reason="Storey 2 has lost about 23% of its stiffness.",
        next_step="Have an engineer make a detailed evaluation before anyone goes back in.",
        score=412.0,
        threshold=31.2,
        detectable_loss=0.02,
        modes=tuple(
            ModeChange(0.97 * k, 0.004, 0.03, -0.03, np.sin(k * 1.57 * heights**0.9), np.sin(k * 1.57 * heights))
            for k in (1, 3, 5)
        ),
        storeys=tuple(losses),
        sensors=(SensorProblem(of.sensors[-1].channel, "flat", "It did not move, and was left out."),),
        shaking=shaking(of, axes),
        frequency_tracks=(FrequencyTrack("x", times, 0.85 + 0.15 * np.exp(-times / 8), 1.0, 0.85, 0.85, 0.1, 0.12),),
        stiffness=tuple(
            StiffnessHistory(
                run.storey,
                run.through,
                run.direction,
                times,
                1 - run.loss * (times > 9),
                run.loss,
                run.interval,
                (8.0, 11.0) if run.damaged else None,
                0.008 * np.sin(times),
                0.2 * np.sin(times + 0.3),
            )
            for run in losses
        ),
        spectrum=spectrum(0.97),
        healthy_spectrum=spectrum(1.0),
        healthy_seconds=7200.0,
        unseen=("Steel can yield and stay stiff.",),
    )


def by_member():
    members = (
        MemberLoss("C3-2", 0.5, (0.47, 0.53), 0.999, (), "column", 2, (3, 3)),
        MemberLoss("B1-4", 0.3, (0.2, 0.4), 0.48, ("B5-4",), "beam", 4, (1, 2)),
        MemberLoss("B5-4", 0.3, (0.2, 0.4), 0.46, ("B1-4",), "beam", 4, (5, 6)),
        MemberLoss("C1-1", 0.0, (0.0, 0.01), 0.01, (), "column", 1, (1, 1)),
    )
    return decided(replace(by_storey(bays=5), level="member", members=members))


def tower(name="第{}階 北棟オフィス・機械室フロア（賃貸区画）"):  # noqa: RUF001
    """Forty storeys with long names, an L-shaped plan turned from north, and a loss that is not surely placed."""
    one = by_storey(40, [0, 1, 10, 20, 30, 40], "xy")
    sensors = tuple(
        replace(each, channel=f"Датчик_ускорения_{each.channel}_северо-восточный_угол", position=(18.0, -9.0 * index))
        for each in one.building.sensors
        for index in [each.axis == "y"]
    )
    of = replace(
        one.building,
        sensors=sensors,
        floor_names=tuple(name.format(floor) for floor in range(41)),
        system="S1",
        x_azimuth=45.0,
        outline=((-20, -12), (20, -12), (20, 2), (6, 2), (6, 14), (-20, 14)),
        lateral=(LateralLine("Grid F", "wall", "y", 14, (1, 40)), LateralLine("Grid 1", "braced", "x", -12, (1, 40))),
        components=(Component("Server racks", (3, 6), None, "acceleration", (3.0, 9.0), (0.4, 0.4)),),
    )
    places = tuple(
        Place(storey, "y", "+x", "Grid F", "wall", probability, 0.48, (0.39, 0.57))
        for storey, probability in ((7, 0.55), (8, 0.28), (6, 0.12))
    )
    problem = replace(one.sensors[0], channel=sensors[-1].channel)
    return decided(replace(one, building=of, places=places, shaking=shaking(of, "xy"), sensors=(problem,)))


def windows():
    """Healthy, then the earthquake, then damaged."""
    hit = by_member()
    none = tuple(replace(member, loss=0.0, interval=(0.0, 0.02), probability=0.0) for member in hit.members)
    quiet = replace(
        hit,
        verdict="no-damage-found",
        reason="Nothing changed.",
        members=none,
        inspection=(),
        shaking=None,
        frequency_tracks=(),
    )
    after = replace(hit, shaking=None, frequency_tracks=(), changed_between=(400.0, 460.0))
    return [
        replace(one, start=60.0 * index, end=60.0 * index + 120, score=score)
        for index, (one, score) in enumerate([(quiet, 9.0)] * 5 + [(hit, 90.0)] + [(after, 400.0)] * 6)
    ]
