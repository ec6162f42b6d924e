"""`--method cvae` on the kit's 3D buildings, of which it is told only heights and sensors: right, or not placed?"""

from dataclasses import replace

import numpy as np

import afterquake
from afterquake.errors import InputError
from afterquake.methods.cvae.cross_check import GAUGES_MISS_IT, NO_DISASSEMBLY
from benchmarks.measure import Figure, gathered
from benchmarks.placing import share
from tests.placing import Outcome, Site, drawn_damages

SEEDS, STOREYS = range(1370, 1380), (12, 8, 6, 5, 14, 7, 10, 9, 6, 4)
AMBIENT = ("healthy",) * 10 + ("half",) * 4 + ("soil",)
TRIGGERED = ("healthy", "half") * 3
# Whether the baseline is of earthquakes, whether the record is one, and the cases.
TRIALS = {
    "Ambient": (False, False, AMBIENT),
    "Triggered records": (False, True, TRIGGERED),
    "Learnt from earthquakes": (True, True, TRIGGERED),
}


def learnt(site, rng):
    """None, where `learn` refuses the building."""
    healthy = [site.record(rng) for _ in range(12)]
    try:
        return afterquake.learn(site.instruments.building, healthy, method="cvae", simulations=50, epochs=3)
    except InputError:
        return None


def trial(seed):
    """Each case's title, outcome and reason. Every other building is learnt from earthquakes too."""
    site, results = Site.drawn(seed, storeys=STOREYS[seed % len(STOREYS)]), []
    baselines = {
        shaken: learnt(replace(site, earthquakes=shaken), np.random.default_rng([seed, 3]))
        for shaken in (False, True)[: 2 - seed % 2]
    }
    for title, (from_earthquakes, triggered, cases) in TRIALS.items():
        for number, case in enumerate(cases if baselines.get(from_earthquakes) else ()):
            if case != "soil" or site.structure.soil is not None:
                rng = np.random.default_rng([seed, 4, number])
                damages = drawn_damages(site.structure, case, rng)
                record = replace(site, earthquakes=triggered).record(rng, *damages, soil=0.3 * (case == "soil"))
                found = afterquake.assess(baselines[from_earthquakes], record)
                results.append((title, Outcome(site, case, damages, found.verdict, found.places), found.reason))
    return results


def figures(title, reasons):
    healthy, half, soil = ([one for one in reasons if one.case == case] for case in ("healthy", "half", "soil"))
    found, held = [one for one in half if one.found], title == "Ambient"
    placed = [one for one in found if one.places]
    yield Figure(f"{title}: buildings learnt", len({one.site.structure.name for one in reasons}))
    yield share("Healthy called damaged", (one.found for one in healthy), at_most=1)
    yield share("Healthy cleared", (one.cleared for one in healthy), at_least=95)
    yield share("Half of a side or storey lost: found", (one.found for one in half), at_least=85 if held else None)
    yield share("  cleared", (one.cleared for one in half))
    missed = (GAUGES_MISS_IT in reasons[one] or NO_DISASSEMBLY in reasons[one] for one in found)
    yield share("  found without disassembly", missed)
    yield share("  placed", (bool(one.places) for one in found))
    yield share("  storey and direction first", (one.among_first(1) for one in placed), at_least=85 if held else None)
    sides = (one.side_right for one in placed if one.among_first(1))
    yield share("  side right", sides, at_least=90 if held else None)
    right = (one.is_right(place) for one in half for place in one.sure_places)
    yield share("  places at 90% or more that are right", right, at_least=90)
    if soil:
        yield share("Soil 30% softer: called damaged", (one.found for one in soil), at_most=0)


def run():
    results = gathered(trial, SEEDS, "Buildings")
    for title in TRIALS:
        yield from figures(title, {outcome: reason for kind, outcome, reason in results if kind == title})
