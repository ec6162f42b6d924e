"""A column's heading: its name, apart from its units."""

import re
from dataclasses import dataclass
from functools import lru_cache

from afterquake.readers.units import quantity, standard_units


@dataclass(frozen=True)
class Heading:
    name: str = ""
    units: str | None = None
    whole: str = ""


def split_headings(texts: list[str]) -> list[Heading]:
    """Each name apart from its units: "F1 (g)", "F1 [m/s2]", "time/ms", "F1 in gal", "acc_mps2"."""
    headings = [_split_heading(" ".join(text.split())) for text in texts]
    # "floor_g" may be the ground floor: a bare g counts only if several channels carry it, or it follows "acc".
    doubtful = [one for one in headings if re.search(r"[_ ]g$", one.whole, re.I) and one.name == one.whole]
    few = 2 * len(doubtful) < sum(one.units is None for one in headings)
    if few if len(doubtful) != 1 else not re.search("acc", doubtful[0].name, re.I):
        return [Heading(one.name, None, one.whole) if one in doubtful else one for one in headings]
    return headings


@lru_cache(maxsize=1024)
def _split_heading(text: str) -> Heading:
    if text.endswith("(+)"):  # the positive direction, as in "N(+)"
        return Heading(text.removesuffix("(+)").strip(), None, text)
    for pattern in (r"(.*?)[ _]*[(\[{\uff08] ?(?:in )?([^(\[{]+)[)\]}\uff09]", r"(.+?)(?: in |, ?| / ?)(.+)"):
        if (found := re.fullmatch(pattern, text)) and standard_units(found[2]):
            if found[2] in "NSHMCK" and not re.search(r"time|zeit|^t$|temp|force|load", found[1], re.I):
                break  # "Roof (N)" is on the north side
            return Heading(found[1] or text, found[2], text)
    if found := re.fullmatch(r"(?i:time(?:stamp)?)([MmUuNn][Ss])", text):
        return Heading(text, found[1], text)
    # Without brackets the suffix stays part of the name, and only unmistakable units count.
    for found in re.finditer(r"[_ /]", text):
        suffix = text[found.end() :]
        if quantity(suffix) == "acceleration" or standard_units(suffix) in ("counts", "mv", "degc"):
            return Heading(text, suffix, text)
        if quantity(suffix) == "time" and re.search("time|^t$|elapsed|zeit", text[: found.start()], re.I):
            return Heading(text, suffix, text)
    return Heading(text, None, text)
