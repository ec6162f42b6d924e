"""The engineer's model beside the measured modes, before and after updating."""

import numpy as np

from afterquake.core.arrays import Floats, Integers
from afterquake.core.baseline import Baseline
from afterquake.core.imported_model import MOTIONS, ComparedMode, ImportedModel, ModelComparison
from afterquake.core.mac import mac
from afterquake.core.model import UpdatedModel
from afterquake.structure.imported_priors import IMPORTED
from afterquake.structure.imported_start import on_floors
from afterquake.updating.sensitivity import pair

WORST_PAIR = 0.8  # 1 - MAC, plus the difference in log frequency once the overall one is taken out


def model_comparison(baseline: Baseline) -> ModelComparison | None:
    """Set each measured mode beside the imported and the updated one.

    Parameters
    ----------
    baseline : Baseline
        With its `model_fit`.

    Returns
    -------
    ModelComparison or None
        None if its building has no `model`.
    """
    if (imported := baseline.building.model) is None:
        return None
    if not imported.modes or not baseline.model_fit:
        return ModelComparison(imported.source, False, (), imported.notes)
    peak, measured = baseline.fit.models[0], baseline.modes
    shapes = np.array([mode.shape for mode in measured])
    macs = np.full((len(measured), len(imported.modes)), np.nan)
    for column, mode in enumerate(imported.modes):
        if mode.shape and shapes.size:
            macs[:, column] = mac(shapes, peak.model.sensor_map @ on_floors(peak.model, np.array(mode.shape)))
    paired = _paired(imported, peak, np.array([mode.frequency for mode in measured]), macs)
    rows = (
        ComparedMode(
            **vars(fit),
            imported=1 / imported.modes[own].period if own >= 0 else None,
            imported_mac=float(its[own]) if own >= 0 and np.isfinite(its[own]) else None,
        )
        for fit, own, its in zip(baseline.model_fit.modes, paired, macs, strict=True)
    )
    notes = (*imported.notes, *filter(None, [peak.remark]))
    return ModelComparison(imported.source, peak.form == IMPORTED, tuple(rows), notes)


def _paired(imported: ImportedModel, peak: UpdatedModel, frequencies: Floats, macs: Floats) -> Integers:
    """For each measured mode an imported one, or -1. One with no shape goes by its rank in its direction."""
    labels = {
        mode.number: f"{motion}{rank}"
        for motion in MOTIONS
        for rank, mode in enumerate(imported.modes_along(motion), 1)
    }
    same = np.array(peak.labels)[:, None] == [labels.get(mode.number, "-") for mode in imported.modes]
    apart = np.log(frequencies[:, None] * [mode.period for mode in imported.modes])
    overall = np.median(apart[same]) if same.any() else 0.0
    return pair(1 - np.where(np.isnan(macs), same, macs) + abs(apart - overall), WORST_PAIR)
