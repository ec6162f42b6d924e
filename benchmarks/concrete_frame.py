"""Whole earthquake records of the concrete frame in the Eltouny & Liang study, which itself uses only what follows."""

import numpy as np

from afterquake.studies.eltouny_liang.earthquake import SAMPLE_RATE
from afterquake.studies.eltouny_liang.frame import MASSES
from afterquake.studies.eltouny_liang.records import (
    AFTER,
    DAMPING,
    ambient_ground,
    ambient_response,
    frame_record,
    healthy_modes,
)

SECONDS_BEFORE, SECONDS_AFTER = 60.0, 120.0


def earthquake_record(building, case):
    """The earthquake, with ambient vibration on either side."""
    shaking = case.response.acceleration
    onset = round(SECONDS_BEFORE * SAMPLE_RATE)
    end = onset + shaking.shape[-1]
    ground = ambient_ground(end / SAMPLE_RATE + SECONDS_AFTER, (AFTER, case.number, 0))
    motion = ambient_response(case.response.modes, ground)
    motion[..., :onset] = ambient_response(healthy_modes(case.temperature), ground)[..., :onset]
    motion[..., onset:end] += shaking
    motion[1:, :, end:] += _ringing(case.response, motion.shape[-1] - end)
    return frame_record(case.name, building, motion)


def _ringing(response, samples):
    """What is left of the free vibration when the nonlinear run stops."""
    modes = response.modes
    velocity, acceleration = np.tensordot(response.last_motion * MASSES, modes.shapes, ((1, 2), (1, 2)))
    circular = 2 * np.pi * modes.frequencies
    poles = circular * (-DAMPING + 1j * np.sqrt(1 - DAMPING**2))
    start = acceleration + 1j * (circular**2 * velocity - poles.real * acceleration) / poles.imag
    modal = (start[:, None] * np.exp(np.outer(poles, np.arange(1, samples + 1) / SAMPLE_RATE))).real
    return np.tensordot(modes.shapes[..., :2], modal, (0, 0))
