import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from afterquake.core.record import Record
from afterquake.signals.fills import without_fills
from tests.kit.histories import earthquake, linear, real_motions
from tests.mishaps import FILLS, gapped

QUAKE = linear(earthquake(40), 100.0).measured([0, 2, 5], noise=1e-3)[0].acceleration
ROUNDINGS = {
    "double": lambda values: values,
    "single": lambda values: values.astype(np.float32).astype(float),
    "five decimals": lambda values: values.round(5),
    "six digits": lambda values: np.char.mod("%.6g", values).astype(float),
}


@given(
    st.sampled_from(FILLS),
    st.sampled_from(list(ROUNDINGS)),
    st.sampled_from([0, 0.3, 9.81]),
    st.integers(1100, 3000),
    st.integers(20, 1500),
)
def test_a_fill_becomes_a_gap_however_the_file_was_rounded(fill, rounding, offset, start, length):
    record = gapped(Record("r", (), QUAKE + offset, 100.0), start / 100, (start + length) / 100, fill, [1])
    rows, samples = np.nonzero(np.isnan(without_fills(ROUNDINGS[rounding](record.values), 100.0)))
    assert set(rows) == {1}
    assert (samples[0], samples[-1], len(samples)) == pytest.approx((start, start + length, length), abs=4)


@pytest.mark.parametrize("step", [1e-4, 2e-3, 0.02])
def test_coarse_steps_and_clipping_are_no_gaps(step):
    values = np.round(QUAKE / step) * step
    assert not np.isnan(without_fills(values, 100.0)[:, 1200:]).any()
    assert not np.isnan(without_fills(values.clip(-1, 1), 100.0)[:, 1200:]).any()


def test_zeros_padded_onto_every_channel_are_no_data():
    assert np.isnan(without_fills(np.pad(QUAKE, ((0, 0), (0, 900))), 100.0)).sum(axis=1).tolist() == [900] * 3


def test_real_motions_hold_no_gap_in_their_strong_part(data):
    for name, ground, rate in real_motions(data, every=3):
        strong = np.flatnonzero(abs(ground) > 0.05 * abs(ground).max())
        assert np.isfinite(without_fills(ground[None], rate)[0, strong[0] : strong[-1]]).all(), name
