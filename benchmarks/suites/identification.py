"""Automatic identification against known modes, beside pyOMA2, and on real structures."""

from collections.abc import Iterator

import numpy as np

import afterquake
from afterquake.oma.automatic import identify_modes
from benchmarks.measure import DATA, ROOT, Figure
from benchmarks.ssi_peer import RATE, at_equal_settings, pyoma2
from tests.kit.assembly import frame_assembly
from tests.kit.known_modes import (
    Truth,
    earthquake,
    ground_noise,
    noisy,
    pair_up,
    shear_building,
    soil,
    twisting_building,
)
from tests.oma import published

FIRST_SEED = 10_000  # the limits in oma/ were chosen on seeds below this
BUILDINGS, PEER_BUILDINGS = 100, 30
LOADINGS = (
    "floor forces",
    "white ground",
    "soil-coloured ground",
    "measured ground",
    "measured earthquake",
    "machinery",
    "cycling machine",
    "close x, y and torsion",
    "30-sensor frame",
    "unmeasured earthquake",
    "band-limited forces",
)


def run() -> Iterator[Figure]:
    for loading in LOADINGS:
        yield from _simulated(loading)
    yield from _beside_pyoma2()
    if DATA.is_dir():
        yield from _real()


def _draw(loading: str, seed: int) -> tuple[Truth, np.ndarray, float, np.ndarray | None]:
    """3 to 12 storeys, 1 to 5% damping, 5% sensor noise; 1 to 10 minutes, or 20 to 100 s of an earthquake."""
    rng = np.random.default_rng(seed)
    storeys, damping, rate = rng.integers(3, 13), rng.uniform(0.01, 0.05), (50, 100)[seed % 2]
    seconds = ((20, 40, 100) if "earthquake" in loading else (60, 300, 600))[seed % 3]
    truth, measured = shear_building(rng, storeys, damping), loading.startswith("measured")
    if "torsion" in loading:
        truth = twisting_building(rng, storeys // 2 + 1, 0.6 * damping)
    if "frame" in loading:
        model = frame_assembly(afterquake.read_building(ROOT / "examples" / "five-storey-frame.toml"))
        squares, shapes = model.scaled(rng.normal(1, 0.05, len(model.parts))).modes()
        truth, rate = Truth(np.sqrt(squares) / (2 * np.pi), np.full(30, 0.05), shapes, model.masses), 50
    colour = None if "white" in loading else soil(rng.uniform(1.5, 5), rng.uniform(0.05 if measured else 0.3, 0.6))
    ground = None
    if "ground" in loading or "earthquake" in loading:
        ground = (ground_noise if "ground" in loading else earthquake)(rng, seconds, rate, colour)
    cut = rng.uniform(8, 18)
    record = truth.record(rng, seconds, rate, ground=ground, colour=(lambda f: f < cut) if "band" in loading else None)
    if loading == "machinery":
        tones = np.sin(2 * np.pi * np.outer(rng.uniform(1, 20, 2), np.arange(record.shape[1]) / rate))
        record += record.std() * (10 ** rng.uniform(-1.3, 0.5, 2) * rng.standard_normal((storeys, 2))) @ tones
    if loading == "cycling machine":
        times, cycle = np.arange(record.shape[1]) / rate, min(rng.uniform(10, 120), seconds / 2)
        running = (times / cycle + rng.random()) % 1 < rng.uniform(0.25, 0.75)
        # Its phase is new at each start.
        phase = 2 * np.pi * (rng.uniform(1, 20) * times + rng.random(200)[np.cumsum(np.diff(running, prepend=False))])
        level = record.std() * 10 ** rng.uniform(-1, 0.5)
        record += level * np.outer(rng.standard_normal(storeys), running * np.sin(phase))
    return truth, record, rate, noisy(rng, ground) if measured else None


def _simulated(loading: str) -> Iterator[Figure]:
    lowest, found, present, spurious, errors = 0, 0, 0, 0, []
    for seed in range(FIRST_SEED, FIRST_SEED + BUILDINGS):
        truth, record, rate, ground = _draw(loading, seed)
        paired, extra = pair_up(identify_modes(record, rate, ground=ground), truth)
        lowest += sum(index in paired for index in range(3))
        found, present = found + len(paired), present + np.count_nonzero(truth.frequencies < 0.47 * rate)
        spurious += len(extra)
        errors += [abs(mode.frequency - truth.frequencies[index]) / mode.frequency_sd for index, mode in paired.items()]
    yield Figure(f"{loading}: share of the first three modes found", lowest / (3 * BUILDINGS))
    yield Figure("  share of all modes found", found / present)
    yield Figure(f"  spurious modes in {BUILDINGS} records", spurious, at_most=1)
    yield Figure("  share of 90% intervals that hold the frequency", float(np.mean(np.array(errors) < 1.645)))


def _beside_pyoma2() -> Iterator[Figure]:
    """pyOMA2 is told the truth: each of its modes is the median of its stable poles that lie nearest the true one."""
    errors = []
    for seed in range(FIRST_SEED, FIRST_SEED + PEER_BUILDINGS):
        rng = np.random.default_rng(seed)
        truth = shear_building(rng, 10, rng.uniform(0.01, 0.05))
        record = truth.record(rng, 600, RATE)
        result = pyoma2(record)
        stable = (result.Lab == 1) & np.isfinite(result.Fn_poles)
        peer = result.Fn_poles[stable], result.Xi_poles[stable], result.Phi_poles[stable]
        ours = [
            [np.array([getattr(mode, name) for mode in modes]) for name in ("frequency", "damping", "shape")]
            for modes in (at_equal_settings(record), identify_modes(record, RATE))
        ]
        errors.append([_errors(truth, *poles) for poles in (peer, *ours)])
    errors = np.concatenate(errors, axis=1)
    shared = np.isfinite(errors).all(axis=(0, 2))
    rms = np.sqrt(np.mean(errors[:, shared] ** 2, axis=1))
    for index, name in enumerate(("pyOMA2", "ours at equal settings", "ours at defaults")):
        yield Figure(f"{name}: modes found of {errors.shape[1]}", np.isfinite(errors[index, :, 0]).sum())
        for column, quantity in enumerate(("frequency", "damping", "shape")):
            bound = 100 * rms[0, column] if index else None
            yield Figure(f"  RMS error of {quantity}, %", 100 * rms[index, column], at_most=bound)


def _errors(truth: Truth, frequencies: np.ndarray, damping: np.ndarray, shapes: np.ndarray) -> np.ndarray:
    rows = np.full((len(truth.frequencies), 3), np.nan)
    for row, frequency, ratio, shape in zip(rows, truth.frequencies, truth.damping, truth.shapes.T, strict=True):
        likeness = np.abs(shapes @ shape) ** 2 / (np.abs(shapes) ** 2).sum(axis=1) / (shape @ shape)
        if (near := (np.abs(frequencies / frequency - 1) < 0.03) & (likeness > 0.8)).any():
            turned = (shapes[near] * np.exp(-0.5j * np.angle((shapes[near] ** 2).sum(axis=1)))[:, None]).real
            cosines = np.abs(turned @ shape) / np.linalg.norm(turned, axis=1) / np.linalg.norm(shape)
            row[:] = np.median([frequencies[near] / frequency - 1, damping[near] / ratio - 1, np.arccos(cosines)], 1)
    return rows


def _real() -> Iterator[Figure]:
    for case, frequencies in published.NCREE.items():
        modes = afterquake.modes(DATA / "damage" / "ncree-frame" / f"{case}.xlsx", sample_rate=200)
        yield Figure(f"NCREE {case}: worst of six, %", 100 * published.worst_error(modes, frequencies), at_most=1)
    for number in (1, 2, 3):
        modes = afterquake.modes(DATA / "structures" / "unison-tower" / f"wn_0{number}.dat", sample_rate=100)
        for peak in published.UNISON:
            nearest = min((mode.frequency for mode in modes), key=lambda frequency: abs(frequency - peak))
            yield Figure(f"UNISON record {number}: the mode near {peak} Hz", nearest)
    modes = afterquake.modes(next((DATA / "structures" / "berkeley-office").glob("*.zip")))
    for mode, peak in zip(modes, published.BERKELEY, strict=False):
        yield Figure(f"Berkeley office: the mode near {peak} Hz", mode.frequency)
    for model, peak in published.DESK_MODELS.items():
        first = afterquake.modes(DATA / "structures" / "desk-models" / model)[0]
        yield Figure(f"{model} desk model: the first mode, near {peak} Hz", first.frequency)
