"""The audit log."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response
from pydantic import Field

from openbook._owner import auditing
from openbook._server.replies import reply
from openbook._server.routes.shapes import LARGEST, Moment, Parameters
from openbook._server.site import Visiting
from openbook._types import Audit

router = APIRouter(prefix="/v1", tags=["Admin keys"])


class AuditParameters(Parameters):
    who: Annotated[str | None, Field(description="A key's name, a signed-in user, or owner.")] = None
    document: Annotated[str | None, Field(description="A document, or a folder of them.")] = None
    action: str | None = None
    since: Moment = None
    until: Moment = None
    limit: Annotated[int | None, Field(ge=0, le=LARGEST, description="Only the latest so many.")] = None
    offset: Annotated[int, Field(ge=0, le=LARGEST, description="Pass over the latest so many.")] = 0
    format: Literal["json", "csv"] = "json"


@router.get("/audit", response_model=Audit, responses={200: {"content": {"text/csv": {}}}})
async def audit(asked: Annotated[AuditParameters, Query()], visit: Visiting) -> Response:
    """Who searched, asked, opened or changed what, oldest first."""

    def read() -> Response:
        found = visit.book.audit(**asked.model_dump(exclude={"format"}))
        if asked.format == "json":
            return reply(found)
        headers = {"Content-Disposition": 'attachment; filename="audit.csv"'}
        return Response(auditing.as_csv(found.events), media_type="text/csv", headers=headers)

    return await visit.lanes.measuring.run(read)
