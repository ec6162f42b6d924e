"""Serving the dashboard and the API."""

import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import version
from os import PathLike

import uvicorn
from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse

from afterquake.errors import InputError
from afterquake.store.database import Store
from afterquake.web import json_api, pages
from afterquake.web.guard import guard, is_loopback

DEFAULT_PORT = 8000
LOOPBACK = "127.0.0.1"


def create_app(store: str | PathLike[str], token: str | None = None) -> FastAPI:
    # FastAPI's own documentation pages load their scripts from the internet.
    app = FastAPI(title="Afterquake", version=version("afterquake"), docs_url=None, redoc_url=None)
    with Store(store) as opened:
        app.state.store = opened.path.absolute()
    app.middleware("http")(guard(token or None))
    app.include_router(json_api.routes)
    app.include_router(pages.routes)

    @app.exception_handler(InputError)
    def unreadable(_request: Request, error: InputError) -> JSONResponse:
        return JSONResponse({"detail": str(error)}, 503)

    return app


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
    """Serve a store's dashboard until interrupted."""
    with dashboard(store, host=host, port=port, token=token), suppress(KeyboardInterrupt):
        threading.Event().wait()
