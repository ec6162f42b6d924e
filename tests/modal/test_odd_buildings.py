"""Legal buildings that are out of the ordinary, each learnt and assessed from a few simulated minutes."""

from dataclasses import replace

import pytest

import afterquake
from afterquake.core.building import Building, Isolation, LateralLine, Sensor
from afterquake.structure.builder import building_model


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


def test_a_line_may_change_its_kind_with_height():
    lines = LateralLine("A", "wall", "x", 0.0, (1, 1)), LateralLine("A", "frame", "x", 0.0, (2, 3))
    assessment = assessed(building(3, lateral=lines), "A:2=0.5")
    assert (assessment.verdict, assessment.places[0].storey) == ("damaged", 2)


def test_isolators_are_as_stiff_under_lines_that_start_above_them():
    def stiffness(first):
        lines = (LateralLine("A", "wall", "x", 0.0, (first, 3)),)
        model = building_model(building(3, lateral=lines, isolation=Isolation(1)))
        return model.sway_stiffness() @ [part.kind == "isolator" for part in model.parts]

    assert stiffness(2) == pytest.approx(stiffness(1))


@pytest.mark.parametrize(
    "lines", [[(-11.0, (1, 2)), (11.0, (1, 2))], [(-11.0, (2, 4)), (11.0, (2, 4))], [(-11.0, (1, 4))]]
)
def test_what_the_listed_lines_leave_bare_still_resists(lines):
    def first_eigenvalue(lines):
        lateral = tuple(LateralLine(str(offset), "wall", "x", offset, storeys) for offset, storeys in lines)
        return building_model(building(4, "xy", lateral=lateral), "wall").modes()[0][0]

    assert 0.5 < first_eigenvalue(lines) / first_eigenvalue([]) < 1.5
