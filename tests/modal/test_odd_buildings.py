"""Legal buildings that are out of the ordinary, each learnt and assessed from a few simulated minutes."""

from dataclasses import replace

import pytest

import afterquake
from afterquake.core.building import Building, Sensor


def building(storeys, axes="x", **facts):
    sensors = tuple(Sensor(f"{floor}{axis}", floor, axis) for axis in axes for floor in range(1, storeys + 1))
    return Building("Odd", storeys, sensors, (3.5,) * storeys, sample_rate=50, **facts)


def assessed(truth, damage, told=None, synchronised=True):
    healthy, after = (
        replace(afterquake.simulate(truth, duration=300, damage=losses, seed=seed), synchronised=synchronised)
        for seed, losses in ((1, None), (2, damage))
    )
    return afterquake.assess(afterquake.learn(told or truth, healthy), after)


@pytest.mark.parametrize("damage", [None, "S1y=0.5", "S2y=0.7"])
def test_with_no_shapes_the_stiffer_direction_is_judged_too(damage):
    verdict = assessed(building(2, "xy"), damage, synchronised=False).verdict
    assert (verdict == "no-damage-found") == (damage is None)


def test_a_position_at_the_centre_names_no_side():
    spots = [(floor, *spot) for floor in (1, 2, 3) for spot in (("x", 0.0), ("y", 10.0), ("y", -10.0))]
    sensors = tuple(Sensor(f"{floor}{axis}{x}", floor, axis, position=(x, 0.0)) for floor, axis, x in spots)
    truth = replace(building(3), sensors=sensors)
    told = replace(truth, sensors=tuple(each if each.axis == "x" else replace(each, position=None) for each in sensors))
    first = assessed(truth, "S2y-x=0.5", told).places[0]
    assert (first.storey, first.direction, first.side) == (2, "y", None)
