from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import lfilter
from scipy.special import ndtri

from afterquake.core.assessment import Assessment
from afterquake.core.building import Building, Sensor
from afterquake.core.shaking import Event, FloorAcceleration, Shaking
from afterquake.live import policy
from afterquake.live.changes import event_change
from afterquake.live.ledger import Ledger, Quake, Result, register
from afterquake.live.stored import clear, events, status
from afterquake.store.database import Store, owning

BUILDING = Building("Hall", 1, (Sensor("a", 1),))
MILD = Shaking(Event(0, 1, 2), (FloorAcceleration(1, "x", 1.0),))
STRONG = replace(MILD, exceeded=("Storey 1 drifted past its limit.",))


def assessed(verdict, shaking=None):
    score = {"damaged": 9.0, "inconclusive": None}.get(verdict, 0.5)
    return Assessment(BUILDING, "r", 0, 1, None, "modal", "building", verdict, verdict, "", score, 1.0, shaking=shaking)


class Hall:
    """A new connection for each result, as after a restart."""

    def __init__(self, path):
        self.path, self.clock = path, 0
        with owning(path), Store(path) as store, store.transaction():
            register(store, BUILDING, "test", 60)

    def sees(self, verdict, occasion="sliding", strict=None, shaking=None, quake=None):
        self.clock += 20
        assessments = assessed(verdict, shaking), assessed(strict or verdict, shaking)
        result = Result(occasion, *assessments, 3, self.clock - 20, self.clock, quake and Quake(quake, self.clock, 0))
        with Store(self.path) as store, store.transaction():
            Ledger(store, 1, "Hall", True, True).note(result)
        (now,) = status(self.path)
        return now.verdict, now.standing

    def alerts(self):
        with Store(self.path) as store:
            return [row[0] for row in store.rows("SELECT kind FROM alerts")]


@pytest.fixture
def hall(tmp_path):
    return Hall(tmp_path / "store.db")


def test_stray_windows_and_passing_doubts_do_not_stand(hall):
    for _ in range(3):
        assert hall.sees("damaged") == hall.sees("damaged") == ("inconclusive", None)
        assert hall.sees("inconclusive") == ("inconclusive", None)
        assert hall.sees("no-damage-found") == ("no-damage-found", None)
    for _ in range(10):
        assert hall.sees("damaged", strict="no-damage-found") == ("inconclusive", None)
    assert hall.alerts() == []


def test_a_lasting_change_stands_until_it_is_cleared(hall):
    assert [hall.sees(verdict)[1] for verdict in ("damaged", "damaged", "inconclusive", "damaged")] == [
        *(None, None, None, "damaged")
    ]
    assert hall.sees("damaged") == hall.sees("no-damage-found") == hall.sees("inconclusive") == ("damaged", "damaged")
    assert hall.sees("no-damage-found", "final", shaking=MILD, quake="aftershock") == ("damaged", "damaged")
    assert hall.alerts() == ["verdict", "event"]
    assert clear(hall.path, "Hall", "Braces replaced") == "damaged"
    assert "Braces replaced" in status(hall.path)[0].reason
    assert hall.sees("no-damage-found") == ("no-damage-found", None)


def test_an_earthquake_gives_one_alert_and_another_only_if_the_verdict_worsens(hall):
    for _ in range(3):
        assert hall.sees("inspect", "interim", shaking=STRONG, quake="q") == ("inspect", "inspect")
    assert hall.sees("damaged", "interim", "inspect", STRONG, "q") == ("inspect", "inspect")
    assert hall.alerts() == ["event"]
    assert hall.sees("damaged", "final", shaking=STRONG, quake="q") == ("damaged", "damaged")
    assert hall.alerts() == ["event", "verdict"]
    assert [(event.verdict, event.stage) for event in events(hall.path)] == [("damaged", "final")]


def test_an_early_doubt_about_an_earthquake_passes(hall):
    assert hall.sees("inconclusive", "interim", shaking=MILD, quake="q") == ("inconclusive", None)
    assert hall.sees("damaged", "interim", "no-damage-found", MILD, "q") == ("inconclusive", None)
    assert hall.sees("inspect", "interim", shaking=MILD, quake="q") == ("inconclusive", None)
    assert hall.sees("no-damage-found", "final", shaking=MILD, quake="q") == ("no-damage-found", None)
    assert [event.verdict for event in events(hall.path)] == ["no-damage-found"]


def test_quiet_windows_do_not_settle_a_drift_that_was_never_measured(hall):
    hall.sees("inconclusive", "final", shaking=replace(MILD, unmeasured="No ground sensor."), quake="q")
    assert hall.sees("no-damage-found") == ("inconclusive", "inconclusive")


def test_a_cleared_earthquake_is_not_raised_again_by_its_later_looks(hall):
    hall.sees("inspect", "interim", shaking=STRONG, quake="q")
    clear(hall.path, "Hall", "Inspected")
    assert hall.sees("inspect", "final", shaking=STRONG, quake="q") == (None, None)
    assert hall.sees("inspect", "final", shaking=STRONG, quake="next") == ("inspect", "inspect")


@pytest.mark.parametrize("memory", [0, 15, 500], ids=["independent", "overlapping", "weather"])
def test_the_yearly_allowance_holds_however_scores_are_correlated(memory):
    """An allowance of 100 a year is large enough to count in one year."""
    test, windows = policy.Test.of_stream(300, 20, 100), round(policy.YEAR / 20)
    kept = np.exp(-1 / memory) if memory else 0.0
    scores = lfilter([np.sqrt(1 - kept**2)], [1, -kept], np.random.default_rng(memory).normal(size=windows))
    changed, healthy = assessed("damaged"), assessed("no-damage-found")
    alarms, run, last = 0, 0, -2
    for window in np.flatnonzero(scores > -ndtri(1 / 500)):
        strict = changed if scores[window] > -ndtri(test.strict) else healthy
        finding = policy.judge("sliding", changed, strict, test.needed, run if window == last + 1 else 0)
        alarms, run, last = alarms + finding.lasting, 0 if finding.lasting else finding.changed_windows, window
    assert (scores > -ndtri(1 / 500)).sum() > 1000
    assert alarms <= 100
    assert alarms > 0 or memory < 500


def test_an_event_s_own_change_is_taken_from_what_was_left():
    def state(loss, *changes):
        modes = [{"frequency": healthy * (1 + change), "change": change} for healthy, change in changes]
        return {"modes": modes, "storeys": [{"storey": 1, "through": 1, "direction": "x", "loss": loss}]}

    change = event_change(state(0.2, (3.0, -0.1)), state(0.6, (1.0, -0.3), (3.0, -0.19)), True)
    assert (change["storeys"][0]["own"], change["storeys"][0]["total"]) == pytest.approx((0.5, 0.6))
    assert [(mode["own"], mode["total"]) for mode in change["modes"]] == [(None, -0.3), (pytest.approx(-0.1), -0.19)]
