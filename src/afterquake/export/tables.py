"""The contents of each exported file."""

import csv
import io
from collections.abc import Sequence

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.ndimage import maximum_filter1d
from scipy.special import ndtri

from afterquake.core.arrays import Floats
from afterquake.core.building import Building
from afterquake.core.demands import History
from afterquake.core.shaking import Shaking
from afterquake.fragility.curves import demand_quantiles

UNITS = {"displacement": "m", "drift": "ratio", "acceleration": "m/s2"}
AMPLITUDE_SECONDS = 3.0  # over which a history's amplitude at the time is taken
REALISATIONS = 201
PELICUN_DIRECTIONS = {"x": 1, "y": 2}


def files_of(shaking: Shaking, building: Building) -> dict[str, bytes]:
    """By name. All the histories are given at the times of the record's own samples."""
    histories, files = shaking.whole_histories, {"demands.csv": pelicun_demands(shaking)}
    times = min(histories, key=lambda history: history.step).times
    for quantity in UNITS:
        if own := [history for history in histories if history.quantity == quantity]:
            files[f"{quantity}.csv"] = _history_table(own, times, building)
    for history in histories:
        if (history.quantity, history.floor) == ("acceleration", 0):
            # Bare numbers, one a line, suit both ETABS's function from a file and OpenSees's Path series.
            files[f"base-{history.direction}.txt"] = _numbers(history.values[:, None], "%.7g")
    return files


def pelicun_demands(shaking: Shaking) -> bytes:
    """Equally likely realisations of the peak demands, for pelicun's `load_sample`. The first is the estimate."""
    demands = [("PID", one.storey, one.direction, "rad", one.demand, one.demand_interval) for one in shaking.drifts]
    demands += [
        ("RID", one.storey, one.direction, "rad", one.residual, one.residual_interval)
        for one in shaking.drifts
        if one.residual and one.residual_interval
    ]
    demands += [
        ("PFA", one.floor, one.direction, "mps2", one.peak, one.interval or (one.peak, one.peak))
        for one in shaking.accelerations
        if one.direction in PELICUN_DIRECTIONS
    ]
    kinds, places, directions, units, values, intervals = zip(*demands, strict=True)
    names = [
        f"1-{kind}-{at}-{PELICUN_DIRECTIONS[axis]}" for kind, at, axis in zip(kinds, places, directions, strict=True)
    ]
    deviates = np.array(sorted(ndtri((np.arange(REALISATIONS) + 0.5) / REALISATIONS), key=abs))
    rows = np.column_stack([np.arange(REALISATIONS), demand_quantiles(values, intervals, deviates[:, None])])
    return f",{','.join(names)}\nUnits,{','.join(units)}\n".encode() + _numbers(rows, "%.6g")


def _history_table(histories: Sequence[History], times: Floats, building: Building) -> bytes:
    """The histories, and then the half-widths of their 90% intervals."""
    values = np.array([CubicSpline(history.times, history.values)(times) for history in histories])
    amplitudes = maximum_filter1d(np.abs(values), max(round(AMPLITUDE_SECONDS / (times[1] - times[0])), 1), axis=1)
    margins = amplitudes * [[history.margin] for history in histories]
    # A user's name for a floor never opens a cell, where a spreadsheet would take it for a formula or a date.
    names = [
        f"{each.direction} storey {each.floor}"
        if each.quantity == "drift"
        else f"{each.direction} floor {each.floor}: {building.floor_name(each.floor)}"
        for each in histories
    ]
    unit, heading = UNITS[histories[0].quantity], io.StringIO()
    csv.writer(heading, quoting=csv.QUOTE_ALL, lineterminator="\n").writerow(
        ["time (s)", *(f"{name} ({unit})" for name in names), *(f"margin of {name} ({unit})" for name in names)]
    )
    formats = ["%.6f"] + ["%.5g"] * len(values) + ["%.2g"] * len(margins)
    # Excel takes a file for UTF-8 only if it opens with the mark.
    return heading.getvalue().encode("utf-8-sig", "replace") + _numbers(np.vstack([times, values, margins]).T, formats)


def _numbers(rows: Floats, formats: str | list[str]) -> bytes:
    stream = io.BytesIO()
    np.savetxt(stream, rows, formats, ",")
    return stream.getvalue()
