"""Judging a record that is too long to hold: by its strongest shaking, and by its end."""

from collections import deque
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from afterquake.nouns.arrays import Floats
from afterquake.nouns.assessment import Assessment
from afterquake.nouns.baseline import Baseline, building_of
from afterquake.nouns.building import Building
from afterquake.nouns.record import Record
from afterquake.pipeline.assess import SHORTEST_SECONDS, assess_record, measure_record

LONGEST_WHOLE_SECONDS = 7200.0
PIECE_SECONDS = 600.0
LAST_PIECES = 4


def assess_excerpt(pieces: Iterable[Record], reference: Baseline | Building, false_alarm_rate: float) -> Assessment:
    """One test, however long the record, so that the false-alarm rate holds."""
    shaken, last = _telling(pieces, building_of(reference))
    earlier = [piece for piece in shaken if piece not in last]
    # Offsets drift over the hours that are left out, and a step where the parts meet would pass for a jolt.
    # The end keeps its own, since the temperature is among the channels.
    step = _offsets(last[0]) - _offsets(earlier[-1]) if shaken and shaken[-1] not in last else 0
    values = np.hstack([*(piece.values + step for piece in earlier), *(piece.values for piece in last)])
    assessment = assess_record(replace((earlier or last)[0], values=values), reference, false_alarm_rate)
    strongest = f", and around the strongest shaking, from {earlier[0].start:.0f} s" if earlier else ""
    note = (
        f"All of this long record was searched for shaking. It was judged from {last[0].start:.0f} s to its end"
        f"{strongest}. --window judges every part."
    )
    return replace(assessment, end=last[-1].start + last[-1].duration, unseen=(*assessment.unseen, note))


def _telling(pieces: Iterable[Record], building: Building) -> tuple[list[Record], list[Record]]:
    """The most shaken piece, if any is, with its neighbours; and the last few."""
    shaken: list[Record] = []
    last: deque[Record] = deque(maxlen=LAST_PIECES)
    worst: tuple[float, ...] = ()
    awaits_next = False
    for piece in pieces:
        last.append(piece)
        if awaits_next:
            shaken.append(piece)
        if awaits_next := (gravity := _gravity(piece, building)) > worst:
            worst, shaken = gravity, [one for one in last if piece.start - one.start < 1.5 * PIECE_SECONDS]
    return shaken, list(last)


def _gravity(piece: Record, building: Building) -> tuple[float, ...]:
    """In the order of the verdicts: a limit passed, then drift that is unknown, then size. Empty if it is calm."""
    shaking = measure_record(piece, building) if piece.duration >= SHORTEST_SECONDS else None
    if shaking is None:
        return ()
    peak = max((floor.peak for floor in shaking.accelerations), default=0.0)
    return bool(shaking.exceeded), bool(shaking.unmeasured), peak


def _offsets(piece: Record) -> Floats:
    return np.ma.masked_invalid(piece.values).mean(axis=1, keepdims=True).filled(0)
