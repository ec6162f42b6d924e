"""With no baseline: the record's start is the reference, and its coda is tested."""

from collections.abc import Sequence

import numpy as np

from afterquake.core.arrays import Floats
from afterquake.core.evidence import Evidence
from afterquake.core.mode import Mode
from afterquake.core.shaking import Event, FrequencyTrack, Shaking
from afterquake.core.window import Window
from afterquake.oma.tracking.falls import last_fall
from afterquake.response.frequency import SMALL_DROP, ambient_frequency

HARMLESS_SHARE = 0.25  # of the drift limit
FEWEST_CYCLES, LEAST_SECONDS = 10, 30.0
VACANT = 1 / 30  # of the power of the highest peak above it


def evidence_from_tracks(tracks: Sequence[FrequencyTrack], event: Event | None, whole: bool) -> Evidence:
    """`whole` says that all of the shaking was recorded. A fragment can mimic a drop."""
    if event is None or event.steady:
        return Evidence(
            cannot_say="The record holds no earthquake, and there is no baseline to compare it with. "
            "Learn one from healthy records with `afterquake learn`."
        )
    if not tracks:
        return Evidence(
            cannot_say="The building's frequency could not be followed from the record's start to its end, and there "
            "is no baseline. A record with more time before and after the shaking, or a baseline, would settle it."
        )
    worst = max(tracks, key=lambda track: (track.lasting_drop, track.drop / track.smallest_drop))
    least_shown = max(track.detectable_drop for track in tracks)
    unsure = [track for track in tracks if track.doubtful_drop < track.drop and not track.lasting_drop]
    return Evidence(
        cannot_say=(
            f"The first frequency along {unsure[0].direction} fell by {unsure[0].drop:.0%} and stayed down. That is "
            "too little to call damage, and too much to pass over. A baseline would settle it."
        )
        if unsure
        else None,
        score=worst.drop / worst.smallest_drop,
        threshold=1.0,
        detectable_loss=1 - (1 - min(least_shown, 1)) ** 2,
        finding=f"The first frequency along {worst.direction} fell by {worst.drop:.0%}, from {worst.before:.3g} to "
        f"{worst.coda:.3g} Hz, and stayed down to the record's end.",
        provisional="Recovery can take days, so this alone does not show damage.",
        confirmable=whole,
        notes=("The record's end was compared with its own start, and with no baseline.",),
    )


def unfollowed(window: Window, tracks: Sequence[FrequencyTrack], shaking: Shaking | None) -> str | None:
    """Why the tracks do not show the building as it is at the record's end, if they do not."""
    event = window.event
    if not (tracks and shaking and event):
        return None
    followed = {track.direction for track in tracks if track.times[-1] > event.last_shock}
    shaken = {drift.direction for drift in shaking.drifts if drift.peak > HARMLESS_SHARE * drift.limit}
    if lost := sorted((shaken | {track.direction for track in tracks}) - followed):
        return f"The frequency along {lost[0]} could not be followed to the end. A baseline would settle it."
    return next(filter(None, (_belied(track, window, event) for track in tracks)), None)


def _belied(track: FrequencyTrack, window: Window, event: Event) -> str | None:
    """The ambient vibration on either side of the shaking can show a state that the track missed."""
    measurement, storeys = window.measurement, window.building.storeys
    top, rate = measurement.acceleration[measurement.rows_along(track.direction)[-1]], measurement.sample_rate
    before, after = top[: round(event.onset * rate)], top[round(event.end * rate) :]
    # The first faint waves can come well before the onset, and fill the spectrum.
    leads = before, before[: 2 * len(before) // 3]
    if not track.lasting_drop and any(_stood_higher(lead, rate, track.coda) for lead in leads):
        return (
            f"The first frequency along {track.direction} is {track.coda:.3g} Hz after the shaking, and the vibration "
            "before it shows no mode so low. A baseline would settle it."
        )
    fall = last_fall(after[None], rate, [Mode(track.coda, 0.0, 0.0, np.ones(1))])
    rest = after[max(min(round(fall.seconds * rate), len(after) - round(LEAST_SECONDS * rate)), 0) :] if fall else after
    last = ambient_frequency(rest, rate, storeys) if fall and fall.sure else None
    if fall and last and last < (1 - SMALL_DROP) * track.coda:
        return (
            f"The first frequency along {track.direction} fell at {measurement.start + event.end + fall.seconds:.0f} "
            "s, after the shaking that was judged. A baseline would settle it."
        )
    return None


def _stood_higher(ambient: Floats, sample_rate: float, frequency: float) -> bool:
    """Whether the spectrum is empty at this frequency, and peaks higher up. A track can miss a very large fall."""
    if len(ambient) * frequency < FEWEST_CYCLES * sample_rate:
        return False
    power = np.abs(np.fft.rfft(ambient * np.hanning(len(ambient)))) ** 2
    ratios = np.fft.rfftfreq(len(ambient), 1 / sample_rate) / frequency
    bands = [power[abs(ratios / centre - 1) < 0.12] for centre in np.geomspace(1, 5, 15)]
    levels = [band.mean() for band in bands if band.size]
    return bool(levels[0] < VACANT * max(levels) and levels[0] < 2 * max(levels[2:4], default=0))
