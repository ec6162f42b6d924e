"""Which loose files make one record."""

import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from afterquake.core.building import Building
from afterquake.progress import track
from afterquake.readers.calibration import accelerations
from afterquake.readers.faults import NotARecord
from afterquake.readers.file import File
from afterquake.readers.formats import read_file
from afterquake.readers.gathering import is_passed_over
from afterquake.readers.naming import listed_channels, name_channels, overlap


@dataclass(frozen=True, eq=False)
class _Survey:
    """What a skim of one file shows."""

    path: Path
    # "record", "alone" (an archive, or unreadable), "temperature", "unlisted" (not the building's) or "other"
    role: str
    channels: frozenset[tuple[str, bool]] = frozenset()
    span: tuple[float, float] | None = None
    dated: bool = False
    networked: bool = False
    unnamed: bool = False


def group_files(paths: list[Path], building: Building | None, chosen: bool) -> list[list[Path]]:
    """Files that the user has `chosen` one by one keep their order, and none is passed over for being no record."""
    if len(paths) == 1:
        return [paths]
    surveys = [_survey(path, building) for path in track(paths, "Looking through files", len(paths))]
    records = [one for one in surveys if one.role == "record"]
    groups = _by_time([one for one in records if one.dated], building is None)
    groups += _by_name([one for one in records if not one.dated])
    for survey in surveys:
        if survey.role in ("temperature", "unlisted", "other"):
            partners = [group for group in groups if _belongs(survey, group, chosen)]
            for group in partners if survey.role == "temperature" else ():
                group.append(survey)
            if partners or (survey.role == "other" and not chosen):
                continue
        if survey.role != "record":
            groups.append([survey])
    order = {path: index for index, path in enumerate(paths)}
    groups.sort(key=lambda group: min(order[one.path] for one in group if one.role == group[0].role))
    if not chosen:
        dated = any(group[0].dated for group in groups)
        if dated or len({group[0].span[0] for group in groups if group[0].span}) == len(groups):
            groups.sort(key=lambda group: (dated and not group[0].dated, _start(group[0], dated)))
    return [sorted((one.path for one in group), key=order.__getitem__) for group in groups]


def _start(survey: _Survey, dated: bool) -> float:
    return survey.span[0] if survey.span and survey.dated == dated else 0.0


def _survey(path: Path, building: Building | None) -> _Survey:
    try:
        content = read_file(File(path), skim=True)
        channels = name_channels(content.traces)
        listed = listed_channels(channels, building) if building else {}
    except Exception as error:  # one that is left alone tells of its failure when it is read
        return _Survey(path, "other" if is_passed_over(path, error) else "alone")
    role = "other"
    if building and listed and not all(one[0].measures in ("displacement", "velocity") for one in listed.values()):
        role = "temperature" if set(listed) == {building.temperature_channel} else "record"
        channels = {name: one for name, one in listed.items() if name != building.temperature_channel} or listed
    else:
        with suppress(NotARecord):
            channels, role = accelerations(channels)[0], "unlisted" if building else "record"
    traces = [trace for segments in channels.values() for trace in segments]
    spans = [trace.span for trace in traces if trace.span]
    return _Survey(
        path,
        "alone" if content.archive else role,
        # An agency's corrected channel joins its raw one, and then takes its place.
        frozenset((name, bool(segments[0].corrected)) for name, segments in channels.items()),
        (min(span[0] for span in spans), max(span[1] for span in spans)) if spans else None,
        dated=bool(spans) and all(trace.clock.dated for trace in traces),
        networked=all(trace.networked for trace in traces),
        unnamed=not listed and any(trace.unnamed for trace in traces),
    )


def _by_time(surveys: list[_Survey], namesakes_join: bool) -> list[list[_Survey]]:
    """Files of the same time are one record. With the same channel names, they are so many devices of one make."""
    groups: list[list[_Survey]] = []
    recent: list[tuple[_Survey, list[_Survey]]] = []
    for survey in sorted(surveys, key=lambda one: _start(one, True)):
        recent = [(one, group) for one, group in recent if one.span and one.span[1] > _start(survey, True)]
        for other, group in recent:
            peers = [one for one, theirs in recent if theirs is group and overlap(one.span, survey.span)]
            differ = not any(one.channels & survey.channels for one in peers)
            alike = namesakes_join and not survey.networked and other.path.parent == survey.path.parent
            if other in peers and (differ or alike):
                break
        else:
            groups.append(group := [])
        group.append(survey)
        recent.append((survey, group))
    return groups


def _by_name(surveys: list[_Survey]) -> list[list[_Survey]]:
    """Without dates, files join if their channels differ and their names tell of the same run."""
    kinds: dict[tuple[Path, frozenset[tuple[str, bool]]], list[_Survey]] = defaultdict(list)
    for survey in surveys:
        kinds[survey.path.parent, survey.channels].append(survey)
    runs: dict[tuple[Path, tuple[str, ...]], list[list[_Survey]]] = defaultdict(list)
    for (folder, channels), members in kinds.items():
        rivals = [one for key, kind in kinds.items() if key[0] == folder and key[1] & channels for one in kind]
        common = set.intersection(*(set(_words(one.path)) for one in rivals))
        for survey in members:
            # What tells a file from the others of its channels is the name of its run.
            groups = runs[folder, tuple(word for _, word in _words(survey.path) if (_, word) not in common)]
            group = next((one for one in groups if all(_complement(survey, other) for other in one)), None)
            if group is None:
                groups.append(group := [])
            group.append(survey)
    return [group for groups in runs.values() for group in groups]


def _words(path: Path) -> list[tuple[int, str]]:
    return list(enumerate(re.findall(r"\d+|[^\W\d_]+", path.stem.lower())))


def _complement(one: _Survey, other: _Survey) -> bool:
    meet = one.span is None or other.span is None or overlap(one.span, other.span)
    return meet and not (one.channels & other.channels or one.unnamed or other.unnamed)


def _belongs(survey: _Survey, group: list[_Survey], chosen: bool) -> bool:
    """Whether a file with none of the building's sensors is a further part of this record."""
    first = group[0]
    if first.role != "record" or survey.dated != first.dated or not survey.channels:
        return False
    if survey.dated:
        return any(overlap(survey.span, one.span) for one in group if one.role == "record")
    # A lone file as wide as the record is more likely another record, under wrong names, and must not go unnoticed.
    lesser = not chosen and (survey.networked or len(survey.channels) < len(first.channels))
    return survey.path.parent == first.path.parent and (len(group) > 1 or lesser or survey.role == "temperature")
