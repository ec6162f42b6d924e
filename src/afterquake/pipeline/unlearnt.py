"""With no baseline: the record's start is the reference, and its coda is tested."""

from collections.abc import Sequence

from afterquake.nouns.evidence import Evidence
from afterquake.nouns.shaking import Event, FrequencyTrack


def evidence_from_tracks(tracks: Sequence[FrequencyTrack], event: Event | None) -> Evidence:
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
    worst = max(tracks, key=lambda track: (track.lasting_drop, _drop(track) / track.smallest_drop))
    least_shown = max(track.detectable_drop for track in tracks)
    return Evidence(
        score=_drop(worst) / worst.smallest_drop,
        threshold=1.0,
        detectable_loss=1 - (1 - min(least_shown, 1)) ** 2,
        finding=f"The first frequency along {worst.direction} fell by {_drop(worst):.0%}, from {worst.before:.3g} to "
        f"{worst.coda:.3g} Hz, and stayed down to the record's end.",
        provisional="Recovery can take days, so this alone does not show damage.",
        confirmable=True,
        notes=("The record's end was compared with its own start, and with no baseline.",),
    )


def _drop(track: FrequencyTrack) -> float:
    return 1 - track.coda / track.before
