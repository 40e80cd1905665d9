"""Put the routes, the page and MCP together, behind the gate."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import APIRouter, FastAPI, Request, Response, Security
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.security import HTTPBearer
from mcp.server.transport_security import TransportSecuritySettings
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from starlette.exceptions import HTTPException
from starlette.routing import Route

from openbook import _limits
from openbook._backstage import Backstage
from openbook._book import Book
from openbook._errors import OpenbookError
from openbook._ingest.sources.reach import Reach
from openbook._server import agents
from openbook._server.callers import SignIn
from openbook._server.code_flow import page_address
from openbook._server.faults import in_words
from openbook._server.gate import PAGE_FILES, Gate
from openbook._server.hosts import Hosts
from openbook._server.lanes import Lanes
from openbook._server.replies import Failure, failed
from openbook._server.routes import (
    admin,
    asking,
    audit,
    chat,
    conversations,
    corrections,
    curating,
    documents,
    signing_in,
    sources,
    tables,
    tree,
)
from openbook._server.site import Site, Visit
from openbook._server.source_metrics import source_metrics
from openbook._server.telemetry import Telemetry

_PAGE = Path(__file__).with_name("page")
# Not the system's table: on Windows it may call a script plain text, which a browser then refuses to run.
_MEDIA = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_FAILURES: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": Failure, "description": "The request was refused. 429 comes with Retry-After."},
    "5XX": {"model": Failure, "description": "The server could not do it. 503 comes with Retry-After."},
}
_FAULTS_SHOWN = 3
_JSON_HEADER = "the header `Content-Type: application/json`; with curl, use `--json` in place of `-d`"

_public, _operating = APIRouter(tags=["Anyone"]), APIRouter(tags=["Admin keys"])


def create_app(book: Book, hosts: Hosts, reach: Reach | None = None) -> FastAPI:
    if address := page_address(Backstage(book).settings()):
        hosts.allow_page_at(address)
    site = Site(book, Lanes(), Telemetry())
    tools = agents.tools(lambda request: Visit(site, request.state.caller).view(), site.lanes)
    # With no sessions, each call is judged by its own credential. The gate has checked Host and Origin.
    mcp = tools.streamable_http_app(
        stateless_http=True,
        json_response=True,
        json_cancel_on_disconnect=True,
        max_request_body_size=_limits.REQUEST_BYTES,
        transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
    )

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        async with tools.session_manager.run():
            yield
        site.lanes.close()
        site.telemetry.close()

    app = FastAPI(
        title="openbook",
        summary="Answers questions from your own documents, with checked citations.",
        version=version("openbook"),
        docs_url=None,  # Both of FastAPI's viewers load their scripts from a CDN.
        redoc_url=None,
        redirect_slashes=False,
        responses=_FAILURES,
        generate_unique_id_function=lambda route: route.name,
        lifespan=lifespan,
        exception_handlers={RequestValidationError: _invalid, HTTPException: _unrouted},
        # FastAPI's own spans hold the query, and with it document ids and filters.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.site = site
    app.state.reach, app.state.syncing = reach or Reach(), False
    app.state.sign_in = SignIn(book)
    app.include_router(_public)
    app.include_router(signing_in.router)
    bearer = Security(HTTPBearer(auto_error=False, description="An API key, or a token of the sign-in provider."))
    for router in (
        asking.router,
        conversations.router,
        documents.router,
        sources.router,
        tables.router,
        tree.router,
        curating.router,
        chat.router,
        admin.router,
        audit.router,
        corrections.router,
        _operating,
    ):
        app.include_router(router, dependencies=[bearer])
    app.router.routes.append(Route("/mcp", mcp, methods=["POST"]))
    app.add_middleware(Gate, site=site, hosts=hosts, sign_in=app.state.sign_in)
    return app


@_public.head("/healthz", include_in_schema=False)  # As uptime monitors ask.
@_public.get("/healthz")
async def health(request: Request) -> dict[str, str]:
    """Whether the server is up and can read its book."""
    site: Site = request.app.state.site
    await site.lanes.signing_in.run(Backstage(site.book).settings)
    return {"status": "ok"}


@_public.api_route("/", methods=["GET", "HEAD"], include_in_schema=False)
@_public.get(PAGE_FILES + "{name:path}", include_in_schema=False)
async def page(request: Request) -> Response:
    # Only names that the folder lists are served, so no spelling of a path can leave it.
    files = {file.relative_to(_PAGE).as_posix(): file for file in _PAGE.rglob("*") if file.suffix in _MEDIA}
    if not (file := files.get(request.path_params.get("name", "index.html"))):
        raise HTTPException(404)
    return FileResponse(file, media_type=_MEDIA[file.suffix])


@_operating.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
async def metrics(request: Request) -> Response:
    """Metrics, in Prometheus's text format."""
    site: Site = request.app.state.site
    of_sources = await site.lanes.tending.run(lambda: source_metrics(site.book))
    return Response(generate_latest(site.telemetry.registry) + of_sources, media_type=CONTENT_TYPE_PLAIN_0_0_4)


async def _invalid(request: Request, error: RequestValidationError) -> Response:
    if isinstance(error.body, bytes):  # FastAPI parses only a body that says it is JSON.
        media_type = request.headers.get("content-type")
        cause = f"its Content-Type is {media_type!r:.80}" if media_type else "it has no Content-Type"
        message = f"The body was not read as JSON, because {cause}. Send it with {_JSON_HEADER}."
    else:
        message = " ".join(dict.fromkeys(map(in_words, error.errors()[:_FAULTS_SHOWN])))
    return failed(OpenbookError(message, code="bad_request"), admin=False)


async def _unrouted(request: Request, error: HTTPException) -> Response:
    code, message = {
        404: ("not_found", "This server has no such route. Check the address; on the web page, reload."),
        405: ("bad_method", f"This route does not take {request.method:.20}. The header Allow says what it takes."),
    }.get(error.status_code, ("bad_request", "The body can't be read. Send JSON, in UTF-8."))
    response = failed(OpenbookError(message, code=code), admin=False)
    response.headers.update(error.headers or {})
    return response
