"""Modes from a record, with no band, order or peak from the user."""

import numpy as np

from afterquake.core.arrays import Complexes, Floats
from afterquake.core.mode import Mode
from afterquake.errors import InputError
from afterquake.oma.channels import channel_scales
from afterquake.oma.decomposition import decomposed
from afterquake.oma.search import search
from afterquake.parallel import one_blas_thread

METHODS = ("ssi", "tdd")


def identify_modes(
    acceleration: Floats, sample_rate: float, *, ground: Floats | None = None, method: str = "ssi"
) -> tuple[Mode, ...]:
    """Identify a record's modes by automated SSI.

    Parameters
    ----------
    acceleration : array, (channels, samples)
        The responses, in any units; NaN is a gap.
    sample_rate : float
        In Hz.
    ground : array, (inputs, samples), optional
        The ground's acceleration, where it was measured.
    method : {"ssi", "tdd"}
        With "tdd", each mode that SSI finds is estimated again by time domain decomposition.

    Returns
    -------
    tuple of Mode
        By rising frequency; empty where the record is too short or shows none.
    """
    if method not in METHODS:
        raise InputError(f"There is no identification method {method!r}. Choose {' or '.join(METHODS)}.")
    responses = np.atleast_2d(acceleration)
    if not responses.size:
        return ()
    rows = [*responses, *(() if ground is None else np.atleast_2d(ground))]
    scales = channel_scales(rows)
    used = np.flatnonzero(np.isfinite(scales))
    outputs = used[used < len(responses)]
    if not len(outputs):
        return ()
    rows, scales = [rows[index] for index in used], scales[used]
    with one_blas_thread():
        poles = search(rows, scales, len(outputs), sample_rate)
        if method == "tdd" and poles:
            poles = decomposed(poles, rows[: len(outputs)], scales[: len(outputs)], sample_rate)
    modes = []
    for pole in poles:
        shape = np.full(len(responses), np.nan)
        shape[outputs] = _real(pole.shape) * scales[: len(outputs)]
        shape /= shape[np.nanargmax(np.abs(shape))]
        modes.append(Mode(pole.frequency, pole.frequency * pole.relative_sd, pole.damping, shape))
    return tuple(sorted(modes, key=lambda mode: mode.frequency))


def _real(shape: Complexes) -> Floats:
    return (shape * np.exp(-0.5j * np.angle(shape @ shape))).real
