"""`--method cvae` on the kit's 3D buildings, of which it is told only heights and sensors: right, or not placed?"""

import numpy as np

import afterquake
from afterquake.errors import InputError
from benchmarks.measure import Figure, gathered
from benchmarks.placing import share
from tests.placing import Site, drawn_damages

SEEDS, STOREYS = range(1000, 1010), (12, 8, 6, 5, 14, 7, 10, 9, 6, 4)
CASES = ("healthy",) * 4 + ("half",) * 5 + ("soil",)


def trial(seed):
    """Nothing, where `learn` refuses the building."""
    site, rng = Site.drawn(seed, storeys=STOREYS[seed % len(STOREYS)]), np.random.default_rng([seed, 3])
    healthy = [site.record(rng) for _ in range(12)]
    try:
        baseline = afterquake.learn(site.instruments.building, healthy, method="cvae", simulations=50, epochs=3)
    except InputError:
        return []
    cases = [case for case in CASES if case != "soil" or site.structure.soil is not None]
    return [site.outcome(baseline, rng, case, *drawn_damages(site.structure, case, rng)) for case in cases]


def figures(outcomes):
    healthy, half, soil = ([one for one in outcomes if one.case == case] for case in ("healthy", "half", "soil"))
    found = [one for one in half if one.found]
    placed = [one for one in found if one.places]
    yield Figure(f"Buildings learnt, of {len(SEEDS)}", len({one.site.structure.name for one in outcomes}))
    yield share("Healthy called damaged", (one.found for one in healthy), at_most=1)
    yield share("Healthy cleared", (one.cleared for one in healthy), at_least=90)
    yield share("Half of a side or storey lost: found", (one.found for one in half))
    yield share("  cleared", (one.cleared for one in half))
    yield share("  placed", (bool(one.places) for one in found))
    yield share("  storey and direction first", (one.among_first(1) for one in placed), at_least=85)
    yield share("  side right", (one.side_right for one in placed if one.among_first(1)))
    right = (one.is_right(place) for one in half for place in one.sure_places)
    yield share("  places at 90% or more that are right", right, at_least=90)
    yield share("Soil 30% softer: called damaged", (one.found for one in soil), at_most=0)


def run():
    yield from figures(gathered(trial, SEEDS, "Buildings"))
