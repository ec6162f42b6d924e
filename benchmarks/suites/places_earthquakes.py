"""Placing damage with baselines of earthquakes alone: in 3D buildings, and in frames as the loss grows."""

from functools import partial
from itertools import pairwise

from benchmarks.measure import Figure, gathered
from benchmarks.placing import figures, share
from tests.placing import REPORTING, growing_loss_trial, place_trial

SHARES = (0.05, 0.1, 0.2, 0.3, 0.45, 0.6)


def run():
    yield from figures(gathered(partial(place_trial, earthquakes=True), REPORTING, "Buildings"), targets=False)

    outcomes = gathered(partial(growing_loss_trial, shares=SHARES), REPORTING[:20], "Frames with flexible beams")
    placed = [
        share(
            f"Flexible beams, columns lose {lost:.0%}: found and placed",
            (o.found and o.among_first(1) for o in outcomes if o.damages[0].share == lost),
        )
        for lost in SHARES
    ]
    yield from placed
    fall = max(0, *(lesser.value - greater.value for lesser, greater in pairwise(placed)))
    yield Figure("  the greatest fall from one loss to the next, points", fall, at_most=0)
