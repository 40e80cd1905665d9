"""openbook answers questions from your own documents, with checked citations.

Everything that programs may rely on is named here. The modules behind it are private.
"""

from openbook._book import Book
from openbook._errors import OpenbookError, UsageError
from openbook._protocols import LLM, Embedder, Reranker, Source, VectorIndex
from openbook._types import (
    Answer,
    Citation,
    Document,
    Entry,
    Hit,
    Listing,
    Problem,
    Progress,
    SearchResult,
    Sentence,
    Status,
    StoredDocument,
    SyncReport,
    Usage,
    Verdict,
)
from openbook._view import View

__all__ = [
    "LLM",
    "Answer",
    "Book",
    "Citation",
    "Document",
    "Embedder",
    "Entry",
    "Hit",
    "Listing",
    "OpenbookError",
    "Problem",
    "Progress",
    "Reranker",
    "SearchResult",
    "Sentence",
    "Source",
    "Status",
    "StoredDocument",
    "SyncReport",
    "Usage",
    "UsageError",
    "VectorIndex",
    "Verdict",
    "View",
]
