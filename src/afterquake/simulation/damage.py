"""Damage by name: a storey, one direction or side of it, a line of resistance, a member or the foundation."""

import re
from collections.abc import Iterable, Mapping

import numpy as np

from afterquake.core.model import Model, Part
from afterquake.errors import InputError

Damage = Mapping[str, float] | Iterable[str] | str
EXAMPLE = "as in S2=0.5 for a second storey that has lost half of its stiffness"


def parse_damage(damage: Damage | None) -> dict[str, float]:
    """Losses by name, from a mapping or from `NAME=LOSS` texts, which commas may join."""
    if isinstance(damage, Mapping):
        texts = [f"{name}={loss}" for name, loss in damage.items()]
    else:
        # Only a comma that follows a loss parts two texts: a line's name may hold one too.
        given = [damage] if isinstance(damage, str) else damage or ()
        texts = [item for text in given for item in re.sub(r"(=[^,=]*),", r"\1\n", text).split("\n")]
    losses: dict[str, float] = {}
    for text in texts:
        name, _, number = (side.strip() for side in text.rpartition("="))
        try:
            loss = float(number if name else "")
        except ValueError:
            raise InputError(f"The damage {text!r} is not NAME=LOSS. Write it {EXAMPLE}.") from None
        if not 0 <= loss < 1:
            raise InputError(f"The damage {text!r} needs a loss from 0 to below 1, {EXAMPLE}.")
        if _key(name) in map(_key, losses):
            raise InputError(f"The damage names {name} twice. Give it once.")
        losses[name] = loss
    return losses


def damaged(model: Model, losses: Mapping[str, float]) -> Model:
    """The model with some of its stiffness lost.

    Parameters
    ----------
    model : Model
    losses : mapping
        The share lost, by name. A part that two names cover suffers both.
    """
    names, kept = [set(map(_key, _names(part))) for part in model.parts], np.ones(len(model.parts))
    for name, loss in losses.items():
        struck = np.array([_key(name) in own for own in names])
        if not struck.any():
            raise InputError(f"The building has no {name} to damage. It has {_choices(model.parts)}.")
        kept[struck] *= 1 - loss
    return model.scaled(kept)


def _key(name: str) -> str:
    return "".join(name.casefold().split())


def _names(part: Part) -> list[str]:
    """A storey's loss is that of its walls, braces and columns. Its beams keep their stiffness."""
    storey = f"S{part.storey}"
    if part.storey == 0:
        return ["foundation", storey, storey + part.direction]
    if part.kind == "beam" or part.action in ("restraint", "overturning"):
        return [part.name] * bool(part.span)
    own = part.name if part.span else f"{part.line}:{part.storey}"
    return [own, storey, storey + part.direction, storey + part.direction + (part.side or "")]


def _choices(parts: tuple[Part, ...]) -> str:
    directions = sorted({f"S1{part.direction}" for part in parts if part.direction != "twist"})
    choices = [
        f"storeys S1 to S{max(part.storey for part in parts)}",
        f"their measured directions ({' or '.join(directions)})",
    ]
    if sides := sorted({f"S1{part.direction}{part.side}" for part in parts if part.side}):
        choices.append(f"their sides ({' or '.join(sides)})")
    ranges: dict[str, list[str]] = {}
    for part in parts:
        if part.span or part.name == f"{part.line}:{part.storey}":
            ranges.setdefault(f"{part.kind}s" if part.span else f"the line {part.line},", []).append(part.name)
    choices += [f"{label} {names[0]} to {names[-1]}" for label, names in ranges.items()]
    choices += ["the foundation"] * any(part.storey == 0 for part in parts)
    return "; ".join(choices) + (
        "" if ranges else ". Members need a [frame] in the building file, and named lines need [[lateral]]"
    )
