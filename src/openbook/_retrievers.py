"""What the retrievers for other frameworks share. Those have a text and one mapping where openbook has a hit."""

import logging
from typing import Any

from openbook._types import Hit, SearchResult

HIT_FIELDS = ("document", "version", "title", "uri", "page", "section", "start", "end", "score")


def hit_id(hit: Hit) -> str:
    return f"{hit.document}@{hit.version}:{hit.start}-{hit.end}"


def flat_metadata(hit: Hit) -> dict[str, Any]:
    """The hit's fields come last, so that a document's own metadata can't pass it off as another."""
    return {**hit.metadata, **{name: getattr(hit, name) for name in HIT_FIELDS}}


def log_warnings(result: SearchResult) -> None:
    """A retriever's result has no place for them."""
    for warning in result.warnings:
        logging.getLogger("openbook").warning("%s: %s", warning.code, warning.message)
