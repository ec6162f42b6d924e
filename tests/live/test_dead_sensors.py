"""Sensors that die while their channels keep sending, and live ones that fade."""

from dataclasses import replace

import numpy as np
import pytest

import afterquake
from tests.live.command import watch_command
from tests.live.ordeal import ask
from tests.live.rehearsal import T0, WINDOW, earthquake, health, reached, shown, stored
from tests.live.test_monitor import Session, finish, monitoring, send
from tests.live.test_stream_faults import quiet, serving
from tests.mishaps import between, gapped

CLEAR, ALL = "no-damage-found", [0, 1, 2, 3]


def with_noise(record, rows, first, last, share=1.0):
    """In place of what these channels felt, at a `share` of the level of their ambient motion."""
    values, span = record.values.copy(), slice(50 * first, 50 * last)
    for row in rows:
        level = share * values[row, :2000].std()
        values[row, span] = np.random.default_rng(row).normal(0, level, values[row, span].shape)
    return replace(record, values=values)


def struck(peak=14.0):
    """The earthquake comes at 450 s, and leaves the stiffness as it was. At a peak of 14 it passes the drift limit."""
    return between(earthquake(peak=peak, quiet=900), 450)


def watch(reference, record, store, *stretches):
    """Each stretch of seconds by a new watcher. Gives the gaps that hide anything."""
    for seconds in stretches:
        with monitoring(reference, store) as monitor:
            send(monitor, Session(None, "si"), record, seconds, lambda second: second / 100 + 3 * (second > 40))
            finish(monitor)
    return ask(store, f"SELECT began - {T0}, ended - {T0} FROM gaps WHERE vouched IS NULL")


def outage(record, rows, fill="nan"):
    return gapped(record, 430, 560, fill, rows)


DEATHS = {  # the earthquake's peak, what happens to its record, and the gap
    "noise from the roof": (14.0, lambda one: outage(with_noise(one, [3], 430, 560), [0, 1, 2]), (430, 560)),
    "noise from the ground": (14.0, lambda one: outage(with_noise(one, [0], 430, 560), [1, 2, 3]), (430, 560)),
    "noise from two, and two flat": (
        14.0, lambda one: outage(with_noise(one, [2, 3], 430, 560), [0, 1], "zeros"), (430, 560)
    ),
    "the last dies midway": (
        14.0, lambda one: gapped(with_noise(one, [3], 440, 520), 330, 520, rows=[0, 1, 2]), (440, 520)
    ),
    "noise from all for a whole window": (14.0, lambda one: with_noise(one, ALL, 295, 605), (295, 605)),
    "for a minute": (14.0, lambda one: with_noise(one, ALL, 445, 505), (445, 505)),
    "as faint as the sensors' own": (14.0, lambda one: with_noise(one, ALL, 445, 505, 0.05), (445, 505)),
    "for 25 s": (1e-9, lambda one: with_noise(one, ALL, 407, 432), (407, 432)),
    "one is sound, but cannot trigger alone": (3.0, lambda one: outage(with_noise(one, [2], 430, 560), [0, 1]), 450),
    "the same, among three that send noise": (3.0, lambda one: with_noise(one, [0, 1, 2], 445, 505), 450),
    "a sound roof": (1e-9, lambda one: outage(one, [0, 1, 2]), None),
    "a sound roof among three that send noise": (1e-9, lambda one: with_noise(one, [0, 1, 2], 445, 505), None),
    "one channel away": (1e-9, lambda one: outage(one, [3]), None),
}  # fmt: skip


@pytest.mark.parametrize("learnt", [True, False])
@pytest.mark.parametrize("case", DEATHS)
def test_time_in_which_no_sensor_shows_the_building_is_a_gap(case, learnt, hall_baseline, tmp_path):
    (peak, spoilt, gap), store = DEATHS[case], tmp_path / "s"
    gaps = watch(hall_baseline if learnt else hall_baseline.building, spoilt(struck(peak)), store, range(950))
    assert afterquake.events(store) == []
    if isinstance(gap, int):  # the onset of shaking that was not judged
        assert [began < gap + 5 < ended for began, ended in gaps] == [True]
    else:
        assert gaps == ([pytest.approx(gap, abs=8)] if gap else [])
    if learnt:
        assert (stored(store)[-1]["verdict"], shown(store)[0][1] == CLEAR) == (CLEAR, not gap)


def test_a_long_outage_with_a_noisy_survivor_is_one_gap_through_a_restart(hall_baseline, tmp_path):
    record = gapped(with_noise(earthquake(quiet=900), [3], 0, 900), 20, 720, rows=[0, 1, 2])
    assert watch(hall_baseline, record, tmp_path / "s", range(630), range(300, 800)) == [
        pytest.approx((20, 720), abs=8)
    ]


def test_with_no_baseline_sensors_that_stay_dead_withhold_the_all_clear_until_they_are_mended(hall_baseline, tmp_path):
    record, store, building = earthquake(quiet=100), tmp_path / "s", hall_baseline.building
    record = with_noise(replace(record, values=np.hstack([record.values, quiet(1200).values])), ALL, 400, 1200)
    assert (watch(building, record, store, range(390)), shown(store)) == ([], [("Town hall", CLEAR)])
    watch(building, record, store, range(150, 800))
    assert afterquake.clear_gaps(store, "There was no earthquake") == ["Town hall"]
    assert (shown(store), health(store)) == ([("Town hall", "inconclusive")], "degraded")
    ((_, ended),) = watch(building, record, store, range(550, 1400))
    assert ended == pytest.approx(1200, abs=6)
    afterquake.clear_gaps(store, "Nor since")
    assert shown(store) == [("Town hall", CLEAR)]


def test_sensors_that_feel_only_earthquakes_make_no_gap_and_the_all_clear_admits_it(hall_baseline, tmp_path):
    record, store = earthquake(peak=2.0), tmp_path / "s"
    noisy = replace(record, values=record.values + np.random.default_rng(0).normal(0, 4e-3, record.values.shape))
    assert watch(hall_baseline.building, noisy, store, range(560)) == []
    (status,) = afterquake.status(store)
    assert (status.verdict, "a sensor that has died since" in status.reason) == (CLEAR, True)


def test_a_building_that_fades_into_its_sensors_noise_makes_no_gap_with_no_baseline(hall_baseline, tmp_path):
    record, rng = quiet(900), np.random.default_rng(0)
    level = 10 ** (np.cos(2 * np.pi * np.arange(45000) / 45000) - 1)
    faded = replace(record, values=record.values * level + rng.normal(0, 1e-4, record.values.shape))
    assert watch(hall_baseline.building, faded, tmp_path / "s", range(900)) == []


def test_noisy_sensors_whose_level_steps_down_as_they_die_make_a_gap(hall_baseline, tmp_path):
    """The building shows too faintly for its going to prove anything, but no lull takes away a sensor's own noise."""
    record = quiet(400)
    record = replace(record, values=record.values + np.random.default_rng(9).normal(0, 4e-4, record.values.shape))
    gaps = watch(hall_baseline.building, with_noise(record, ALL, 200, 260, 0.1), tmp_path / "s", range(400))
    assert gaps == [pytest.approx((200, 260), abs=8)]


def test_work_on_one_floor_makes_no_gap(hall_baseline, tmp_path):
    record = quiet(400)
    record.values[2, 10000:12000] += np.random.default_rng(0).normal(0, 1.0, 2000)
    assert watch(hall_baseline, record, tmp_path / "s", range(400)) == []


def test_the_command_does_not_clear_an_earthquake_that_came_while_the_sensors_were_dead(hall_baseline, tmp_path):
    record, store = between(with_noise(struck(), ALL, 445, 505), 300, 800), tmp_path / "s"
    with (
        serving((record, T0), form="si") as address,
        watch_command(hall_baseline, ["gap"], store=store, seedlink=address, window=WINDOW) as wait_until,
    ):
        wait_until(lambda: reached(store, 480) and ask(store, "SELECT 1 FROM alerts"))
        assert (stored(store)[-1]["verdict"], shown(store)) == (CLEAR, [("Town hall", "inconclusive")])
    assert ask(store, "SELECT title FROM alerts") == [("Town hall: some of its data are lost",)]


def test_windows_that_stay_inconclusive_become_a_fault(hall_baseline, tmp_path):
    session, record, faults = Session(None, "si"), with_noise(quiet(1260), [1, 2], 0, 900), []
    with monitoring(hall_baseline, tmp_path / "s") as monitor:
        for first in range(0, 1260, 315):
            send(monitor, session, record, range(first, first + 315), float)
            finish(monitor)
            faults.append((monitor.faults(frozenset(), 0)["window"] or "")[:20])
    assert faults == ["", "", "Too few good sensors", ""]
