"""The default method on freshly drawn shear buildings: finding the storey, false alarms, and faulty sensors."""

from functools import partial

from benchmarks.measure import Figure, gathered, percent
from tests.trials import FAULTS, fault_trial, storey_trial

# The method was developed on seeds below 1000.
SEEDS = range(1000, 1040)


def run():
    outcomes = gathered(partial(storey_trial, healthy=25, damaged=5), SEEDS, "Buildings")
    healthy, damaged = [each for each in outcomes if not each.losses], [each for each in outcomes if each.losses]
    yield Figure(f"Storey found and named, % of {len(damaged)}", percent(o.storey_named for o in damaged), at_least=95)
    yield Figure("Its mean error, points", percent(o.storey_error for o in damaged), at_most=2)
    yield Figure("Its interval holds the truth, %", percent(o.storey_covered for o in damaged))
    yield Figure(f"Healthy called damaged, % of {len(healthy)}", percent(o.damaged for o in healthy), at_most=1)
    yield Figure("Healthy called no-damage-found, %", percent(o.cleared for o in healthy), at_least=90)

    brief = partial(storey_trial, healthy=10, damaged=3, minutes=1)
    outcomes = gathered(brief, SEEDS[:20], "From one minute")
    yield Figure("From one healthy minute: named, % of 60", percent(o.storey_named for o in outcomes if o.losses))
    yield Figure("  healthy called damaged, % of 200", percent(o.damaged for o in outcomes if not o.losses), at_most=1)

    trials = gathered(fault_trial, SEEDS[:12], "Sensor faults")
    for fault in FAULTS:
        right = [
            {problem.channel for problem in outcome.assessment.sensors} == channels
            and (outcome.storey_named if outcome.losses else outcome.cleared)
            for kind, channels, outcome in trials
            if kind == fault
        ]
        yield Figure(
            f"A {fault} sensor: it alone named, and the right verdict, % of {len(right)}", percent(right), at_least=100
        )
