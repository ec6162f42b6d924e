"""The JSON API. It only reads."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Annotated, Any, TypeVar

from fastapi import APIRouter, HTTPException, Query, Response
from fastapi import Path as InPath
from fastapi.responses import HTMLResponse, StreamingResponse

from afterquake.live.exports import history_csv, waveforms_csv
from afterquake.readers.building_file import parse_building
from afterquake.store import queries
from afterquake.store.contents import Json, unpack_record, unpack_text
from afterquake.store.database import Store
from afterquake.store.entries import BuildingStatus, Health, SkippedFile, StoredEvent

Found = TypeVar("Found")
LARGEST_ID = 2**62
Id = Annotated[int, InPath(ge=0, le=LARGEST_ID)]
OfBuilding = Annotated[int | None, Query(ge=0, le=LARGEST_ID, description="Only of the building with this id.")]
Limit = Annotated[int, Query(ge=1, le=1000, description="At most this many.")]


def found(thing: Found | None) -> Found:
    if thing is None:
        raise HTTPException(404, "The store holds no such thing.")
    return thing


def router(path: Path) -> APIRouter:
    routes = APIRouter()

    @routes.get("/health")
    def health(
        response: Response, strict: Annotated[bool, Query(description="Answer 503 when degraded.")] = False
    ) -> Health:
        """Degraded if a building is stale or unwatched, or an alert is unsent."""
        with Store(path) as store:
            state = queries.health(store)
        response.status_code = 503 if strict and state.status != "ok" else 200
        return state

    @routes.get("/api/buildings")
    def buildings() -> list[BuildingStatus]:
        """Every building with its verdict, worst first."""
        with Store(path) as store:
            return queries.statuses(store)

    @routes.get("/api/buildings/{id}")
    def building(id: Id) -> BuildingStatus:
        """One building."""
        with Store(path) as store:
            return found(next(iter(queries.statuses(store, id)), None))

    @routes.get("/api/assessments")
    def assessments(
        building: OfBuilding = None,
        limit: Limit = 100,
        after: Annotated[int | None, Query(ge=0, le=LARGEST_ID, description="Those after this id, for paging.")] = None,
    ) -> list[dict[str, Any]]:
        """The newest assessments, oldest first, as `history --json` prints them."""
        with Store(path) as store:
            return list(
                islice(queries.assessments(store, building, limit if after is None else None, after or 0), limit)
            )

    @routes.get("/api/assessments.csv", response_class=StreamingResponse)
    def assessments_as_csv(building: OfBuilding = None) -> StreamingResponse:
        """All assessments, one a row."""
        return _csv(history_csv(_in_pages(path, building)), "assessments")

    @routes.get("/api/assessments/{id}")
    def assessment(id: Id) -> dict[str, Any]:
        """One assessment."""
        with Store(path) as store:
            return found(queries.assessment(store, id))

    @routes.get("/api/events")
    def events(building: OfBuilding = None, limit: Limit = 100) -> list[StoredEvent]:
        """Earthquakes, newest first."""
        with Store(path) as store:
            return queries.events(store, building, limit)

    @routes.get("/api/events/{id}")
    def event(id: Id) -> StoredEvent:
        """One earthquake."""
        with Store(path) as store:
            return found(next(iter(queries.events(store, number=id)), None))

    @routes.get("/api/events/{id}/report", response_class=HTMLResponse)
    def report(id: Id) -> str:
        """Its report, as one HTML page."""
        with Store(path) as store:
            return unpack_text(found(queries.attachment(store, id, "report")))

    @routes.get("/api/events/{id}/waveforms.csv", response_class=StreamingResponse)
    def waveforms(id: Id) -> StreamingResponse:
        """Its waveforms, which `afterquake assess` reads."""
        with Store(path) as store:
            record = unpack_record(found(queries.attachment(store, id, "waveforms")))
            described = store.building(queries.events(store, number=id)[0].building)["description"]
        return _csv(waveforms_csv(record, parse_building(described)), f"event-{id}")

    @routes.get("/api/skipped")
    def skipped(building: OfBuilding = None, limit: Limit = 100) -> list[SkippedFile]:
        """Dropped files that could not be used, newest first."""
        with Store(path) as store:
            return queries.skipped_files(store, building, limit)

    return routes


def _csv(lines: Iterator[str], name: str) -> StreamingResponse:
    headers = {"Content-Disposition": f'attachment; filename="{name}.csv"'}
    return StreamingResponse(lines, media_type="text/csv", headers=headers)


def _in_pages(path: Path, building: int | None) -> Iterator[Json]:
    """Each page has its own connection, because any thread may ask for the next line."""
    after = 0
    while True:
        with Store(path) as store:
            page = list(islice(queries.assessments(store, building, after=after), queries.PAGE))
        if not page:
            return
        yield from page
        after = page[-1]["id"]
