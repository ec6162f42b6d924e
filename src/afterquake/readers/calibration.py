"""Which channels are accelerations, and the one conversion of each to m/s2 and to a known rate."""

from dataclasses import replace

import numpy as np

from afterquake.core.hazus import GRAVITY
from afterquake.core.record import SI_ACCELERATION, Record
from afterquake.errors import InputError
from afterquake.readers.faults import NoAcceleration
from afterquake.readers.naming import Channels
from afterquake.readers.tables.columns import with_rate
from afterquake.readers.trace import Clock, Trace
from afterquake.readers.units import quantity, standard_units, to_si

SLOWEST_RATE = 1.0  # Hz; anything slower cannot follow a building
RATE_TOLERANCE = 0.01


def why_no_acceleration(trace: Trace) -> str | None:
    """What a channel is instead, as in "displacement, in cm"."""
    measured = quantity(trace.units)
    if measured not in (None, "acceleration", "raw"):
        return f"{measured}, in {trace.units}"
    if trace.measures is None and (rate := trace.clock.sample_rate) and rate <= SLOWEST_RATE:
        return f"sampled only every {1 / rate:g} s"
    return trace.measures


def accelerations(channels: Channels) -> tuple[Channels, dict[str, str]]:
    """The channels that may be accelerations, and what each of the others is."""
    others = {name: why for name, traces in channels.items() if (why := why_no_acceleration(traces[0]))}
    if any(to_si(traces[0].units) for name, traces in channels.items() if name not in others):
        volts = [name for name, (one, *_) in channels.items() if quantity(one.units) == "raw" and not one.networked]
        others |= {name: f"in {channels[name][0].units}" for name in volts if name not in others}
    kept = {name: traces for name, traces in channels.items() if name not in others}
    if not kept:
        some = "; ".join(f"{name!r:.40} is {why}" for name, why in list(others.items())[:4])
        raise NoAcceleration(f"it holds no acceleration ({some}). Give a record of accelerometers.")
    return kept, others


def why_unusable(trace: Trace) -> str | None:
    """Why no building can list a channel that `info` and `modes` still take."""
    if trace.location.dip is not None:
        return f"it has a dip of {trace.location.dip:g} degrees, so it is neither horizontal nor vertical"
    return None if own_gain(trace) else trace.other_instrument


def own_gain(trace: Trace) -> float | None:
    """m/s2 in one of the channel's samples, by its file alone."""
    return trace.sensitivity or to_si(trace.units)


def gain(trace: Trace, name: str, units: str | None, scale: float | None, required: bool) -> float | None:
    """m/s2 in one of the channel's samples, given the user's `units` and `scale`. None if unknown and not required."""
    stated, measured = to_si(units), quantity(trace.units)
    why = why_no_acceleration(trace)
    if why and (not trace.measures or trace.networked or trace.measures in ("displacement", "velocity")):
        raise InputError(f"channel {name!r} is not an acceleration: it is {why}. List accelerometers only.")
    if required and trace.location.dip is not None:
        raise InputError(
            f"channel {name!r} cannot be used: {why_unusable(trace)}. "
            "Rotate its sensor's three channels to Z, N and E, or remove it from the building file."
        )
    if trace.sensitivity:
        if scale is not None and not 0.9 < abs(scale * (stated or 1) / trace.sensitivity) < 1.1:
            raise InputError(
                f"channel {name!r} has a scale of {scale:g}, but its own calibration gives {trace.sensitivity:.4g} "
                "m/s2 a count. Remove the scale from the building file."
            )
        if scale is None:
            return trace.sensitivity
        return abs(scale) * (stated or 1) * (-1 if min(scale, trace.sensitivity) < 0 else 1)  # either may reverse it
    if own := to_si(trace.units):
        if stated and stated != own and not trace.networked:
            raise InputError(
                f"channel {name!r} is in {standard_units(trace.units)}, which contradicts the stated units "
                f"({standard_units(units)}). Correct one of them, or leave out `units`."
            )
        return own * (scale or 1)
    if trace.other_instrument and (required or stated):
        raise InputError(
            f"channel {name!r} is not an acceleration: {trace.other_instrument}. List accelerometers only. "
            "If this is one, put the StationXML that says so beside it."
        )
    if trace.units and scale is None and (required or measured == "raw"):
        if not required and not stated:
            return None
        if trace.missing_epoch:
            raise InputError(f"channel {name!r} is in counts, and {trace.missing_epoch}. Fetch the one for that date.")
        xml = "Put its StationXML beside it, or give" if trace.networked else "Give"
        raise InputError(
            f"channel {name!r} is in {trace.units}{'' if measured else ', which is no unit that we know'}. "
            f"{xml} its sensor a scale in the building file, and [records] the units that the scale leads to."
        )
    if stated is None and required:
        raise InputError(
            f"the units of channel {name!r} are unknown, and are never guessed. "
            'State them in the building file, under [records]: units = "g", "m/s2", "gal" or another.'
        )
    return stated and stated * (scale or 1)


def with_known_rate(trace: Trace, rate: float | None, insisted: bool) -> Trace:
    """`rate` serves where the file states none. If the caller `insisted` on it, the file must agree."""
    clock = trace.clock
    settled: Clock | None = with_rate(clock, rate) if rate else None
    if settled is None and clock.sample_rate is None:
        if clock.tick is not None and clock.tick != 1:
            raise InputError(
                f"its time column advances by {clock.tick:g} and states no unit"
                + (f", which fits no sample rate of {rate:g} Hz. " if rate else ". ")
                + 'Head the column "time (ms)" or "time (s)", or state the true sample_rate.'
            )
        if rate is None:
            raise InputError(
                "it states no sample rate, and has no time column that gives one. Give sample_rate (in Hz) under "
                "[records] in the building file (`modes` also takes --sample-rate)."
            )
        settled = replace(clock, sample_rate=rate / clock.stride)
    clock = settled or clock
    own = clock.sample_rate or 0.0
    if insisted and rate and min(abs(own / rate - 1), abs(own * clock.stride / rate - 1)) > RATE_TOLERANCE:
        raise InputError(f"it is sampled at {clock.sample_rate:g} Hz, not at the stated {rate:g} Hz. Leave that out.")
    return trace if clock is trace.clock else replace(trace, clock=clock)


def check_plausible(record: Record) -> None:
    """No building shakes at 10 g for a whole record, so such numbers are counts or in a smaller unit."""
    rows = [row for row, channel in enumerate(record.channels) if channel.units == SI_ACCELERATION]
    some = record.values[rows, :: max(1, record.values.shape[1] // 200)]
    steps = np.sort(np.abs(np.diff(some)).ravel())
    steps = steps[steps < np.inf]
    if len(steps) > 20 and (level := steps[len(steps) // 2]) > 100:
        raise InputError(
            f"in these units its usual swing is {level / GRAVITY:.3g} g, which no building reaches. "
            "Check the units, or give its sensors a scale if it holds counts."
        )
