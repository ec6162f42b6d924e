"""What the study found, as numbers and as text."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from afterquake.core.arrays import Booleans, Floats
from afterquake.studies import QUICK_RUN
from afterquake.studies.kim_song.default_method import BASELINES
from afterquake.studies.kim_song.loads import DAMAGED
from afterquake.studies.kim_song.offline import Database
from afterquake.studies.kim_song.online import READINGS, REFERENCES
from afterquake.studies.kim_song.paper import COLUMNS, STOREYS, Case

# The tables that are printed whole.
SHOWN = {
    "paper": "The paper",
    "published/separate": "Ours, as published",
    "like-latent/separate": "Ours, reference among like loads",
    "like-latent/joint": "Ours, columns read together",
    "default/ordinary": "The default method",
}
LABELS = (
    {"paper": "The paper"}
    | {
        f"{ref}/{way}": f"{how.capitalize()}; {what}"
        for way, how in READINGS.items()
        for ref, what in REFERENCES.items()
    }
    | {f"default/{name}": f"The default method; {what}" for name, what in BASELINES.items()}
)


def table_of(losses: Floats, truth: Floats) -> dict[str, Any]:
    """Losses by storey, from the first up, and how far they are from the truth."""
    healthy = losses[truth == 0]
    return {
        "losses": losses.reshape(STOREYS, -1).tolist(),
        "mean_absolute_error": float(np.abs(losses - truth).mean()),
        "worst_healthy": float(healthy.max()),
        "healthy_above_20_percent": int((healthy > 0.2).sum()),
        "damaged_on_top": bool(losses[truth > 0].min() > healthy.max()),
        "highest": COLUMNS[losses.argmax()],
    }


@dataclass(frozen=True, eq=False)
class CaseResult:
    case: Case
    times: Floats
    shaken: Booleans
    histories: dict[tuple[str, str], Floats]  # by reference and reading
    default: dict[str, Floats]  # the default method's mean losses, by baseline

    @cached_property
    def tables(self) -> dict[str, dict[str, Any]]:
        means = (
            {"paper": self.case.published}
            | {"/".join(key): losses.mean(axis=0) for key, losses in self.histories.items()}
            | {f"default/{name}": losses for name, losses in self.default.items()}
        )
        return {name: table_of(means[name], self.case.truth) for name in LABELS}


@dataclass(frozen=True, eq=False)
class Results:
    database: Database
    cases: tuple[CaseResult, ...]
    loads: dict[str, Floats]
    stand_ins: tuple[str, ...]  # the earthquakes that were synthetic
    page: Path
    quick: bool = False

    @property
    def run_name(self) -> str:
        """For the title of each table."""
        return " (quick run)" * self.quick

    def to_dict(self) -> dict[str, Any]:
        database, truth = self.database, 0.5 * np.isin(COLUMNS, DAMAGED)
        return {
            "study": "kim-song",
            "quick": self.quick,
            "motions": database.campaign.runs,
            "windows": len(database.modes),
            "epochs": len(database.networks["published"]["history"]),
            "synthetic_stand_ins": list(self.stand_ins),
            "networks": {name: database.diagnosis(name) for name in database.networks},
            "cases": [
                {"table": one.case.table, "earthquake": one.case.earthquake, "damaged": list(one.case.damaged)}
                | {"tables": one.tables}
                for one in self.cases
            ],
            "load_experiment": {
                name: table_of(losses, truth) | {"damaged_column": float(losses[truth > 0][0])}
                for name, losses in self.loads.items()
            },
            "page": str(self.page),
        }

    def text(self) -> str:
        found = self.to_dict()
        lines = [f"Kim & Song (2022): {found['motions']:,} motions, {found['epochs']} epochs. Losses are in percent."]
        lines += [QUICK_RUN] * self.quick
        lines += [f"A synthetic motion stands in for {name}." for name in self.stand_ins]
        for result in self.cases:
            lines += ["", result.case.title + self.run_name, *_side_by_side(result)]
        lines += ["", f"Mean absolute error in points{self.run_name}; * where the damaged columns are the highest"]
        lines.append(
            "Reading; healthy reference".ljust(66) + "".join(f"  Table {result.case.table}" for result in self.cases)
        )
        for name, label in LABELS.items():
            tables = [result.tables[name] for result in self.cases]
            cells = (
                f"{100 * one['mean_absolute_error']:8.1f}{'*' if one['damaged_on_top'] else ' '}" for one in tables
            )
            lines.append(f"{label:66}{''.join(cells)}")
        lines.append("")
        for name, network in found["networks"].items():
            lines.append(
                f"Network, {name}: {network['active_units']} of 3 latent units active; reconstruction error "
                f"{network['error_over_mean_matrix']:.2f} of the mean matrix's; "
                f"trained in {network['training_seconds']:.0f} s on {network['device']}."
            )
        for name, table in found["load_experiment"].items():
            lines.append(
                f"C5-5 at 50%, {name} load: it reads {100 * table['damaged_column']:.0f}; "
                f"mean absolute error {100 * table['mean_absolute_error']:.1f}."
            )
        return "\n".join([*lines, "", f"Histories, loss curves and the latent space: {self.page}"])


def _side_by_side(result: CaseResult) -> list[str]:
    """Three tables to a row, the damaged columns in brackets."""
    damaged, lines = result.case.truth.reshape(STOREYS, -1) > 0, []
    for names in (list(SHOWN)[:3], list(SHOWN)[3:]):
        lines.append(" " * 10 + "".join(f"{SHOWN[name]:34}" for name in names).rstrip())
        numbers = "".join(f" {line + 1:2}  " for line in range(damaged.shape[1]))
        lines.append("Line      " + "    ".join([numbers] * len(names)).rstrip())
        for storey in range(STOREYS):
            rows = (zip(result.tables[name]["losses"][storey], damaged[storey], strict=True) for name in names)
            cells = ("".join(f"[{100 * x:2.0f}] " if hit else f" {100 * x:2.0f}  " for x, hit in row) for row in rows)
            lines.append(f"Storey {storey + 1}  " + "    ".join(cells).rstrip())
    return lines
