import json
import re
from dataclasses import replace

import pytest

from afterquake.core.assessment import VERDICTS_WORST_FIRST, Assessment
from afterquake.core.building import Component, Isolation
from afterquake.core.demands import Travel
from afterquake.core.evidence import MemberLoss, Place, StoreyLoss
from afterquake.core.words import along, side_name
from afterquake.fragility.judging import judged
from afterquake.pipeline import next_step
from tests.fragility.shakings import CHANGED, UNCHANGED, building, decision, shaking


def placed(*places):
    return replace(CHANGED, places=places)


def place(storey, probability, loss=0.48, side="+x", direction="y", line=None, kind="wall"):
    return Place(storey, direction, side, line, kind, probability, loss, (0.8 * loss, 1.2 * loss))


def test_the_verdict_the_severity_and_the_next_step_grow_with_the_drift():
    of = building(system="C1")
    found = [decision(of, shaking(of, drift)) for drift in (0.0034, 0.0065, 0.012, 0.015, 0.03, 0.09)]
    assert [(one.verdict, one.severity) for one in found] == [
        ("no-damage-found", "none"),
        ("inspect", "slight"),
        ("inspect", "moderate"),
        ("damaged", "moderate"),  # 0.87% exp(1.28 x 0.4) is 1.45%
        ("damaged", "extensive"),
        ("damaged", "complete"),
    ]
    assert len({one.next_step for one in found}) == 5
    steps = " ".join(value for name, value in vars(next_step).items() if name.isupper() and isinstance(value, str))
    assert not re.search(r"safe|restricted|placard|\btag|inspected", steps, re.IGNORECASE)


def test_doubt_about_a_drift_delays_damaged_and_never_brings_an_all_clear():
    of = building(system="C1")
    assert decision(of, shaking(of, 0.015, interval=(0.008, 0.03))).verdict == "inspect"
    doubtful = decision(of, shaking(of, 0.004, interval=(0.003, 0.006)))
    assert (doubtful.verdict, doubtful.inspection[0].storey) == ("inspect", 2)


@pytest.mark.parametrize(
    ("keys", "fields", "verdict"),
    [
        ({}, {"drift": 0.0199}, "inspect"),
        ({}, {"drift": 0.0201}, "damaged"),
        ({"drift_limit_y": (0.002,) * 8}, {"drift": 0.0081}, "damaged"),
        ({"drift_limit_x": (0.002,) * 8}, {"drift": 0.0049}, "no-damage-found"),
        ({"severe_drift_y": (0.03,) * 8}, {"drift": 0.029}, "inspect"),
        ({"severe_drift_y": (0.008,) * 8, "system": "S1"}, {"drift": 0.009}, "damaged"),
        ({"drift_limit": (0.05,) * 8, "system": "S1"}, {"drift": 0.02}, "damaged"),
        ({}, {"drift": 0.012, "residual": 0.006}, "damaged"),
        ({"residual_limit": 0.01}, {"drift": 0.012, "residual": 0.006}, "inspect"),
        ({}, {"drift": 0.03, "net": 0.001, "net_interval": (0.0, 0.002)}, "no-damage-found"),
        ({"isolation": Isolation(2), "system": "C1"}, {"drift": 0.1}, "no-damage-found"),
    ],
)
def test_each_limit_is_set_by_its_key(keys, fields, verdict):
    of = building(**keys)
    assert decision(of, shaking(of, **fields)).verdict == verdict


def test_isolators_are_judged_by_their_travel():
    of = building(isolation=Isolation(2, 0.45))
    verdicts = [
        decision(of, judged(replace(shaking(of), travel=Travel(2, peak, (0.9 * peak, 1.1 * peak), 0.45)), of))
        for peak in (0.4, 0.44, 0.5)
    ]
    assert [one.verdict for one in verdicts] == ["no-damage-found", "inspect", "inspect"]
    assert "isolators" in verdicts[2].inspection[0].look_for


@pytest.mark.parametrize("doubt", ["outdated", "implausible", "unexplained", "failure"])
def test_a_doubt_costs_the_all_clear_and_never_lessens_another_verdict(doubt):
    of = building(system="C1")
    for drift in (0.001, 0.007, 0.03):
        sure, doubted = (decision(of, shaking(of, drift), **more) for more in ({}, {doubt: "In doubt."}))
        assert doubted.verdict == min(sure.verdict, "inconclusive", key=VERDICTS_WORST_FIRST.index)
        assert "In doubt." in doubted.reason


def test_severity_is_not_given_where_it_is_not_known():
    of = building(system="C1")
    assert decision(of).severity is decision(building(), shaking(building(), 0.03)).severity is None
    assert decision(of, replace(shaking(of), unmeasured="The power failed.")).severity is None
    cut = decision(of, replace(shaking(of, 0.03), unmeasured="The power failed."))
    assert (cut.verdict, cut.severity) == ("damaged", "extensive")
    wild = decision(of, shaking(of, 0.3), implausible="It is in counts.", believable=False)
    assert (wild.verdict, wild.severity, wild.inspection) == ("inconclusive", None, ())


def test_a_later_window_keeps_what_the_earthquake_did():
    of = building(system="C1")
    later = decision(of, shaking(of, 0.007), earlier=shaking(of, 0.03, storey=5))
    assert (later.verdict, later.severity, later.inspection[0].storey) == ("damaged", "extensive", 5)


def test_a_small_loss_is_not_spoken_of_as_a_wreck_unless_more_may_be_hidden():
    of, small = building(), placed(place(3, 0.95, 0.04))
    assert decision(of, shaking(of), small).next_step.startswith("The loss is small. Have a structural engineer")
    in_a_run = replace(CHANGED, storeys=(StoreyLoss(1, 8, "x", 0.04, (0.03, 0.05), True),))
    in_a_column = replace(small, members=(MemberLoss("C1-3", 0.5, (0.4, 0.6), 0.99, storey=3),))
    for shaken, evidence in (
        (shaking(of, 0.006), small),
        (replace(shaking(of), unmeasured="The power failed."), small),
        (None, placed(place(3, 0.95, 0.45))),
        (None, CHANGED),
        (None, in_a_run),
        (None, in_a_column),
    ):
        assert decision(of, shaken, evidence).next_step.startswith("Keep people out")


def test_heavy_damage_to_contents_is_never_under_a_plain_all_clear():
    racks = Component("Racks", (8, 8), None, "acceleration", (2.0, 4.0), (0.4, 0.4))
    for keys, roof, verdict in (
        ({"system": "C2"}, 1.4, "inspect"),
        ({"components": (racks,)}, 0.5, "inspect"),
        ({}, 1.4, "no-damage-found"),
        ({"system": "C2", "acceleration_limit": 20.0}, 1.4, "no-damage-found"),
    ):
        found = decision(of := building(**keys), shaking(of, roof=roof))
        assert (found.verdict, found.inspection[0].storey, found.inspection[0].structural) == (verdict, 8, False)
        assert "heavy damage is likely" in found.reason
        assert "checked for falling hazards" in found.next_step
    blind = decision(of := building(system="C2"), shaking(of, roof=1.4), replace(UNCHANGED, cannot_say="Too short."))
    assert "detailed evaluation" in blind.next_step


def test_one_list_merges_stiffness_drift_and_components():
    partitions = Component("Partitions", (1, 8), None, "drift", (0.005, 0.01, 0.021), (0.4,) * 3)
    of = building(components=(partitions,), x_azimuth=90.0, system="C2")
    evidence = placed(place(7, 0.86, line="Grid F"), place(6, 0.11, line="Grid F"), place(1, 0.02))
    visits = decision(of, shaking(of, 0.0061, roof=0.6, storey=7, side="+x"), evidence).inspection
    assert [(visit.storey, visit.side, visit.structural) for visit in visits] == [
        (7, "+x", True),
        (6, "+x", True),
        (8, None, False),
    ]
    assert visits[0].probability == 0.86  # and the drift alone gives 85%
    assert re.search("wall on Grid F.*Partitions", visits[0].look_for)
    assert visits[0].why == "48% of the stiffness north-south lost; drift of 0.61% north-south on the east side"
    wrecked = decision(of, shaking(of, 0.04), placed(place(7, 0.99, 0.05))).inspection
    assert [visit.storey for visit in wrecked] == [2, 7]
    unsure = decision(of, shaking(of, 0.008), placed(place(6, 0.35), place(7, 0.3))).inspection
    assert [visit.storey for visit in unsure] == [6, 7, 2]  # the loss is surely somewhere
    assert decision(of, shaking(of, 0.03), placed(place(2, 0.12))).inspection[0].probability > 0.99
    both_ways = placed(place(3, 0.9, side=None), place(3, 0.8, side=None, direction="x"))
    assert [(visit.storey, visit.probability) for visit in decision(of, None, both_ways).inspection] == [(3, 0.9)]


@pytest.mark.parametrize(
    ("places", "sentence"),
    [
        ([place(7, 0.95, line="Grid F")], "Storey 7 has lost about 48% of the stiffness north-south on its east side"),
        ([place(7, 0.75, side=None)], "Storey 7 has probably lost about 48% of the stiffness north-south"),
        ([place(7, 0.5), place(8, 0.3), place(6, 0.15), place(2, 0.05)], "has been lost somewhere in storeys 6 to 8"),
        (
            [place(7, 0.45), place(8, 0.3, side="-x"), place(2, 0.25)],
            "probably been lost somewhere in storeys 7 and 8.",
        ),
        (
            [place(7, 0.5), place(2, 0.4)],
            "not clear where. The best guesses are storey 7 north-south (50%) and storey 2",
        ),
        ([place(n, 0.99, 0.7 - n / 20, None) for n in range(1, 7)], "Storeys 1 to 6 have lost between 40% and 65%"),
        ([place(n, 0.8, 0.8 - n // 3 / 2) for n in range(1, 5)], "between 30% and 80% of the stiffness north-south."),
        ([place(1, 0.99), place(2, 0.6), place(3, 0.6)], "Storeys 2 and 3 may have lost some too."),
        ([place(0, 0.95, side=None, kind="foundation")], "The foundation has lost about 48%"),
    ],
)
def test_a_place_is_named_only_as_surely_as_it_is_known(places, sentence):
    assert sentence in decision(building(x_azimuth=90.0), None, placed(*places)).reason


def test_sides_follow_the_compass():
    of = building(x_azimuth=0.0)
    assert [side_name(of, side) for side in ("+x", "+y", "-x", "-y")] == [
        f"{each} side" for each in ("north", "west", "south", "east")
    ]
    assert (along(of, "y"), along(building(x_azimuth=140.0), "x"), along(building(), "y")) == (
        "east-west",
        "NW-SE",
        "along y",
    )


def test_the_json_has_the_designs_keys_and_reads_back():
    of = building(system="S1", components=(Component("Partitions", (7, 7), None, "drift", (0.005,), (0.4,)),))
    shaken, evidence = shaking(of, 0.008, storey=7), placed(place(7, 0.86))
    fields = vars(decision(of, shaken, evidence)) | {"shaking": shaken, "places": evidence.places}
    printed = json.loads(json.dumps(Assessment(of, "a", 0, 1, None, "modal", "storey", **fields).to_dict()))
    assert printed["severity"] == "slight"
    assert {"storey", "side", "look_for", "probability"} <= set(printed["inspection"][0])
    assert printed["components"][1] == {
        "name": "Partitions",
        "storey": 7,
        "direction": "y",
        "probabilities": [pytest.approx(0.88, abs=0.005)],
    }
    assert Assessment.from_dict(printed, of).to_dict() == printed
