"""Corrections. An id goes in the body, since it holds a slash."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Response
from pydantic import Field

from openbook._server.replies import reply
from openbook._server.routes.shapes import Body
from openbook._server.site import Visiting
from openbook._types import Correction

router = APIRouter(prefix="/v1", tags=["Admin keys"])


class Options(Body):
    allow: Annotated[list[str] | list[list[str]] | None, Field(description="Who gets it; may be everyone.")] = None
    overrules: Annotated[list[str] | None, Field(description="By default, the pages that answer now.")] = None
    expect: Annotated[str | None, Field(description="The words of the answer that eval looks for.")] = None


class CorrectRequest(Options):
    question: str
    answer: str


class ConfirmCorrectionRequest(Body):
    id: Annotated[str | int, Field(examples=["@corrections/3"])]


class EditCorrectionRequest(ConfirmCorrectionRequest, Options):
    question: str | None = None
    answer: str | None = None


class RemoveCorrectionRequest(ConfirmCorrectionRequest):
    erase: bool = False


@dataclass(frozen=True)
class CorrectionList:
    corrections: tuple[Correction, ...]


@router.post("/correct", response_model=Correction)
async def correct(asked: CorrectRequest, visit: Visiting) -> Response:
    """Store an answer that wins for this question, and most rewordings of it."""
    return reply(await visit.lanes.asking.run(lambda: visit.book.correct(**dict(asked))))


@router.get("/corrections", response_model=CorrectionList)
async def list_corrections(visit: Visiting) -> Response:
    """The corrections, newest first."""
    return reply(CorrectionList(await visit.lanes.reading.run(visit.book.corrections.list)))


@router.post("/corrections/edit", response_model=Correction)
async def edit_correction(asked: EditCorrectionRequest, visit: Visiting) -> Response:
    """Change a correction. What is left out stays."""
    return reply(await visit.lanes.asking.run(lambda: visit.book.corrections.edit(**dict(asked))))


@router.post("/corrections/confirm", response_model=Correction)
async def confirm_correction(asked: ConfirmCorrectionRequest, visit: Visiting) -> Response:
    """Say that a correction still holds against its pages as they are now."""
    return reply(await visit.lanes.asking.run(lambda: visit.book.corrections.confirm(asked.id)))


@router.post("/corrections/remove", response_model=CorrectionList)
async def remove_correction(asked: RemoveCorrectionRequest, visit: Visiting) -> Response:
    """Remove a correction, and list those that are left. `erase` also destroys its history."""
    await visit.lanes.changing.run(lambda: visit.book.corrections.remove(asked.id, erase=asked.erase))
    return await list_corrections(visit)
