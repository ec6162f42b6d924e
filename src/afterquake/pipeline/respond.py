"""The shaking in a record: found, checked for what is missing, and measured. This comes before any method."""

from dataclasses import dataclass, replace

import numpy as np

from afterquake.core.baseline import Baseline, building_of
from afterquake.core.building import Building
from afterquake.core.record import Record
from afterquake.core.shaking import Event, Shaking
from afterquake.fragility.judging import unjudged
from afterquake.pipeline.plausibility import out_of_scale
from afterquake.pipeline.screen import Screened, screen
from afterquake.pipeline.understatement import understated
from afterquake.response.baseline_correction import MARGIN
from afterquake.response.coverage import Lapse, find_lapses
from afterquake.response.measure import measure_shaking

LAPSE_MARGIN = 5.0  # seconds beside a lapse that count as shaking, where too little is left for a burst


@dataclass(frozen=True)
class Context:
    """What lies around a window of a longer record or stream."""

    earlier: Shaking | None = None  # the gravest shaking that began before it
    judged_before: bool = False  # the data just before it are judged too, so it may start in shaking
    judged_after: bool = False


ALONE = Context()


@dataclass(frozen=True, eq=False)
class Survey:
    """What a record shows before anything is measured."""

    screened: Screened
    lapses: tuple[Lapse, ...]
    implausible: str | None  # why the sensors that passed their checks cannot be believed
    wild: str | None  # the same, of one that was left out


def survey(record: Record, reference: Baseline | Building, context: Context = ALONE) -> Survey:
    screened, learnt = screen(record, building_of(reference)), isinstance(reference, Baseline)
    loudest = float(np.nan_to_num(reference.healthy.loudest)) if isinstance(reference, Baseline) else 0.0
    excused = {"start": context.judged_before, "end": context.judged_after, "gap": False}
    lapses = tuple(
        each for each in find_lapses(screened.measurement, screened.event, loudest) if not excused[each.kind]
    )
    # However faint the motion beside a splice, nothing says how much was taken out.
    lapses = lapses or tuple(Lapse("gap", second, second, False) for second in screened.splices)
    if any(lapse.earthquake for lapse in lapses):
        screened = replace(screened, event=_taking_in(screened.event, lapses, record.duration))
    implausible = out_of_scale(screened.measurement, screened.event, learnt)
    wild = (
        out_of_scale(screened.matched, screened.event, learnt) if screened.measurement is not screened.matched else None
    )
    return Survey(screened, lapses, implausible, wild)


def respond(found: Survey, reference: Baseline | Building, urgent: bool = False) -> Shaking | None:
    """The shaking, if there is any."""
    measurement, event, implausible = found.screened.measurement, found.screened.event, found.implausible
    lapse = max(found.lapses, key=lambda each: each.kind == "gap", default=None)
    unrecorded = lapse.sentence(measurement.start) if lapse else None
    if event is None:
        # What may be only a lorry costs the all-clear, but is no earthquake to measure or to raise an alert for.
        steady = Event(0.0, measurement.duration, measurement.duration, steady=True)
        return Shaking(steady, unmeasured=unrecorded) if unrecorded else None
    shaking = _measured(event, found.screened, reference, urgent)
    if implausible:
        return replace(unjudged(shaking), unmeasured=implausible)
    if unrecorded:
        shaking = replace(shaking, unmeasured=unrecorded)
    elif not shaking.exceeded:
        shaking = replace(shaking, unmeasured=understated(found.screened, shaking, reference) or shaking.unmeasured)
    return shaking


def _measured(event: Event, screened: Screened, reference: Baseline | Building, urgent: bool) -> Shaking:
    part = screened.measurement.between(0, event.end + MARGIN)
    if isinstance(reference, Baseline):
        return measure_shaking(part, reference.building, event, urgent, reference.fit.models)
    if urgent or not (reference.model and reference.model.modes):
        return measure_shaking(part, reference, event, urgent)
    from afterquake.pipeline.own_model import borne_out

    models = borne_out(screened, reference)
    shaking = measure_shaking(part, replace(reference, model=None), event, urgent, models)
    note = (
        f"The model {reference.model.source} was not used, since this record's modes do not bear it out. "
        "Either the building has changed, or the model or its axes are not this building's. A baseline would tell."
    )
    return shaking if models else replace(shaking, notes=(*shaking.notes, note))


def _taking_in(event: Event | None, lapses: tuple[Lapse, ...], duration: float) -> Event:
    """Shaking that was not recorded is an event too, however little of it shows."""
    first, last = max(lapses[0].first - LAPSE_MARGIN, 0.0), min(lapses[-1].last + LAPSE_MARGIN, duration)
    if event is None or event.steady:
        onset = 0.0 if event or duration < MARGIN else first
        return Event(onset, last, event.end if event else last, last_shock=onset)
    if first > event.end:
        return replace(event, strong_end=last, end=last, last_shock=first)
    return replace(event, onset=min(event.onset, first), end=max(event.end, last))
