"""Drift, frequency tracks, sensor checks and intensities, on shear buildings under 200 real ground motions."""

from collections import defaultdict
from dataclasses import replace

import eqsig
import numpy as np
from scipy.signal import resample_poly

from afterquake.pipeline.histories import frequency_track
from afterquake.quality.polarity import check_against_ground
from afterquake.quality.signal_checks import check_signals
from afterquake.response.event import find_event
from afterquake.response.measure import measure_shaking
from afterquake.response.stiffness import follow_stiffness
from benchmarks.measure import DATA, Figure
from tests.kit.histories import BUILDINGS, high_passed, linear, real_motions, softening, yielded_stack

NOISE = 0.001  # m/s2 RMS


def run():
    seen = defaultdict(list)
    for number, (_, ground, rate) in enumerate(real_motions(DATA)):
        storeys, frequency = BUILDINGS[number % len(BUILDINGS)]
        response = linear(ground, rate, storeys, frequency, taper=0.25 * (number % 3))
        for name, value in (*_drifts(response, number), *_checks(response, number), *_tracks(ground, rate, number)):
            seen[name].append(value)
        for name, value in _near_the_limit(ground, rate, response, number):
            seen[name].append(value)
        if number % 4 == 0:
            for name, value in _against_eqsig(response):
                seen[name].append(value)

    yield Figure("drift, worst storey of each record: largest error", max(seen["every storey"]))
    yield Figure("drift: records with any storey off by more than 5%", sum(e > 0.05 for e in seen["every storey"]))
    yield Figure("drift, the building's peak: largest error", max(seen["peak"]), at_most=0.05)
    for name in ("gains 2% apart", "noise of 0.01 m/s2"):
        yield Figure(f"drift, the building's peak, {name}: median error", np.median(seen[name]))
        yield Figure(f"drift, the building's peak, {name}: 95th percentile", np.quantile(seen[name], 0.95))
    yield Figure("base and roof only: median of interpolated over true peak", np.median(seen["interpolated"]))
    yield Figure("base and roof only: share whose intervals reach the true peak", np.mean(seen["covered"]), 0.9)
    errors = np.array(seen["yielding"])
    yield Figure("yielding to 0.6%: peak drift, median error", np.median(np.abs(errors)), at_most=0.05)
    yield Figure("yielding to 0.6%: peak drift, 5th percentile of error", np.quantile(errors, 0.05), at_least=-0.15)
    yield Figure("yielding to 0.6%: peak drift, 95th percentile of error", np.quantile(errors, 0.95))
    for name in ("every floor", "noise of 0.01 m/s2", "high-passed at 0.15 Hz", "base and roof only"):
        yield Figure(f"yielding to 0.6%, {name}: not flagged, of 200", seen["flagged", name].count(False), at_most=2)
    yield Figure("linear at 0.45%: share flagged", np.mean(seen["flagged", "linear"]), at_most=0.01)
    yield Figure("softening by 20% at 0.4%: share flagged", np.mean(seen["flagged", "softening"]), at_most=0.05)
    yield Figure("healthy records with any sensor named", sum(seen["named"]), at_most=0)
    for name in ("reversed roof", "roof 0.2 s late", "swapped ground"):
        yield Figure(f"{name}: share named, 2 to 6 storeys", np.mean(seen[name, False]))
        yield Figure(f"{name}: share named, 10 and 16 storeys", np.mean(seen[name, True]))
    yield Figure("a step of 0.05 m/s2: share named, or with drift within 15%", np.mean(seen["stepped"]), at_least=0.9)
    for name in ("linear", "passing 20%"):
        yield Figure(f"{name}: records with a lasting drop", sum(seen[name]), at_most=0)
    for name in ("lasting 15%", "lasting 30%"):
        yield Figure(f"{name}: share shown, records as published", np.mean(seen[name, False]), at_least=0.85)
        yield Figure(f"{name}: share shown, 20 s of ambient on each side", np.mean(seen[name, True]), at_least=0.95)
    for name in ("PGV", "CAV", "Arias intensity", "response spectrum, 0.25 to 5 s"):
        yield Figure(f"{name}: largest difference from eqsig", max(seen[name]), at_most=0.05)


def _shake(measurement, building):
    return measure_shaking(measurement, building, find_event(measurement, building))


def _drifts(response, seed):
    def peaks(**sensors):
        return np.array([drift.peak for drift in _shake(*response.measured(seed=seed, **sensors)).drifts])

    true, measured = response.drifts, peaks(noise=NOISE)
    yield "every storey", np.abs(measured / true - 1).max()
    yield "peak", abs(measured.max() / true.max() - 1)
    yield "gains 2% apart", abs(peaks(noise=NOISE, gains=0.02).max() / true.max() - 1)
    yield "noise of 0.01 m/s2", abs(peaks(noise=0.01).max() / true.max() - 1)
    sparse = _shake(*response.measured([0, len(true)], noise=NOISE, seed=seed)).drifts
    yield "interpolated", max(drift.peak for drift in sparse) / true.max()
    yield "covered", max(drift.upper for drift in sparse) >= true.max()


def _near_the_limit(ground, rate, elastic, seed):
    response, building = yielded_stack(ground, rate, seed), BUILDINGS[seed % len(BUILDINGS)]
    ground = np.pad(resample_poly(ground, 100, round(rate)), 1500 * (seed % 2))
    cases = {
        "every floor": response.measured(noise=NOISE, gains=0.01, seed=seed),
        "base and roof only": response.measured([0, building[0]], noise=NOISE, gains=0.01, seed=seed),
        "noise of 0.01 m/s2": response.measured(noise=0.01, seed=seed),
        "high-passed at 0.15 Hz": high_passed(response, 0.15).measured(noise=NOISE, gains=0.01, seed=seed),
        "linear": elastic.drifting(0.0045).measured(noise=NOISE, gains=0.01, seed=seed),
        "softening": softening(ground, 100.0, 0.2, 0, *building).drifting(0.004).measured(noise=NOISE, seed=seed),
    }
    for name, (measurement, building) in cases.items():
        event = find_event(measurement, building)
        shaking = event and measure_shaking(measurement, building, event, urgent=True)
        yield ("flagged", name), bool(shaking and shaking.exceeded)
        if name == "every floor":
            yield "yielding", max(drift.peak for drift in shaking.drifts) / 0.006 - 1


def _checks(response, seed):
    measurement, building = response.measured(noise=NOISE, gains=0.02, seed=seed)
    yield "named", bool(check_signals(measurement) + check_against_ground(measurement))
    yield "linear", _dropped(measurement, building)
    rng, values = np.random.default_rng(seed), measurement.acceleration
    row = rng.integers(1, len(values))
    swapped = check_against_ground(
        replace(measurement, acceleration=values[[row, *range(1, row), 0, *range(row + 1, len(values))]])
    )
    yield ("swapped ground", building.storeys >= 10), {each.channel for each in swapped} == {"F0", f"F{row}"}
    row, stepped = rng.choice([0, row]), replace(measurement, acceleration=values.copy())
    stepped.acceleration[row, np.abs(values[0]).argmax() :] += 0.05
    named = [each.channel for each in check_against_ground(stepped)]
    peak = max(drift.peak for drift in _shake(stepped, building).drifts)
    yield "stepped", named == [f"F{row}"] if named else abs(peak / response.drifts.max() - 1) < 0.15
    roof, delay = measurement.acceleration[-1].copy(), round(0.2 * response.rate)
    for name, faulty in (("reversed roof", -roof), ("roof 0.2 s late", np.pad(roof, (delay, 0))[:-delay])):
        measurement.acceleration[-1] = faulty
        named = [problem.channel for problem in check_against_ground(measurement)]
        yield (name, building.storeys >= 10), named == [measurement.channels[-1]]


def _dropped(measurement, building):
    tracks = map(frequency_track, follow_stiffness(measurement, building, find_event(measurement, building)))
    return any(track.lasting_drop for track in tracks)


def _tracks(ground, rate, number):
    storeys, frequency = BUILDINGS[number % 4]
    ground, padded = resample_poly(ground, 50, round(rate)), number % 8 >= 4
    if padded:
        ground = np.pad(ground, 1000) + np.random.default_rng(number).normal(0, 0.01, len(ground) + 2000)
    cases = {"passing 20%": (0.2, 0), ("lasting 15%", padded): (0, 0.15), ("lasting 30%", padded): (0.1, 0.3)}
    for name, (passing, lasting) in cases.items():
        response = softening(ground, 50.0, passing, lasting, storeys, frequency)
        yield name, _dropped(*response.measured([0, storeys], noise=NOISE, seed=number))


def _against_eqsig(response):
    shaking, theirs = _shake(*response.measured()), eqsig.AccSignal(response.acceleration[0], 1 / response.rate)
    ours, spectrum = shaking.ground[0], shaking.spectra[0]
    yield "PGV", abs(ours.peak_velocity / theirs.pgv - 1)
    yield "CAV", abs(ours.cumulative_absolute_velocity / eqsig.im.calc_cav(theirs)[-1] - 1)
    yield "Arias intensity", abs(ours.arias_intensity / eqsig.im.calc_arias_intensity(theirs)[-1] - 1)
    # At shorter periods eqsig's straight lines between samples, or its use of the peak acceleration, set the gap.
    band = (spectrum.periods >= 0.25) & (spectrum.periods <= 5)
    expected = eqsig.sdof.pseudo_response_spectra(theirs.values, theirs.dt, spectrum.periods[band], 0.05)[2]
    yield "response spectrum, 0.25 to 5 s", np.abs(spectrum.accelerations[band] / expected - 1).max()
