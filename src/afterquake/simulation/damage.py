"""Damage by name: a member such as C3-1 or B2-1, or a storey such as S2 or S2x."""

from collections.abc import Iterable, Mapping

import numpy as np

from afterquake.core.model import Model, Part
from afterquake.errors import InputError

Damage = Mapping[str, float] | Iterable[str] | str
EXAMPLE = "as in C3-1=0.5 for a column that has lost half of its stiffness"


def parse_damage(damage: Damage | None) -> dict[str, float]:
    """Losses by name, from a mapping or from `NAME=LOSS` texts."""
    if isinstance(damage, Mapping):
        texts = [f"{name}={loss}" for name, loss in damage.items()]
    else:
        texts = [item for text in ([damage] if isinstance(damage, str) else damage or ()) for item in text.split(",")]
    losses: dict[str, float] = {}
    for text in texts:
        name, _, number = (side.strip() for side in text.partition("="))
        try:
            loss = float(number)
        except ValueError:
            raise InputError(f"The damage {text!r} is not NAME=LOSS. Write it {EXAMPLE}.") from None
        if not 0 <= loss < 1:
            raise InputError(f"The damage {text!r} needs a loss from 0 to below 1, {EXAMPLE}.")
        name = name.capitalize()
        if name in losses:
            raise InputError(f"The damage names {name} twice. Give it once.")
        losses[name] = loss
    return losses


def damaged(model: Model, losses: Mapping[str, float]) -> Model:
    """The model with those shares of stiffness lost. A part that two names cover suffers both."""
    for name in losses:
        if not any(name in _names(part) for part in model.parts):
            raise InputError(f"The building has no {name} to damage. It has {_choices(model.parts)}.")
    return model.scaled(np.array([np.prod([1 - losses.get(name, 0) for name in _names(part)]) for part in model.parts]))


def _names(part: Part) -> set[str]:
    storey = () if part.kind == "beam" else (f"S{part.storey}", f"S{part.storey}{part.direction}")
    return {part.name, *storey}


def _choices(parts: tuple[Part, ...]) -> str:
    directions = " or ".join(sorted({f"S1{part.direction}" for part in parts}))
    choices = [f"storeys S1 to S{max(part.storey for part in parts)} (in one measured direction: {directions})"]
    for kind in ("column", "beam"):
        if names := [part.name for part in parts if part.kind == kind]:
            choices.append(f"{kind}s {names[0]} to {names[-1]}")
    return ", ".join(choices) + ("" if len(choices) > 1 else "; members need a [frame] in the building file")
