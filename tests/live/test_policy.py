from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter
from scipy.special import ndtri

from afterquake.core.assessment import Assessment
from afterquake.core.building import Building, Sensor
from afterquake.core.evidence import StoreyLoss
from afterquake.core.shaking import Drift, Event, FloorAcceleration, Shaking
from afterquake.live import policy
from afterquake.live.changes import event_change
from afterquake.live.ledger import Ledger, Quake, Result
from afterquake.live.stored import clear, events, status
from afterquake.store.database import Store
from tests.live.ordeal import ask
from tests.live.rehearsal import enter

BUILDING = Building("Hall", 1, (Sensor("a", 1),))
MILD = Shaking(Event(0, 1, 2), (FloorAcceleration(1, "x", 1.0),))
STRONG = replace(MILD, exceeded=("Storey 1 drifted past its limit.",))


def assessed(verdict, shaking=None):
    score = {"damaged": 9.0, "inconclusive": None}.get(verdict, 0.5)
    return Assessment(BUILDING, "r", 0, 1, None, "modal", "building", verdict, verdict, "", score, 1.0, shaking=shaking)


class Hall:
    """A new connection for each result, as after a restart."""

    def __init__(self, path):
        self.path, self.clock = enter(path, BUILDING), 0

    def sees(self, verdict, occasion="sliding", strict=None, shaking=None, quake=None):
        self.clock += 20
        assessments = assessed(verdict, shaking), assessed(strict or verdict, shaking)
        onset = next((one[0] for one in ask(self.path, f"SELECT onset FROM events WHERE key = '{quake}'")), self.clock)
        self.note(Result(occasion, *assessments, 3, self.clock - 20, self.clock, "", quake and Quake(quake, onset, 0)))
        (now,) = status(self.path)
        return now.verdict, now.standing

    def note(self, result, baseline="learnt", building=1):
        with Store(self.path) as store, store.transaction():
            Ledger(store, building, baseline).note(result)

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


def dropped(day, loss=0.0, drift=None, verdict=None, onset=30):
    """A file of this day. It holds an earthquake if it has a `drift`, as a multiple of its limit."""
    verdict = verdict or ("damaged" if loss else "inspect" if (drift or 0) > 1 else "no-damage-found")
    shaking = drift and replace(STRONG if drift > 1 else MILD, drifts=(Drift(1, "x", drift / 200, False, 1 / 200),))
    storeys = (StoreyLoss(1, 1, "x", loss, (max(loss - 0.03, 0), loss + 0.03), loss > 0),)
    assessment = replace(assessed(verdict, shaking), reason=f"day {day}: {loss}, {drift}", storeys=storeys)
    if verdict == "inconclusive":
        assessment = replace(assessment, failure="A step failed.")
    began, key = 86400.0 * day, f"{day} {onset}"
    quake = drift and Quake(key, began + onset, 0)
    return Result("final" if drift else "file", assessment, assessment, 1, began, began + 100 + onset, key, quake)


def outcome(path):
    (now,) = status(path)
    shown = now.verdict, now.reason, now.standing, now.standing_since, now.loss, now.assessed_through, now.last_event
    return shown, [(one.onset, one.verdict, one.reason, one.peak_drift, one.change) for one in events(path)]


FILES = st.builds(
    dropped,
    st.integers(1, 8),
    st.sampled_from([0.0, 0.0, 0.25, 0.26, 0.4]),
    st.sampled_from([None, 0.3, 1.5, 3.0]),
    st.sampled_from([None, None, None, "inconclusive"]),
    st.sampled_from([30, 31, 500]),  # the first two are records of one earthquake
)


@given(st.lists(FILES, min_size=2, max_size=7, unique_by=lambda one: one.digest), st.integers(0, 3), st.data())
def test_any_order_of_arrival_ends_in_the_same_verdicts_and_events(tmp_path_factory, results, early, data):
    """The first few may have been cleared before the others came."""
    outcomes = []
    for shuffled in (
        lambda some: sorted(some, key=lambda one: one.ended),
        lambda some: data.draw(st.permutations(some)),
    ):
        hall = Hall(tmp_path_factory.mktemp("order") / "store.db")
        for part in (results[:early], results[early:]):
            for result in shuffled(part):
                hall.note(result)
            if early and part == results[:early]:
                with patch("time.time", return_value=1e9):
                    clear(hall.path, "Hall", "Inspected", "Ana")
        outcomes.append(outcome(hall.path))
    assert outcomes[0] == outcomes[1]


def test_a_main_shock_that_comes_after_its_aftershock_takes_its_own_share(hall):
    for result in (dropped(3, 0.4, 0.5), dropped(2, 0.25, 1.5), dropped(1)):
        hall.note(result)
    assert (status(hall.path)[0].reason, status(hall.path)[0].loss) == ("day 3: 0.4, 0.5", 0.4)
    assert [one.change["storeys"][0]["own"] for one in events(hall.path)] == pytest.approx([0.25, 0.2])


@pytest.mark.parametrize("weaker", [dropped(3, 0.41, 0.3), dropped(3, 0.2, 0.3), dropped(3, 0.42), dropped(3, 0, 5.0)])
def test_a_weaker_aftershock_or_a_noisier_window_leaves_the_reason(hall, weaker):
    hall.note(dropped(2, 0.4, 2.0))
    hall.note(weaker)
    assert status(hall.path)[0].reason == "day 2: 0.4, 2.0"


def test_a_file_from_june_does_not_replace_today_s_verdict(hall):
    hall.note(replace(dropped(200), assessment=assessed("inconclusive")))
    hall.note(dropped(1))
    assert (status(hall.path)[0].verdict, status(hall.path)[0].assessed_through.month) == ("inconclusive", 7)


def test_a_late_record_from_before_a_clearance_stands_only_if_it_is_worse_than_what_was_cleared(hall):
    hall.note(dropped(5, 0, 1.5))
    clear(hall.path, "Hall", "Inspected")
    hall.note(dropped(4, 0, 3.0))
    assert status(hall.path)[0].standing is None
    assert "dated before the building was last cleared" in ask(hall.path, "SELECT body FROM alerts")[-1][0]
    hall.note(dropped(3, 0.4, 3.0))
    assert status(hall.path)[0].standing == "damaged"


def test_a_file_with_no_date_is_not_settled_by_an_earlier_clearance(hall):
    hall.note(dropped(5, 0, 1.5))
    clear(hall.path, "Hall", "Inspected")
    hall.note(replace(dropped(4, 0, 1.5), began=4 * 86400.0, ended=4 * 86400.0))
    assert status(hall.path)[0].standing == "inspect"


def test_no_change_is_taken_across_two_baselines(hall):
    hall.note(dropped(1, 0.25))
    hall.note(dropped(2, 0.1, 1.5), baseline="learnt again")
    assert [(one["own"], one["total"]) for one in events(hall.path)[0].change["storeys"]] == [(None, 0.1)]


def test_an_earthquake_with_no_verdict_yet_withholds_the_all_clear(hall):
    assert hall.sees("no-damage-found") == ("no-damage-found", None)
    with Store(hall.path) as store, store.transaction():
        Ledger(store, 1, "learnt").note_shaking(Quake("q", 30, 0), MILD)
    assert "has not been assessed yet" in status(hall.path)[0].reason
    assert hall.sees("no-damage-found") == ("inconclusive", None)
    assert hall.sees("no-damage-found", "final", shaking=MILD, quake="q") == ("no-damage-found", None)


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
