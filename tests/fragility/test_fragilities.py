import csv
import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import lognorm, norm

from afterquake import InputError
from afterquake.core import hazus
from afterquake.core.building import Component
from afterquake.core.damage import ACCELERATION_CONTENTS, DRIFT_CONTENTS, STRUCTURE
from afterquake.fragility import catalogue
from afterquake.fragility.catalogue import component_fragility, hazus_fragilities
from afterquake.fragility.curves import demand_quantiles, exceedance_probabilities, greatest_demand
from afterquake.fragility.judging import judged
from afterquake.fragility.states import overall
from afterquake.readers.building_file import parse_building
from tests.fragility.shakings import building, decision, shaking

LEVELS = {"pre": "PC", "low": "LC", "moderate": "MC", "high": "HC"}


def test_hazus_values_are_those_of_the_librarys_storey_table():
    dlml = pytest.importorskip("dlml")
    with dlml.get_file("seismic/building/subassembly/Hazus v5.1", "fragility.csv").open() as table:
        rows = {row["ID"]: row for row in csv.DictReader(table) if not row["ID"].startswith("GF")}
    compared = set()
    for system in hazus.BUILDING_TYPES:
        for level, code in LEVELS.items():
            kind = hazus.bare_type(system)
            code = code if f"STR.{kind}.{code}" in rows else "LC"
            ids = {STRUCTURE: f"STR.{kind}.{code}", DRIFT_CONTENTS: "NSD", ACCELERATION_CONTENTS: f"NSA.{code}"}
            for name, ours in hazus_fragilities(building(30, system=system, design_level=level)).items():
                row = rows[ids[name]]
                unit = {"rad": 1, "g": 9.80665}[row["Demand-Unit"]]
                assert ours.medians == pytest.approx([unit * float(row[f"LS{n}-Theta_0"]) for n in range(1, 5)])
                assert ours.dispersions == tuple(float(row[f"LS{n}-Theta_1"]) for n in range(1, 5))
                compared.add(row["ID"])
    assert compared == set(rows)


def test_a_known_demand_gives_the_lognormal_curve():
    demands, medians = np.array([0.0, 0.002, 0.005, 0.03]), np.array([0.005, 0.01])
    ours = exceedance_probabilities(demands, np.column_stack([demands, demands]), medians, [0.4, 0.4])
    assert ours == pytest.approx(lognorm(0.4, scale=medians).cdf(demands[:, None]), abs=1e-12)


@pytest.mark.parametrize("interval", [(0.004, 0.016), (0.0078, 0.03), (0.0, 0.008)])
def test_an_uncertain_demand_agrees_with_sampling(interval):
    rng, medians, dispersions = np.random.default_rng(0), np.array([0.005, 0.01, 0.021]), np.array([0.4, 0.3, 0.05])
    demands = demand_quantiles(0.008, interval, rng.standard_normal(400_000))
    assert np.quantile(demands, [0.05, 0.5, 0.95]) == pytest.approx([interval[0], 0.008, interval[1]], 0.02, 1e-4)
    capacities = medians * np.exp(dispersions * rng.standard_normal((len(demands), 1)))
    ours = exceedance_probabilities([0.008], [interval], medians, dispersions)[0]
    assert ours == pytest.approx((demands[:, None] > capacities).mean(axis=0), abs=0.003)


def test_the_greatest_of_several_demands_agrees_with_sampling():
    values, intervals = [0.004, 0.005, 0.005, 0.006, 0.007], [(0.002, 0.013)] * 3 + [(0.005, 0.008), (0.007, 0.007)]
    for own in ([False] * 5, [True, True, True, False, False]):
        deviates = np.random.default_rng(0).standard_normal((200_000, 6))
        sampled = demand_quantiles(values, intervals, np.where(own, deviates[:, 1:], deviates[:, :1])).max(axis=1)
        median, (low, high) = greatest_demand(values, intervals, own)
        assert [low, median, high] == pytest.approx(np.quantile(sampled, [0.05, 0.5, 0.95]), rel=0.015)


def test_yielding_that_may_be_in_any_storey_is_not_averaged_away():
    of = building(5, system="S2")
    unsure = {"interpolated": True, "inelastic": True, "interval": (0.0026, 0.0135)}
    drifts = tuple(replace(drift, peak=0.0045, **unsure) for drift in shaking(of).drifts[:5])
    shaken = judged(replace(shaking(of), drifts=drifts), of)
    assert {drift.damage_state for drift in shaken.drifts} == {"none"}
    assert decision(of, shaken).severity == "moderate"


def test_crossing_curves_never_make_a_worse_state_the_likelier():
    ours = exceedance_probabilities([0.002], [(0.002, 0.002)], [0.005, 0.006], [0.2, 0.9])[0]
    assert ours == pytest.approx([norm.cdf(np.log(2 / 6) / 0.9)] * 2)


def test_height_changes_neither_the_limit_nor_the_chances():
    low, tall = (shaking(building(count, system="C1"), 0.008, others=0.008) for count in (2, 40))
    assert {drift.limit for drift in low.drifts + tall.drifts} == {0.005}
    assert overall(tall, building(40, system="C1")) == overall(low, building(2, system="C1"))
    assert shaking(building(system="C1H", design_level="pre")).drifts[0].limit == 0.004


def test_a_p58_component_feels_the_floor_and_the_direction_that_p58_gives_it():
    pytest.importorskip("dlml")
    ids = {"partitions": "C1011.001a", "ceiling": "C.30.32.001a", "lift": "D.10.14.011"}
    of = building(3, components=tuple(Component(name, (2, 2), each) for name, each in ids.items()))
    rows = {(row.name, row.direction): row.probabilities for row in shaking(of, 0.0061, roof=1.2).components}
    assert set(rows) == {("partitions", "x"), ("partitions", "y"), ("ceiling", None), ("lift", None)}
    assert rows["partitions", "y"] == pytest.approx(
        norm.cdf(np.log(0.0061 / np.array([0.005, 0.01, 0.021])) / [0.4, 0.3, 0.2])
    )
    assert rows["ceiling", None][0] == pytest.approx(norm.cdf(np.log(1.2 * 0.9 / 1.17) / 0.25))  # it hangs from floor 2
    assert rows["lift", None] == pytest.approx([norm.cdf(np.log(1.2 * 0.6 / 0.39) / 0.45)])  # it stands on floor 1


def test_every_p58_id_is_read_or_refused_with_a_remedy():
    pytest.importorskip("dlml")
    read = 0
    for row in catalogue._p58_library()[0].values():
        try:
            fragility = component_fragility(Component("It", (1, 1), row["ID"]))
        except InputError as error:
            assert "Give its demand, medians and dispersion" in str(error)
        else:
            read += len(fragility.signs) == len(fragility.medians) > 0
    assert read == 537


def test_a_wrong_id_is_refused_as_the_file_is_read():
    pytest.importorskip("dlml")
    with pytest.raises(InputError, match=r"no component 'C.10.11.001z'. The nearest are C.10.11.001"):
        parse_building(
            'storeys = 1\nsensors = [{channel="a", floor=1, direction="x"}]\n[[components]]\nid="C.10.11.001z"'
        )


def test_with_no_library_the_structure_is_still_judged_and_nothing_is_cleared(monkeypatch):
    monkeypatch.setitem(sys.modules, "dlml", None)
    for cached in (catalogue._p58_library, catalogue._p58_fragility):
        cached.cache_clear()
    of = building(components=(Component("Partitions", (1, 8), "C.10.11.001a"),))
    mild = decision(of, shaking(of))
    assert (mild.verdict, 'pip install ".[p58]"' in mild.reason) == ("inconclusive", True)
    assert decision(of, shaking(of, 0.03)).verdict == "damaged"
    own = replace(of.components[0], demand="drift", medians=(0.005,), dispersions=(0.4,))
    assert len(shaking(replace(of, components=(own,))).components) == 16
