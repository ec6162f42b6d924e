"""The search over all rates, a stretch of the record at a time."""

from dataclasses import replace

import numpy as np

from afterquake.core.mac import mac
from afterquake.oma.bursts import PIECES, burstiness, is_transient, levelling_weights
from afterquake.oma.clustering import StablePole
from afterquake.oma.machinery import without_faint_machines
from afterquake.oma.rates import FREE_OF_ALIASES, RATE_STEP, at_each_rate
from afterquake.oma.ringing import refitted
from afterquake.oma.ssi_band import SsiBand
from afterquake.oma.survey import Survey

FEWEST_SAMPLES = 240
LOWEST_RATE = 1.0  # Hz
HIGHEST_SHARE = 0.47  # of the record's own rate
LOWEST_SHARE = 0.03  # of any rate but the lowest
FEWEST_CYCLES = 5
UNSTEADY_SCATTER = 1.7  # true over predicted, in simulated earthquakes whose ground motion was not given
NEAR_THE_FILTER = 0.27  # share of a lowered rate above which its filter bends the poles a little


def search(survey: Survey, sample_rate: float) -> list[StablePole]:
    """The modes of a record at `sample_rate` (Hz), by rising frequency, with shapes in units of the survey's scales."""
    samples, inputs = survey.samples, int(np.isfinite(survey.scales).sum()) - survey.outputs
    rates = [sample_rate / RATE_STEP**n for n in range(12) if samples / RATE_STEP**n >= FEWEST_SAMPLES]
    rates = rates[:1] + [rate for rate in rates[1:] if rate >= LOWEST_RATE]
    if not rates:
        return []
    weights = np.ones_like(survey.powers) if inputs else levelling_weights(survey.powers)
    bursts = burstiness(survey.powers, weights)
    earthquake = is_transient(survey.powers[survey.powers.max(axis=1).argmax()])
    bands: list[SsiBand] = []
    for number, stretch in survey.scaled():
        for index, values in enumerate(at_each_rate(stretch, len(rates))):
            if index == len(bands):
                bands.append(SsiBand(values, inputs, rates[index], samples // RATE_STEP**index, bursts, earthquake))
            places = 0.5 + RATE_STEP**index * (np.arange(values.shape[1]) - values.shape[1] / 2) / stretch.shape[1]
            bands[index].add(values, weights[number, (places * PIECES).astype(int).clip(0, PIECES - 1)])

    found: list[StablePole] = []
    for band in reversed(bands):
        lowest = FEWEST_CYCLES * sample_rate / samples if band is bands[-1] else LOWEST_SHARE * band.sample_rate
        highest = (HIGHEST_SHARE if band is bands[0] else FREE_OF_ALIASES) * band.sample_rate
        found = _joined(found, _distinct(band.modes(lowest, highest)), band.sample_rate / RATE_STEP)
    found = without_faint_machines(found)
    if earthquake and not inputs:
        found = [replace(pole, relative_sd=UNSTEADY_SCATTER * pole.relative_sd) for pole in found]
        if found and len(survey.powers) == 1:
            found = refitted(found, next(at_each_rate(next(survey.scaled())[1], 1)), sample_rate)
    return sorted(found, key=lambda pole: pole.frequency)


def _distinct(poles: list[StablePole]) -> list[StablePole]:
    """A mode whose frequency moves with its amplitude splits into poles of one shape. The surest stands for it."""
    kept: list[StablePole] = []
    for pole in sorted(poles, key=lambda pole: pole.relative_sd / np.sqrt(pole.damping)):
        if not any(_same(pole, other, 0.8) for other in kept):
            kept.append(pole)
    return kept


def _joined(slower: list[StablePole], faster: list[StablePole], slower_rate: float) -> list[StablePole]:
    """A lower rate looks further back and parts close modes better, so its poles stand unless one is found better."""
    joined = list(slower)
    for pole in faster:
        twins = [other for other in slower if _same(pole, other, 0.4)]
        if not twins:
            joined.append(pole)
        elif len(twins) == 1 and (twin := twins[0]) in joined:
            allowance = 2.0 if twin.frequency > NEAR_THE_FILTER * slower_rate else 0.7
            surer = _same(pole, twin, 0.9) and pole.relative_sd < allowance * twin.relative_sd
            joined[joined.index(twin)] = pole if surer else twin
    return joined


def _same(one: StablePole, other: StablePole, least_mac: float) -> bool:
    width = max(one.damping, other.damping) + 2 * np.hypot(one.relative_sd, other.relative_sd) + 0.002
    return bool(abs(np.log(one.frequency / other.frequency)) < width and mac(one.shape, other.shape) > least_mac)
