"""What answering needs from the rest of the book."""

from collections.abc import Sequence
from typing import Protocol

from openbook._trace import Trace
from openbook._types import Message, SearchResult, StoredDocument


class Shelf(Protocol):
    """The book as one asker sees it. Permissions, filters and time are already applied."""

    def search(
        self,
        query: str,
        *,
        k: int,
        history: Sequence[Message] = (),
        documents: Sequence[str] | None = None,
        trace: Trace,
    ) -> SearchResult:
        """The best chunks; with `documents`, only theirs."""

    def show(self, document: str, version: int | None = None) -> StoredDocument: ...

    def count(self) -> int:
        """How many documents there are."""

    def names(self, words: str, limit: int) -> Sequence[str]:
        """The documents whose id or title shares a term with `words`, best first."""

    def rarity(self, terms: Sequence[str]) -> Sequence[float]:
        """For each search term, its inverse document frequency among chunks; infinite if none holds it."""
