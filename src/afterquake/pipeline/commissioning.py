"""The commissioning note: the kind of structure that was found, how well its model fits, and what can be placed."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from afterquake.core.baseline import Baseline
from afterquake.core.building import Building
from afterquake.core.mac import mac
from afterquake.core.mode import Mode
from afterquake.core.model import UpdatedModel
from afterquake.core.model_fit import ModeFit, ModelFit
from afterquake.core.words import along, listed, storeys_name
from afterquake.errors import InputError
from afterquake.methods.modal.detectability import smallest_losses
from afterquake.structure.layout import tells_sides
from afterquake.structure.priors import BASEMENT
from afterquake.updating.imported_comparison import model_comparison
from afterquake.updating.losses import storey_runs
from afterquake.updating.model_errors import GOOD_FIT, can_place
from afterquake.updating.sensitivity import Solution

KINDS = {
    "wall": "walls",
    "braced": "braced bays or squat walls",
    "frame": "moment frames",
    "storey": "walls, braces or frames (its modes do not tell which)",
    "dual": "walls or a core, with frames round them",
    "shear": "storeys that shear and do not bend",
    "isolated": "storeys on a very soft first one, as on isolators",
    "imported": "the structure of the engineer's model",
}
HEAVY_LOSS = 0.5


def commissioned(baseline: Baseline) -> Baseline:
    """The baseline with its `model_fit`, and with the engineer's model set beside its modes."""
    baseline = replace(baseline, model_fit=_model_fit(baseline))
    return replace(baseline, imported=model_comparison(baseline))


def _model_fit(baseline: Baseline) -> ModelFit | None:
    """None unless it has a model that was updated to its modes."""
    peaks, building = baseline.fit.models, baseline.building
    if not (peaks and baseline.observations and len(peaks[0].labels) == len(baseline.modes)):
        return None
    forms: dict[str, float] = defaultdict(float)
    for peak in peaks:
        forms[_form(peak, building)] += peak.probability
    (form, probability), *others = sorted(forms.items(), key=lambda item: -item[1])
    rivals = "".join(f" It may instead have {other} ({chance:.0%})." for other, chance in others[:1])
    modes = _mode_fits(peaks[0], baseline.modes)
    notes = (f"The building moves as if it had {form}.{rivals}", _fit(peaks[0], modes), *_reach(baseline))
    return ModelFit(form, probability, modes, notes)


def _form(peak: UpdatedModel, building: Building) -> str:
    if building.frame:
        return "the frame of its building file"
    if building.lateral and peak.form != "imported":
        return "the lines of its building file"
    form, lines = peak.form.partition(BASEMENT)[0], [part for part in peak.model.parts if part.action == "bending"]
    if form in ("dual", "imported") or not lines:
        return KINDS.get(form, form)
    # Lines may end as another kind than they started as.
    counts = (Counter(part.kind for part in lines if part.direction == direction) for direction in "xy")
    kinds = list(dict.fromkeys(KINDS.get(kind, kind) for each in counts for kind, _ in each.most_common(1)))
    return kinds[0] if len(kinds) == 1 else f"{kinds[0]} {along(building, 'x')} and {kinds[1]} {along(building, 'y')}"


def _mode_fits(peak: UpdatedModel, modes: Sequence[Mode]) -> tuple[ModeFit, ...]:
    solution = Solution.of(peak.model)
    seen = np.where(peak.model.sensor_map.any(1), solution.seen, np.nan)
    return tuple(
        ModeFit(label, mode.frequency, float(np.exp(solution.log_frequencies[own])), float(mac(mode.shape, seen[own])))
        if label
        else ModeFit("", mode.frequency, None, None)
        for mode, label, own in zip(modes, peak.labels, solution.at(np.array(peak.labels)), strict=True)
    )


def _fit(peak: UpdatedModel, modes: Sequence[ModeFit]) -> str:
    fitted = np.array([(mode.frequency / mode.measured - 1, mode.mac) for mode in modes if mode.frequency])
    if not len(fitted):
        return "The model has none of the measured modes."
    error, typical = np.median(abs(fitted), axis=0)
    quality = "a good fit" if peak.misfit < GOOD_FIT else "a loose fit, which widens every answer"
    return (
        f"The model has {len(fitted)} of the {len(modes)} measured modes, typically within {error:.1%} in frequency "
        f"and with a MAC of {typical:.3f}: {quality}."
    )


def _reach(baseline: Baseline) -> Iterator[str]:
    building, peak = baseline.building, baseline.fit.models[0]
    runs = {direction: storey_runs(building.storeys, building.sensors, direction) for direction in "xy"}
    if baseline.method == "kdme" or not can_place(peak) or not any(runs.values()):
        yield "This baseline can tell that the building has changed, but not where."
        return
    placed = [along(building, direction) for direction in "xy" if runs[direction]]
    between = any(first < last for each in runs.values() for first, last in each)
    yield f"A loss can be placed by storey {listed(placed)}{', less surely between sensors' * between}."
    if "twist" not in peak.model.motions or not tells_sides(building):
        yield "No side can be named: that needs two parallel sensors on a floor, with their positions."
    if baseline.method == "modal":
        yield from _blind_spots(baseline)


def _blind_spots(baseline: Baseline) -> Iterator[str]:
    try:
        storeys = smallest_losses(baseline.building, baseline.fit, baseline.observations[-1:])[0]
    except InputError:  # that window showed no mode
        return
    for direction in "xy":
        rows = [row for row in storeys if row.direction == direction]
        whole = {row.storey for row in rows if row.smallest_loss > HEAVY_LOSS}
        sided = {row.storey for row in rows if (row.smallest_side_loss or 0) > HEAVY_LOSS} - whole
        if blind := [f"{part}{storeys_name(each)}" for part, each in (("", whole), ("one side of ", sided)) if each]:
            yield (
                f"In a record as short as the windows that were learnt, {', or '.join(blind)}{',' * (len(blind) > 1)} "
                f"could lose half of the stiffness {along(baseline.building, direction)} unseen. A longer record would "
                "show more."
            )
