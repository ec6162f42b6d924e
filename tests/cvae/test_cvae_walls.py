"""The method on walls built in OpenSees, of which it is told only heights and sensors."""

from dataclasses import replace

import numpy as np
import pytest

import afterquake
from afterquake.methods import cvae
from afterquake.methods.cvae.cross_check import GAUGES_ALONE, GAUGES_MISS_IT, NO_DISASSEMBLY, UNCHECKED
from afterquake.methods.cvae.tracked import PREFIX
from tests.kit import Damage
from tests.placing import Site


@pytest.fixture(scope="module")
def walls():
    site, random = Site.drawn(0, storeys=8, soil=True), np.random.default_rng(0)
    healthy = [site.record(random) for _ in range(12)]
    return site, afterquake.learn(site.instruments.building, healthy, method="cvae", simulations=20, epochs=2)


def assessed(walls, *damages, soil=0.0):
    site, baseline = walls
    return afterquake.assess(baseline, site.record(np.random.default_rng(1), *damages, soil=soil))


def test_a_healthy_building_is_cleared_though_its_highest_modes_change_with_the_load(walls):
    site, baseline = walls
    found = [afterquake.assess(baseline, site.record(np.random.default_rng(seed))) for seed in (*range(1, 9), 32)]
    assert [one.reason for one in found if one.verdict != "no-damage-found"] == []


@pytest.mark.parametrize("damage", [Damage(1, "x", None, 0.6), Damage(4, "y", "+x", 0.6)])
def test_a_softened_wall_is_placed_and_the_storeys_above_it_are_not_blamed(walls, damage):
    found = assessed(walls, damage)
    first = found.places[0]
    assert (found.verdict, first.storey, first.direction) == ("damaged", damage.storey, damage.direction)
    assert (first.side, GAUGES_MISS_IT in found.reason) == (damage.side, False)
    assert all(run.storey <= damage.storey <= run.through for run in found.storeys if run.damaged)
    assert all(run.interval[0] == 0 for run in found.storeys if run.storey > damage.storey)


def test_softer_soil_is_no_damaged_storey(walls):
    found = assessed(walls, soil=0.4)
    assert (found.verdict, found.places[0].kind) == ("inspect", "foundation")
    assert not any(run.damaged for run in found.storeys)


def altered(baseline, entries, factor):
    """The evidence of a healthy window in which these entries of TDD's modes are multiplied."""
    healthy = baseline.observations[0]
    features = healthy.features.copy()
    features[entries] *= factor
    return cvae.score(replace(healthy, features=features), baseline).evidence(0.002)


def test_a_change_that_only_the_gauges_show_is_neither_cleared_nor_placed(walls):
    evidence = altered(walls[1], np.s_[3:, 0], 0.8)  # the higher modes fall, and the fundamentals stay
    assert (evidence.changed, evidence.provisional) == (True, GAUGES_ALONE)
    assert not (evidence.places or any(run.damaged for run in evidence.storeys))


def test_a_window_in_which_tdd_finds_nothing_is_still_judged(walls):
    evidence = altered(walls[1], np.s_[:], np.nan)
    assert (evidence.changed, evidence.cannot_say, evidence.notes) == (False, None, (NO_DISASSEMBLY,))


def test_a_sensor_whose_gain_changed_is_named_and_left_out(walls):
    site, baseline = walls
    record = site.record(np.random.default_rng(1))
    record.values[6] *= 1.3
    found = afterquake.assess(baseline, record)
    assert found.verdict == "no-damage-found"
    assert [problem.channel for problem in found.sensors] == [baseline.building.sensors[6].channel]


def test_a_small_loss_on_one_side_of_an_upper_storey_is_found(walls):
    found = assessed(walls, Damage(6, "y", "+x", 0.25))
    assert (found.verdict, found.places[0].direction, found.places[0].side) == ("damaged", "y", "+x")


def test_a_change_that_the_gauges_miss_is_not_cleared(walls):
    healthy = walls[1].observations[0]
    tracked = healthy.details[f"{PREFIX}.features"].copy()
    tracked[..., 0] += np.log(0.85)
    softer = replace(healthy, details=healthy.details | {f"{PREFIX}.features": tracked})
    evidence = cvae.score(softer, walls[1]).evidence(0.002)
    assert (evidence.changed, GAUGES_MISS_IT in evidence.notes) == (True, True)


@pytest.mark.parametrize("from_earthquakes", [False, True])
def test_a_triggered_record_is_cleared_only_if_the_building_is_sound(walls, from_earthquakes):
    site, baseline, random = replace(walls[0], earthquakes=True), walls[1], np.random.default_rng(2)
    if from_earthquakes:
        healthy = [site.record(random) for _ in range(12)]
        baseline = afterquake.learn(baseline.building, healthy, method="cvae", simulations=20, epochs=2)
    softened = replace(site, structure=site.structure.damaged(weather=0.93))  # as a sound building is while it shakes
    records = site.record(random), softened.record(random), site.record(random, Damage(1, "x", None, 0.6))
    records += (site.record(random, Damage(4, "y", None, 0.6)),)
    sound, soft, lowest, higher = (afterquake.assess(baseline, record) for record in records)
    assert [one.verdict for one in (sound, soft, higher)] == ["no-damage-found", "no-damage-found", "damaged"]
    # An ambient baseline does not tell a wall's base from the footing's rocking in an earthquake.
    assert lowest.verdict in (("damaged",) if from_earthquakes else ("damaged", "inspect"))
    assert (1, "x") in [(place.storey, place.direction) for place in lowest.places[:2]]


def test_a_change_that_only_the_gauges_show_in_shaking_is_not_cleared(walls):
    healthy = walls[1].observations[0]
    features = healthy.features.copy()
    features[:3, 0] *= 0.6
    shaken = replace(healthy, features=features, details=healthy.details | {"shaken": np.array(True)})
    evidence = cvae.score(shaken, walls[1]).evidence(0.002)
    assert (evidence.changed, "during the shaking" in evidence.provisional, evidence.confirmable) == (True, True, False)


def test_with_no_tracked_modes_no_storey_of_a_wall_is_named(walls):
    site, baseline = walls
    state = {name: array for name, array in baseline.fit.state.items() if not name.startswith(PREFIX)}
    found = assessed((site, replace(baseline, fit=replace(baseline.fit, state=state))), Damage(1, "x", None, 0.6))
    assert (found.verdict, UNCHECKED in found.reason) == ("damaged", True)
    assert not (found.places or any(run.damaged for run in found.storeys))
