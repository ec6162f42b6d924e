import re
from dataclasses import replace
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest

import afterquake
from afterquake.core.assessment import VERDICTS_WORST_FIRST
from afterquake.core.evidence import MemberLoss
from afterquake.errors import InputError
from afterquake.report.elevation import UNCHANGED, elevation_svg, loss_colour
from afterquake.report.findings import suspect_members
from afterquake.report.history import worst
from afterquake.report.page import render_report
from tests.report import samples

SVG = "{http://www.w3.org/2000/svg}"
KINDS = {
    "one storey": lambda: samples.by_storey(1),
    "sixty storeys in runs, x and y": lambda: samples.by_storey(60, [0, 1, 10, 20, 40, 60], "xy"),
    "sixty storeys, each seen": lambda: samples.by_storey(60),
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
    assert len(html) < 150_000


def test_the_verdict_and_next_step_come_before_the_drawing_and_the_evidence():
    one = samples.by_member()
    text = Page(render_report(one)).text
    parts = ("Damaged", one.reason, one.next_step, "Elevation", "C3-2", "Mode shapes", "Flat.", one.unseen[0])
    assert [text.index(part) for part in parts] == sorted(text.index(part) for part in parts)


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
    assert "0.78%" in text  # the drift, from the one window that held the earthquake


def test_the_lasting_damage_is_taken_from_after_the_earthquake():
    windows = [replace(one, score=9000.0) if one.shaking else one for one in samples.windows()]
    assert worst(windows) is windows[-1]
    assert worst(windows[:6]) is windows[5]


def test_members_that_cannot_be_told_apart_share_a_place_on_the_list():
    one = samples.by_member()
    assert [[member.name for member in place.members] for place in suspect_members(one)] == [["C3-2"], ["B1-4", "B5-4"]]
    assert suspect_members(replace(one, verdict="no-damage-found")) == []
    unrated = (MemberLoss("C1-1", 0.3, (0.1, 0.5), None), MemberLoss("C2-1", 0.1, (-0.1, 0.3), None))
    assert [place.members for place in suspect_members(replace(one, members=unrated))] == [unrated[:1]]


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
    assert "not seen" in elevation_svg(samples.by_storey(6, [0, 1, 2, 3]))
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


def test_it_fits_a_phone_and_prints(browser):
    page = browser.new_page(viewport={"width": 360, "height": 700})
    page.set_content(render_report([replace(one, record="long_name" * 12) for one in samples.windows()]))
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.locator(".headline").bounding_box()["y"] < 400
    assert 2 <= page.pdf().count(b"/Type /Page\n") <= 5
