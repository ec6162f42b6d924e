"""The migration of a baseline of format 1, which held no model and no range of the healthy records."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from afterquake.core.arrays import Arrays
from afterquake.core.baseline import Baseline, Fit, Spectrum
from afterquake.core.building import Building
from afterquake.core.evidence import Observation
from afterquake.core.mode import Mode
from afterquake.core.serialisation import from_plain
from afterquake.pipeline.commissioning import commissioned
from afterquake.pipeline.fitting import fitted
from afterquake.store.cvae_format_1 import with_model_apart


def migrated(manifest: dict[str, Any], arrays: Arrays, observations: Sequence[Observation]) -> Baseline:
    """The default method is fitted again to the stored observations. The others keep the fit that they had."""
    building, method = from_plain(Building, manifest["building"]), manifest["method"]
    modes = tuple(
        Mode(frequency, sd, damping, shape, quadrature=quadrature)
        for (frequency, sd, damping), (shape, quadrature) in zip(manifest["modes"], arrays["shapes"], strict=True)
    )
    state = {name.removeprefix("fit/"): array for name, array in arrays.items() if name.startswith("fit/")}
    state, models = with_model_apart(building, modes, state) if method == "cvae" else (state, ())
    fit: Fit | None = Fit(state, arrays["held_out_scores"], models)
    if method == "modal":
        observations, fit = [_completed(each) for each in observations], None
    return replace(
        commissioned(fitted(building, method, modes, observations, manifest["options"], fit)),
        spectrum=Spectrum(*arrays["spectrum"]) if "spectrum" in arrays else None,
        sources=tuple(manifest["sources"]),
    )


def _completed(observation: Observation) -> Observation:
    """How well each peak fitted was not kept, so no later record is held to fit worse."""
    added = {"misfit": np.full(observation.features.shape[:2], np.inf), "after_fall": np.array(False)}
    return replace(observation, details=added | observation.details)
