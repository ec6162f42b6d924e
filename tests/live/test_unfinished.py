"""Earthquakes that cut the data or break a step, and disturbances that are none."""

from dataclasses import replace

import numpy as np
import pytest

import afterquake
from afterquake.live import monitor
from afterquake.live.replaying import replay_server
from afterquake.methods import modal
from afterquake.pipeline import screen
from tests.kit.cantilevers import Structure
from tests.live.ordeal import ask, in_peace
from tests.live.rehearsal import QUIET, START, earthquake, save_csv, stored, watching
from tests.mishaps import between, blow, footfall, gapped, pushed


@pytest.mark.parametrize("learnt", [True, False])
@pytest.mark.parametrize("seconds", [2, 3, 6])
def test_data_that_stop_in_the_shaking_give_an_event_with_its_peak(
    hall_baseline, seconds, learnt, tmp_path, monkeypatch
):
    monkeypatch.setattr(monitor, "STOPPED_SECONDS", -1.5)
    record, store = between(earthquake(peak=3.0), 0, QUIET + seconds), tmp_path / "store.db"
    with (
        replay_server(record, speed=float("inf")).running() as address,
        watching(hall_baseline if learnt else hall_baseline.building, store=store, seedlink=address) as wait_until,
    ):
        wait_until(lambda: stored(store, "cut"))
    (event,) = afterquake.events(store)
    assert event.peak_acceleration == pytest.approx(abs(record.values).max(), rel=0.05)
    assert (afterquake.status(store)[0].verdict, "before the shaking did" in event.reason) == ("inconclusive", True)


@pytest.mark.parametrize(("first", "last"), [(3, 14), (3, 100), (2, 400), (-20, 15)])
def test_quiet_data_after_a_power_cut_do_not_clear_the_building(hall_baseline, first, last, tmp_path):
    record = between(gapped(earthquake(peak=3.0, quiet=700), 700 + first, 700 + last), 0)
    store = in_peace(hall_baseline, record, tmp_path / "store.db")
    assert (stored(store)[-1]["verdict"], len(afterquake.events(store))) == ("no-damage-found", 1)
    assert afterquake.status(store)[0].standing == "inconclusive"


def test_an_aftershock_in_the_coda_leaves_no_doubt_about_either(hall_baseline, tmp_path):
    first, second = earthquake(1, peak=1.0), earthquake(2, peak=0.6)
    values = first.values + np.roll(second.values, round(24 * first.sample_rate), axis=1)
    store = in_peace(hall_baseline, replace(first, values=values), tmp_path / "store.db")
    assert len(afterquake.events(store)) == 2
    assert (afterquake.status(store)[0].verdict, afterquake.status(store)[0].standing) == ("no-damage-found", None)


@pytest.mark.parametrize(("module", "name"), [(modal, "observe"), (screen, "check_against_ground")])
@pytest.mark.parametrize("source", ["stream", "folder"])
def test_a_step_that_fails_on_an_earthquake_stands(hall_baseline, module, name, source, tmp_path, monkeypatch):
    sound = getattr(module, name)

    def failing(given):
        return sound(given) if abs(getattr(given, "measurement", given).acceleration).max() < 0.1 else 1 / 0

    monkeypatch.setattr(module, name, failing)
    record, store = earthquake(), tmp_path / "store.db"
    if source == "stream":
        in_peace(hall_baseline, record, store)
    else:
        (inbox := tmp_path / "inbox").mkdir()
        with watching(hall_baseline, store=store, folder=inbox, settle=0.1) as wait_until:
            for count, part in enumerate((record, between(record, QUIET + 80)), 1):
                save_csv(part, inbox / f"{count}.csv")
                wait_until(lambda count=count: len(stored(store)) == count)
    (status,) = afterquake.status(store)
    assert stored(store)[-1]["verdict"] == "no-damage-found"
    assert (status.standing, "ZeroDivisionError" in status.reason) == ("inconclusive", True)


def test_footfall_and_blows_raise_no_event_and_no_alert(tmp_path):
    rng = np.random.default_rng(12)
    structure = Structure.drawn(rng)
    baseline = afterquake.learn(structure.building, structure.record(900, rng))
    force = footfall(rng, 900, 0.8 * structure.frequency, bouts=True) + 60 * blow(900, 400.3)
    store = in_peace(baseline, replace(pushed(structure, 900, rng, 3, force, 8), time=START), tmp_path / "store.db")
    assert (afterquake.events(store), ask(store, "SELECT * FROM alerts")) == ([], [])


def test_a_stream_of_geophones_is_refused(hall_baseline, tmp_path):
    building = hall_baseline.building
    sensors = tuple(replace(one, channel=f"AM.R{one.floor}.00.EHE", scale=1e-6) for one in building.sensors)
    with pytest.raises(afterquake.InputError, match="not an acceleration"):
        afterquake.watch(replace(building, sensors=sensors), store=tmp_path / "store.db", seedlink="127.0.0.1:1")
