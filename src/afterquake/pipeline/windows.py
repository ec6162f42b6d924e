"""Cutting a stream of consecutive pieces into windows, by the data's own time."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from afterquake.core.record import Record


def sliding(pieces: Iterable[Record], window: float, step: float) -> Iterator[Record]:
    """Whole windows, every `step` seconds. The last ends with the record, so that its end is always assessed."""
    held, passed, count, covered = None, 0, 0, 0
    for piece in pieces:
        held = piece if held is None else joined(held, piece)
        length = round(window * held.sample_rate)
        while (first := round(count * step * held.sample_rate) - passed) + length <= held.values.shape[1]:
            if np.isfinite((part := _part(held, first, length)).values).any():
                yield part
            count, covered = count + 1, passed + first + length
        spent = max(held.values.shape[1] - length, 0)
        held, passed = _part(held, spent, length), passed + spent
    if held is not None and (not count or passed + held.values.shape[1] - covered > held.sample_rate):
        yield held


def with_tail_joined(pieces: Iterable[Record], seconds: float) -> Iterator[Record]:
    """The pieces as they are, except that a short last one joins the one before it."""
    held = None
    for piece in pieces:
        if held is not None and piece.duration < seconds / 2 and piece.start < held.start + held.duration + 1:
            piece = joined(held, piece)
        elif held is not None:
            yield held
        held = piece
    if held is not None:
        yield held


def joined(first: Record, second: Record) -> Record:
    """Pieces that were all gap are not read, so some time may lie between the two."""
    between = max(round((second.start - first.start) * first.sample_rate) - first.values.shape[1], 0)
    return replace(
        first, values=np.hstack([first.values, np.full((len(first.values), between), np.nan), second.values])
    )


def _part(record: Record, first: int, length: int) -> Record:
    return replace(
        record, values=record.values[:, first : first + length], start=record.start + first / record.sample_rate
    )
