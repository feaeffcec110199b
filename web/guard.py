"""Keep the page to its user: other sites can reach loopback through the user's browser."""

import asyncio
from collections.abc import Awaitable, Callable

from fastapi import Request, Response
from fastapi.responses import JSONResponse

LARGEST_BODY = 2**17  # Bytes.
SENDING_SECONDS = 5.0  # The time that a request's body may take to arrive.
LOG_PATH = "/api/log"  # The one request that may be larger and slower.
LARGEST_LOG = 2**25
LOG_SECONDS = 60.0
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
}
LOOPBACK = ("127.0.0.1", "localhost")


def refusal(status: int, text: str) -> Response:
    """Return a JSON error. Any status above 400 also closes the connection."""
    headers = {"Connection": "close"} if status > 400 else None
    return JSONResponse({"error": text}, status_code=status, headers=headers)


async def guard(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
    """Refuse or answer a request, and add the security headers. This is the app's middleware."""
    response = await _refused(request) or await answer(request)
    response.headers.update(HEADERS)
    return response


async def _refused(request: Request) -> Response | None:
    """Return the refusal of a foreign, oversized or slow request, or None to let it pass.

    The Host header may have any port, since a tunnel may change it.
    """
    headers = request.headers
    host = headers.get("host", "")
    if host.partition(":")[0] not in LOOPBACK:
        return refusal(403, "This page answers only as 127.0.0.1 or localhost.")
    foreign = headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
    if headers.get("origin", f"http://{host}") != f"http://{host}" or (
        foreign and request.url.path != "/"  # A link to the page may stand anywhere.
    ):
        return refusal(403, "This page answers no other site.")
    is_a_log = request.url.path == LOG_PATH
    largest, seconds = (LARGEST_LOG, LOG_SECONDS) if is_a_log else (LARGEST_BODY, SENDING_SECONDS)
    if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > largest:
        return refusal(413, f"A request must state its length, of up to {largest:,} bytes.")
    try:
        await asyncio.wait_for(request.body(), seconds)
    except TimeoutError:
        return refusal(408, "The request took too long to arrive.")
    return None
