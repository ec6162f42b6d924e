import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from scipy.signal import butter, sosfiltfilt

from afterquake.oma.covariance import WindowCovariance
from afterquake.oma.peak import fit_peak
from afterquake.oma.rates import at_each_rate
from afterquake.oma.tdd import tdd, tdd_of_spectra
from tests.kit.known_modes import shear_building


@pytest.mark.parametrize("samples", [12, 500, 9000])
def test_the_window_covariance_is_the_plain_one_over_whole_windows(samples):
    values = np.random.default_rng(0).standard_normal((3, samples)).cumsum(axis=1)
    values[:, 40:43] = values[:, 47:48] = values[:, 2200:2400] = np.nan
    covariance = WindowCovariance(3, 10)
    covariance.add(values)
    windows = sliding_window_view(values.T.ravel(), 30)[::3]
    windows = windows[np.isfinite(windows).all(axis=1)]
    assert covariance.count == len(windows)
    np.testing.assert_allclose(covariance.matrix(), windows.T @ windows / len(windows), rtol=1e-8, atol=1e-9)


def test_a_lower_rate_keeps_its_band_and_folds_nothing_into_it():
    tones = np.sin(2 * np.pi * np.outer([0.35, 0.65, 1.9], np.arange(40000) / 4))
    lowered = list(at_each_rate(tones, 2))[1]
    np.testing.assert_allclose(lowered.std(axis=1) * np.sqrt(2), [1, 0, 0], atol=2e-3)


@pytest.mark.parametrize("slope", [0, 2, 4])
def test_the_peak_of_an_exact_spectrum_whatever_the_loading(slope):
    bins = np.linspace(1.7, 2.45, 300)
    frequency, damping, _ = fit_peak(bins, bins**slope / ((bins**2 - 4) ** 2 + (0.2 * bins) ** 2))
    assert (frequency, damping) == (pytest.approx(2, rel=1e-3), pytest.approx(0.05, rel=0.05))


def test_a_band_with_no_peak_has_no_damping():
    bins = np.linspace(3, 4, 200)
    assert np.isnan(fit_peak(bins, bins**-4)[1])


def test_tdd_gives_the_shapes_of_filtering_in_time():
    rng = np.random.default_rng(1)
    truth = shear_building(rng, 5, 0.05, first=1.0)
    record, bands = truth.record(rng, 328, 50), np.outer(truth.frequencies[:3], [0.8, 1.2])
    found = tdd(record + 9.8, 50, bands)
    for shape, band in zip(found.shapes, bands, strict=True):
        filtered = sosfiltfilt(butter(8, band, "band", fs=50, output="sos"), record)
        assert abs(np.linalg.svd(filtered @ filtered.T)[0][:, 0] @ shape) > 0.9999
    assert (np.abs(found.frequencies - truth.frequencies[:3]) < 3 * found.frequency_sds).all()
    direct = tdd_of_spectra(np.fft.rfft(record), np.fft.rfftfreq(record.shape[1], 1 / 50), bands)
    np.testing.assert_allclose(direct.frequencies, found.frequencies, rtol=1e-5)
