"""Which of an export's tables is which."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from afterquake.core.arrays import Floats, Strings
from afterquake.errors import InputError
from afterquake.readers.model.plain_table import HEADINGS
from afterquake.readers.model.sheets import Sheet
from afterquake.readers.model.units import LENGTH

# Each table's title in ETABS, and the columns that show it, or a table that may stand in for it: the best first.
_TABLES = {
    "periods": ("Modal Periods And Frequencies", "mode period circfreq", "mode period"),
    "ratios": ("Modal Participating Mass Ratios", "mode ux uy rz sumux"),
    "masses": (
        "Mass Summary by Diaphragm",
        "floor mass inertia",
        "floor ux rz x y -case -mode -diaphragm",  # Assembled Joint Masses
        "floor diaphragm mass",  # Centers Of Mass And Rigidity
        "floor ux uy uz -rz -case",  # Mass Summary by Story
    ),
    "diaphragm_shapes": ("Diaphragm Center Of Mass Displacements", "floor diaphragm ux uy rz"),
    "joint_shapes": ("Joint Displacements", "floor joint case ux uy rz -diaphragm", "floor label case ux uy rz"),
    "joints": ("Point Object Connectivity", "joint x y z -case -ux", "label x y -case -ux"),
    "storeys": ("Story Definitions", "name height masterstory", "name height -material -shape -type"),
    "base": ("Tower and Base Story Definitions", "bsname bselev"),
}


@dataclass(frozen=True)
class Tables:
    """Those of results hold only the rows of one modal case."""

    periods: Sheet | None
    ratios: Sheet | None
    masses: Sheet | None
    diaphragm_shapes: Sheet | None
    joint_shapes: Sheet | None
    joints: Sheet | None
    storeys: Sheet | None
    base: Sheet | None

    @classmethod
    def among(cls, sheets: list[Sheet]) -> Self:
        found = {
            name: next((sheet for columns in signs for sheet in sheets if _shows(sheet, columns)), None)
            for name, (_, *signs) in _TABLES.items()
        }
        if not any(found.values()):
            raise InputError(
                f"it holds no model. Give a table headed {','.join(HEADINGS)}, or ETABS's tables {titled('periods')}, "
                f"{titled('diaphragm_shapes')}, {titled('masses')} and {titled('storeys')}."
            )
        results = ("diaphragm_shapes", "joint_shapes", "periods", "ratios")
        modal = {name: rows for name in results if (sheet := found[name]) and len((rows := _modal(sheet)).lines)}
        cases = [set(_cases(sheet)) for sheet in modal.values() if sheet.has("case")]
        case = min(set.intersection(*cases) or cases[0], key=lambda one: (one != "modal", one)) if cases else ""
        for name, sheet in modal.items():
            modal[name] = sheet.where(_cases(sheet) == case) if sheet.has("case") else sheet
            if not len(modal[name].lines):
                raise InputError(
                    f"its {titled(name)} lacks the case {str(case)!r}. Export all tables for one modal case."
                )
        return cls(**found | {name: modal.get(name) for name in results})


def titled(table: str) -> str:
    return f'"{_TABLES[table][0]}"'


def points_of(sheet: Sheet, *keys: str) -> Floats:
    return np.column_stack([sheet.numbers(key, LENGTH) for key in keys])


def _cases(sheet: Sheet) -> Strings:
    return np.char.lower(sheet.text("case").astype(str))


def _shows(sheet: Sheet, columns: str) -> bool:
    return all(sheet.has(key.lstrip("-")) != key.startswith("-") for key in columns.split())


def _modal(sheet: Sheet) -> Sheet:
    """The rows of modes, where static cases share the table. Up to ETABS 2016 a mode is a case, such as "Modal 3"."""
    if sheet.has("mode"):
        return sheet.where(sheet.text("steptype") == "Mode") if sheet.has("steptype") else sheet
    cases = _cases(sheet) if sheet.has("case") else np.full(len(sheet.lines), "")
    case, _, mode = np.char.rpartition(cases, " ").T
    split = replace(sheet, keys=("case", "mode", *sheet.keys), cells=np.column_stack([case, mode, sheet.cells]))
    return split.where(np.char.isdigit(mode) & (np.char.find(case, "mod") >= 0))
