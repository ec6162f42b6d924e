"""The one mapping from channel names to SeedLink streams, which `replay` and `watch` share."""

import base64
import hashlib
import re
from typing import Literal, NamedTuple

from afterquake.core.building import Building
from afterquake.errors import InputError
from afterquake.readers.seed_codes import other_instrument

SEED_NAME = re.compile(r"([A-Z0-9]{1,2})\.([A-Z0-9]{1,5})\.([A-Z0-9]{0,2})\.([A-Z0-9]{3})")

# SeedLink has no units: whole numbers are counts, and others are plain numbers that the building file explains.
# A replay says among its capabilities what it sends, as FORM:si. Unscaled is m/s2 but for the sensors' `scale`.
FORM = "AFTERQUAKE-SAMPLES"
Form = Literal["counts", "plain", "unscaled", "si"]


class Stream(NamedTuple):
    network: str
    station: str
    location: str
    channel: str

    @property
    def source_id(self) -> str:
        return f"FDSN:{self.network}_{self.station}_{self.location}_{'_'.join(self.channel)}"


def stream_of(channel: str) -> Stream:
    """A SEED name stands for itself. Any other becomes a station of the test network XX, named by its hash."""
    if match := SEED_NAME.fullmatch(channel):
        return Stream(*match.groups())
    digest = base64.b32encode(hashlib.sha256(channel.encode()).digest()).decode()
    return Stream("XX", digest[:5], digest[5:7], "HN1")


def check_accelerometers(building: Building) -> None:
    """A SeedLink stream states no units, so its code is all that tells a geophone from an accelerometer."""
    for sensor in building.sensors:
        if why := other_instrument(".".join(stream_of(sensor.channel))):
            raise InputError(
                f"{building.name}: channel {sensor.channel!r} is not an acceleration: {why}. List accelerometers only."
            )
