"""False alarms of a watched building, over simulated years of features.

A year has 1.6 million windows, so the method scores a pool of real healthy windows at a range of weathers, and each
window of the year takes its score from that table. Weather moves all frequencies together.
"""

from dataclasses import replace

import numpy as np
from scipy.signal import lfilter
from scipy.special import ndtri

import afterquake
from afterquake.core.assessment import DEFAULT_FALSE_ALARM_RATE
from afterquake.live import policy
from afterquake.methods import modal
from benchmarks.measure import Figure
from tests.live.rehearsal import town_hall

WINDOW, STEP, DAY = 300, 20, 86400
YEARS, POOL = 20, 144
SHIFTS = np.array([-12, -9, -7, -6, -5, -4, -3, -2, 0, 4, 12]) / 100
WINDOWS = round(policy.YEAR / STEP)


def spells(rng, seconds):
    """A year of standard normal values that persist for about this long."""
    kept = np.exp(-STEP / seconds)
    return lfilter([np.sqrt(1 - kept**2)], [1, -kept], rng.standard_normal(WINDOWS), zi=rng.standard_normal(1))[0]


def weather(rng, size):
    """A year of log frequency: seasons of ±1%, days of ±0.5%, and spells of 0.5% (sd) that last three days."""
    turns = 2 * np.pi * np.arange(WINDOWS) * STEP / DAY
    return size * (0.01 * np.sin(turns / 365.25) + 0.005 * np.sin(turns) + 0.005 * spells(rng, 3 * DAY))


def shifted(observation, shift, time=None):
    features = observation.features.copy()
    features[..., 0] += shift
    return replace(observation, features=features, time=time)


def alarms_in_a_year(table, thresholds, test, rng, size, healthy):
    noise = np.repeat(rng.integers(len(table), size=WINDOWS * STEP // WINDOW + 1), WINDOW // STEP)[:WINDOWS]
    place = np.interp(weather(rng, size), SHIFTS, np.arange(len(SHIFTS))).clip(max=len(SHIFTS) - 1.001)
    below, share = place.astype(int), place % 1
    scores = table[noise, below] * (1 - share) + table[noise, below + 1] * share
    return counted(scores, thresholds, test, healthy)


def counted(scores, thresholds, test, healthy):
    """Windows past the usual threshold, and alarms if each is cleared as soon as it is raised."""
    changed = replace(healthy, verdict="damaged")
    alarms, run, last = 0, 0, -2
    for window in np.flatnonzero(scores > thresholds[0]):
        strict = changed if scores[window] > thresholds[1] else healthy
        finding = policy.judge("sliding", changed, strict, test.needed, run if window == last + 1 else 0)
        alarms, run, last = alarms + finding.lasting, 0 if finding.lasting else finding.changed_windows, window
    return (scores > thresholds[0]).sum(), alarms


def run():
    truth, of_an_hour = town_hall()
    rng = np.random.default_rng(100)
    learnt = len(of_an_hour.observations)
    more = afterquake.learn(of_an_hour, [truth.ambient(3600, rng) for _ in range((POOL + 48) * WINDOW // 3600)])
    observations = more.observations[learnt:]
    test = policy.Test.of_stream(WINDOW, STEP, policy.FALSE_ALARMS_PER_YEAR)
    healthy = afterquake.assess(of_an_hour, truth.ambient(WINDOW, rng))

    # The worst that the bound allows: scores with no margin, that pass each threshold exactly at its rate.
    exact = -ndtri([DEFAULT_FALSE_ALARM_RATE, test.strict])
    for name, seconds in (("one window", WINDOW), ("six hours", DAY / 4)):
        years = [counted(spells(rng, seconds), exact, test, healthy) for _ in range(10 * YEARS)]
        past, alarms = np.mean(years, 0)
        yield Figure(f"windows a year past the usual threshold, exact scores that persist for {name}", past)
        yield Figure(f"false alarms a year, exact scores that persist for {name}", alarms)

    moments = np.sort(rng.integers(WINDOWS, size=48))
    seasons = weather(rng, 2.0)[moments]
    through_a_year = [shifted(*one) for one in zip(observations[POOL:], seasons, 1.0 * STEP * moments, strict=False)]
    of_a_year = replace(of_an_hour, observations=through_a_year, fit=modal.fit(truth.building, through_a_year, {}))
    for name, baseline, sizes in (("an hour", of_an_hour, (1, 2)), ("48 windows of a year", of_a_year, (2,))):
        table = np.array(
            [
                [modal.score(shifted(one, by), baseline).evidence(0.002).score for by in SHIFTS]
                for one in observations[:POOL]
            ]
        )
        rates = DEFAULT_FALSE_ALARM_RATE, test.strict
        thresholds = [modal.score(observations[0], baseline).evidence(rate).threshold for rate in rates]
        for size in sizes:
            past, alarms = np.mean(
                [alarms_in_a_year(table, thresholds, test, rng, size, healthy) for _ in range(YEARS)], 0
            )
            case = f"learnt from {name}, weather x{size}"
            foreseen = size == 1 or baseline is of_a_year
            yield Figure(f"windows a year past the usual threshold, {case}", past)
            yield Figure(
                f"false alarms a year, {case}", alarms, at_most=policy.FALSE_ALARMS_PER_YEAR if foreseen else None
            )
        fall = np.interp(-thresholds[1], -np.median(table, 0)[SHIFTS <= 0], -SHIFTS[SHIFTS <= 0])
        yield Figure(f"uniform loss that stands with no earthquake, learnt from {name}", -np.expm1(-2 * fall))
