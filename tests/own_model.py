"""Trials of the engineer's own model, on irregular buildings with sensors as agencies place them."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import afterquake
from afterquake.core.mode import Mode
from afterquake.pipeline.fitting import fitted
from tests import kit
from tests.placing import Site

FEATURES = ("podium", "setback", "outrigger", "soft-storey", "stopped-wall")


def irregular_site(seed, **design):
    """Each five seeds, from a multiple of five, hold all the features."""
    return Site.drawn(seed, "agency", **{"feature": FEATURES[(seed + seed // 5) % 5]} | design)


def imported(structure, modes=12):
    with TemporaryDirectory() as folder:
        return afterquake.read_model(structure.write_modes(Path(folder, "modes.csv"), modes))


def engineers(site, seed):
    """Its members are 10% off, its stiffness is 30% off, and its base is fixed."""
    return imported(site.structure.engineers_model(np.random.default_rng([seed, 5])))


def of_another_building(site, seed):
    """Of the same kind and storeys, but with another irregularity and other members."""
    truth = site.structure
    others = [one for one in ("podium", "setback", "soft-storey", None) if one != truth.feature]
    return imported(kit.draw(seed + 10_000, truth.kind, truth.storeys, soil=False, feature=others[seed % len(others)]))


def with_model(baseline, model):
    """As if it had been learnt with this `model` in its building file."""
    refitted = fitted(replace(baseline.building, model=model), "modal", baseline.modes, baseline.observations, {})
    return replace(refitted, spectrum=baseline.spectrum)


def measured_modes(site, rng, count=9):
    """The true ones at the sensors, with 0.2% of error in frequency and 1% in shape."""
    modes = site.structure.modes
    shapes = (site.instruments.rows @ modes.shapes).T[:count]
    shapes = shapes / np.linalg.norm(shapes, axis=1, keepdims=True)
    shapes += rng.normal(0, 0.01 / np.sqrt(shapes.shape[1]), shapes.shape)
    return [
        Mode(frequency * rng.normal(1, 0.002), 0.002 * frequency, damping, shape / shape[abs(shape).argmax()])
        for frequency, damping, shape in zip(modes.frequencies, modes.damping, shapes, strict=False)
        if damping < 0.1
    ]


def drift_errors(site, references, seed):
    """For each baseline or building: every storey's relative error of peak drift in one earthquake, and whether its
    interval holds the truth."""
    rng = np.random.default_rng([seed, 6])
    response = kit.earthquake(site.structure, kit.real_motion(int(rng.integers(50))), drift=0.003)
    record = response.record(site.instruments, rng)
    truth = {axis: response.seen_drifts(axis, site.instruments) for axis in "xy"}
    for reference in references:
        drifts = afterquake.assess(reference, record).drifts
        true = np.array([truth[drift.direction][drift.storey - 1] for drift in drifts])
        low, high = np.transpose([drift.interval for drift in drifts])
        yield abs([drift.peak for drift in drifts] / true - 1), (low <= true) & (true <= high)
