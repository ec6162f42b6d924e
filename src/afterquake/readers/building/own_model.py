"""The building file's `model`: turned to the building's axes, and held against its storeys."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from afterquake.core.building import Building
from afterquake.core.imported_model import ImportedModel
from afterquake.core.inputs import InputFile
from afterquake.errors import InputError

HEIGHT_TOLERANCE, MASS_TOLERANCE = 0.1, 0.3


def stated_model(path: Path, angle: float) -> ImportedModel:
    """`angle` is in degrees from the building's x to the model's, anticlockwise from above."""
    from afterquake.readers.model_file import read_model

    model = read_model(path)
    if not model.modes:
        raise InputError(f"the model {path.name} cannot be used. {' '.join(model.notes)} Or remove `model`.")
    files = sorted(each for each in path.iterdir() if each.is_file()) if path.is_dir() else [path]
    return replace(model.turned(angle), files=tuple(map(InputFile.of, files)))


def with_model(building: Building, model: ImportedModel) -> Building:
    """The model gives the heights and names that the file lacks. One with other storeys is set aside.

    Its masses stay its own while its shapes can test them, so that nothing of a wrong model is left.
    """
    why = _why_other_storeys(building, model)
    if why or building.frame:
        note = f"{why}, so it is not used. Both must count the storeys from the same base."
        note = note if why else "It is not used, since the [frame] is a model too. Remove one of them."
        return replace(building, model=ImportedModel(model.source, notes=(note,), files=model.files))
    notes = [
        _difference("storey", "is {:.3g} m high", model.heights, building.storey_heights, HEIGHT_TOLERANCE),
        _difference("floor", "has {:.3g} kg", model.masses, building.floor_masses, MASS_TOLERANCE),
    ]
    return replace(
        building,
        model=replace(model, notes=(*model.notes, *filter(None, notes))),
        floor_masses=building.floor_masses or (None if any(mode.shape for mode in model.modes) else model.masses),
        storey_heights=building.storey_heights or model.heights,
        floor_names=building.floor_names or (model.floor_names and ("Base", *model.floor_names)),
    )


def _why_other_storeys(building: Building, model: ImportedModel) -> str | None:
    if model.storeys not in (None, building.storeys):
        return f"It has {model.storeys} storeys and the building file has {building.storeys}"
    ours = building.floor_names or ()
    for floor, name in enumerate(model.floor_names or (), 1):
        if name in ours and ours.index(name) != floor:
            return (
                f"It is a storey out: {name!r} is its floor {floor}, and the building file's floor {ours.index(name)}"
            )
    return None


def _difference(
    owner: str, words: str, its: tuple[float, ...] | None, ours: tuple[float, ...] | None, tolerance: float
) -> str | None:
    if not its or not ours or (apart := abs(np.log(np.divide(its, ours)))).max() < tolerance:
        return None
    worst = apart.argmax()
    return f"Its {owner} {worst + 1} {words.format(its[worst])}, but the building file's {words.format(ours[worst])}."
