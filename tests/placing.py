"""Trials of placing damage in the kit's 3D buildings, of which the product is told only heights and sensors."""

import re
from dataclasses import dataclass, replace

import numpy as np

import afterquake
from tests import kit

TUNING, REPORTING = range(60), range(5400, 5460)
LAYOUTS = ("agency", "every")
FEATURES = (None, "podium", None, "setback", None, "basement")
SURE = 0.9
CASES = ("healthy",) * 4 + ("half",) * 4 + ("quarter",) * 2 + ("two", "soil")


@dataclass(frozen=True, eq=False)
class Site:
    """A true building with its sensors, which makes records in weather that varies its stiffness by 2% either way."""

    structure: kit.Structure
    instruments: kit.Instruments
    layout: str
    earthquakes: bool = False  # whether its records are small earthquakes, and not ten minutes of ambient vibration

    @classmethod
    def drawn(cls, seed, layout=None, earthquakes=False, **design):
        """Any 60 seeds in a row hold each kind, layout and feature in even shares. `design` goes to `kit.draw`."""
        layout = layout or LAYOUTS[seed // 5 % len(LAYOUTS)]
        structure = kit.draw(seed, **{"feature": FEATURES[seed // 10 % len(FEATURES)]} | design)
        return cls(structure, kit.instrument(structure, np.random.default_rng([seed, 2]), layout), layout, earthquakes)

    def record(self, rng, *damages, soil=0.0):
        state = self.structure.damaged(*damages, soil=soil, weather=rng.uniform(0.98, 1.02))
        rate = 100.0 if len(self.instruments.sensors) < 40 else 50.0  # or two hours would not fit in memory
        if not self.earthquakes:
            return kit.ambient(state, self.instruments, 600, rng, rate=rate, level=1e-3 * 3 ** rng.uniform(-1, 1))
        motion, drift = kit.real_motion(int(rng.integers(50)), rate), 5e-4 * 3 ** rng.uniform(-1, 1)
        return kit.earthquake(state, motion, rate=rate, drift=drift).record(self.instruments, rng)

    def learnt(self, rng):
        """From two healthy hours, or twelve earthquakes."""
        return afterquake.learn(self.instruments.building, [self.record(rng) for _ in range(12)])

    def outcome(self, baseline, rng, case, *damages):
        assessment = afterquake.assess(baseline, self.record(rng, *damages, soil=0.3 * (case == "soil")))
        return Outcome(self, case, damages, assessment.verdict, assessment.places, assessment.reason)


@dataclass(frozen=True, eq=False)
class Outcome:
    site: Site
    case: str
    damages: tuple
    verdict: str
    places: tuple
    reason: str = ""

    @property
    def found(self):
        return self.verdict == "damaged"

    @property
    def cleared(self):
        return self.verdict == "no-damage-found"

    @property
    def disclaimed(self):
        """Whether the reason owns that each loss could have been missed: by its size, or with no figure at all."""
        sentence = self.reason.partition("One storey")[2].partition("without showing")[0]
        limits = [int(share or 100) / 100 for share in re.findall(r"up to (\d+)%|most|more", sentence)]
        return bool(limits) and all(d.share <= limits[-1 if d.side else 0] for d in self.damages)

    @property
    def sure_places(self):
        return [place for place in self.places if place.probability >= SURE]

    def damage_at(self, place):
        """The true damage in that place's storey and direction, if there is any."""
        return next((d for d in self.damages if (d.storey, d.direction) == (place.storey, place.direction)), None)

    def among_first(self, count):
        """Whether the storey and direction of every damage are among the first places."""
        return set(self.damages) <= {self.damage_at(place) for place in self.places[:count]}

    def is_right(self, place):
        """Whether stiffness was truly lost there. A place with no side does not claim one."""
        if self.case == "soil":
            return place.storey == 0
        damage = self.damage_at(place)
        return damage is not None and (None in (place.side, damage.side) or place.side == damage.side)

    @property
    def side_right(self):
        """Of the first place. A loss on both sides is told by no side, or by both as likely."""
        first = self.places[0]
        damage = self.damage_at(first)
        likely = {place.side for place in self.places if self.damage_at(place) == damage and place.probability >= 0.5}
        return first.side == damage.side or (damage.side is None and len(likely - {None}) == 2)

    def kind_right(self, place):
        return place.kind in self.site.structure.kinds_at(self.damage_at(place))

    def true_loss(self, place):
        """Of the side that the place names, or with none of its whole storey."""
        damage = self.damage_at(place)
        return self.site.structure.loss(damage, place.side) if self.is_right(place) else 0.0

    def interval_holds(self, place):
        return place.interval[0] <= self.true_loss(place) <= place.interval[1]

    def __str__(self):
        truth = ", ".join(f"{d.storey}{d.direction}{d.side or ''} {d.share:.0%}" for d in self.damages)
        places = (
            f"{'' if self.is_right(p) else '!'}{p.storey}{p.direction}{p.side or ''} p={p.probability:.2f}"
            f" {p.interval[0]:.2f}-{p.interval[1]:.2f}"
            for p in self.places[:3]
        )
        soil = "" if self.site.structure.soil is None else " on soil"
        name = f"{self.site.structure.name}{soil}, {self.site.layout}"
        return f"{name}: {self.case} [{truth}] {self.verdict}: {'; '.join(places)}"


def drawn_damages(structure, case, rng):
    if case == "two":
        first = second = structure.random_damage(rng)
        while (second.storey, second.direction) == (first.storey, first.direction):
            second = structure.random_damage(rng)
        return first, second
    shares = {"half": 0.5, "quarter": 0.25}
    return (structure.random_damage(rng, shares[case]),) if case in shares else ()


def place_trial(seed, cases=CASES, triggered=(), **site):
    """One building, learnt once: an `Outcome` for each case. `site` goes to `Site.drawn`.

    A case is "healthy"; "half" or "quarter" of one storey's stiffness lost, on one side or both; "two" places that
    lose half; or "soil" that is 30% softer, which a building on a fixed base skips. The cases in `triggered` follow,
    and their records are earthquakes whatever was learnt.
    """
    site = Site.drawn(seed, **site)
    baseline, outcomes = site.learnt(np.random.default_rng([seed, 3])), []
    for number, case in enumerate((*cases, *triggered)):
        site = replace(site, earthquakes=site.earthquakes or number >= len(cases))
        rng = np.random.default_rng([seed, 4, number])
        if case != "soil" or site.structure.soil is not None:
            outcomes.append(site.outcome(baseline, rng, case, *drawn_damages(site.structure, case, rng)))
    return outcomes


def growing_loss_trial(seed, shares, repeats=3):
    """A frame with flexible beams, learnt from earthquakes. Each share is tried in the same places and motions."""
    design = {"kind": "frames", "storeys": 4 + seed % 5, "feature": None, "beams": 0.2}
    site = Site.drawn(seed, earthquakes=True, **design)
    baseline, outcomes = site.learnt(np.random.default_rng([seed, 3])), []
    for number in range(repeats):
        for share in shares:
            rng = np.random.default_rng([seed, 4, number])
            damage = replace(site.structure.random_damage(rng, share), side=None)
            outcomes.append(site.outcome(baseline, rng, "columns", damage))
    return outcomes
