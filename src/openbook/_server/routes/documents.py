"""Reading documents. An id goes in the query, since browsers and proxies rewrite slashes and dots in a path."""

import json
from dataclasses import replace
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Response
from pydantic import Field

from openbook import _limits
from openbook._backstage import Backstage
from openbook._errors import UsageError
from openbook._evaluate.lab import experiment
from openbook._server import pdf_pages
from openbook._server.replies import reply
from openbook._server.routes.shapes import LARGEST, Body, DocumentId, Moment, Parameters, QuestionText
from openbook._server.site import Visiting
from openbook._server.views import unexplained
from openbook._types import Listing, StoredDocument

router = APIRouter(prefix="/v1", tags=["Any key"])

FromOne = Annotated[int, Field(ge=1, le=LARGEST)]
FromZero = Annotated[int, Field(ge=0, le=LARGEST)]


class ListParameters(Parameters):
    limit: Annotated[int, Field(ge=0, le=_limits.LISTED)] = 100
    offset: FromZero = 0
    where: Annotated[str | None, Field(description="A filter, as JSON.", examples=['{"source": "docs"}'])] = None
    at: Moment = None


class ShowParameters(Parameters):
    id: DocumentId
    version: FromOne | None = None
    diff: Annotated[FromOne | None, Field(description="Another version to compare it with.")] = None
    at: Moment = None


class PageParameters(Parameters):
    id: DocumentId
    version: FromOne | None = None
    page: Annotated[FromOne | None, Field(description="By default, the page that holds `start`.")] = None
    start: FromZero = 0
    end: FromZero = 0


class FigureParameters(Parameters):
    id: DocumentId
    number: Annotated[FromOne, Field(description="Its place among the document's `figures`, from 1.")]
    version: FromOne | None = None
    at: Moment = None


class LabRequest(Body):
    """A setting that is left out is the book's own."""

    document: DocumentId
    question: QuestionText
    method: Literal["structural", "recursive", "fixed", "semantic"] | None = None
    size: Annotated[int | None, Field(ge=16, le=8192)] = None
    overlap: Annotated[int | None, Field(ge=0, le=8191)] = None
    expect: Annotated[QuestionText | None, Field(description="The answer's text. By default, the reader's.")] = None


@router.get("/documents", response_model=Listing)
async def list_documents(asked: Annotated[ListParameters, Query()], visit: Visiting) -> Response:
    """The documents, in the order of their ids."""
    options: dict[str, Any] = asked.model_dump() | {"where": filter_in(asked.where)}
    return reply(await visit.lanes.reading.run(lambda: visit.view().list(**options)))


@router.get("/document", response_model=StoredDocument)
async def show_document(asked: Annotated[ShowParameters, Query()], visit: Visiting) -> Response:
    """One document as it was read and cut."""
    view = visit.view()
    return await visit.lanes.reading.run(
        lambda: reply(view.show(asked.id, asked.version, diff=asked.diff, at=asked.at))
    )


@router.get("/document/page", response_class=Response, responses={200: {"content": {"image/png": {}}}})
async def show_page(asked: Annotated[PageParameters, Query()], visit: Visiting) -> Response:
    """A page of a PDF, with `text[start:end]` highlighted. `X-Highlight-Left` and `-Top` say where, from 0 to 1."""
    picture = await visit.lanes.drawing.run(
        lambda: pdf_pages.picture(visit.view(), asked.id, asked.version, asked.page, asked.start, asked.end)
    )
    corner = zip(("X-Highlight-Left", "X-Highlight-Top"), picture.corner or (), strict=False)
    headers = {name: f"{share:.3f}" for name, share in corner}
    return Response(picture.png, media_type="image/png", headers=headers)


@router.get("/document/figure", response_class=Response, responses={200: {"content": {"image/*": {}}}})
async def show_figure(asked: Annotated[FigureParameters, Query()], visit: Visiting) -> Response:
    """A figure's picture, as PNG or JPEG."""
    view = visit.view()
    image = await visit.lanes.reading.run(lambda: view.figure(asked.id, asked.number, asked.version, at=asked.at))
    return Response(image.content, media_type=image.media_type)


@router.post("/chunk-lab", response_model=experiment.Experiment)
async def try_chunking(asked: LabRequest, visit: Visiting) -> Response:
    """Cut one document in another way, and rank its chunks for a question. Nothing is stored."""
    stage, options = Backstage(visit.view()), asked.model_dump(exclude={"document"})
    tried = await visit.lanes.trying.finish(
        lambda _: experiment.run(stage.wiring, stage.scope(), stage.view.show(asked.document), **options)
    )
    return reply(tried if visit.caller.admin else replace(tried, warnings=tuple(map(unexplained, tried.warnings))))


def filter_in(text: str | None) -> Any:
    try:
        return None if text is None else json.loads(text)
    except (ValueError, RecursionError):
        raise UsageError('`where` is a filter in JSON, such as {"source": "docs"}.', code="bad_filter") from None
