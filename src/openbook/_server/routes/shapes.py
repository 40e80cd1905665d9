"""What several routes take and give."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field
from typing_extensions import TypedDict

from openbook import _limits

QuestionText = Annotated[str, Field(min_length=1, max_length=_limits.QUESTION_CHARACTERS)]
DocumentId = Annotated[str, Field(min_length=1, description="A document's id, such as docs/hr/leave.md.")]
Moment = Annotated[str | None, Field(description="A time in ISO 8601.", examples=["2030-01-01"])]
Filter = Annotated[
    dict[str, Any] | list[dict[str, Any]] | None,
    Field(description='Maps a key to a value, a list of values, or {"gte", "lte", "prefix", "not"}.'),
]
LARGEST = 2**31 - 1  # Of any number that reaches the catalog.


class Body(BaseModel):
    """A misspelt `where` must not become a search without a filter, so an unknown field is refused."""

    model_config = ConfigDict(extra="forbid", strict=True)


class Parameters(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Turn(TypedDict):
    role: Literal["user", "assistant", "system"]
    content: str


class Asked(Body):
    question: QuestionText
    where: Filter = None
    at: Moment = None
    history: Annotated[list[Turn], Field(fail_fast=True)] | None = None

    def options(self) -> dict[str, Any]:
        return {"where": self.where, "at": self.at, "history": self.history}


def or_events(description: str) -> dict[int | str, dict[str, Any]]:
    fields = {"event": {"type": "string"}, "data": {"type": "string"}}
    one = {"type": "object", "description": description, "properties": fields, "required": ["data"]}
    return {200: {"content": {"text/event-stream": {"schema": one}}}}
