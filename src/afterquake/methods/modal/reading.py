"""The method's features: a table of modes for each stretch of a window, with its errors."""

from dataclasses import dataclass

import numpy as np

from afterquake.core.arrays import Booleans, Floats
from afterquake.core.evidence import Observation
from afterquake.core.window import Window
from afterquake.errors import CannotSay
from afterquake.oma.tracking.shapes import MOST_DIRECTIONS

SPREAD_COLUMNS = MOST_DIRECTIONS + 3


@dataclass(frozen=True, eq=False)
class Reading:
    """One stretch. A row of `table` is a mode's log frequency and shape; NaN where unknown."""

    table: Floats
    spread: Floats
    shape_sd: Floats
    damping: Floats
    from_ground: Booleans
    amplitude: float
    shaken: bool
    earthquake_amplitude: float  # of the earthquake in the same window; zero without one
    time: float | None
    temperature: float | None
    misfit: Floats
    after_fall: bool  # the stretch was chosen because its frequencies looked lower

    @property
    def frequency_variances(self) -> Floats:
        return self.spread[:, 0, 0] ** 2

    def aligned(self, like: Floats, used: Booleans) -> tuple[Floats, Floats, Floats]:
        """The table with unit shapes over the sensors `used`, signed as `like`; its spread; and its entries' own
        variances beside that."""
        shapes = np.where(used, self.table[:, 1:], 0)
        lengths = np.linalg.norm(shapes, axis=1, keepdims=True)
        scales = used * np.where((shapes * like).sum(1, keepdims=True) < 0, -1, 1) / np.maximum(lengths, 1e-30)
        factors = np.column_stack([np.ones(len(shapes)), scales])
        floor = np.column_stack([np.zeros(len(shapes)), scales * self.shape_sd[:, None]]) ** 2
        return np.column_stack([self.table[:, 0], shapes * scales]), self.spread * factors[:, :, None], floor


def covariance_of(spread: Floats, variances: Floats) -> Floats:
    """Of each row of a table."""
    covariance = spread @ spread.mT
    np.einsum("mee->me", covariance)[:] += variances
    return covariance


def observe(window: Window) -> Observation:
    if not any(any(segment.modes) for segment in window.segments):
        raise CannotSay(
            "None of the building's modes shows in this record: it is too short, too quiet for these sensors, or "
            "the building has changed beyond recognition. A longer record, or an inspection, would settle it."
        )
    size = len(window.segments), len(window.modes)
    entries = 1 + len(window.building.sensors)
    table = np.full((*size, entries), np.nan)
    spread = np.zeros((*size, entries, min(SPREAD_COLUMNS, entries + 2)), np.float32)
    shape_sd, damping, from_ground = np.zeros(size), np.zeros(size), np.zeros(size, bool)
    for stretch, segment in enumerate(window.segments):
        for row, mode in enumerate(segment.modes):
            if mode:
                at = stretch, row
                table[at] = np.append(np.log(mode.frequency), mode.shape)
                spread[stretch, row, :, : mode.spread.shape[1]] = mode.spread
                shape_sd[at], damping[at], from_ground[at] = mode.shape_sd, mode.damping, mode.from_ground
    stretches = {
        "amplitude": np.array([segment.amplitude for segment in window.segments]),
        "shaken": np.array([segment.shaken for segment in window.segments]),
        "after_fall": np.array(window.changed_at is not None and not window.segments[0].shaken),
        "misfit": np.array([[mode.misfit if mode else 1.0 for mode in each.modes] for each in window.segments]),
    }
    return window.observation(
        table, {"spread": spread, "shape_sd": shape_sd, "damping": damping, "from_ground": from_ground, **stretches}
    )


def readings_of(observation: Observation) -> list[Reading]:
    details = observation.details
    earthquake = float((details["amplitude"] * details["shaken"]).max())
    return [
        Reading(
            table,
            details["spread"][n].astype(float),
            details["shape_sd"][n],
            details["damping"][n],
            details["from_ground"][n],
            float(details["amplitude"][n]),
            bool(details["shaken"][n]),
            earthquake,
            observation.time,
            observation.temperature,
            details["misfit"][n],
            n == 0 and bool(details["after_fall"]),
        )
        for n, table in enumerate(observation.features)
        if np.isfinite(table).any()
    ]


def frequencies(observation: Observation) -> Floats:
    return np.exp(observation.features[0, :, 0])
