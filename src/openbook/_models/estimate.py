"""Count tokens for a model whose vocabulary is not at hand. The count errs high, so that a chunk still fits."""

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
