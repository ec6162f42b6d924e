"""Assessing records."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from math import ceil, isfinite
from typing import Any

from afterquake.api.inputs import Reference, as_list, as_reference
from afterquake.api.provenance import with_inputs
from afterquake.core.assessment import DEFAULT_FALSE_ALARM_RATE, Assessment
from afterquake.core.baseline import Baseline, building_of
from afterquake.core.building import Building
from afterquake.core.record import Record
from afterquake.errors import InputError, failure_of
from afterquake.parallel import ordered_map
from afterquake.pipeline.assess import SHORTEST_SECONDS, assess_record
from afterquake.pipeline.dating import dated
from afterquake.pipeline.excerpt import LONGEST_WHOLE_SECONDS, assess_excerpt
from afterquake.pipeline.pieces import PIECE_SECONDS, windows_in_context
from afterquake.pipeline.respond import Context
from afterquake.progress import track
from afterquake.readers.sources import Source, find_sources, open_source, read_chunks

ROUNDING = 0.06  # seconds; a window starts on a sample


def assess(baseline: Reference, record: Any, *, false_alarm_rate: float = DEFAULT_FALSE_ALARM_RATE) -> Assessment:
    """Say whether the building is damaged, where, how much, and how sure that is.

    Parameters
    ----------
    baseline : Baseline, Building or path
        With a building in place of a baseline, an earthquake record is judged on its own.
    record : path, array, ObsPy stream or Record
        Anything that `read` takes.
    false_alarm_rate : float
        The share of healthy records that may be called damaged.
    """
    reference = as_reference(baseline)
    sources = find_sources(as_list(record), building_of(reference))
    if len(sources) != 1:
        raise InputError(f"This holds {len(sources)} records, not one. Use assess_all for several.")
    _check(false_alarm_rate, None, None)
    return with_inputs(baseline, sources)(_of_source(sources[0], reference, false_alarm_rate))


def assess_all(
    baseline: Reference,
    records: Any,
    window: float | None = None,
    step: float | None = None,
    *,
    false_alarm_rate: float = DEFAULT_FALSE_ALARM_RATE,
) -> Iterator[Assessment | InputError]:
    """Assess several records, or sliding windows of them. One that cannot be used yields its error, and stops no other.

    Parameters
    ----------
    baseline, false_alarm_rate
        As `assess` takes them.
    records : one record, or a list of them
        A folder may hold many.
    window : float, optional
        The seconds in each window. By default each record is assessed whole.
    step : float, optional
        The seconds from one window's start to the next. By default the windows lie end to end.
    """
    _check(false_alarm_rate, window, step)
    reference = as_reference(baseline)
    sources = find_sources(as_list(records), building_of(reference))
    if not sources:
        raise InputError("No record was given. Name one or more files or folders.")
    if isinstance(reference, Baseline):
        reference = replace(reference, observations=())  # workers need only the fit
    job = partial(_assessed, reference, false_alarm_rate)
    noted = with_inputs(baseline, sources)
    if window is None:
        return map(noted, ordered_map(job, sources, "Assessing" if len(sources) > 1 else None))
    windows = (each for source in sources for each in _windows(source, reference, window, step or window))
    return map(noted, dated(_on_the_grid(ordered_map(job, windows, "Assessing windows"), step or window)))


def _check(false_alarm_rate: float, window: float | None, step: float | None) -> None:
    if not 0 < false_alarm_rate < 0.5:
        raise InputError(f"A false-alarm rate of {false_alarm_rate:g} cannot be used. Give a fraction such as 0.002.")
    if window is None and step is not None:
        raise InputError("--step needs --window. Give both, in seconds.")
    if window is not None and not (isfinite(window) and window >= SHORTEST_SECONDS):
        raise InputError(f"A window of {window:g} s is too short. Give a minute or more.")
    if step is not None and not (isfinite(step) and step >= 0.1):
        raise InputError(f"A step of {step:g} s cannot be used. Give 0.1 s or more.")


def _of_source(source: Source, reference: Baseline | Building, false_alarm_rate: float) -> Assessment:
    opened = open_source(source, building_of(reference))
    if opened.seconds <= LONGEST_WHOLE_SECONDS:
        return assess_record(opened.whole(), reference, false_alarm_rate)
    pieces = track(opened.chunks(PIECE_SECONDS), f"Searching {source.name}", ceil(opened.seconds / PIECE_SECONDS))
    return assess_excerpt(pieces, reference, false_alarm_rate)


def _windows(
    source: Source, reference: Baseline | Building, window: float, step: float
) -> Iterator[tuple[Record, Context] | InputError]:
    try:
        yield from windows_in_context(
            read_chunks(source, building_of(reference), PIECE_SECONDS), reference, window, step
        )
    except Exception as error:
        yield _as_input_error(source.name, error)


def _on_the_grid(results: Iterator[Assessment | InputError], step: float) -> Iterator[Assessment | InputError]:
    """The extra window that ends with a record is given only if it has something new to say."""
    last = None
    for result in results:
        if isinstance(result, Assessment):
            extra = (
                last is not None and result.record == last.record and 0 < result.start - last.start < step - ROUNDING
            )
            if extra and last and result.verdict == last.verdict and not result.shaking:
                continue
            last = result
        yield result


def _assessed(
    reference: Baseline | Building, false_alarm_rate: float, task: Source | tuple[Record, Context] | InputError
) -> Assessment | InputError:
    if isinstance(task, InputError):
        return task
    try:
        if isinstance(task, Source):
            return _of_source(task, reference, false_alarm_rate)
        return assess_record(task[0], reference, false_alarm_rate, task[1])
    except Exception as error:
        return _as_input_error((task if isinstance(task, Source) else task[0]).name, error)


def _as_input_error(name: str, error: Exception) -> InputError:
    """No failure stops a batch."""
    return error if isinstance(error, InputError) else InputError(f"{name}: {failure_of('assessing it', error)}")
