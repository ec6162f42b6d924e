"""What one healthy window gives."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from afterquake.core.baseline import Spectrum
from afterquake.core.building import Building
from afterquake.core.evidence import Observation
from afterquake.core.mode import Mode
from afterquake.core.record import Record
from afterquake.core.shaking import FELT_RMS
from afterquake.errors import CannotSay
from afterquake.methods import method_named
from afterquake.pipeline.plausibility import out_of_scale
from afterquake.pipeline.screen import Screened, window_of
from afterquake.pipeline.spectrum import spectrum_of

SHORTEST_AMBIENT_SECONDS, SHORTEST_EARTHQUAKE_SECONDS = 30.0, 8.0


@dataclass(frozen=True, eq=False)
class HealthyWindow:
    name: str
    span: tuple[float, float]  # seconds into its record
    digest: str
    observation: Observation | None = None
    modal: Observation | None = None  # by the default method, which judges whether the windows agree
    frequencies: tuple[float, ...] = ()
    spectrum: Spectrum | None = None
    faults: frozenset[str] = frozenset()  # the channels that were left out
    remark: str = ""  # why, or why there is no observation
    warnings: tuple[str, ...] = ()  # of the reader
    sensitivities: tuple[tuple[str, float], ...] = ()
    follows: str = ""  # the digest of the window just before it in the same record

    def adjoins(self, other: "HealthyWindow") -> bool:
        return self.digest in (other.digest, other.follows) or self.follows == other.digest


def linked(windows: Iterable[HealthyWindow]) -> Iterator[HealthyWindow]:
    """The windows, which come in order, each knowing the one that it follows."""
    last = None
    for window in windows:
        yield replace(window, follows=last.digest) if last and abs(window.span[0] - last.span[1]) < 1 else window
        last = window


def healthy_window(
    record: Record, screened: Screened, building: Building, method: str, modes: Sequence[Mode]
) -> HealthyWindow:
    name = f"{record.name} at {record.start:.0f} s" if record.start else record.name
    healthy = HealthyWindow(
        name,
        (record.start, record.start + record.duration),
        hashlib.sha256(np.ascontiguousarray(record.values[:, ::16]).data).hexdigest()[:20],
        warnings=record.warnings,
        sensitivities=tuple((each.name, each.sensitivity) for each in record.channels if each.sensitivity),
    )
    screened, window = window_of(screened, building, modes)
    if implausible := out_of_scale(screened.matched, screened.event, learnt=True):
        return replace(healthy, remark=implausible)
    shaken = screened.event or window.amplitude > FELT_RMS
    if record.duration < (SHORTEST_EARTHQUAKE_SECONDS if shaken else SHORTEST_AMBIENT_SECONDS):
        return replace(healthy, remark=f"too short, at {record.duration:.3g} s. Give a minute or more.")
    horizontal = {sensor.channel for sensor in building.sensors if sensor.axis != "z"}
    faults = [problem for problem in screened.problems if problem.excluded and problem.channel in horizontal]
    healthy = replace(
        healthy,
        faults=frozenset(problem.channel for problem in faults),
        remark=" ".join(dict.fromkeys(problem.detail for problem in faults)),
    )
    if not window.segments:
        return replace(healthy, remark=f"no horizontal sensor above the ground is working. {healthy.remark}")
    try:
        observation = method_named(method).observe(window)
    except CannotSay as reason:
        return replace(healthy, remark=str(reason))
    with suppress(CannotSay):
        healthy = replace(healthy, modal=observation if method == "modal" else method_named("modal").observe(window))
    ambient = not window.segments[0].shaken
    frequencies = tuple(mode.frequency if mode and ambient else np.nan for mode in window.modes)
    return replace(healthy, observation=observation, frequencies=frequencies, spectrum=spectrum_of(window))
