"""Who may ask. A page on another site must be able neither to read runs nor to save a review."""

import secrets
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response

from fourfold.model.language import tr
from fourfold.model.text import digest

HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


def refusal_of(request: Request, token: str | None) -> Response | None:
    """The response that refuses or redirects a request, or None if the request may go on.

    With a token any Host is accepted, because a page that uses DNS rebinding does not have the token.
    """
    host, origin = request.headers.get("host", ""), request.headers.get("origin")
    if token is None and not is_loopback(_host_name(host)):
        return PlainTextResponse(tr("This server answers only to localhost. Open the address that it printed."), 403)
    writes = request.method not in ("GET", "HEAD")
    if (origin is not None or writes) and origin not in (f"http://{host}", f"https://{host}"):
        return PlainTextResponse(tr("This request does not come from one of this server's pages."), 403)
    if token is None:
        return None
    # Cookies are shared by all ports of a host, so each server names its own.
    cookie = f"fourfold-{digest(host)[:8]}"
    if _same(request.query_params.get("token", ""), token):
        rest = request.url.remove_query_params("token").query
        response = RedirectResponse(f"/{request.url.path.lstrip('/')}?{rest}".removesuffix("?"), 303)
        response.set_cookie(cookie, token, httponly=True, samesite="lax")
        return response
    if not _same(request.cookies.get(cookie, ""), token):
        return PlainTextResponse(tr("This server needs its token. Open the whole address that it printed."), 401)
    return None


def _host_name(host: str) -> str:
    try:
        return urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""


def _same(given: str, token: str) -> bool:
    return secrets.compare_digest(given.encode(), token.encode())
