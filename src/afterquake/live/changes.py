"""What one earthquake changed, and what has changed since the baseline."""

import math

from afterquake.store.contents import Json

SAME_MODE = 0.01  # two modes are one if their healthy frequencies agree to this share


def is_comparable(assessment: Json) -> bool:
    return assessment["score"] is not None and bool(assessment["modes"] or assessment["storeys"])


def event_change(before: Json | None, after: Json, has_baseline: bool) -> Json:
    """`own` is against the assessment `before` the event, and `total` against the baseline; None if unknown.

    With no baseline an assessment already compares the record's end with its start, and there is no total.
    """

    def shares(now: float, earlier: float | None, sign: int) -> Json:
        if not has_baseline:
            return {"own": now, "total": None}
        kept = None if earlier is None else 1 + sign * earlier
        return {"own": sign * ((1 + sign * now) / kept - 1) if kept else None, "total": now}

    earlier_modes = [mode for mode in before["modes"] if mode["change"] is not None] if before else []
    earlier_losses = {_place(storey): storey["loss"] for storey in before["storeys"]} if before else {}
    # A quiet window may have been stored without its losses, which were all nothing.
    unlisted = 0.0 if before and not earlier_losses and before.get("verdict") == "no-damage-found" else None
    modes = []
    for mode in after["modes"]:
        if mode["change"] is not None:
            healthy = healthy_frequency(mode)
            same = min(earlier_modes, key=lambda other: abs(healthy_frequency(other) - healthy), default=None)
            found = same is not None and math.isclose(healthy_frequency(same), healthy, rel_tol=SAME_MODE)
            earlier = same["change"] if same and found else None
            modes.append({"frequency": mode["frequency"], **shares(mode["change"], earlier, 1)})
    storeys = [
        dict(zip(("storey", "through", "direction"), _place(storey), strict=True))
        | shares(storey["loss"], earlier_losses.get(_place(storey), unlisted), -1)
        for storey in after["storeys"]
    ]
    return {"modes": modes, "storeys": storeys}


def healthy_frequency(mode: Json) -> float:
    return mode["frequency"] / (1 + mode["change"])


def _place(storey: Json) -> tuple[int, int, str]:
    return storey["storey"], storey["through"], storey["direction"]
