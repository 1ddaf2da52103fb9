"""The server's addresses, and the status of each kind of error."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

from starlette.applications import Starlette
from starlette.background import BackgroundTask
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route

from pictopics.base.errors import ConflictError, PictopicsError, first_line
from pictopics.base.progress import reworded
from pictopics.export.catalogue import catalogue_of
from pictopics.export.catalogue_files import catalogue_csv
from pictopics.report.page import as_json, render
from pictopics.server.api import ANSWERS, CHANGES, Answer, Change, row_of
from pictopics.server.arguments import Arguments, parsed
from pictopics.server.pictures import MissingError
from pictopics.server.workbench import RequestContext, Workbench

LARGEST_BODY = 2**21


def make_app(bench: Workbench) -> Starlette:
    def reading(path: str, respond: Callable[[RequestContext, Arguments], Response]) -> Route:
        def endpoint(request: Request) -> Response:
            return respond(
                bench.context(), Arguments({**request.query_params, **request.path_params})
            )

        return Route(path, endpoint)

    def changing(path: str, change: Change) -> Route:
        async def endpoint(request: Request) -> Response:
            return _json(await run_in_threadpool(change, bench, await _body(request)))

        return Route(path, endpoint, methods=["POST"])

    async def job(request: Request) -> Response:
        arguments = await _body(request)
        chosen = bench.jobs[arguments.choice("name", bench.jobs)]
        return _json(await run_in_threadpool(chosen.follow, start="start" in arguments))

    routes = [
        Route("/", partial(_page, bench)),
        Route("/api/job", job, methods=["POST"]),
        reading("/large/{row}", _large),
        reading("/original/{row}", _original),
        reading("/catalogue.csv", _catalogue),
        *(reading(f"/api/{path}", partial(_answered, each)) for path, each in ANSWERS.items()),
        *(changing(f"/api/{path}", each) for path, each in CHANGES.items()),
    ]
    kinds = (HTTPException, PictopicsError, OSError, Exception)
    app = Starlette(routes=routes, exception_handlers=dict.fromkeys(kinds, _failure))
    app.router.redirect_slashes = False
    return app


def _page(bench: Workbench, _: Request) -> Response:
    def summarise() -> None:
        """While the browser reads the page. Its own request will report any failure."""
        with suppress(PictopicsError, OSError):
            bench.context().summary()

    return HTMLResponse(render("explorer.html", live=True), background=BackgroundTask(summarise))


def _large(context: RequestContext, arguments: Arguments) -> Response:
    data = context.caches.pictures.large(row_of(context, arguments))
    return Response(data, media_type="image/jpeg")


def _original(context: RequestContext, arguments: Arguments) -> Response:
    data, kind = context.caches.pictures.original(row_of(context, arguments))
    return Response(data, media_type=kind)


def _catalogue(context: RequestContext, _: Arguments) -> Response:
    headers = {"Content-Disposition": 'attachment; filename="catalogue.csv"'}
    catalogue = catalogue_of(context.view, context.reviews, context.caches.runtime, all_images=True)
    return Response(catalogue_csv(catalogue), 200, headers, "text/csv")


def _answered(answer: Answer, context: RequestContext, arguments: Arguments) -> Response:
    """The header tells the page whether the rows in the answer mean the images that it knows."""
    response = _json(answer(context, arguments))
    response.headers["Model-Contents"] = context.snapshot.contents
    return response


def _json(value: object, status: int = 200) -> Response:
    return Response(as_json(value).encode(errors="replace"), status, media_type="application/json")


async def _body(request: Request) -> Arguments:
    if request.headers.get("content-type", "").partition(";")[0].strip() != "application/json":
        raise HTTPException(415, "The body must have the type application/json")
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > LARGEST_BODY:
            raise HTTPException(413, f"The body must be at most {LARGEST_BODY:,} bytes")
    return Arguments(parsed("The body", bytes(body), dict))


def _failure(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        status, message = error.status_code, f"{error.detail}."
    elif isinstance(error, PictopicsError):
        kinds = {ConflictError: 409, MissingError: 404}
        status, message = kinds.get(type(error), 400), str(error)
    elif isinstance(error, OSError):
        status, message = 500, f"The model's folder could not be used: {first_line(error)}."
    else:
        status, message = 500, f"The workbench failed ({first_line(error)}); see its terminal."
    if request.headers.get("sec-fetch-dest") == "document":  # A person reads it, in a tab.
        return PlainTextResponse(reworded(message), status)
    return _json({"error": message}, status)
