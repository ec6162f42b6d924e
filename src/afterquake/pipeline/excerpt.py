"""Judging a record that is too long to hold: by its strongest shaking, its last, and its end."""

from collections import deque
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from afterquake.core.arrays import Floats
from afterquake.core.assessment import Assessment
from afterquake.core.baseline import Baseline
from afterquake.core.building import Building
from afterquake.core.record import Record
from afterquake.core.shaking import Shaking
from afterquake.pipeline.assess import assess_record
from afterquake.pipeline.pieces import Piece, measured_pieces, severity_key
from afterquake.pipeline.respond import Context
from afterquake.signals.fills import without_fills

LONGEST_WHOLE_SECONDS = 7200.0
LAST_PIECES = 4


def assess_excerpt(chunks: Iterable[Record], reference: Baseline | Building, false_alarm_rate: float) -> Assessment:
    """One test, however long the record, so that the false-alarm rate holds."""
    shaken, last, gravest = _telling(measured_pieces(chunks, reference))
    earlier = [piece for piece in shaken if piece not in last]
    context = Context(gravest, judged_before=True)
    assessment = assess_record(_spliced([*earlier, *last]), reference, false_alarm_rate, context)
    strongest = f", and around the strongest and the last shaking, from {earlier[0].start:.0f} s" if earlier else ""
    note = (
        f"All of this long record was searched for shaking. It was judged from {last[0].start:.0f} s to its end"
        f"{strongest}. --window judges every part."
    )
    return replace(assessment, end=last[-1].start + last[-1].duration, unseen=(*assessment.unseen, note))


def _telling(pieces: Iterable[Piece]) -> tuple[list[Record], list[Record], Shaking | None]:
    """The most shaken piece and the last that is, with their neighbours; the last few; and the gravest shaking."""
    strongest: list[Record] = []
    latest: list[Record] = []
    last: deque[Record] = deque(maxlen=LAST_PIECES)
    gravest, awaits_next = None, False
    for piece in pieces:
        last.append(piece.record)
        if awaits_next:
            latest.append(piece.record)  # and so to `strongest`, where the two are one
        if awaits_next := piece.shaking is not None:
            latest = list(last)[-1 - piece.follows :]
        if severity_key(piece.shaking) > severity_key(gravest):
            gravest, strongest = piece.shaking, latest
    return sorted({*strongest, *latest}, key=lambda record: record.start), list(last), gravest


def _spliced(pieces: list[Record]) -> Record:
    """Offsets drift over the hours that are left out, and a step where two parts meet would pass for a jolt.

    The end keeps its own, since the temperature is among the channels.
    """
    parts = [without_fills(piece.values, piece.sample_rate) for piece in pieces]
    step: Floats | float = 0.0
    for index in reversed(range(len(pieces) - 1)):
        if pieces[index + 1].start > pieces[index].start + pieces[index].duration + 1:
            step = _offsets(parts[index + 1]) - _offsets(parts[index])
        parts[index] = parts[index] + step
    return replace(pieces[0], values=np.hstack(parts))


def _offsets(values: Floats) -> Floats:
    return np.ma.masked_invalid(values).mean(axis=1, keepdims=True).filled(0)
