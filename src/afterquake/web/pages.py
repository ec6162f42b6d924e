"""The dashboard's pages."""

import math
from datetime import UTC, datetime
from functools import lru_cache
from importlib.resources import files
from pathlib import Path
from typing import Literal

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse
from markupsafe import Markup

from afterquake.core.assessment import Assessment
from afterquake.core.hazus import GRAVITY
from afterquake.report.templating import environment
from afterquake.store import queries, statuses
from afterquake.store.contents import described
from afterquake.store.database import Store
from afterquake.web.drawings import drawings, trends
from afterquake.web.json_api import Id, Opened, found

SPANS = {"recent": None, "day": 86400.0, "month": 31 * 86400.0, "all": float("inf")}
TREND_POINTS = 240
LISTED = 30  # events, and skipped files


routes = APIRouter(include_in_schema=False, default_response_class=HTMLResponse)


@routes.get("/")
def overview(store: Opened) -> str:
    return _render("overview.html", buildings=statuses.statuses(store), health=statuses.health(store))


@routes.get("/buildings/{id}")
def one_building(store: Opened, id: Id, span: Literal["recent", "day", "month", "all"] = "recent") -> str:
    status = found(next(iter(statuses.statuses(store, id)), None))
    row = store.building(status.name)
    building, events = described(row["description"]), queries.events(store, id, LISTED)
    shown, latest = (queries.assessment(store, at) for at in (status.assessment, row["latest_assessment"]))
    return _render(
        "building.html",
        status=status,
        building=building,
        shown=shown,
        latest=latest,
        drawings=drawings(Assessment.from_dict(shown, building)) if shown else [],
        charts=charts(store.path, id, span, _newest(store, id), tuple(one.onset.timestamp() for one in events)),
        span=span,
        spans=SPANS,
        events=events,
        problems={problem["channel"]: problem for problem in latest["sensors"]} if latest else {},
        skipped=queries.skipped_files(store, id, LISTED),
        clearances=queries.clearances(store, id),
    )


def _newest(store: Store, building: int) -> int | None:
    """The last to be stored, whatever its data's time."""
    return store.row("SELECT max(id) FROM assessments WHERE building = ?", building)[0]


@lru_cache(maxsize=64)
def charts(path: Path, building: int, span: str, _newest: int | None, onsets: tuple[float, ...]) -> list[Markup]:
    with Store(path) as store:
        of_files = store.row("SELECT source FROM buildings WHERE id = ?", building)[0].startswith("folder")
        return trends(queries.trend(store, building, SPANS[span], TREND_POINTS), onsets, of_files)


@routes.get("/docs")
def documentation(request: Request) -> str:
    return _render("api.html", schema=request.app.openapi())


@routes.get("/refresh.js")
def script() -> Response:
    return Response(files("afterquake.web").joinpath("refresh.js").read_bytes(), media_type="text/javascript")


def error_page(status: int, detail: str) -> HTMLResponse:
    return HTMLResponse(_render("error.html", status=status, detail=detail), status)


def age(time: datetime | None) -> str:
    """Coarse, so that a page does not change at every update."""
    seconds = (datetime.now(UTC) - time).total_seconds() if time else -math.inf
    for size, unit in ((365.25 * 86400, "years"), (86400, "days"), (3600, "hours"), (60, "minutes")):
        if seconds >= 2 * size:
            return f"{seconds // size:.0f} {unit} ago"
    return "just now" if seconds > -120 else ""


def _render(template: str, **values: object) -> str:
    return environment("afterquake.web").get_template(template).render(GRAVITY=GRAVITY, age=age, **values)
