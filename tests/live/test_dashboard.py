"""The API and the pages, served on loopback."""

import csv
import io
import re
import sqlite3
import threading
from contextlib import closing
from dataclasses import replace

import httpx
import numpy as np
import pytest

import afterquake
from afterquake.errors import InputError
from afterquake.live.exports import waveforms_csv
from afterquake.store.database import Store
from afterquake.store.queries import Point
from afterquake.web.demo import run_live_demo
from afterquake.web.drawings import _series
from afterquake.web.serving import check_host, dashboard
from tests.live.rehearsal import enter, free_port
from tests.live.test_policy import BUILDING, Hall, dropped
from tests.live.webhook import until

ODD_NAME = '=1+1 <img src=x onerror="document.title=1"> & Sons'


@pytest.fixture
def store(watched, hall_baseline, tmp_path):
    with closing(sqlite3.connect(watched)) as source, closing(sqlite3.connect(tmp_path / "store.db")) as copy:
        source.backup(copy)
    return enter(tmp_path / "store.db", hall_baseline.building, replace(hall_baseline.building, name=ODD_NAME))


@pytest.fixture
def web(store):
    with dashboard(store, port=0) as url, httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
        yield client


def test_the_api_gives_what_the_store_holds(web, store):
    assert [(one["name"], one["verdict"]) for one in web.get("/api/buildings").json()] == [
        ("Town hall", "damaged"), (ODD_NAME, None),
    ]  # fmt: skip
    everything = list(afterquake.history(store))
    assert web.get("/api/assessments", params={"limit": 3}).json() == everything[-3:]
    assert web.get("/api/assessments", params={"after": 2, "limit": 2}).json() == everything[2:4]
    assert web.get("/api/assessments", params={"building": 2}).json() == []
    (event,) = web.get("/api/events").json()
    assert web.get(f"/api/assessments/{event['assessment']}").json()["verdict"] == event["verdict"] == "damaged"
    for path in web.get("/openapi.json").json()["paths"]:
        assert web.get(path.replace("{id}", "1")).status_code == 200
        if "{id}" in path:
            assert [web.get(path.replace("{id}", bad)).status_code for bad in ("999", "9" * 30)] == [404, 422]


def test_health_tells_of_a_watcher_that_has_stopped(web, store):
    with Store(store) as opened, opened.transaction():
        opened.execute("UPDATE heartbeats SET watched_at = 1 WHERE building = 1")
    assert (web.get("/health").json()["status"], web.get("/health").json()["unwatched"]) == ("degraded", 1)
    assert web.get("/health", params={"strict": True}).status_code == 503
    assert "No watcher is running" in web.get("/").text


def test_an_event_s_waveforms_give_its_assessment_again(web, hall_baseline, tmp_path):
    (tmp_path / "event.csv").write_bytes(web.get("/api/events/1/waveforms.csv").content)
    live = web.get(f"/api/assessments/{web.get('/api/events/1').json()['assessment']}").json()
    assert afterquake.assess(hall_baseline, tmp_path / "event.csv").score == pytest.approx(live["score"], rel=1e-9)


@pytest.mark.parametrize("units", [None, "g"])
def test_exported_waveforms_are_not_scaled_twice(hall_baseline, damaging, tmp_path, units):
    sensors = tuple(replace(sensor, scale=1e-3) for sensor in hall_baseline.building.sensors)
    building, record = replace(hall_baseline.building, sensors=sensors, units=units), damaging
    (tmp_path / "event.csv").write_text(
        "".join(waveforms_csv(replace(record, values=record.values[:, :500]), building))
    )
    assert np.allclose(afterquake.read(tmp_path / "event.csv", building).values, record.values[:, :500], 1e-12, 0)


def test_names_stay_text_in_a_spreadsheet(hall_baseline, damaging, tmp_path):
    from afterquake.live.exports import history_csv

    row = dict.fromkeys(("id", "kind", "event", "began", "ended", "standing"))
    row |= afterquake.assess(hall_baseline, damaging).to_dict() | {"building": ODD_NAME, "record": "\t@a\r=b"}
    (read,) = csv.DictReader(io.StringIO("".join(history_csv([row])), newline=""))
    assert (read["building"], read["record"]) == (f"'{ODD_NAME}", "'\t@a\r=b")


def test_no_page_needs_the_internet(web):
    for path in ("/", "/buildings/1", "/buildings/1?span=all", "/buildings/2", "/docs", "/api/events/1/report"):
        page = web.get(path).raise_for_status()
        assert not re.search(r"(src|href)=.?(https?:)?//|@import", page.text)
        assert "default-src 'none'" in page.headers["content-security-policy"]


def test_another_host_name_is_refused_and_other_addresses_need_a_token(web):
    assert web.get("/", headers={"Host": "dashboard.example"}).status_code == 400
    assert web.get("/", headers={"Host": "localhost:1"}).status_code == 200
    for host in ("0.0.0.0", "::", "", "dashboard.example"):
        with pytest.raises(InputError, match="needs a token"):
            check_host(host, "")


def test_a_token_guards_everything(store, capsys):
    with dashboard(store, port=0, token="sésame") as url, httpx.Client(base_url=url, trust_env=False) as web:
        for path in ("/", "/health", "/api/events/1/report", "/openapi.json", "/?token=sésame"):
            assert web.get(path).status_code == web.get(path, auth=("any", "wrong")).status_code == 401
            assert web.get(path, auth=("any", "sésame")).status_code == 200
        assert web.get("/", headers={"Authorization": "Bearer sésame".encode()}).status_code == 200
    assert "sésame" not in "".join(capsys.readouterr())


def test_a_port_in_use_is_named(web, store):
    with pytest.raises(InputError, match="Choose another --port"), dashboard(store, port=web.base_url.port):
        pass


def test_the_demo_shows_the_damage(hall_baseline, damaging):
    stop, port = threading.Event(), free_port()
    options = {"port": port, "speed": float("inf"), "open_browser": False, "stop": stop}
    (demo := threading.Thread(target=run_live_demo, args=(hall_baseline, damaging), kwargs=options)).start()

    def verdict():
        try:
            return httpx.get(f"http://127.0.0.1:{port}/api/buildings/1", trust_env=False, timeout=60).json()["verdict"]
        except httpx.ConnectError:
            return None

    try:
        until(lambda: verdict() == "damaged")
    finally:
        stop.set()
        demo.join()


def test_in_a_browser_it_fits_a_desk_and_a_phone_and_updates_itself(browser, store):
    page, faults = browser.new_page(), []
    page.set_default_timeout(120_000)
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    with dashboard(store, port=0) as url:
        for path in ("", "docs", "buildings/2", "buildings/1"):
            page.goto(url + path)
            assert page.locator("img").count() == 0
            assert (ODD_NAME in page.inner_text("main")) == (path in ("", "buildings/2"))
            for width in (1280, 360):
                page.set_viewport_size({"width": width, "height": 800})
                assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.inner_text(".headline") == "Damaged"
        assert "% lost" in page.text_content(".drawing")
        assert page.locator("#trends figure").count() == 3
        afterquake.clear(store, "Town hall", "<i>Braced</i>")
        page.locator(".headline", has_text="No verdict").wait_for()
        assert "<i>Braced</i>" in page.inner_text("#notes")
        assert faults == []
    page.locator("#lost").wait_for()


def test_a_wrong_address_gives_a_page_and_a_program_gets_json(web):
    for path in ("/nowhere", "/buildings/99", "/buildings/x", "/buildings/1?span=week"):
        assert (web.get(path).status_code in (404, 422), "See all buildings" in web.get(path).text) == (True, True)
    assert "detail" in web.get("/api/buildings/99").json()
    assert "See all buildings" in web.get("/api/events/99/report", headers={"Accept": "text/html"}).text


def test_clearances_are_in_the_api(web, store):
    afterquake.clear(store, "Town hall", "Braced", by="Ana")
    assert [(one["by"], one["verdict"]) for one in web.get("/api/clearances").json()] == [("Ana", "damaged")]


def test_a_line_steps_between_files_and_breaks_between_baselines():
    points = [Point(0.0, "a", {}), Point(10.0, "a", {}), Point(20.0, "b", {})]
    line, _ = _series(points, [{"": 1.0}, {"": 2.0}, {"": 3.0}], of_files=True)
    assert np.array_equal([line.x, line.y], [[0, 10, 10, 20, 20], [1, 1, 2, np.nan, 3]], equal_nan=True)


def test_in_a_browser_the_overview_is_searched_and_keeps_its_focus_through_an_update(browser, tmp_path):
    hall = Hall(tmp_path / "store.db")
    enter(hall.path, BUILDING, *(replace(BUILDING, name=f"Tower {number}") for number in range(2, 31)))
    page = browser.new_page(color_scheme="dark", viewport={"width": 360, "height": 800})
    page.set_default_timeout(120_000)
    with dashboard(hall.path, port=0) as url:
        page.goto(url)
        assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(18, 23, 29)"
        page.fill("#search", "tower 7")
        assert page.locator(".site:visible b").all_inner_texts() == ["Tower 17", "Tower 27", "Tower 7"]
        page.focus("#building-7")
        hall.note(dropped(1, 0.3, 1.5), building=7)
        page.locator("#building-7.damaged").wait_for()
        assert page.locator(".site:visible b").all_inner_texts() == ["Tower 7", "Tower 17", "Tower 27"]
        assert page.evaluate("document.activeElement.id") == "building-7"
        page.fill("#search", "")
        page.click("#only-damaged")
        assert page.inner_text("#matches") == "1 of 30"
