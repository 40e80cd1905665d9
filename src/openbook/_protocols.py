"""The seams: five parts that users may replace with their own, and the tokenizer that chunks are counted in."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, Protocol, TypeAlias, runtime_checkable

from openbook._types import Document, Entry, Message, Problem, Usage

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray

Vectors: TypeAlias = "NDArray[np.float32]"
Ids: TypeAlias = "NDArray[np.int64]"


@runtime_checkable
class Source(Protocol):
    """Somewhere that documents come from. It lists and fetches, and knows nothing of chunks or indexes."""

    @property
    def name(self) -> str:
        """The first part of its documents' ids."""

    def list(self, state: dict[str, Any]) -> Iterable[Document | Entry | Problem]:
        """Yield everything that the source holds now, with ids that leave out the source's name.

        What a listing leaves out is removed from the book, so raise if it cannot be finished.
        Or yield a `Gap` for the part that failed, and go on: that sync then removes nothing. Any other
        `Problem` is passed on as a warning. `state` is the source's own JSON memory, for change tokens
        and the like: it is saved after a complete listing, and handed back on the next.
        """


class Embedder(Protocol):
    @property
    def name(self) -> str:
        """Identifies the vectors. Change it when the same text would get another vector."""

    def embed(self, texts: Sequence[str], *, query: bool = False) -> ArrayLike:
        """One vector for each text, in order. `query` is true for questions and false for chunks."""


class Reranker(Protocol):
    def rerank(self, query: str, texts: Sequence[str]) -> Sequence[float]:
        """One score for each text, in order, on any scale where higher is better."""


class LLM(Protocol):
    def stream(self, messages: Sequence[Message]) -> Iterable[str | Usage]:
        """Yield the reply in pieces and, if it is known, a `Usage` at the end."""


class VectorIndex(Protocol):
    """A copy of the book's vectors that finds near ones. It returns no scores: the catalog's vectors give those.

    Writes may be repeated after a crash, so `upsert` and `delete` must be safe to do twice.
    """

    def position(self) -> int:
        """The number last given to `commit`; 0 for an index that is new, cleared or lost."""

    def upsert(self, ids: Ids, vectors: Vectors) -> None: ...

    def delete(self, ids: Ids) -> None:
        """Destroy these vectors. Unknown ids are no error."""

    def commit(self, position: int) -> None:
        """Make the writes so far visible to searches, then remember `position`."""

    def clear(self) -> None: ...

    def search(self, vector: Vectors, k: int, among: Ids | None = None) -> Sequence[int]:
        """The ids of the k nearest vectors, best first. With `among` (sorted, of any length), only those ids."""


class Tokenizer(Protocol):
    """Counts text as an embedder does, without special tokens, padding or truncation."""

    @property
    def limit(self) -> int:
        """The most tokens of text that the embedder reads, after its special tokens and its own prompt."""

    def count(self, text: str) -> int: ...

    def offsets(self, text: str) -> Sequence[tuple[int, int]]:
        """Where each token starts and ends, in code points."""
