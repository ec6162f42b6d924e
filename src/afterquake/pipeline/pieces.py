"""The shaking of a record that is read in pieces, so that each part of it is judged with what came before."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from afterquake.core.baseline import Baseline
from afterquake.core.building import Building
from afterquake.core.record import Record
from afterquake.core.shaking import Event, Shaking
from afterquake.errors import InputError, failure_of
from afterquake.pipeline.assess import measure_record
from afterquake.pipeline.respond import Context
from afterquake.pipeline.windows import joined, sliding, with_tail_joined

PIECE_SECONDS = 600.0
LONGEST_SHAKING_SECONDS = 1200.0


@dataclass(frozen=True, eq=False)
class Piece:
    record: Record
    shaking: Shaking | None
    follows: bool  # the piece before it, with nothing between


def severity_key(shaking: Shaking | None) -> tuple[float, ...]:
    """Least with no shaking."""
    return shaking.gravity if shaking else ()


def measured_pieces(chunks: Iterable[Record], reference: Baseline | Building) -> Iterator[Piece]:
    """Consecutive pieces with their shaking. One that is not whole at its end is joined to the next."""
    held = None
    for chunk in with_tail_joined(chunks, PIECE_SECONDS):
        follows = held is not None and chunk.start < held.record.start + held.record.duration + 1
        if held and follows and held.shaking and held.shaking.event.end > held.record.duration - 1:
            if held.record.duration <= LONGEST_SHAKING_SECONDS:
                chunk, follows, held = joined(held.record, chunk), held.follows, None
            else:
                held = replace(held, shaking=_shaking(held.record, reference, held.follows, True))
        if held:
            yield held
        held = Piece(chunk, _shaking(chunk, reference, follows, False), follows)
    if held:
        yield held


def windows_in_context(
    chunks: Iterable[Record], reference: Baseline | Building, window: float, step: float
) -> Iterator[tuple[Record, Context]]:
    """Sliding windows, each with the gravest shaking that began before it."""
    pending: deque[Piece] = deque()

    def records() -> Iterator[Record]:
        for piece in measured_pieces(chunks, reference):
            if piece.shaking and (piece.shaking.exceeded or piece.shaking.unmeasured or piece.shaking.hazards):
                pending.append(piece)
            yield piece.record

    earlier = None
    for number, part in enumerate(sliding(records(), window, step)):
        while pending and (shaking := pending[0].shaking) and pending[0].record.start + shaking.event.end <= part.start:
            earlier = max(earlier, pending.popleft().shaking, key=severity_key)
        so_far = None
        if pending and (shaking := pending[0].shaking) and pending[0].record.start + shaking.event.onset < part.start:
            # A window answers for nothing that comes after it.
            record = pending[0].record
            samples = round((part.start + part.duration - record.start) * record.sample_rate)
            so_far = _shaking(replace(record, values=record.values[:, :samples]), reference, pending[0].follows, True)
        yield part, Context(max(earlier, so_far, key=severity_key), judged_before=number > 0)


def _shaking(record: Record, reference: Baseline | Building, before: bool, after: bool) -> Shaking | None:
    try:
        return measure_record(record, reference, Context(None, before, after))
    except InputError:
        raise
    except Exception as error:
        return Shaking(Event(0.0, 0.0, 0.0), unmeasured=failure_of("measuring the shaking", error))
