import hashlib
import re
from dataclasses import replace
from html.parser import HTMLParser
from importlib.metadata import version
from itertools import pairwise
from xml.etree import ElementTree

import numpy as np
import pytest

import afterquake
from afterquake.core.assessment import VERDICTS_WORST_FIRST, seriousness
from afterquake.core.evidence import MemberLoss
from afterquake.core.inputs import InputFile
from afterquake.errors import InputError
from afterquake.pipeline.dating import dated
from afterquake.report.elevation import UNCHANGED, elevation_svg, loss_colour
from afterquake.report.findings import suspect_members
from afterquake.report.page import render_report
from afterquake.report.plan import plan_figure
from afterquake.report.records import changes, entries, worst
from tests.report import samples

SVG = "{http://www.w3.org/2000/svg}"
KINDS = {
    "one storey": lambda: samples.by_storey(1),
    "sixty storeys in runs, x and y": lambda: samples.by_storey(60, [0, 1, 10, 20, 40, 60], "xy"),
    "sixty storeys, each seen": lambda: samples.by_storey(60),
    "tower": samples.tower,
    "members": samples.by_member,
    "windows": samples.windows,
    "records": lambda: [samples.bare(), replace(samples.by_storey(), record="other.csv")],
    "drift alone": lambda: replace(samples.bare("inspect"), shaking=samples.shaking(samples.building())),
    **{verdict: lambda verdict=verdict: samples.bare(verdict) for verdict in VERDICTS_WORST_FIRST},
}


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.words = [], [], []
        self.feed(html)
        self.text = " ".join(" ".join(self.words).split())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes

    def handle_data(self, data):
        if self.lasttag not in ("style", "title"):
            self.words.append(data)


@pytest.mark.parametrize("kind", KINDS)
def test_every_report_is_whole_light_and_clears_nothing(kind):
    html = render_report(KINDS[kind]())
    page = Page(html)
    assert "script" not in page.tags
    assert all(value.startswith(("#", "data:")) for name, value in page.attributes if name in ("src", "href"))
    assert not re.search(r"safe|\bnan\b|\binf\b|url\(|@import", html, re.IGNORECASE)
    assert not re.search(r"\bNone\b(?! found)", page.text)
    assert len(html) < 300_000


def test_the_owner_is_told_the_verdict_the_place_and_the_next_step_and_no_score():
    one = samples.tower()
    owners = Page(render_report(one)).text.partition("For the engineer")[0]
    parts = ("Damaged", "storey 7, on the north-east side", one.next_step, one.reason, "Where to go first")
    assert [owners.index(part) for part in parts] == sorted(owners.index(part) for part in parts)
    assert not re.search("score|threshold", owners, re.IGNORECASE)


def test_the_engineer_is_given_the_assumptions_the_inputs_and_a_place_to_sign(tmp_path):
    kept, edited = tmp_path / "kept.csv", tmp_path / "edited.csv"
    for path in (kept, edited):
        path.write_bytes(b"abc")
    one = replace(samples.tower(), inputs=(InputFile.of(kept), InputFile.of(edited)))
    edited.write_bytes(b"abcd")
    text = Page(render_report(one, "afterquake assess a b")).text
    assert text.count("ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad") == 1  # FIPS 180's "abc"
    assert hashlib.sha256(b"abcd").hexdigest() not in text
    for part in (
        "changed or gone since it was read",
        "afterquake assess a b",
        f"Afterquake {version('afterquake')}",
        "0.60%, the median drift of slight damage in Hazus Default drift_limit",
        "Hazus type S1 Given system",
        "median accelerations of 0.31 and 0.92 g",
        "Signature",
        "Storey shear against drift",
        "Loss found 8 to 11 s",
    ):
        assert part in text


def test_the_users_words_stay_words():
    words, one = '<b>"R&D" {{7*7}}</b>', samples.by_storey()
    building = replace(one.building, name=words, floor_names=(words,) * 6)
    sensors = (replace(one.sensors[0], channel=words, detail=words),)
    one = replace(one, building=building, record=words, reason=words, warnings=(words,), sensors=sensors)
    html = render_report([one, one])
    assert '<b>"R' not in html
    assert Page(html).text.count(words) >= 7


def test_several_lead_with_the_worst_and_say_when_it_changed():
    windows = samples.windows()
    text = Page(render_report([*windows, replace(windows[0], start=900.0, end=1020.0)])).text
    assert text.index("Damaged") < text.index("No damage found")
    assert "400 to 460 s" in text
    assert "Damage over time" in text
    assert f"Largest drift {windows[5].drifts[0].peak:.2%}" in text  # from the one window that held the earthquake


def with_loss(loss, **changes):
    one = replace(samples.by_storey(), shaking=None, frequency_tracks=(), sensors=())
    return replace(one, storeys=tuple(replace(run, loss=loss * run.damaged) for run in one.storeys), **changes)


def test_the_worst_is_by_verdict_then_severity_then_loss_and_never_by_score():
    ordered = [
        samples.bare("no-damage-found"),
        samples.bare("inconclusive"),
        replace(samples.bare("inspect"), severity="moderate"),
        with_loss(0.25, score=9000.0, severity="slight"),
        with_loss(0.45, score=40.0),
        with_loss(0.1, severity="moderate"),
        with_loss(0.05, severity="complete"),
    ]
    assert all(seriousness(less) < seriousness(more) for less, more in pairwise(ordered))
    assert worst(ordered[:5]) is ordered[4]


def test_a_batch_gives_the_largest_drift_and_names_every_failure():
    sharp = replace(samples.bare("inspect"), record="sharp.csv", shaking=samples.shaking(samples.building()))
    drifts = tuple(replace(drift, peak=0.0123) for drift in sharp.drifts)
    slow = replace(sharp, record="slow.csv", shaking=replace(sharp.shaking, drifts=drifts, accelerations=()))
    deaf = replace(samples.bare(), record="deaf.csv", sensors=samples.by_storey().sensors)
    text = Page(render_report([with_loss(0.3), sharp, slow, deaf, InputError("torn.csv: it is cut short.")])).text
    assert re.search(r"Largest drift 1\.23% [^.]*0\.50%; in slow\.csv", text)
    assert "Flat. It did not move, and was left out. Left out in deaf.csv" in text
    assert text.index("One record could not be read") < text.index("Every record") < text.index("torn.csv")


def test_a_second_change_in_one_record_is_dated_and_told():
    def window(index, loss):
        one = with_loss(loss, start=60.0 * index, end=60.0 * index + 120)
        one = replace(one, modes=tuple(replace(mode, change=-loss / 5) for mode in one.modes))
        return one if loss else replace(one, verdict="no-damage-found", score=1.0)

    windows = list(dated(window(*each) for each in enumerate([0, 0, 0.12, 0.25, 0.26, 0.24, 0.25, 0.35, 0.45, 0.45])))
    assert changes(windows, windows[-1]) == [(120, 240), (420, 540)]
    assert [(len(entry.windows), entry.lead.loss) for entry in entries(windows)] == [(2, 0), (5, 0.26), (3, 0.45)]


def test_members_that_cannot_be_told_apart_share_a_place_on_the_list():
    one = samples.by_member()
    assert [[member.name for member in group] for group in suspect_members(one)] == [["C3-2"], ["B1-4", "B5-4"]]
    assert suspect_members(replace(one, verdict="no-damage-found")) == []
    unrated = (MemberLoss("C1-1", 0.3, (0.1, 0.5), None), MemberLoss("C2-1", 0.1, (-0.1, 0.3), None))
    assert suspect_members(replace(one, members=unrated)) == [unrated[:1]]


def drawn_members(assessment):
    """The storeys' fills, and each member's ends in bays from the left and storeys from the ground."""
    drawing = ElementTree.fromstring(elevation_svg(assessment))
    bands = sorted(drawing.findall(f"{SVG}rect"), key=lambda band: -float(band.get("y")))
    left, width, storey = (float(bands[0].get(name)) for name in ("x", "width", "height"))
    ground = float(bands[0].get("y")) + storey
    return [band.get("fill") for band in bands], [
        (np.reshape(path.get("d")[1:].split(), (2, 2)).astype(float) - [left, ground]) / [width / 5, -storey]
        for path in drawing.findall(f"{SVG}path[@stroke-width='8']")
    ]


def test_the_drawing_colours_the_right_storey_and_the_right_members():
    fills, drawn = drawn_members(samples.by_member())
    assert fills == [UNCHANGED, loss_colour(0.23), UNCHANGED, UNCHANGED, UNCHANGED]
    np.testing.assert_allclose(drawn, [[[4, 4], [5, 4]], [[0, 4], [1, 4]], [[2, 1], [2, 2]]], atol=0.01)


def test_a_member_of_any_kind_and_name_is_drawn_and_listed():
    one = replace(samples.by_member(), members=(MemberLoss("C7", 0.5, (0.4, 0.6), 0.99, (), "brace", 3, (3, 2)),))
    np.testing.assert_allclose(drawn_members(one)[1], [[[2, 2], [1, 3]]], atol=0.01)
    assert "Brace C7 Bay 2, storey 3" in Page(render_report(one)).text


def test_storeys_above_the_highest_sensor_are_not_drawn_as_sound():
    assert "not seen" in elevation_svg(replace(samples.by_storey(6, [0, 1, 2, 3]), shaking=None))
    assert "not seen" not in elevation_svg(samples.by_storey(6))


def test_figures_that_could_not_be_measured_leave_no_trace():
    one = samples.by_storey()
    modes = tuple(replace(mode, shape=np.empty(0), change=None, damping=np.nan) for mode in one.modes)
    track = replace(one.frequency_tracks[0], frequencies=one.frequency_tracks[0].times * np.nan, lowest=np.nan)
    silent = replace(one.spectrum, density=one.spectrum.density * 0)
    html = render_report([replace(one, modes=modes, frequency_tracks=(track,), spectrum=silent, score=np.inf), one])
    assert not re.search(r"\bnan\b|\binf\b", html)


def test_writing(tmp_path):
    afterquake.write_report(samples.bare(), str(tmp_path / "new" / "report.html"))
    assert "Harbour Street" in (tmp_path / "new" / "report.html").read_text("utf-8")
    with pytest.raises(InputError, match="cannot be written"):
        afterquake.write_report(samples.bare(), tmp_path / "new")
    with pytest.raises(InputError, match="no assessment"):
        afterquake.write_report([], tmp_path / "none.html")


def test_storeys_past_a_limit_are_marked_beside_a_loss():
    one = samples.by_storey()
    drawing = ElementTree.fromstring(elevation_svg(one))
    assert len(drawing.findall(f"{SVG}path[@class='past-limit']")) == sum(d.peak > d.limit for d in one.drifts) == 3


def test_the_plan_puts_north_and_the_damaged_side_where_they_are():
    drawing = ElementTree.fromstring(re.search("<svg.*</svg>", plan_figure(samples.tower()), re.DOTALL)[0])
    corners = np.array([point.split(",") for point in drawing.find("polygon").get("points").split()], float)
    x1, _, x2, _ = map(float, drawing.find("path[@class='side']").get("d")[1:].split())
    assert x1 == x2 > corners[:, 0].max()  # +x is to the right
    assert corners[0, 1] > corners[-1, 1]  # and +y up the page
    assert "rotate(-45.0)" in drawing.find("g[@class='north']").get("transform")  # x points north-east


def test_the_drawings_use_the_grid_marks_and_say_that_a_loss_is_one_sides():
    assert re.findall("<b>(.*?)</b>: <bdi>(.*?)<", plan_figure(samples.tower())) == [("F", "Grid F"), ("1", "Grid 1")]
    assert "48% of a side?" in elevation_svg(samples.tower())


def test_the_engineers_model_is_among_the_inputs(tmp_path):
    table = b"mode,period,floor,mass,inertia,x,y,rotation\n1,0.3,1,8e5,1e8,1,0,0\n"
    (tmp_path / "modes.csv").write_bytes(table)
    sensors = 'sensors = [{ channel = "a", floor = 1, direction = "x" }]'
    (tmp_path / "building.toml").write_text(f'storey_heights = [4]\nmodel = "modes.csv"\n{sensors}')
    one = samples.bare(of=afterquake.read_building(tmp_path / "building.toml"))
    assert hashlib.sha256(table).hexdigest() in render_report(one)
