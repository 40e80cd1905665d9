"""openbook answers questions from your own documents, with checked citations.

Everything that programs may rely on is named here. The modules behind it are private.
"""

from typing import TYPE_CHECKING

from openbook._book import Book
from openbook._errors import OpenbookError, UsageError
from openbook._protocols import LLM, Embedder, Reranker, Source, VectorIndex
from openbook._tables.results import QueryResult, TableListing
from openbook._types import (
    Allowed,
    Answer,
    Audit,
    Citation,
    Correction,
    Document,
    Entry,
    Gap,
    Hit,
    Image,
    Key,
    Listing,
    Model,
    Problem,
    Progress,
    Query,
    SearchResult,
    Sentence,
    Status,
    Step,
    StoredDocument,
    SyncReport,
    Tree,
    Usage,
    Verdict,
)
from openbook._view import View

if TYPE_CHECKING:
    from openbook._evaluate.results import Diagnosis, Evaluation, Report, StoredTrace, Traces, Tuning
else:

    def __getattr__(name):
        """The results of measuring are defined when first named, which saves each search a twentieth of its start."""
        if name not in __all__:
            raise AttributeError(f"module 'openbook' has no attribute {name!r}")
        from openbook._evaluate import results

        return getattr(results, name)


__all__ = [
    "LLM",
    "Allowed",
    "Answer",
    "Audit",
    "Book",
    "Citation",
    "Correction",
    "Diagnosis",
    "Document",
    "Embedder",
    "Entry",
    "Evaluation",
    "Gap",
    "Hit",
    "Image",
    "Key",
    "Listing",
    "Model",
    "OpenbookError",
    "Problem",
    "Progress",
    "Query",
    "QueryResult",
    "Report",
    "Reranker",
    "SearchResult",
    "Sentence",
    "Source",
    "Status",
    "Step",
    "StoredDocument",
    "StoredTrace",
    "SyncReport",
    "TableListing",
    "Traces",
    "Tree",
    "Tuning",
    "Usage",
    "UsageError",
    "VectorIndex",
    "Verdict",
    "View",
]
