"""Yielding buildings judged from one record, with no baseline."""

from benchmarks.measure import Figure, gathered, percent
from tests.kit.yielding import REPORTING
from tests.own_records import HEAVY, own_trial


def run():
    outcomes = gathered(own_trial, REPORTING, "Buildings")
    yield Figure("Steps that failed", sum(bool(each.assessment.failure) for each in outcomes), at_most=0)
    heavy = [each for each in outcomes if each.greatest_loss >= HEAVY]
    right = percent(each.damaged_by_a_change and each.right_run_first for each in heavy)
    yield Figure(f"A storey lost 30% or more: damaged, with the right run first, % of {len(heavy)}", right, at_least=90)
    yield Figure(
        "  with a run first in which a storey lost that much, %",
        percent(each.damaged_by_a_change and each.heavy_run_first for each in heavy),
    )
    yield Figure("  damaged by a lasting change, %", percent(each.damaged_by_a_change for each in heavy))
    yield Figure("  cleared", sum(each.assessment.verdict == "no-damage-found" for each in heavy), at_most=0)
    for material, title in (("elastic", "Softens and recovers"), ("steel", "Yields and stays stiff")):
        sound = [each for each in outcomes if each.material == material]
        yield Figure(
            f"{title}: a lasting change, of {len(sound)}", sum(each.assessment.changed for each in sound), at_most=0
        )
        yield Figure("  damaged", sum(each.assessment.verdict == "damaged" for each in sound))
    places = [(place, each.true_loss(place)) for each in outcomes for place in each.assessment.places]
    sure = [loss > 0.1 for place, loss in places if place.probability >= 0.9]
    yield Figure(f"Places at 90% or more that lost over 10%, % of {len(sure)}", percent(sure), at_least=90)
    held = [place.interval[0] <= loss <= place.interval[1] for place, loss in places if loss > 0.1]
    yield Figure(f"Intervals of such places that hold the truth, % of {len(held)}", percent(held), 85, 95)
