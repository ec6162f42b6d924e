import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from scipy.signal import butter, sosfiltfilt, welch, windows

from afterquake.oma.covariance import WindowCovariance
from afterquake.oma.rates import at_each_rate
from afterquake.oma.tdd import tdd, tdd_of_spectra
from afterquake.oma.whittle import fit_peaks
from afterquake.signals.decimation import decimate
from afterquake.signals.gaps import bridge_gaps
from afterquake.signals.spectra import spectrogram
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
    bins = np.linspace(1.7, 2.45, 3000)  # so many that the priors count for nothing
    (pole,) = fit_peaks([(bins, bins**slope / ((bins**2 - 4) ** 2 + (0.2 * bins) ** 2))])
    assert (pole.frequency, pole.damping) == (pytest.approx(2, rel=1e-3), pytest.approx(0.05, rel=0.05))


def test_a_band_with_no_peak_is_not_clear():
    bins = np.linspace(3, 4, 200)
    assert not fit_peaks([(bins, bins**-4)])[0].clear


def test_the_mean_spectrogram_is_welchs_psd():
    values = np.random.default_rng(0).standard_normal((2, 5000))
    frequencies, densities = spectrogram(values, 50, 256, 100)
    expected = welch(values, 50, np.hanning(256), noverlap=156, detrend=False)
    np.testing.assert_allclose(frequencies, expected[0])
    np.testing.assert_allclose(densities.mean(axis=1)[:, 1:-1], expected[1][:, 1:-1])


@pytest.mark.parametrize(("step", "length"), [(1, 2), (4, 81), (50, 100), (7, 2000)])
def test_decimating_is_filtering_and_thinning(step, length):
    values, taps = (np.random.default_rng(0).standard_normal(size) for size in (1003, length))
    expected = np.correlate(values, taps)[::step] if length < len(values) else []
    np.testing.assert_allclose(decimate(values[None], step, taps)[0], expected)


def test_only_short_gaps_are_bridged_if_asked():
    values = np.array([[0, np.nan, 2, np.inf, np.nan, 5]])
    np.testing.assert_array_equal(bridge_gaps(values), [np.arange(6)])
    np.testing.assert_array_equal(bridge_gaps(values, 1), [[0, 1, 2, np.nan, np.nan, 5]])


def test_tdd_gives_the_shapes_of_filtering_in_time():
    rng = np.random.default_rng(1)
    truth = shear_building(rng, 5, 0.05, first=1.0)
    record, bands = truth.record(rng, 328, 50), np.outer(truth.frequencies[:3], [0.8, 1.2])
    found = tdd(record + 9.8, 50, bands)
    for shape, band in zip(found.shapes, bands, strict=True):
        filtered = sosfiltfilt(butter(8, band, "band", fs=50, output="sos"), record)
        assert abs(np.linalg.svd(filtered @ filtered.T)[0][:, 0] @ shape) > 0.9999
    assert (np.abs(found.frequencies - truth.frequencies[:3]) < 3 * found.frequency_sds).all()
    direct = tdd_of_spectra(
        np.fft.rfft(record * windows.tukey(record.shape[1], 0.02)), np.fft.rfftfreq(record.shape[1], 1 / 50), bands
    )
    np.testing.assert_allclose(direct.frequencies, found.frequencies, rtol=1e-4)


def test_a_strong_mode_does_not_leak_into_the_shape_of_a_weak_one():
    time = np.arange(2**14) / 100
    weak, strong = np.cos(2 * np.pi * 1.003 * time), 1e4 * np.sin(2 * np.pi * 14.903 * time + 1)
    shape = tdd(np.outer([1, 2], weak) + np.outer([2, -1], strong), 100, [(0.8, 1.2)]).shapes[0]
    assert shape[0] / shape[1] == pytest.approx(0.5, abs=0.01)
