import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from afterquake.report.axis import Scale
from afterquake.report.charts import Axis, Rule, Series, chart
from afterquake.report.templating import duration, figures, percent


def line(figure):
    return re.search(r'class="line"[^>]* d="([^"]*)"', figure)[1]


def test_points_and_rules_lie_where_their_values_say():
    x, y = Axis(limits=(0, 4)), Axis(log=True, limits=(1, 100))
    figure = chart([Series("", [0, 1, 2, 3, 4], [1, 10, np.nan, 100, 10])], x, y, rules=[Rule(10)])
    assert line(figure) == "M0 1000 250 500M750 0 1000 500"
    assert 'class="rule" x2="100%" y1="50.0%"' in figure


def test_a_long_line_is_thinned_and_keeps_its_spike():
    values = np.zeros(200_000)
    values[123_457] = 1
    points = line(chart([Series("", np.arange(len(values)), values)], Axis(), Axis(limits=(0, 1))))[1:].split()
    assert len(points) < 2000
    assert "0" in points[1::2]


@given(
    st.lists(st.floats(-1e9, 1e9, width=32) | st.just(np.nan), max_size=4), st.sampled_from(["log", "dates", "percent"])
)
def test_any_values_fit_their_axis_with_a_few_distinct_ticks(values, kind):
    scale = Scale(Axis(**{kind: True}), np.array(values, float))
    shares, texts = scale.share(values), [text for _, text in scale.ticks()]
    assert all(0 <= share <= 1 for share in shares[np.isfinite(shares)])
    assert len(set(texts)) == len(texts) <= 9


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (percent(0.0996), "10%"),
        (percent(-0.0001), "0.0%"),
        (percent(0.012, sign=True), "+1.2%"),
        (figures(0.012345), "0.0123"),
        (figures(12345.6), "12,346"),
        (duration(90), "90 s"),
        (duration(9000), "2.5 h"),
    ],
)
def test_numbers(text, expected):
    assert text == expected
