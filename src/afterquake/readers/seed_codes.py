"""What a SEED channel code says of its instrument."""

import re

# NET.STA.LOC.CHA, where CHA is a band, an instrument and an orientation.
_NAME = r"[^.]*\.[^.]*\.[^.]*\.[JFGDCESHBMLVU]([A-Z])[A-Z0-9]"
_INSTRUMENTS = {"H": "a seismometer or geophone", "L": "a low-gain seismometer", "P": "a geophone"}


def other_instrument(name: str) -> str | None:
    """Why a channel of this name is no accelerometer's, if it is a SEED name that says so."""
    code = re.fullmatch(_NAME, name.upper())
    if not code or code[1] == "N":
        return None
    what = f"{_INSTRUMENTS[code[1]]}, which measures velocity" if code[1] in _INSTRUMENTS else "another instrument"
    return f"its SEED instrument code, {code[1]}, is that of {what} (an accelerometer's is N, as in HNE)"
