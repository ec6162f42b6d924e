"""Serving the dashboard and the API."""

import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from os import PathLike

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.encoders import jsonable_encoder
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.gzip import GZipMiddleware
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from afterquake.errors import InputError
from afterquake.live.interrupts import wait_for_interrupt
from afterquake.store.database import Store
from afterquake.web import json_api, pages
from afterquake.web.guard import guard, is_loopback

DEFAULT_PORT = 8000
LOOPBACK = "127.0.0.1"
NO_SUCH_PAGE = "There is nothing at this address. The link may be mistyped, or be of another store."


def create_app(store: str | PathLike[str], token: str | None = None) -> FastAPI:
    # FastAPI's own documentation pages load their scripts from the internet.
    app = FastAPI(title="Afterquake", version=version("afterquake"), docs_url=None, redoc_url=None)
    with Store(store) as opened:
        app.state.store = opened.path.absolute()
    app.add_middleware(GZipMiddleware, compresslevel=3)  # the overview of a city is large, and much alike
    app.middleware("http")(guard(token or None))
    app.include_router(json_api.routes)
    app.include_router(pages.routes)

    @app.exception_handler(InputError)
    def unreadable(request: Request, error: InputError) -> Response:
        return _refusal(request, 503, str(error), str(error))

    @app.exception_handler(HTTPException)
    def unknown(request: Request, error: HTTPException) -> Response:
        return _refusal(request, error.status_code, error.detail, NO_SUCH_PAGE)

    @app.exception_handler(RequestValidationError)
    def malformed(request: Request, error: RequestValidationError) -> Response:
        return _refusal(request, 422, jsonable_encoder(error.errors()), NO_SUCH_PAGE)

    return app


def _refusal(request: Request, status: int, detail: object, words: str) -> Response:
    """JSON for a program, and a page for a person: a browser asks for HTML, even of the API."""
    for_programs = request.url.path.startswith(("/api/", "/health"))
    if for_programs and "text/html" not in request.headers.get("accept", ""):
        return JSONResponse({"detail": detail}, status)
    return pages.error_page(status, words)


def check_host(host: str, token: str | None) -> None:
    if not token and not is_loopback(host):
        raise InputError(
            f"Serving on {host or 'every address'} lets other machines in, so it needs a token. "
            "Set AFTERQUAKE_TOKEN, or give --token."
        )


@contextmanager
def dashboard(
    store: str | PathLike[str], *, host: str = LOOPBACK, port: int = DEFAULT_PORT, token: str | None = None
) -> Iterator[str]:
    """Serve in the background, and give the address. Port 0 takes a free one."""
    check_host(host, token)
    config = uvicorn.Config(create_app(store, token), log_config=None, access_log=False, timeout_graceful_shutdown=2)
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise InputError(f"{host}:{port} cannot be used ({error}). Choose another --port or --host.") from error
    url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/"
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    with listener:
        thread.start()
        print(f"The dashboard is at {url}", file=sys.stderr, flush=True)
        try:
            yield url
        finally:
            server.should_exit = True
            thread.join()


def serve(
    store: str | PathLike[str], *, host: str = LOOPBACK, port: int = DEFAULT_PORT, token: str | None = None
) -> None:
    """Serve a store's dashboard and JSON API until interrupted.

    Parameters
    ----------
    store : path
        The file that `watch` writes.
    host : str
        Any but loopback needs a `token`.
    port : int
        0 takes a free one.
    token : str, optional
        What a browser gives as the password, and a program as a Bearer token.
    """
    with dashboard(store, host=host, port=port, token=token):
        wait_for_interrupt()
