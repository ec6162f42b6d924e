"""A buffer's samples over a stretch of time: each second's level for the trigger, and traces for the readers."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from afterquake.core.arrays import Floats
from afterquake.live.buffer import Buffer, Samples
from afterquake.readers.formats.miniseed_time_tears import off_grid
from afterquake.readers.trace import Clock, Trace

EARLY = 0.01  # of a sample: one that is stamped so little before an instant belongs to it


def levels(buffer: Buffer, first: int, last: int) -> Floats:
    """Seconds by awaited channels: the RMS about each second's own mean, as sampled. NaN where samples are missing."""
    count = last - first
    held = [(row, one) for row, channel in enumerate(buffer.awaited.values()) for one in channel.between(first, last)]
    found = np.full((count, len(buffer.awaited)), np.nan)
    if not held:
        return found
    rows, packets = zip(*held, strict=True)
    starts, ends, rates = np.array([packet[:3] for packet in packets]).T
    sizes = np.rint((ends - starts) * rates).astype(int)
    # Where each second begins in each packet. A piece is one packet's share of one second.
    edges = np.ceil((first + np.arange(count + 1) - starts[:, None]) * rates[:, None] - EARLY).clip(0, sizes[:, None])
    lengths = np.diff(edges.astype(int), prepend=0, append=sizes[:, None])
    bins = (np.array(rows)[:, None] * (count + 2) + np.arange(count + 2))[lengths > 0]
    lengths, values, size = lengths[lengths > 0], _values(packets).astype(float), found.shape[1] * (count + 2)
    offsets, counts = np.cumsum(lengths) - lengths, np.bincount(bins, lengths, size)
    with np.errstate(all="ignore"):
        values -= np.repeat((np.bincount(bins, np.add.reduceat(values, offsets), size) / counts)[bins], lengths)
        power = np.bincount(bins, np.add.reduceat(values * values, offsets), size) / counts
    needed = np.zeros((found.shape[1], 1))
    needed[rows, 0] = rates - 1.5
    whole = (counts.reshape(-1, count + 2) >= needed) & np.isfinite(power := power.reshape(-1, count + 2))
    return np.sqrt(np.where(whole, power, np.nan))[:, 1:-1].T


def traces(buffer: Buffer, first: float, last: float) -> Iterator[Trace]:
    """Each channel's runs of samples from `first` to just before `last`, torn where a file's records would be."""
    for name, channel in buffer.channels.items():
        packets, begin = channel.between(first, last), first
        for run in _runs(packets):
            start, rate, values = run[0].start, run[0].rate, _values(run)
            skipped, stop = (max(math.ceil((time - start) * rate - EARLY), 0) for time in (begin, last))
            # Of runs that overlap, the earlier stands.
            if len(values := values[skipped:stop]):
                yield Trace(name, values, Clock(rate, start + skipped / rate, dated=True))
                begin = start + (skipped + len(values) - 0.5) / rate


def _runs(packets: Sequence[Samples]) -> Iterator[Sequence[Samples]]:
    if packets:
        starts, ends, rates = np.array([packet[:3] for packet in packets]).T
        breaks, _ = off_grid((starts[1:] - ends[:-1]) * rates[1:], rates[0], rates[1:] != rates[:-1])
        yield from (packets[begin:end] for begin, end in pairwise([0, *breaks, len(packets)]))


def _values(packets: Sequence[Samples]) -> Floats:
    if len({packet.code for packet in packets}) == 1:
        return np.frombuffer(b"".join([packet.data for packet in packets]), packets[0].code)
    return np.concatenate([np.frombuffer(packet.data, packet.code) for packet in packets], dtype=float)
