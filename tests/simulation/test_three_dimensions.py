"""What a building file's plan, lines, system and isolators do to a simulated record."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import welch

import afterquake
from afterquake.core.building import Building, Isolation, LateralLine, Sensor
from afterquake.errors import InputError
from afterquake.simulation.building import damped_modes, simulated_model
from afterquake.simulation.damage import damaged, parse_damage

EDGES = tuple(Sensor(name, 8, "y", position=(x, 0.0)) for name, x in (("west", -18.0), ("east", 18.0)))
TOWER = Building("Tower", 8, (*EDGES, Sensor("along", 8)), (3.5,) * 8, sample_rate=50)
LINES = (
    LateralLine("Grid A", "wall", "y", -15.0, (1, 8)),
    LateralLine("Grid F, north", "wall", "y", 15.0, (1, 8)),
    LateralLine("Grid 1", "frame", "x", 0.0, (1, 8)),
)
SHAKE = np.sin(2 * np.pi * 0.3 * np.arange(2000) / 50) * np.hanning(2000)


def shaken(building, components, **options):
    motion = np.outer(SHAKE, components)
    return afterquake.simulate(building, motion=motion, motion_units="m/s2", duration=60, ambient=0, **options).values


def frequencies(building):
    return damped_modes(simulated_model(building), 0.02)[0] / (2 * np.pi)


def test_plain_sensors_see_an_even_stack_of_springs():
    record = afterquake.simulate(replace(TOWER, sensors=(Sensor("a", 8), Sensor("b", 8))), noise=0, seed=0)
    assert np.array_equal(*record.values)
    bins, density = welch(record.values[0], 50, nperseg=2048)
    second = 1.25 * np.sin(3 * np.pi / 34) / np.sin(np.pi / 34)
    for low, high, expected in ((0.5, 2, 1.25), (2.5, 5, second)):
        assert bins[np.argmax(density * (bins > low) * (bins < high))] == pytest.approx(expected, rel=0.03)


def test_walls_bend_and_frames_shear():
    def spacing(system):
        first, second = frequencies(replace(TOWER, sensors=(Sensor("top", 8),), system=system, outline=None))[[0, 2]]
        return second / first

    assert spacing("C2") > 1.2 * spacing("S1")


@pytest.mark.parametrize(
    ("lateral", "damage", "weaker"), [((), "S2y+x=0.8", 1), ((), "s2y-x=0.8", 0), (LINES, "Grid F, north:2=0.8", 1)]
)
def test_the_damaged_side_sways_further(lateral, damage, weaker):
    building = replace(TOWER, lateral=lateral)
    before, after = (
        abs(shaken(building, [0, 1], damage=each)[:2] - np.pad(SHAKE, 500)).max(1) for each in ((), damage)
    )
    assert before[0] == pytest.approx(before[1], rel=1e-6)
    assert after[weaker] > 1.15 * after[1 - weaker]


def test_a_line_takes_only_its_own_storey_of_the_damage():
    model = simulated_model(replace(TOWER, lateral=LINES))
    weakened = damaged(model, parse_damage("grid a:3=0.5,Grid F, north:4=0.5"))
    struck = [model.parts[n] for n in model.spring_parts[weakened.spring_stiffness < model.spring_stiffness]]
    assert {(part.line, part.storey) for part in struck} == {("Grid A", 3), ("Grid F, north", 4)}


def test_vertical_sensors_see_the_footing_rock_and_the_ground_rise():
    corners = tuple(Sensor(name, 0, "z", position=(x, 0.0)) for name, x in (("heel", -18.0), ("toe", 18.0)))
    building = replace(TOWER, sensors=(*corners, Sensor("top", 8)))
    heel, toe, top = shaken(building, [1, 0, 0.5])
    assert (heel + toe) / 2 == pytest.approx(0.5 * np.pad(SHAKE, 500), abs=1e-9)
    # The roof swings towards +x as the toe goes down.
    assert np.corrcoef(heel - toe, top - np.pad(SHAKE, 500))[0, 1] > 0.99
    soft = shaken(building, [1, 0, 0], damage="foundation=0.5")
    assert np.ptp(soft[0] - soft[1]) == pytest.approx(2 * np.ptp(heel - toe), rel=0.05)


def test_isolators_lengthen_the_period_and_damp_it():
    isolated = replace(TOWER, isolation=Isolation(1))
    assert frequencies(isolated)[0] < frequencies(TOWER)[0] / 3
    assert 0.12 < damped_modes(simulated_model(isolated), 0.02)[1][0] < 0.15


@pytest.mark.parametrize(
    ("lateral", "damage", "message"),
    [
        ((), "S2y+y=0.5", r"no S2y\+y to damage.*S1y\+x or S1y-x"),
        ((), "Grid F:2=0.5", r"named lines need \[\[lateral\]\]"),
        (LINES, "Grid B:2=0.5", "Grid A:1 to Grid A:8"),
        (LINES, "Grid A:9=0.5", "Grid A:1 to Grid A:8"),
        (LINES, "S2=0.1,s2=0.2", "twice"),
    ],
)
def test_a_place_that_the_building_lacks_is_refused_with_those_it_has(lateral, damage, message):
    with pytest.raises(InputError, match=message):
        afterquake.simulate(replace(TOWER, lateral=lateral), damage=damage)
