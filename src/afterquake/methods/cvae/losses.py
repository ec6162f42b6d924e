"""From joint readings to the losses that an assessment lists."""

from collections.abc import Sequence

import numpy as np

from afterquake.core.arrays import Floats
from afterquake.core.evidence import MemberLoss, StoreyLoss
from afterquake.updating.disassembly.gauges import Gauges
from afterquake.updating.disassembly.readings import JointReading

CLEARLY = 3.0  # standard deviations from no loss, for a storey to be named
# The share of a loss that may show elsewhere: the model is not the building, and a run is taken to soften evenly.
LEAK, LEAK_OF_A_RUN = 0.05, 0.3


def listed_losses(
    gauges: Gauges, readings: Sequence[JointReading], axis: str, changed: bool
) -> tuple[tuple[StoreyLoss, ...], tuple[MemberLoss, ...]]:
    """The first reading gives the values, and the intervals cover them all. A storey's loss is its columns' mean."""
    losses = np.array([reading.losses for reading in readings])
    draws = np.array([reading.redrawn() for reading in readings])

    def summary(shares: Floats) -> tuple[float, tuple[float, float], bool]:
        values, redrawn = losses @ shares, draws @ shares
        low, high = np.quantile(redrawn, [0.05, 0.95], axis=1)
        # No loss is negative, so noise raises the estimates, and raises the draws about them as much again.
        bias = np.maximum(np.median(redrawn, axis=1) - values, 0)
        interval = max(0.0, float((low - 2 * bias).min())), float(np.maximum(high, values).max())
        return float(values[0]), interval, bool((values - bias > CLEARLY * redrawn.std(axis=1)).any())

    spans, storeys, members = [(unknown.storey, unknown.through) for unknown in gauges.unknowns], [], []
    found = {span: summary(np.array([other == span for other in spans]) / spans.count(span)) for span in spans}
    leak = max(loss * (LEAK if first == last else LEAK_OF_A_RUN) for (first, last), (loss, _, _) in found.items())
    for span, (loss, (low, high), clear) in found.items():
        interval = max(0.0, low - leak), min(1.0, high + leak)
        if span[0]:
            storeys.append(StoreyLoss(*span, axis, loss, interval, changed and clear and interval[0] > 0))
    for unknown, shares in zip(gauges.unknowns, np.eye(len(spans)), strict=True):
        if (part := unknown.column) and part.span:
            loss, interval, _ = summary(shares)
            members.append(
                MemberLoss(part.name, loss, interval, None, unknown.alike, part.kind, part.storey, part.span)
            )
    return tuple(storeys), tuple(sorted(members, key=lambda member: (-member.interval[0], -member.loss)))
