"""The earthquakes of the study, and the labels that their drifts give them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from afterquake.parallel import ordered_map
from afterquake.studies.eltouny_liang.earthquake import Earthquake, Response, cached_response
from afterquake.studies.eltouny_liang.motions import Motion
from afterquake.studies.eltouny_liang.weather import Year

DRIFT_LIMIT = 0.005
PAPER_SCALE = 2.5
TEMPERATURE_SEED = 2018


@dataclass(frozen=True, eq=False)
class Case:
    number: int
    name: str
    scale: float
    temperature: float
    response: Response

    @property
    def drift(self) -> float:
        return float(self.response.drifts.max())

    @property
    def damaged(self) -> bool:
        return self.drift > DRIFT_LIMIT


def shake(motions: Sequence[Motion], year: Year, scale: float, out: Path, first_number: int = 0) -> list[Case]:
    """Run every motion that has no result in `out` yet."""
    temperatures = year.draw(len(motions), TEMPERATURE_SEED)
    earthquakes = [
        Earthquake(motion.name, scale * motion.ground, float(temperature))
        for motion, temperature in zip(motions, temperatures, strict=True)
    ]
    run = partial(cached_response, folder=out / "earthquakes")
    responses = ordered_map(run, earthquakes, f"Earthquakes scaled by {scale:g}")
    return [
        Case(number, earthquake.name, scale, earthquake.temperature, response)
        for number, (earthquake, response) in enumerate(zip(earthquakes, responses, strict=True), first_number)
    ]
