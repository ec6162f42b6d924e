"""Playing records to a watcher, for rehearsals."""

import sys
import time
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import partial
from typing import Any

from afterquake.api.inputs import Reference, as_list, as_reference
from afterquake.core.baseline import building_of
from afterquake.core.building import Building
from afterquake.core.record import SI_ACCELERATION, Record
from afterquake.errors import InputError
from afterquake.live.interrupts import wait_for_interrupt
from afterquake.live.messages import moment, plain
from afterquake.live.packets import Packet, packets_of
from afterquake.live.seed_names import Form
from afterquake.live.seedlink_server import Server
from afterquake.live.settings import posix_time
from afterquake.readers.sources import Source, find_sources, read_chunks

DEFAULT_PORT = 18000
CHUNK_SECONDS = 600.0


def replay(
    records: Any,
    *,
    port: int = DEFAULT_PORT,
    speed: float = 1.0,
    building: Reference | None = None,
    start: datetime | str | None = None,
) -> None:
    """Serve records as SeedLink on loopback, until interrupted.

    Parameters
    ----------
    records : path or Record, or a list of them
        They are played one after another.
    port : int
        0 takes a free one.
    speed : float
        Times faster than life.
    building : Building, Baseline or path, optional
        For a record with no channel names or no sample rate.
    start : datetime or str, optional
        Of the first sample: ISO 8601, or "now". By default, the record's own or its file's.
    """
    with replay_server(records, port=port, speed=speed, building=building, start=start).running() as address:
        print(f"Serving SeedLink at {address}. It starts with the first client.", file=sys.stderr, flush=True)
        wait_for_interrupt()


def replay_server(
    records: Any,
    *,
    port: int = 0,
    speed: float = 1.0,
    building: Reference | None = None,
    start: datetime | str | None = None,
) -> Server:
    """A server whose `running()` serves in the background."""
    if not speed > 0:
        raise InputError(f"The speed cannot be {speed:g}. Give a positive number, or inf.")
    described = None if building is None else building_of(as_reference(building))
    sources = find_sources(as_list(records), described)
    heads = [next(read_chunks(source, described, 1.0)) for source in sources]
    forms = {_form(head, described) for head in heads}
    if len(forms) > 1 or None in forms:
        raise InputError(f"{sources[0].name}: only some channels state their units. Add --building FILE.")
    first = _first_sample(start, sources[0], heads[0])
    server = Server(partial(packets, sources, described, first), port, speed, forms.pop())
    print(plain(f"Replaying {sources[0].name} from {moment(first)}, at speed {speed:g}."), file=sys.stderr)
    return server


def packets(sources: Sequence[Source], building: Building | None, start: float) -> Iterator[Packet]:
    """In order of time. Each record follows straight on from the last; gaps stay gaps."""
    for source in sources:
        origin, end = None, start
        for chunk in read_chunks(source, building, CHUNK_SECONDS):
            origin = start - chunk.start if origin is None else origin
            yield from packets_of(chunk, origin + chunk.start)
            end = origin + chunk.start + chunk.duration
        start = end


def _form(record: Record, building: Building | None) -> Form | None:
    if building:
        return "si"
    forms: set[Form] = {
        ("unscaled" if channel.unscaled else "si")
        if channel.units == SI_ACCELERATION
        else ("counts" if channel.units else "plain")
        for channel in record.channels
    }
    return forms.pop() if len(forms) == 1 else None


def _first_sample(start: datetime | str | None, source: Source, head: Record) -> float:
    """Unless told, the same at every start of the server, so that a watcher can resume."""
    if start is None and head.time:
        return head.time.timestamp() + head.start
    if start is None or start == "now":
        return (source.paths[0].stat().st_mtime if source.paths and start is None else time.time()) // 60 * 60
    return posix_time(start)
