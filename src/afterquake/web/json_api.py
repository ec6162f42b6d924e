"""The JSON API. It only reads."""

from collections.abc import Iterator
from itertools import islice
from typing import Annotated, Any, TypeVar

from fastapi import APIRouter, Depends, HTTPException, Query, Request, Response
from fastapi import Path as InPath
from fastapi.responses import HTMLResponse, StreamingResponse

from afterquake.live.exports import history_csv, waveforms_csv
from afterquake.store import queries, statuses
from afterquake.store.contents import described, unpack_record, unpack_text
from afterquake.store.database import Store
from afterquake.store.entries import BuildingStatus, Clearance, Health, SkippedFile, StoredEvent

Found = TypeVar("Found")
LARGEST_ID = 2**62
Id = Annotated[int, InPath(ge=0, le=LARGEST_ID)]
OfBuilding = Annotated[int | None, Query(ge=0, le=LARGEST_ID, description="Only of the building with this id.")]
Limit = Annotated[int, Query(ge=1, le=1000, description="At most this many.")]


def _opened(request: Request) -> Iterator[Store]:
    with Store(request.app.state.store) as store:
        yield store


Opened = Annotated[Store, Depends(_opened)]
routes = APIRouter()


def found(thing: Found | None) -> Found:
    if thing is None:
        raise HTTPException(404, "The store holds no such thing.")
    return thing


@routes.get("/health")
def health(
    store: Opened, response: Response, strict: Annotated[bool, Query(description="Answer 503 when degraded.")] = False
) -> Health:
    """Degraded if something that was due from a building is not judged, one is unwatched, or an alert is unsent."""
    state = statuses.health(store)
    response.status_code = 503 if strict and state.status != "ok" else 200
    return state


@routes.get("/api/buildings")
def buildings(store: Opened) -> list[BuildingStatus]:
    """Every building that is not retired, with its verdict, worst first."""
    return statuses.statuses(store)


@routes.get("/api/buildings/{id}")
def building(store: Opened, id: Id) -> BuildingStatus:
    """One building."""
    return found(next(iter(statuses.statuses(store, id)), None))


@routes.get("/api/assessments")
def assessments(
    store: Opened,
    building: OfBuilding = None,
    limit: Limit = 100,
    after: Annotated[int | None, Query(ge=0, le=LARGEST_ID, description="Those after this id, for paging.")] = None,
) -> list[dict[str, Any]]:
    """The newest assessments, in the order in which they were stored, as `history --json` prints them."""
    return list(islice(queries.assessments(store, building, limit if after is None else None, after or 0), limit))


@routes.get("/api/assessments.csv", response_class=StreamingResponse)
def assessments_as_csv(request: Request, building: OfBuilding = None) -> StreamingResponse:
    """All assessments, one a row."""

    def lines() -> Iterator[str]:  # they outlast the request, and so its store
        with Store(request.app.state.store) as store:
            yield from history_csv(queries.history(store, building))

    return _csv(lines(), "assessments")


@routes.get("/api/assessments/{id}")
def assessment(store: Opened, id: Id) -> dict[str, Any]:
    """One assessment."""
    return found(queries.assessment(store, id))


@routes.get("/api/events")
def events(store: Opened, building: OfBuilding = None, limit: Limit = 100) -> list[StoredEvent]:
    """Earthquakes, newest first."""
    return queries.events(store, building, limit)


@routes.get("/api/events/{id}")
def event(store: Opened, id: Id) -> StoredEvent:
    """One earthquake."""
    return found(next(iter(queries.events(store, number=id)), None))


@routes.get("/api/events/{id}/report", response_class=HTMLResponse)
def report(store: Opened, id: Id) -> str:
    """Its report, as one HTML page."""
    return unpack_text(found(queries.attachment(store, id, "report")))


@routes.get("/api/events/{id}/waveforms.csv", response_class=StreamingResponse)
def waveforms(store: Opened, id: Id) -> StreamingResponse:
    """Its waveforms, which `afterquake assess` reads."""
    record = unpack_record(found(queries.attachment(store, id, "waveforms")))
    building = described(store.building(queries.events(store, number=id)[0].building)["description"])
    return _csv(waveforms_csv(record, building), f"event-{id}")


@routes.get("/api/skipped")
def skipped(store: Opened, building: OfBuilding = None, limit: Limit = 100) -> list[SkippedFile]:
    """Dropped files that could not be used, newest first."""
    return queries.skipped_files(store, building, limit)


@routes.get("/api/clearances")
def clearances(store: Opened, building: OfBuilding = None, limit: Limit = 100) -> list[Clearance]:
    """Who lifted which verdict, and when, newest first."""
    return queries.clearances(store, building, limit)


def _csv(lines: Iterator[str], name: str) -> StreamingResponse:
    headers = {"Content-Disposition": f'attachment; filename="{name}.csv"'}
    return StreamingResponse(lines, media_type="text/csv", headers=headers)
