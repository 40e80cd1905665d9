"""Browsing the documents, folder by folder."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import Field

from openbook import _limits
from openbook._server.replies import reply
from openbook._server.routes.shapes import LARGEST, Parameters
from openbook._server.site import Visiting
from openbook._types import Tree

router = APIRouter(prefix="/v1", tags=["Any key"])


class TreeParameters(Parameters):
    folder: Annotated[str, Field(description="A folder's `path`, such as docs/hr/. By default, the top.")] = ""
    search: Annotated[str, Field(description="Words of a name or a title, at any depth under the folder.")] = ""
    limit: Annotated[int, Field(ge=0, le=_limits.LISTED)] = 100
    offset: Annotated[int, Field(ge=0, le=LARGEST)] = 0
    names: list[str] = Field([], description="For admins: browse as the view that holds these names.")


@router.get("/tree", response_model=Tree)
async def browse(asked: Annotated[TreeParameters, Query()], visit: Visiting) -> Response:
    """One page of a folder's children, or of what matches a search: folders first, then documents."""
    view = visit.book.view(asked.names) if asked.names else visit.view()
    return await visit.lanes.reading.run(lambda: reply(view.tree(**asked.model_dump(exclude={"names"}))))
