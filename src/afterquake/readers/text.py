"""Bytes as text."""

from afterquake.errors import InputError


def decode(data: bytes) -> str:
    if data.isascii() and b"\0" not in data:  # nothing to detect, and the import is on the start-up path
        return data.decode()
    from charset_normalizer import from_bytes

    # Unrestricted, it misreads the accents of a file that is mostly digits.
    encodings = ["utf_16", "utf_16_le", "utf_16_be"] if b"\0" in data else ["utf_8", "cp1252", "latin_1"]
    best = from_bytes(data, cp_isolation=encodings, threshold=1.0).best()
    if best is None:
        raise InputError("it is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    return str(best).lstrip("\ufeff")
