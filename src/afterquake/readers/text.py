"""Bytes as text."""

from charset_normalizer import from_bytes

from afterquake.errors import InputError

# Unrestricted, the library misreads the accents of a file that is mostly digits.
ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252", "latin_1"]


def decode(data: bytes) -> str:
    if (best := from_bytes(data, cp_isolation=ENCODINGS, threshold=1.0).best()) is None:
        raise InputError("it is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    return str(best).lstrip("\ufeff")


def with_newlines(text: str) -> str:
    """Whatever system's line ends it had."""
    return text.replace("\r\n", "\n").replace("\r", "\n")
