"""How far an all-clear reaches. What leaves no sign in the data cannot be checked, so it is stated."""

from collections.abc import Iterator, Sequence

from afterquake.core.baseline import Baseline, building_of
from afterquake.core.building import Building
from afterquake.core.hazus import GRAVITY
from afterquake.core.record import Record
from afterquake.core.shaking import FrequencyTrack, Shaking
from afterquake.pipeline.understatement import share_of_limit
from afterquake.readers.units import ACCELERATIONS

LATE_CYCLES = 60  # of the first mode, that it takes to show a fall of its frequency
WORTH_SAYING = 0.04  # such a fall


def assumptions(
    record: Record, reference: Baseline | Building, shaking: Shaking | None, tracks: Sequence[FrequencyTrack]
) -> Iterator[str]:
    """The time that an all-clear speaks for, and what it took on trust."""
    building, modes = building_of(reference), reference.modes if isinstance(reference, Baseline) else ()
    if not modes and (fall := max((track.drop for track in tracks), default=0.0)) > WORTH_SAYING:
        yield f"The first frequency fell by {fall:.0%}, which is taken as the softening that a sound building keeps."
    frequencies = [mode.frequency for mode in modes] or [track.coda for track in tracks]
    late = min(LATE_CYCLES / min(frequencies, default=1.0), record.duration / 2)
    yield f"Shaking outside this record is not judged, and a loss in its last {late:.0f} s must be larger to show."
    if shaking and (units := record.assumed_units):
        factor = GRAVITY / ACCELERATIONS[units]
        matters = factor > 1 and factor * share_of_limit(shaking, building) >= 1
        otherwise = "; if it is in g, the shaking passed a limit" * matters
        yield f"The file states no units, and was read as accelerations in {units}{otherwise}."
    # A baseline's frequencies would have shown a wrong rate.
    if shaking and record.rate_assumed and not modes:
        matters = any(4 * drift.demand > drift.limit for drift in shaking.drifts)
        otherwise = "; if the rate is half that, the drift passed its limit" * matters
        yield f"The file states no sample rate, and was read at {record.sample_rate:g} Hz{otherwise}."
