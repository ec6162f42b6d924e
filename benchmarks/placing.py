"""The figures of placing damage, from the outcomes of `tests.placing`.

`python -m benchmarks.placing FIRST LAST [--earthquakes]` prints every outcome of those seeds, then their figures.
"""

import sys

from afterquake.parallel import one_blas_thread
from benchmarks.measure import Figure, percent
from tests.kit import KINDS
from tests.placing import LAYOUTS, place_trial


def share(name, flags, **target):
    """With nothing to count, the figure is NaN and holds no target."""
    flags = list(flags)
    return Figure(f"{name}, % of {len(flags)}", percent(flags) if flags else float("nan"), **target)


def loss_figures(title, outcomes, whole=False, sure=False):
    """The targets apply to all figures with `whole`, and to those of sure places with `sure`."""

    def target(held, **bounds):
        return bounds if held else {}

    found = [outcome for outcome in outcomes if outcome.found]
    first = [outcome for outcome in found if outcome.among_first(len(outcome.damages))]
    yield share(f"{title}: found", (o.found for o in outcomes), **target(whole, at_least=85))
    yield share("  cleared", (o.cleared for o in outcomes))
    yield share("  storey and direction first", (o in first for o in found), **target(whole, at_least=85))
    yield share("  among the first three", (o.among_first(3) for o in found), **target(whole, at_least=95))
    yield share("  side right", (o.side_right for o in first), **target(whole, at_least=90))
    yield share("  kind named", (bool(o.places[0].kind) for o in first))
    yield share("  kind right, where one is named", (o.kind_right(o.places[0]) for o in first if o.places[0].kind))
    yield share("  with a place at 90% or more", (bool(o.sure_places) for o in found), **target(sure, at_least=50))
    right = (o.is_right(place) for o in outcomes for place in o.sure_places)
    yield share("  such places that are right", right, **target(sure, at_least=90))
    held = (o.interval_holds(o.places[0]) for o in first if o.is_right(o.places[0]))
    yield share("  the first place's interval holds the truth", held, **target(whole, at_least=85, at_most=95))


def figures(outcomes, targets=True):
    def of(case):
        return [outcome for outcome in outcomes if outcome.case == case]

    for outcome in outcomes:
        overclaimed = outcome.cleared and outcome.damages and not outcome.disclaimed
        if (
            overclaimed
            or not all(map(outcome.is_right, outcome.sure_places))
            or (outcome.found and not outcome.damages)
        ):
            print("Wrong:", outcome, outcome.reason)
    yield from loss_figures("Half of a side or storey lost", of("half"), targets, targets)
    for kind in KINDS:
        yield from loss_figures(f"Half, {kind}", [o for o in of("half") if o.site.structure.kind == kind], sure=targets)
    for layout in LAYOUTS:
        yield from loss_figures(f"Half, {layout} layout", [o for o in of("half") if o.site.layout == layout])
    yield from loss_figures("A quarter lost", of("quarter"))
    yield from loss_figures("Two places", of("two"))
    missed = (o.disclaimed for o in outcomes if o.cleared and o.damages)
    yield share("Losses that were cleared: within what the all-clear said it could miss", missed, at_least=95)
    yield share("Healthy called damaged", (o.found for o in of("healthy")), at_most=1)
    yield share("Healthy cleared", (o.cleared for o in of("healthy")), at_least=95 if targets else None)
    footing = [[o.is_right(place) for place in o.places[:1] + tuple(o.sure_places)] for o in of("soil")]
    yield share("Soil 30% softer: placed in the foundation or not at all", map(all, footing), at_least=100)
    yield share("  placed in the foundation", (bool(flags) and all(flags) for flags in footing))
    yield share("  called damaged", (o.found for o in of("soil")))


if __name__ == "__main__":
    tried, earthquakes = [], "--earthquakes" in sys.argv
    with one_blas_thread():
        for seed in range(int(sys.argv[1]), int(sys.argv[2]) + 1):
            trial = place_trial(seed, earthquakes=earthquakes)
            print(*trial, sep="\n", flush=True)
            tried += trial
    print(*figures(tried, targets=not earthquakes), sep="\n")
