"""openbook answers questions from your own documents, with checked citations.

Everything that programs may rely on is named here. The modules behind it are private.
"""

from openbook._book import Book
from openbook._errors import OpenbookError, UsageError
from openbook._evaluate.results import Diagnosis, Evaluation, Report, StoredTrace, Traces, Tuning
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
