"""Fitting users' names, of any length and script, into a drawing."""

import unicodedata
from collections.abc import Iterable, Iterator

# Widths in ems. They err on the wide side, since the reader's font is not known.
WIDE, CAPITAL, OTHER = 1.02, 0.72, 0.58


def text_width(text: str) -> float:
    """About how wide the text is, in ems."""
    return sum(map(_letter_width, text))


def wrapped(text: str, width: float) -> list[str]:
    """The whole text in lines of at most `width` ems, broken at spaces where it has them."""
    lines: list[str] = []
    for word in text.split():
        if lines and text_width(f"{lines[-1]} {word}") <= width:
            lines[-1] += f" {word}"
        else:
            lines += _pieces(word, width)
    return lines


def apart(spans: Iterable[tuple[float, float]]) -> Iterator[bool]:
    """For each label's top and bottom, whether it is clear of those kept before it. Give the most important first."""
    kept: list[tuple[float, float]] = []
    for top, bottom in spans:
        if clear := all(bottom <= other_top or top >= other_bottom for other_top, other_bottom in kept):
            kept.append((top, bottom))
        yield clear


def _pieces(word: str, width: float) -> list[str]:
    pieces = [""]
    for letter in word:
        if _letter_width(letter) and text_width(pieces[-1] + letter) > width:
            pieces.append("")
        pieces[-1] += letter
    return pieces


def _letter_width(letter: str) -> float:
    if unicodedata.category(letter) in ("Mn", "Me", "Cf"):
        return 0.0
    if unicodedata.east_asian_width(letter) in "WF" or letter in "WMЖШЩ@":
        return WIDE
    return CAPITAL if letter.isupper() or not letter.isascii() else OTHER
