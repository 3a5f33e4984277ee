"""The routes."""

import secrets
import threading
from collections.abc import Awaitable, Callable, Mapping
from contextlib import AbstractContextManager
from typing import Any
from urllib.parse import urlencode

import msgspec
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from fourfold.model.errors import InputError
from fourfold.model.language import Language, tr, use_language
from fourfold.pages.agreement import agreement_page
from fourfold.pages.review import Answers, ReviewPages, ReviewQuery
from fourfold.pages.runs import PAGES, REPEATABLE, Query, parse
from fourfold.pages.workspace import NotFound, Workspace
from fourfold.views.html.rendering import ASSETS, Site, View
from fourfold.views.runs import no_runs_sentence
from fourfold.web.guard import HEADERS, refusal_of

_PAGES = {**PAGES, "agreement": agreement_page}
_CHOICES = {"lang": ("en", "ja"), "theme": ("auto", "light", "dark")}
_YEAR_S = 365 * 24 * 3600
_LARGEST_BODY = 1_000_000


def link(name: str, /, **query: Any) -> str:
    """The address of a page. Empty query values are left out."""
    given = {field: value for field, value in query.items() if value is not None and value != ""}
    given |= {field: given[field].splitlines() for field in given.keys() & REPEATABLE}
    return f"/{'' if name == 'runs' else name}?{urlencode(given, doseq=True)}".removesuffix("?")


def create_app(workspace: Workspace, token: str | None = None, lang: Language | None = None) -> Starlette:
    """Build the web app. Without `lang`, pages are in the browser's language until the reader picks one."""
    reviews, lock = ReviewPages(workspace), threading.Lock()
    # Cookies are shared by all ports of a host, so a server that was given a language heeds only a choice made on it.
    cookies = {"lang": f"fourfold-lang-{secrets.token_hex(4)}" if lang else "fourfold-lang", "theme": "fourfold-theme"}

    def chosen(request: Request, setting: str) -> str | None:
        said = (request.query_params.get(setting), request.cookies.get(cookies[setting]))
        return next((choice for choice in said if choice in _CHOICES[setting]), None)

    def in_language_of(request: Request) -> AbstractContextManager[None]:
        language = chosen(request, "lang") or lang or request.headers.get("accept-language", "")[:2].lower()
        return use_language("ja" if language == "ja" else "en")

    def view_of(name: str, query: Mapping[str, str]) -> View:
        workspace.catch_up()
        if name == "review":
            return reviews.page(parse(query, ReviewQuery))
        if name not in _PAGES:
            raise NotFound(tr("there is no such page."))
        if not workspace.runs():
            return View("empty", tr("Runs"), {"message": no_runs_sentence(filtered=False)}, follows=True)
        return _PAGES[name](workspace, parse(query, Query))

    def respond(request: Request, view: View, status: int) -> Response:
        name = request.path_params.get("name")
        name = name if name in (*_PAGES, "review") else "runs"
        site = Site(link, workspace.scorer.redactor)
        return HTMLResponse(site.page(name, view, _query_of(request), chosen(request, "theme") or "auto"), status)

    def page(request: Request) -> Response:
        with lock, workspace.read_files.watch():
            try:
                response = respond(request, view_of(request.path_params["name"] or "runs", _query_of(request)), 200)
            except InputError as error:
                response = respond(request, _problem(str(error)), 404 if isinstance(error, NotFound) else 400)
        for setting, choices in _CHOICES.items():
            if (choice := request.query_params.get(setting)) in choices:
                lasts_s = None if setting == "lang" and lang else _YEAR_S
                response.set_cookie(cookies[setting], choice, lasts_s, samesite="lax")
        return response

    def fault_page(request: Request, _: Exception) -> Response:
        with in_language_of(request):
            problem = tr("Fourfold failed to make this page. The terminal that runs the server has the details.")
            response = respond(request, _problem(problem), 500)
        response.headers.update(HEADERS)
        return response

    def save_review(query: Mapping[str, str], body: bytes) -> Response:
        try:
            with lock, workspace.read_files.watch():
                workspace.catch_up()
                return JSONResponse(
                    {"done": reviews.save(parse(query, ReviewQuery), msgspec.json.decode(body, type=Answers))}
                )
        except (InputError, msgspec.DecodeError, UnicodeError) as error:
            return JSONResponse({"error": workspace.scorer.redact(str(error))}, 400)

    async def save(request: Request) -> Response:
        body = b""
        async for chunk in request.stream():
            body += chunk
            if len(body) > _LARGEST_BODY:
                return JSONResponse({"error": tr("this answer is too long.")}, 413)
        return await run_in_threadpool(save_review, request.query_params, body)

    async def guard(request: Request, proceed: Callable[[Request], Awaitable[Response]]) -> Response:
        with in_language_of(request):
            response = refusal_of(request, token) or await proceed(request)
        response.headers.update(HEADERS)
        return response

    routes = [
        Mount("/assets", StaticFiles(directory=ASSETS)),
        Route("/review", save, methods=["POST"]),
        Route("/{name:path}", page),
    ]
    middleware = [Middleware(BaseHTTPMiddleware, dispatch=guard)]
    return Starlette(routes=routes, middleware=middleware, exception_handlers={Exception: fault_page})


def _query_of(request: Request) -> dict[str, str]:
    query = {field: value for field, value in request.query_params.items() if field not in _CHOICES}
    for field in query.keys() & REPEATABLE:
        query[field] = "\n".join(filter(None, request.query_params.getlist(field)))
    return query


def _problem(problem: str) -> View:
    return View("problem", tr("This page cannot be shown"), {"problem": problem})
