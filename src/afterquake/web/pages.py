"""The dashboard's pages."""

from functools import lru_cache
from importlib.resources import files
from pathlib import Path
from typing import Literal

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse
from markupsafe import Markup

from afterquake.core.assessment import Assessment
from afterquake.core.hazus import GRAVITY
from afterquake.readers.building_file import parse_building
from afterquake.report.templating import environment
from afterquake.store import queries
from afterquake.store.database import Store
from afterquake.web.drawings import elevations, trends
from afterquake.web.json_api import Id, Opened, found

SPANS = {"recent": None, "day": 86400.0, "month": 31 * 86400.0, "all": float("inf")}
TREND_POINTS = 240
LISTED = 30  # events, and skipped files


routes = APIRouter(include_in_schema=False, default_response_class=HTMLResponse)


@routes.get("/")
def overview(store: Opened) -> str:
    return _render("overview.html", buildings=queries.statuses(store), health=queries.health(store))


@routes.get("/buildings/{id}")
def building(store: Opened, id: Id, span: Literal["recent", "day", "month", "all"] = "recent") -> str:
    status = found(next(iter(queries.statuses(store, id)), None))
    row = store.building(status.name)
    described, events = parse_building(row["description"]), queries.events(store, id, LISTED)
    shown, latest = (queries.assessment(store, at) for at in (status.assessment, row["latest_assessment"]))
    return _render(
        "building.html",
        status=status,
        building=described,
        shown=shown,
        latest=latest,
        elevations=elevations(Assessment.from_dict(shown, described)) if shown else [],
        charts=charts(store.path, id, span, row["latest_assessment"], tuple(one.onset.timestamp() for one in events)),
        span=span,
        spans=SPANS,
        events=events,
        problems={problem["channel"]: problem for problem in latest["sensors"]} if latest else {},
        skipped=queries.skipped_files(store, id, LISTED),
        clearances=queries.clearances(store, id),
    )


@lru_cache(maxsize=64)
def charts(path: Path, building: int, span: str, _newest: int | None, onsets: tuple[float, ...]) -> list[Markup]:
    with Store(path) as store:
        return trends(queries.trend(store, building, SPANS[span], TREND_POINTS), onsets)


@routes.get("/docs")
def documentation(request: Request) -> str:
    return _render("api.html", schema=request.app.openapi())


@routes.get("/refresh.js")
def script() -> Response:
    return Response(files("afterquake.web").joinpath("refresh.js").read_bytes(), media_type="text/javascript")


def _render(template: str, **values: object) -> str:
    return environment("afterquake.web").get_template(template).render(GRAVITY=GRAVITY, **values)
