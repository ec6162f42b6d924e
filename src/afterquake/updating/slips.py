"""The usual slips between a building file and the engineer's model, each mended so that it can be tried."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from afterquake.core.building import Axis, Building
from afterquake.core.mode import Mode

Slip = tuple[str, Building, Sequence[Mode]]  # what to say of it, and the building and its modes once it is mended
_OTHER: dict[Axis, Axis] = {"x": "y", "y": "x", "z": "z"}


def exchanges(building: Building, modes: Sequence[Mode]) -> Iterator[Slip]:
    """The sensors and their modes in the model's axes, if those are turned. So the model need not be fitted again."""
    for sign in (1, -1):
        sensors = tuple(
            replace(
                one, axis=_OTHER[one.axis], position=one.position and (sign * one.position[1], -sign * one.position[0])
            )
            for one in building.sensors
        )
        signs = np.array([{"x": -sign, "y": sign, "z": 1}[one.axis] for one in building.sensors])
        turned = [replace(mode, shape=mode.shape * signs) if mode.shape.size else mode for mode in modes]
        words = f"Its x and y seem to be exchanged. If so, turn it by {90 * sign} degrees with model_angle."
        yield words, replace(building, sensors=sensors, lateral=(), outline=None), turned


def storeys_out(building: Building, modes: Sequence[Mode]) -> Iterator[Slip]:
    """The sensors between the base and the roof, a floor higher and a floor lower."""
    for shift, way in ((1, "higher"), (-1, "lower")):
        sensors = tuple(
            replace(one, floor=max(one.floor + shift, 1)) if 0 < one.floor < building.storeys else one
            for one in building.sensors
        )
        if sensors != building.sensors:
            words = f"It seems a storey out: it would fit if the sensors between base and roof were one floor {way}."
            yield f"{words} Check how both files count their floors.", replace(building, sensors=sensors), modes
