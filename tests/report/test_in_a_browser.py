"""What a reader sees: the same numbers as the JSON's, legible on a phone, and whole on paper."""

import hashlib
import json
import shutil
import subprocess
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

import afterquake
from afterquake.core.building import Component
from afterquake.report.page import render_report
from tests.building_text import building_text
from tests.kit import Damage, ambient, draw, earthquake, instrument, real_motion
from tests.report import samples
from tests.requirements import opensees

CELLS = "rows => rows.map(row => [...row.cells].map(cell => cell.textContent.trim()))"
PARTITIONS = Component("Partitions", (1, 4), None, "drift", (0.005, 0.01, 0.021), (0.4, 0.4, 0.4))


@pytest.fixture(scope="module")
def site():
    opensees()
    rng = np.random.default_rng(0)
    structure = draw(3, "frames", 4, soil=False)
    instruments = instrument(structure, rng, "every")
    return structure, instruments, replace(instruments.building, system="S1", components=(PARTITIONS,))


def rows(within, table):
    return within.locator(f"table.{table} tbody tr").evaluate_all(CELLS)


def percents(*fractions, decimals=2):
    return " to ".join(f"{round(100 * each, decimals) + 0.0:.{decimals}f}%" for each in fractions).replace(
        "-", "\u2212"
    )


def chance(probability):
    return "over 99%" if probability > 0.99 else "under 1%" if probability < 0.01 else f"{probability:.0%}"


def assert_same_shaking(within, printed):
    for axis in "xy":
        drifts = [one for one in reversed(printed["drifts"]) if one["direction"] == axis]
        shown = [[str(one["storey"]), percents(one["peak"]), percents(*one["interval"]), "0.60%"] for one in drifts]
        assert [row[:4] for row in rows(within, f"drifts.{axis}")] == shown != []
    floors = rows(within, "floors")[::-1]
    for one in printed["accelerations"]:
        cell = floors[one["floor"]][1 + "xy".index(one["direction"])]
        assert float(cell) == pytest.approx(one["peak"] / 9.80665, abs=0.005)
    components = [
        [f"{one['storey']}, along {one['direction']}", *map(chance, one["probabilities"])]
        for one in printed["components"]
    ]
    assert sorted(rows(within, "components")) == sorted(components) != []
    assert rows(within, "hazus")[0][1] == printed["severity"].replace("none", "no damage")


def assert_same_findings(within, printed):
    assert within.locator(".reason").first.text_content() == printed["reason"]
    visits = rows(within, "inspection")
    assert len(visits) == len(printed["inspection"])
    for (_, where, what, shown), visit in zip(visits, printed["inspection"], strict=True):
        assert str(visit["storey"] or "foundation") in where
        assert what.startswith(visit["look_for"])
        assert visit["probability"] is None or shown == chance(visit["probability"])
    losses = [[percents(one["loss"], decimals=0), percents(*one["interval"], decimals=0)] for one in printed["storeys"]]
    assert sorted(row[1:3] for row in rows(within, "storeys")) == sorted(losses)
    for row, place in zip(rows(within, "places"), printed["places"], strict=False):
        assert row[1:] == [
            percents(place["loss"], decimals=0),
            percents(*place["interval"], decimals=0),
            chance(place["probability"]),
        ]


def only_the_lead(page):
    page.evaluate("document.querySelectorAll('.entry').forEach(entry => entry.remove())")
    return page


def test_one_record_and_a_batch_show_the_numbers_of_the_json(site, cli, browser, tmp_path):
    structure, instruments, building = site
    (tmp_path / "building.toml").write_text(building_text(building))
    (tmp_path / "torn.csv").write_bytes(b"\x00\x01 not a record")
    for name, drift in (("weak", 0.002), ("strong", 0.025), ("middling", 0.008)):
        record = earthquake(structure, real_motion(3), drift=drift).record(instruments, np.random.default_rng(1))
        names = ",".join(["time (s)", *(f"{channel.name} (m/s2)" for channel in record.channels)])
        table = np.vstack([np.arange(record.values.shape[1]) / record.sample_rate, record.values]).T
        np.savetxt(tmp_path / f"{name}.csv", table, "%.6g", ",", header=names, comments="")
    page = browser.new_page()

    arguments = ["assess", "building.toml", "weak.csv", "strong.csv", "torn.csv", "middling.csv", "--json"]
    run = cli(*arguments, "--report", "batch.html", cwd=tmp_path)
    printed = [json.loads(line) for line in run.stdout.splitlines()]
    assert (run.returncode, [one["verdict"] for one in printed][1:]) == (2, ["damaged", "inspect"])
    page.goto((tmp_path / "batch.html").as_uri())
    assert "torn.csv" in page.inner_text("#unread")
    assert page.inner_text(".command") == " ".join(["afterquake", *arguments, "--report", "batch.html"])
    for name in ("building.toml", "weak.csv", "strong.csv", "middling.csv"):
        assert hashlib.sha256((tmp_path / name).read_bytes()).hexdigest() in page.inner_text("table.inputs")
    for index in (0, 2):
        entry = page.locator(".entry").nth(index)
        entry.locator("summary").first.click()
        assert entry.locator(".reason").is_visible()
        assert_same_findings(entry, printed[index])
        assert_same_shaking(entry, printed[index])
    assert page.inner_text(".peak-drift").startswith(percents(max(one["peak"] for one in printed[1]["drifts"])))
    assert_same_findings(only_the_lead(page), printed[1])
    assert_same_shaking(page, printed[1])

    alone = afterquake.assess(tmp_path / "building.toml", tmp_path / "middling.csv")
    page.set_content(render_report(alone))
    assert page.inner_text(".next-step") == printed[2]["next_step"]
    assert_same_findings(page, alone.to_dict())
    assert_same_shaking(page, alone.to_dict())


def test_windows_show_the_numbers_of_the_json(site, browser):
    structure, instruments, building = site
    rng = np.random.default_rng(2)
    baseline = afterquake.learn(building, [ambient(structure, instruments, 1800, rng)])
    shaken = earthquake(structure, real_motion(3), drift=0.004).record(instruments, rng, quiet=60)
    states = [structure, *(structure.damaged(Damage(2, "x", None, loss)) for loss in (0.25, 0.5))]
    before, first, second = (ambient(state, instruments, 600, rng).values for state in states)
    record = replace(shaken, values=np.hstack([before, shaken.values, first, second]))
    windows = list(afterquake.assess_all(baseline, record, window=200))
    printed = [window.to_dict() for window in windows]
    page = browser.new_page()
    page.set_content(render_report(windows))

    changes = sorted({tuple(one["changed_between"]) for one in printed if one["changed_between"]})
    assert len(changes) == 2
    assert all(f"{start:.0f} to {end:.0f} s" in page.inner_text(".facts") for start, end in changes)
    hardest = max(printed, key=lambda one: max((drift["peak"] for drift in one["drifts"]), default=0))
    assert page.inner_text(".peak-drift").startswith(percents(max(drift["peak"] for drift in hardest["drifts"])))
    lead = max(printed, key=lambda one: max((run["loss"] for run in one["storeys"]), default=0))
    shown = next(one for one in printed if one["reason"] == page.inner_text(".reason"))
    assert shown["changed_between"] == lead["changed_between"] == list(changes[1])
    assert_same_findings(only_the_lead(page), shown)
    assert_same_shaking(page, hardest)
    fits = [(mode.label, mode.mac) for mode in windows[0].model.modes if mode.label]
    assert (
        [(row[0], pytest.approx(float(row[4]), abs=0.005)) for row in rows(page, "fit") if row[0][-1].isdigit()]
        == fits
        != []
    )


@pytest.mark.parametrize(
    "name",
    [
        "第{}階 北棟オフィス・機械室フロア",
        "Mechanical and Office Level, North Tower, {}",
        "الطابق المكتبي في البرج الشمالي {}",
    ],
)
def test_long_names_stay_whole_and_apart_on_a_phone(browser, name):
    one = samples.tower(name)
    page = browser.new_page(viewport={"width": 360, "height": 700})
    page.set_content(render_report([one, replace(samples.bare(of=one.building), record="long_name" * 12)]))
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert sum(page.locator(".next-step").bounding_box()[edge] for edge in ("y", "height")) < 700
    labels = page.locator("svg.elevation text.floor")
    texts = {"".join(text.split()) for text in labels.all_text_contents()}
    assert len(texts) == labels.count() >= 8
    assert texts <= {"".join(each.split()) for each in one.building.floor_names}
    boxes, drawing = [label.bounding_box() for label in labels.all()], page.locator("svg.elevation").bounding_box()
    assert all(box["x"] >= drawing["x"] and box["y"] >= drawing["y"] - 1 for box in boxes)
    assert all(a["y"] + a["height"] <= b["y"] + 1 for a, b in combinations(sorted(boxes, key=lambda box: box["y"]), 2))


def test_it_prints_whole_with_its_headings_on_every_page(browser, tmp_path):
    if not shutil.which("pdftotext"):
        pytest.skip("pdftotext is not installed")
    page = browser.new_page()
    page.set_content(render_report(samples.by_storey(120)))
    page.pdf(path=tmp_path / "report.pdf", format="A4")
    text = subprocess.run(["pdftotext", "-layout", tmp_path / "report.pdf", "-"], capture_output=True, check=True)
    sheets = text.stdout.decode().split("\f")
    losses = [sheet for sheet in sheets if "None found" in sheet]
    assert sum(sheet.count("None found") for sheet in losses) == 119  # though the table is folded on screen
    assert len(losses) > 1
    assert all("Finding" in sheet for sheet in losses)
    assert "Checked by" in sheets[-2]
