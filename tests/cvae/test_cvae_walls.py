"""The method on walls built in OpenSees, of which it is told only heights and sensors."""

from dataclasses import replace

import numpy as np
import pytest

import afterquake
from afterquake.methods import cvae
from afterquake.methods.cvae.placing import NOT_PLACED
from afterquake.methods.cvae.weighing import DOUBT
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


def test_a_healthy_building_is_cleared(walls):
    assert assessed(walls).verdict == "no-damage-found"


@pytest.mark.parametrize("damage", [Damage(1, "x", None, 0.6), Damage(4, "y", "+x", 0.6)])
def test_a_softened_wall_is_placed_and_the_storeys_above_it_are_not_blamed(walls, damage):
    found = assessed(walls, damage)
    first = found.places[0]
    assert (found.verdict, first.storey, first.direction) == ("damaged", damage.storey, damage.direction)
    assert all(run.storey <= damage.storey <= run.through for run in found.storeys if run.damaged)
    assert all(run.interval[0] == 0 for run in found.storeys if run.storey > damage.storey)


def test_softer_soil_is_no_damaged_storey(walls):
    found = assessed(walls, soil=0.4)
    assert (found.verdict, found.places[0].kind) == ("inspect", "foundation")
    assert not any(run.damaged for run in found.storeys)


def altered(baseline, entries, factor):
    """The evidence of a healthy window in which these entries of the modes are multiplied."""
    healthy = baseline.observations[0]
    features = healthy.features.copy()
    features[entries] *= factor
    return cvae.score(replace(healthy, features=features), baseline).evidence(0.002)


def test_a_change_that_no_damage_makes_is_not_placed(walls):
    evidence = altered(walls[1], np.s_[3:, 0], 0.8)  # the higher modes fall, and the fundamentals stay
    assert evidence.changed
    assert NOT_PLACED in evidence.notes
    assert not (evidence.places or evidence.provisional or any(run.damaged for run in evidence.storeys))


def test_a_change_of_gain_is_not_taken_for_sure_damage(walls):
    assert walls[1].building.sensors[6].channel in altered(walls[1], np.s_[:, 1 + 6], 1.3).provisional


def test_a_loss_that_the_gauges_miss_is_not_cleared(walls):
    found = assessed(walls, Damage(6, "y", "+x", 0.25))
    assert found.score < found.threshold
    assert (found.verdict, found.reason) == ("inconclusive", DOUBT)
