"""What healthy windows score, for the sensors, the modes and the kind of load that a new window has."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from afterquake.core.arrays import Booleans, Floats, Integers
from afterquake.methods.cvae.library import NEIGHBOURS, Library, nearest
from afterquake.methods.cvae.scatter import FEWEST_OWN_WINDOWS, blended, second_moment, whitening
from afterquake.methods.cvae.shapes import moved
from afterquake.methods.modal.allowances import SOFTENING
from afterquake.updating.disassembly.gauges import Gauges
from afterquake.updating.disassembly.readings import softening_score

MOST_SIMULATED_PROBES = 200
DRIFT = 0.01  # of all stiffness together, with the weather: a short baseline has not seen it
TRIAL_LOSSES = np.array([0, 0.03, 0.06, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.7])


@dataclass(frozen=True, eq=False)
class Calibration:
    library: Library
    modes: Booleans  # which of the library's the window has
    sensors: Booleans
    shaken: bool

    @cached_property
    def gauges(self) -> Gauges:
        gauges = self.library.layout.keeping(self.modes, self.sensors).gauges
        # Twice the gauges need enough windows to learn their covariance from.
        return replace(gauges, twice=bool(self.like.sum() >= 10 * len(gauges.masses)))

    def logs(self, modes: Floats) -> Floats:
        """The gauges' log flexibilities, from modes laid out as the library's."""
        return np.log(self.gauges.flexibilities(modes[..., self.modes, :][..., np.r_[True, self.sensors]]), dtype=float)

    @cached_property
    def healthy_logs(self) -> Floats:
        return self.logs(self.library.references.modes)

    @cached_property
    def like(self) -> Booleans:
        """The references under the same kind of load."""
        return self.library.references.shaken == self.shaken

    @cached_property
    def measured(self) -> bool:
        """Whether enough of the building's own windows stand behind the scores. If not, simulated ones do."""
        own = self.like & (self.library.references.sources < 0)
        return not self.shaken and int(own.sum()) >= FEWEST_OWN_WINDOWS

    @cached_property
    def probes(self) -> Integers:
        """The healthy windows that are scored as if they were new."""
        rows = np.flatnonzero(self.like & ((self.library.references.sources < 0) == self.measured))
        return rows if self.measured else rows[-min(MOST_SIMULATED_PROBES, len(rows) // 2) :]

    @cached_property
    def whitening(self) -> Floats:
        return self._whitening(self.probes)

    @cached_property
    def held_out_scores(self) -> Floats:
        return self._scores(self.probes, self.library.references.modes[self.probes])

    @cached_property
    def trial_scores(self) -> Floats:
        """Of some healthy windows given each of the trial losses in all storeys: losses by windows."""
        rows, gauges = self.probes[:: 1 + len(self.probes) // 30], self.library.layout.gauges
        modes, healthy = self.library.references.modes[rows], gauges.model_modes()
        storeys = np.array([unknown.storey > 0 for unknown in gauges.unknowns])
        weakened = (moved(modes, healthy, gauges.model_modes(1 - loss * storeys)) for loss in TRIAL_LOSSES)
        return np.array([self._scores(rows, trial) for trial in weakened])

    def _scores(self, rows: Integers, modes: Floats) -> Floats:
        references, scores = self.library.references, []
        for row, point, logs in zip(rows, self.library.encode(modes), self.logs(modes), strict=True):
            source = references.sources[row]
            whiten, shift = self._without[source]
            near = nearest(references.latents, point, self.like & (references.sources != source), NEIGHBOURS)
            healthy = self.healthy_logs[near].mean(axis=0) + shift * (references.sources[near] >= 0).mean()
            scores.append(softening_score(self.gauges, logs - healthy, whiten))
        return np.array(scores)

    @cached_property
    def _without(self) -> dict[int, tuple[Floats, Floats | float]]:
        """For each source of probes, what would have been learnt without it: the whitening, and how far the
        simulated references, which are centred on the building's own windows, would have lain from where they do."""
        sources, logs = self.library.references.sources[self.probes], self.healthy_logs
        if not self.measured:
            return dict.fromkeys(sources, (self.whitening, 0.0))
        others = {source: self.probes[sources != source] for source in set(sources)}
        mean = logs[self.probes].mean(axis=0)
        return {source: (self._whitening(rows), logs[rows].mean(axis=0) - mean) for source, rows in others.items()}

    @cached_property
    def _simulated(self) -> Floats:
        simulated = self.like & (self.library.references.sources >= 0)
        simulated[self.probes] = False
        logs = self.healthy_logs[simulated]
        return second_moment(logs - logs.mean(axis=0))

    def _whitening(self, own: Integers) -> Floats:
        covariance = self._simulated
        if self.measured:
            covariance = blended(covariance, self.healthy_logs[own] - self.healthy_logs[own].mean(axis=0))
        # A sound building softens while it shakes, and its flexibility changes twice as much as its frequencies.
        return whitening(covariance + DRIFT**2 + (2 * SOFTENING * self.shaken) ** 2)
