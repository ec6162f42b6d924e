"""Time domain decomposition as it is usually done: a filter and an SVD for each band."""

from collections.abc import Callable

import numpy as np
from scipy.signal import butter, sosfiltfilt


def filtered_tdd(window: np.ndarray, rate: float, bands: np.ndarray) -> Callable[[], None]:
    """The job to time. Designing the filters is not part of it."""
    filters = [butter(4, band, "bandpass", fs=rate, output="sos") for band in bands]

    def job() -> None:
        for sections in filters:
            filtered = sosfiltfilt(sections, window)
            np.fft.rfft(np.linalg.svd(filtered @ filtered.T)[0][:, 0] @ filtered)

    return job
