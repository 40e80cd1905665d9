"""Count tokens for a model whose vocabulary is not at hand. For most text the count errs high, so a chunk fits."""

import re
from collections.abc import Callable, Sequence

from openbook._models.lazy import Lazy

# Vocabularies hold most short English words whole, and split rare words, numbers and other scripts finely.
_PIECE = re.compile(r"[A-Z]?[a-z]{1,4}|[A-Z]{1,2}|[0-9]{1,2}|\S")


class EstimatingTokenizer:
    def __init__(self, limit: Callable[[], int]) -> None:
        self._limit = Lazy(limit)  # It may take a request to learn.

    @property
    def limit(self) -> int:
        return self._limit()

    def count(self, text: str) -> int:
        return len(_PIECE.findall(text))

    def offsets(self, text: str) -> Sequence[tuple[int, int]]:
        return [piece.span() for piece in _PIECE.finditer(text)]

    def start_of(self, text: str) -> str:
        """As much of the text as is within the limit."""
        offsets = self.offsets(text)
        return text if len(offsets) <= self.limit else text[: offsets[self.limit][0]]
