"""A book, or a view of one, as a LlamaIndex retriever."""

from typing import TYPE_CHECKING, Any

from openbook._errors import UsageError, require
from openbook._retrievers import flat_metadata, hit_id, log_warnings
from openbook._scope import Time
from openbook._types import Hit, Mode, SearchResult
from openbook._view import Filter, View

if not TYPE_CHECKING:
    require("llama_index.core", extra="llama-index")

from llama_index.core.retrievers import BaseRetriever
from llama_index.core.schema import NodeRelationship, NodeWithScore, QueryBundle, RelatedNodeInfo, TextNode

__all__ = ["OpenbookRetriever"]

_FOR_THE_LLM = ("document", "title", "section", "page")  # LlamaIndex puts all other metadata in its prompts too.


class OpenbookRetriever(BaseRetriever):
    """Finds what `view.search` finds. It needs none of LlamaIndex's models, and so no key."""

    def __init__(
        self,
        view: View,
        *,
        k: int = 4,
        mode: Mode = "hybrid",
        rerank: bool = True,
        where: Filter = None,
        at: Time | None = None,
    ) -> None:
        if not isinstance(view, View):
            raise UsageError(f"Give the retriever a Book or a View, not {view!r:.80}.", code="bad_argument")
        super().__init__()
        self._view = view
        self._options: dict[str, Any] = {"k": k, "mode": mode, "rerank": rerank, "where": where, "at": at}

    def _retrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        return _nodes(self._view.search(query_bundle.query_str, **self._options))

    async def _aretrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        return _nodes(await self._view.asearch(query_bundle.query_str, **self._options))


def _nodes(result: SearchResult) -> list[NodeWithScore]:
    log_warnings(result)
    return [NodeWithScore(node=_node(hit), score=hit.score) for hit in result.hits]


def _node(hit: Hit) -> TextNode:
    metadata = flat_metadata(hit)
    # Metadata counts in a node's hash, by which LlamaIndex merges the results of several queries.
    del metadata["score"]
    unsaid = [key for key, value in metadata.items() if key not in _FOR_THE_LLM or not value]
    return TextNode(
        id_=hit_id(hit),
        text=hit.text,
        metadata=metadata,
        start_char_idx=hit.start,
        end_char_idx=hit.end,
        excluded_llm_metadata_keys=unsaid,
        excluded_embed_metadata_keys=unsaid,
        relationships={NodeRelationship.SOURCE: RelatedNodeInfo(node_id=hit.document)},
    )
