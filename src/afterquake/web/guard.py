"""Who may ask: anyone on this machine, or else whoever has the token."""

import base64
import ipaddress
import re
import secrets
from collections.abc import Awaitable, Callable

from fastapi import Request, Response
from fastapi.responses import PlainTextResponse

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'unsafe-inline'; img-src data:; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}
Next = Callable[[Request], Awaitable[Response]]


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def guard(token: str | None) -> Callable[[Request, Next], Awaitable[Response]]:
    async def check(request: Request, answer: Next) -> Response:
        # With no token, a web page elsewhere could read the dashboard by pointing its own name at this machine.
        if token is None and not is_loopback(re.sub(r":\d+$", "", request.headers.get("host", ""))):
            return PlainTextResponse("Open this as 127.0.0.1 or localhost, or serve it with --token.", 400)
        if token is not None and not secrets.compare_digest(_offered(request), token.encode()):
            challenge = {"WWW-Authenticate": 'Basic realm="Afterquake", charset="UTF-8"'}
            return PlainTextResponse("Give the token: as the password, or as a Bearer token.", 401, challenge)
        response = await answer(request)
        response.headers.update(HEADERS)
        return response

    return check


def _offered(request: Request) -> bytes:
    """Never from the URL, which ends up in logs and histories."""
    scheme, _, value = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return value.encode("latin-1")
    try:
        return base64.b64decode(value).partition(b":")[2]
    except ValueError:
        return b""
