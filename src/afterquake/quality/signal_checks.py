"""What a record shows of its own sensors, with no baseline: flat, copied, clipped, only noise, gapped."""

from collections import defaultdict

import numpy as np

from afterquake.core.arrays import Floats, Integers
from afterquake.core.measurement import Measurement
from afterquake.core.problem import SensorProblem
from afterquake.core.words import listed
from afterquake.quality.clipping import clipped_channels
from afterquake.quality.dead import flat_channels
from afterquake.quality.noise import deaf_grounds, noise_channels
from afterquake.signals.envelope import block_moments, quantile
from afterquake.signals.gaps import bridge_gaps, runs

MOSTLY_MISSING = 0.5
# Files of one record often differ a little in length.
RAGGED_END = 0.05


def check_signals(measurement: Measurement) -> tuple[SensorProblem, ...]:
    """Name the sensors that are flat, copied, clipped, only noise or gapped.

    Parameters
    ----------
    measurement : Measurement
        Accelerations in m/s2; NaN is a gap.

    Returns
    -------
    tuple of SensorProblem
        At most one a sensor, in the sensors' order.
    """
    if not measurement.acceleration.size:
        return ()
    means, variances = block_moments(measurement.acceleration, measurement.sample_rate)
    means, variances = bridge_gaps(means), bridge_gaps(variances)
    gaps = _gapped_channels(measurement)
    found = {row: problem for row, problem in gaps.items() if problem.excluded}

    def sound() -> list[int]:
        return [row for row in range(len(means)) if row not in found]

    found |= flat_channels(measurement, sound(), variances)
    found |= _copied_channels(measurement, sound(), variances)
    found |= clipped_channels(measurement, sound(), quantile(means, 0.5))
    found |= noise_channels(measurement, sound(), variances)
    found |= deaf_grounds(measurement, sound(), means, variances)
    return tuple(problem for _, problem in sorted((gaps | found).items()))


def _copied_channels(measurement: Measurement, rows: list[int], variances: Floats) -> dict[int, SensorProblem]:
    """One sensor's samples under two floors' names would show no drift between them, and either name may be false."""
    alike = defaultdict(list)
    for row in rows:
        if variances[row].any():
            alike[variances[row].astype(np.float32).tobytes()].append(row)
    found: dict[int, SensorProblem] = {}
    for copies in alike.values():
        if len({measurement.sensors[row].floor for row in copies if measurement.sensors[row].axis != "z"}) > 1:
            names = [measurement.sensors[row].channel for row in copies]
            detail = f"{listed(names)} hold the same samples, and were left out. Check the logger's channels."
            found |= {row: SensorProblem(name, "copied", detail) for row, name in zip(copies, names, strict=True)}
    return found


def _gapped_channels(measurement: Measurement) -> dict[int, SensorProblem]:
    values: Floats = measurement.acceleration
    present = np.isfinite(values)
    if present.all():
        return {}
    recorded = max(int(present.any(axis=0).sum()), 1)
    found = {}
    for row in np.flatnonzero(~present.all(axis=1)).tolist():
        channel, share = measurement.channels[row], 1 - np.count_nonzero(present[row]) / recorded
        if share > MOSTLY_MISSING:
            found[row] = SensorProblem(
                channel, "gapped", f"{channel} lacks {share:.0%} of the record, and was left out."
            )
            continue
        starts, stops = runs(~present[row])
        counted = ((starts > 0) & (stops < values.shape[1])) | (stops - starts > RAGGED_END * values.shape[1])
        if counted.any():
            gaps = gaps_in_words(starts[counted], stops[counted], measurement.sample_rate, measurement.start)
            detail = f"{channel} has {gaps}; the rest of it was used."
            found[row] = SensorProblem(channel, "gapped", detail, excluded=False)
    return found


def gaps_in_words(starts: Integers, stops: Integers, sample_rate: float, first_second: float = 0.0) -> str:
    """Describe gaps, from their `runs`, the rate in Hz and the time of the first sample in seconds."""
    longest = (stops - starts).argmax()
    first, last = (first_second + edges[longest] / sample_rate for edges in (starts, stops))
    digits = 1 if last - first >= 0.1 else 3
    span = f"from {first:.{digits}f} to {last:.{digits}f} s"
    if len(starts) == 1:
        return f"a gap {span}"
    return f"{len(starts)} gaps of {(stops - starts).sum() / sample_rate:.3g} s in all, the longest {span}"
