"""Placing damage in buildings from OpenSees, of which the product is told only heights and sensors."""

import re
from dataclasses import replace

import numpy as np
import pytest

import afterquake
from afterquake.core.building import Isolation, LateralLine
from afterquake.report.page import render_report
from afterquake.structure import builder, priors
from afterquake.structure.line_kinds import with_kinds
from tests.kit import Damage, ambient, draw, earthquake, instrument, real_motion
from tests.kit.plane import shear_building
from tests.placing import CASES, Site, place_trial


class Monitored:
    def __init__(self, structure, facts=None, **sensors):
        self.structure, self.rng = structure, np.random.default_rng(7)
        self.instruments = instrument(structure, self.rng, **sensors).telling(**facts or {})
        self.baseline = afterquake.learn(self.instruments.building, [self.record(structure) for _ in range(3)])

    def record(self, state):
        return ambient(state, self.instruments, 600, self.rng, rate=50)

    def assess(self, *damages, **state):
        return afterquake.assess(self.baseline, self.record(self.structure.damaged(*damages, **state)))


def where(place):
    return place.storey, place.direction, place.side


@pytest.fixture(scope="module")
def walls_on_soil():
    return Monitored(draw(700, "walls", 10, soil=True, lines=2), vertical=True)


@pytest.mark.parametrize("kind", ["walls", "braces", "frames", "dual"])
def test_a_loss_between_sensors_is_placed_by_storey_direction_and_side(kind):
    site = Monitored(draw(701, kind, 8, soil=False, lines=2), floors=[1, 4, 6, 8])
    assert site.assess(weather=0.98).verdict == "no-damage-found"
    assessment = site.assess(Damage(3, "y", "+x", 0.5))
    first, *others = assessment.places
    assert (assessment.verdict, where(first), assessment.sensors) == ("damaged", (3, "y", "+x"), ())
    assert first.probability > 0.8 > max((other.probability for other in others), default=0)
    assert first.loss == pytest.approx(0.5, abs=0.15)
    assert first.kind == site.structure.kinds_at(Damage(3, "y", "+x"))[0]
    assert first.kind in site.baseline.model_fit.form


@pytest.mark.parametrize(("kind", "soil"), [("frames", False), ("dual", True)])
def test_a_square_building_whose_sways_share_their_frequencies_is_cleared_and_placed_along_either_axis(kind, soil):
    site = Monitored(draw(702, kind, 8, soil=soil, lines=2).squared(), floors=[1, 4, 6, 8])
    assert {site.assess().verdict for _ in range(4)} == {"no-damage-found"}
    for direction in "xy":
        assessment = site.assess(Damage(3, direction))
        assert (assessment.verdict, *where(assessment.places[0])[:2]) == ("damaged", 3, direction)


@pytest.mark.parametrize(
    ("kind", "system", "named"),
    [("wall", None, "wall"), ("frame", None, "frame"), ("braced", None, "braced"), ("braced", "C2", "wall")],
)
def test_a_line_is_named_by_its_proportions_and_only_where_they_are_sure(kind, system, named):
    building = replace(shear_building(8), system=system)
    model = builder.building_model(building, kind)
    mislabelled = replace(model, parts=tuple(replace(part, kind="braced") for part in model.parts))
    vague = np.random.default_rng(0).normal(0, 20, (32, 1)) * [part.action == "restraint" for part in model.parts]
    for draws, expected in ((None, named), (vague, "storey")):
        assert {part.kind for part in with_kinds(mislabelled, building, draws).parts if part.line} == {expected}


def test_an_all_clear_says_what_one_side_of_a_storey_could_have_lost_unseen():
    site = Monitored(draw(701, "frames", 8, soil=False, lines=2), floors=[1, 4, 6, 8])
    reason = site.assess().reason
    stated = re.search(r"One storey alone could have lost up to (\d+)% .* one side of it up to (\d+)%", reason)
    whole, side = (int(share) / 100 for share in stated.groups())
    assert whole < side <= 0.5
    for damage in (Damage(5, "x", None, whole), Damage(8, "x", "+y", side), Damage(2, "y", "-x", side)):
        assert site.assess(damage).verdict == "damaged"


@pytest.fixture(scope="module")
def walls():
    return Monitored(draw(700, "walls", 10, soil=False, lines=2))


@pytest.mark.parametrize("share", [0.15, 0.3])
def test_an_even_loss_in_both_directions_is_placed_in_every_storey(walls, share):
    places = walls.assess(*(Damage(storey, axis, None, share) for storey in range(1, 11) for axis in "xy")).places
    assert [place.loss for place in places if place.probability > 0.7] == pytest.approx([share] * 20, abs=0.05)


@pytest.mark.parametrize("storey", [2, 5, 8])
def test_a_ruined_storey_is_not_read_as_its_neighbours(walls, storey):
    places = walls.assess(Damage(storey, "y", None, 0.95)).places
    assert (storey, "y") in [where(place)[:2] for place in places[:2] if place.loss > 0.8]
    assert {place.storey for place in places if place.probability >= 0.9} <= {storey}


@pytest.mark.parametrize("seed", [1184, 1219])
def test_a_look_alike_in_the_next_storey_or_the_other_direction_is_not_sure(seed):
    outcomes = place_trial(seed, CASES[:9])
    assert [str(each) for each in outcomes if not all(map(each.is_right, each.sure_places))] == []
    assert sum(bool(each.sure_places) for each in outcomes) >= 2


def test_a_tall_frame_that_is_fitted_as_a_shearing_line_is_not_called_braced():
    building = shear_building(26)
    model = builder.building_model(building, "braced")
    rigid = model.scaled(np.array([20 if part.action == "bending" else 1 for part in model.parts]))
    rigid = rigid.scaled(np.array([1e-3 if part.action == "restraint" else 1 for part in model.parts]))
    for system, expected in ((None, "storey"), ("S2", "braced"), ("C1", "frame")):
        assert {part.kind for part in with_kinds(rigid, replace(building, system=system)).parts if part.line} == {
            expected
        }


def test_two_places_at_once(walls):
    places = walls.assess(Damage(2, "x", None, 0.5), Damage(6, "y", "-x", 0.5)).places
    assert {where(place) for place in places[:2]} == {(2, "x", None), (6, "y", "-x")}


def test_a_direction_that_shows_only_its_first_mode_gets_no_sure_place(walls_on_soil):
    places = walls_on_soil.assess(Damage(2, "x", None, 0.5), Damage(6, "y", "-x", 0.5)).places
    assert where(places[0]) == (6, "y", "-x")
    assert max(place.probability for place in places if place.direction == "x") < 0.7


def test_softer_soil_is_placed_in_the_foundation_and_calls_only_for_inspection(walls_on_soil):
    assessment = walls_on_soil.assess(soil=0.3)
    assert assessment.verdict == "inspect"
    assert {(place.storey, place.kind) for place in assessment.places if place.probability > 0.5} == {(0, "foundation")}
    assert not any(storey.damaged for storey in assessment.storeys)


@pytest.mark.parametrize("motion", range(3))
def test_an_earthquake_on_soil_is_not_set_against_ambient_modes_as_it_stands(walls_on_soil, motion):
    site = walls_on_soil
    response = earthquake(site.structure, real_motion(motion, 50), rate=50, drift=0.001)
    assessment = afterquake.assess(site.baseline, response.record(site.instruments, np.random.default_rng(motion)))
    assert assessment.verdict == "no-damage-found"


@pytest.mark.parametrize("motion", range(3))
def test_a_triggered_record_on_soil_shows_a_loss_to_an_ambient_baseline(walls_on_soil, motion):
    site = walls_on_soil
    damaged = site.structure.damaged(Damage(4, "y", "+x", 0.5))
    response = earthquake(damaged, real_motion(motion, 50), rate=50, drift=0.001)
    assessment = afterquake.assess(site.baseline, response.record(site.instruments, np.random.default_rng(motion)))
    assert assessment.verdict == "damaged"
    assert (4, "y", "+x") in map(where, assessment.places[:2])


def test_the_commissioning_note_names_the_structure_and_its_fit(walls_on_soil):
    fit = walls_on_soil.baseline.model_fit
    assert "walls" in fit.form
    assert [mode.frequency for mode in fit.modes[:3]] == pytest.approx(
        walls_on_soil.structure.modes.frequencies[:3], 0.02
    )
    assert "placed by storey along x and along y" in " ".join(fit.notes)


def test_damage_everywhere_gives_each_storey_its_own_loss():
    site, shares = Monitored(draw(702, "braces", 5, soil=False, lines=2), floors="every"), [0.5, 0.4, 0.45, 0.25, 0.3]
    assessment = site.assess(*(Damage(storey, "x", None, share) for storey, share in enumerate(shares, 1)))
    losses = {(storey.direction, storey.storey): storey.loss for storey in assessment.storeys}
    assert [losses["x", storey] for storey in range(1, 6)] == pytest.approx(shares, abs=0.15)
    assert max(losses["y", storey] for storey in range(1, 6)) < 0.08


def test_without_positions_the_storey_is_named_and_no_side():
    site = Monitored(draw(703, "frames", 6, soil=False, lines=2), positions=False)
    assert where(site.assess(Damage(4, "y", "-x", 0.5)).places[0]) == (4, "y", None)
    assert "No side can be named" in " ".join(site.baseline.model_fit.notes)


def test_a_stated_line_is_named():
    structure = draw(704, "walls", 6, soil=False, lines=2)
    lines = tuple(
        LateralLine(f"Grid {name}", line.kind, line.direction, line.offset, (1, 6))
        for name, line in zip("ABCD", structure.lines, strict=True)
    )
    place = Monitored(structure, {"lateral": lines}).assess(Damage(2, "y", "+x", 0.5)).places[0]
    assert (*where(place), place.line, place.kind) == (2, "y", "+x", "Grid D", "wall")


def test_softer_isolators_are_no_damage_and_hide_none():
    site = Monitored(
        draw(705, "frames", 5, soil=False, feature="isolation"), {"isolation": Isolation(1)}, floors="every"
    )
    softer = Damage(1, "x", None, 0.4), Damage(1, "y", None, 0.4)
    assert site.assess(*softer).verdict == "no-damage-found"
    assessment = site.assess(*softer, Damage(3, "x", None, 0.5))
    assert (assessment.verdict, assessment.places[0].storey) == ("damaged", 3)


def test_a_new_kind_of_part_needs_no_change_outside_the_structure_package(monkeypatch):
    lines_along, proportions = builder.lines_along, priors.proportions
    monkeypatch.setattr(builder, "lines_along", lambda *a: [replace(line, kind="infill") for line in lines_along(*a)])
    monkeypatch.setattr(priors, "proportions", lambda _, *sizes: proportions("braced", *sizes))
    assessment = Monitored(draw(706, "braces", 4, soil=False, lines=2)).assess(Damage(3, "y", "-x", 0.5))
    assert (*where(assessment.places[0]), assessment.places[0].kind) == (3, "y", "-x", "infill")
    assert [(storey.direction, storey.through) for storey in assessment.storeys if storey.damaged] == [("y", 3)]
    assert "Storey 3 has lost about" in render_report(assessment)


def test_a_core_wall_that_hinges_is_placed_in_its_first_storey(data):
    folder = data.parent / "cases" / "core-wall"
    assessment = afterquake.assess(
        afterquake.learn(folder / "building.toml", folder / "healthy"), folder / "softened.npz"
    )
    first = assessment.places[0]
    assert (assessment.verdict, first.storey, first.direction) == ("damaged", 1, "x")
    assert first.interval[0] < 0.65 < first.interval[1]


def test_the_grounds_trace_in_the_highest_modes_is_no_softer_foundation():
    outcomes = place_trial(1310, ("healthy",) * 3, storeys=12)
    assert [outcome.reason for outcome in outcomes if not outcome.cleared] == []


@pytest.mark.parametrize("seed", [1256, 4436])
def test_softer_soil_under_a_basement_is_no_sure_loss_in_the_first_storey(seed):
    site = Site.drawn(seed)
    baseline, triggered = site.learnt(np.random.default_rng([seed, 3])), replace(site, earthquakes=True)
    outcome = triggered.outcome(baseline, np.random.default_rng([seed, 4, 19]), "soil")
    assert outcome.verdict == "inspect"
    assert {place.storey for place in outcome.sure_places} <= {0}


def test_an_all_clear_admits_what_a_stiff_basement_on_soil_can_hide():
    site = Site.drawn(5457)
    baseline = site.learnt(np.random.default_rng([5457, 3]))
    outcomes = [site.outcome(baseline, np.random.default_rng(n), "half", Damage(1, "x", "+y")) for n in range(4)]
    assert [outcome.reason for outcome in outcomes if outcome.cleared and not outcome.disclaimed] == []


def test_a_lesser_change_of_the_soil_beside_a_loss_in_the_first_storey_is_not_sure():
    (*_, outcome) = place_trial(5411, CASES[:6])
    assert outcome.among_first(1)
    assert all(map(outcome.is_right, outcome.sure_places))
