"""What the study found, as JSON and as text."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from afterquake.core.arrays import Booleans
from afterquake.studies import QUICK_RUN
from afterquake.studies.eltouny_liang.cases import DRIFT_LIMIT, Case
from afterquake.studies.eltouny_liang.detection import PAPER, PAPERS_BEST, Metrics, Outcome, counted

HEADINGS = ("Detector", "Components", "Missed", "False alarms", "Accuracy", "Recall", "Precision", "F1", "AUC")


@dataclass(frozen=True, eq=False)
class Results:
    motions: str
    weather: str
    hours: float
    cases: list[Case]
    unfinished: list[Case]
    outcomes: list[Outcome]
    page: Path
    quick: bool = False

    @property
    def damaged(self) -> Booleans:
        return np.array([case.damaged for case in self.cases])

    @property
    def headline(self) -> Outcome:
        return next(one for one in self.outcomes if (one.detector, one.components) == ("KDME", PAPERS_BEST))

    @property
    def scales(self) -> list[float]:
        return list(dict.fromkeys(case.scale for case in self.cases))

    def summary(self) -> list[str]:
        damaged, scales = int(self.damaged.sum()), " and ".join(f"{scale:g}" for scale in self.scales)
        retried = sum(case.response.retried_steps > 0 for case in self.cases + self.unfinished)
        names = ", ".join(f"{case.name} at {case.scale:g}" for case in self.unfinished)
        return [
            *[QUICK_RUN] * self.quick,
            f"{self.hours:g} healthy hours, with temperatures from {self.weather}.",
            f"{len(self.cases)} earthquakes from {self.motions}, scaled by {scales}: {damaged} passed "
            f"{DRIFT_LIMIT:.1%} drift and {len(self.cases) - damaged} did not (the paper has 78 and 22).",
            f"{retried} runs needed smaller steps; {len(self.unfinished)} did not finish"
            + (f" and are left out ({names})." if names else "."),
        ]

    def tables(self) -> dict[str, list[tuple[str, ...]]]:
        """Rows under HEADINGS, by title."""
        ours = [_row(one.detector, one.components, one.metrics(self.damaged)) for one in self.outcomes]
        damaged, cases = int(self.damaged.sum()), len(self.cases)
        beside = [
            (_row("Paper", components, metrics), ("Ours", *row[1:]))
            for (components, metrics), row in zip(PAPER.items(), (row for row in ours if row[0] == "KDME"), strict=True)
        ]
        run = " (quick run)" * self.quick
        return {
            f"The paper's Table 1, and ours{run}": [row for pair in beside for row in pair],
            f"Other detectors on the same features{run}": [
                *(row for row in ours if row[1] == str(PAPERS_BEST)),
                _row("Always damaged", "-", counted(damaged, cases, 0, cases - damaged)),
            ],
        }

    def text(self) -> str:
        lines = ["Eltouny & Liang (2020): a three-storey concrete frame", *self.summary()]
        for title, rows in self.tables().items():
            lines += ["", title]
            for name, *cells in (HEADINGS, *rows):
                padded = (cell.rjust(max(len(heading), 5)) for cell, heading in zip(cells, HEADINGS[1:], strict=True))
                lines.append(f"{name:<15}{'  '.join(padded)}")
        return "\n".join([*lines, "", f"Joint density against drift: {self.page}"])

    def to_dict(self) -> dict[str, Any]:
        return {
            "study": "eltouny-liang",
            "quick": self.quick,
            "motions": self.motions,
            "temperatures": self.weather,
            "healthy_hours": self.hours,
            "scales": self.scales,
            "damaged": int(self.damaged.sum()),
            "undamaged": int((~self.damaged).sum()),
            "unfinished": [_case(case) for case in self.unfinished],
            "paper": [{"components": components, **asdict(metrics)} for components, metrics in PAPER.items()],
            "ours": [
                {"detector": one.detector, "components": one.components, "threshold": one.threshold}
                | asdict(one.metrics(self.damaged))
                for one in self.outcomes
            ],
            "cases": [
                _case(case) | {"frequencies": case.response.modes.sway_frequencies.tolist(), "score": float(score)}
                for case, score in zip(self.cases, self.headline.scores, strict=True)
            ],
            "page": str(self.page),
        }


def _case(case: Case) -> dict[str, Any]:
    return {
        "name": case.name,
        "scale": case.scale,
        "temperature": case.temperature,
        "drift": case.drift,
        "damaged": case.damaged,
        "retried_steps": case.response.retried_steps,
    }


def _row(name: str, components: int | str, metrics: Metrics) -> tuple[str, ...]:
    missed, false_alarms, *shares = vars(metrics).values()
    cells = ("-" if share is None else f"{share:.3f}" for share in shares)
    return (name, str(components), str(missed), str(false_alarms), *cells)
