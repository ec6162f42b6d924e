"""From joint readings to the losses that an assessment lists. The first reading gives the values."""

from collections.abc import Sequence

import numpy as np

from afterquake.locate.disassembly.gauges import Gauges
from afterquake.locate.disassembly.readings import JointReading
from afterquake.nouns.arrays import Floats
from afterquake.nouns.evidence import MemberLoss, StoreyLoss

NINETY_PERCENT = 1.645
CLEARLY = 2.5  # standard deviations from no loss, for a storey to be named


def member_losses(gauges: Gauges, readings: Sequence[JointReading]) -> tuple[MemberLoss, ...]:
    if not gauges.unknowns[0].name.startswith("C"):
        return ()
    members = [
        MemberLoss(column.name, *_loss(readings, shares)[:2], None, column.alike)
        for column, shares in zip(gauges.unknowns, np.eye(len(gauges.unknowns)), strict=True)
    ]
    return tuple(sorted(members, key=lambda member: (-member.interval[0], -member.loss)))


def storey_losses(gauges: Gauges, readings: Sequence[JointReading], axis: str, changed: bool) -> tuple[StoreyLoss, ...]:
    """Where the unknowns are columns, a storey's loss is the mean of its columns'."""
    spans = [(unknown.storey, unknown.through) for unknown in gauges.unknowns]
    storeys = []
    for span in dict.fromkeys(spans):
        loss, interval, clear = _loss(readings, np.array([other == span for other in spans]) / spans.count(span))
        storeys.append(StoreyLoss(*span, axis, loss, interval, changed and clear))
    return tuple(storeys)


def _loss(readings: Sequence[JointReading], shares: Floats) -> tuple[float, tuple[float, float], bool]:
    """A weighted mean of the unknowns' losses, an interval that covers every reading's, and whether it is clear."""
    kept = np.array([shares @ (1 - reading.losses) for reading in readings])
    slopes = [shares * (1 - reading.losses) for reading in readings]
    sds = np.sqrt([slope @ one.covariance @ slope for slope, one in zip(slopes, readings, strict=True)]) / kept
    low, high = (1 - kept * np.exp(sign * NINETY_PERCENT * sds) for sign in (1, -1))
    clear = bool((-np.log(kept) > CLEARLY * sds).any())
    return max(0.0, float(1 - kept[0])), (max(0.0, float(low.min())), float(high.max())), clear
