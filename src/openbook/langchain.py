"""A book, or a view of one, as a LangChain retriever."""

from typing import TYPE_CHECKING, Any

from openbook._errors import require
from openbook._retrievers import flat_metadata, hit_id, log_warnings
from openbook._types import Mode, SearchResult
from openbook._view import View

if not TYPE_CHECKING:
    require("langchain_core", extra="langchain")

from langchain_core.documents import Document
from langchain_core.retrievers import BaseRetriever
from pydantic import ConfigDict

__all__ = ["OpenbookRetriever"]


class OpenbookRetriever(BaseRetriever):
    """Finds what `view.search` finds. A call may pass its own `k`, and a `where` that narrows this one.

    A document's metadata is the hit's own, under its fields: document, version, title, uri, page, section, start,
    end and score.
    """

    model_config = ConfigDict(arbitrary_types_allowed=True, extra="forbid")  # A misspelt `where` must not pass.

    view: View
    k: int = 4
    mode: Mode = "hybrid"
    rerank: bool = True
    where: dict[str, Any] | None = None
    at: str | None = None

    def _get_relevant_documents(self, query: str, *, run_manager: Any, **options: Any) -> list[Document]:
        return _documents(self.view.search(query, **self._options(**options)))

    async def _aget_relevant_documents(self, query: str, *, run_manager: Any, **options: Any) -> list[Document]:
        return _documents(await self.view.asearch(query, **self._options(**options)))

    def _options(self, *, k: int | None = None, where: dict[str, Any] | None = None, verbose: bool = False) -> Any:
        both = [self.where or {}, where or {}]
        return {"k": self.k if k is None else k, "mode": self.mode, "rerank": self.rerank, "where": both, "at": self.at}


def _documents(result: SearchResult) -> list[Document]:
    log_warnings(result)
    return [Document(id=hit_id(hit), page_content=hit.text, metadata=flat_metadata(hit)) for hit in result.hits]
