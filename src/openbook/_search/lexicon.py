"""The book's words, as far as one asker may know them.

The keyword index also holds hidden and replaced text. Whatever is said back to the asker, such as a spelling,
must come from chunks in scope, so a word that only hidden text holds looks like one that no text holds.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from openbook._catalog import reading
from openbook._indexes.terms_index import TermsView, Wanted
from openbook._protocols import Ids
from openbook._search.visible import Scored, Visible
from openbook._text.terms import terms


@dataclass(frozen=True)
class Lexicon:
    visible: Visible
    index: TermsView
    language: str

    def terms(self, text: str) -> list[str]:
        return terms(text, self.language)

    def best(
        self, wanted: Sequence[Wanted], k: int, *, helping: Sequence[Wanted] = (), among: Ids | None = None
    ) -> Scored:
        """The k chunks in scope with the best BM25. `among` narrows the search to ids that are known to be in scope."""

        def find(count: int, allowed: Ids | None) -> Scored:
            return self.index.search(wanted, count, allowed if among is None else among, helping=helping)

        return self.visible.best_chunks(find, k, size=self.size)

    def passages(self, wanted: Sequence[Wanted], k: int, *, helping: Sequence[Wanted] = ()) -> list[str]:
        """The same chunks as text, each after its title and section."""
        rows = [self.visible.rows[chunk] for chunk, _ in self.best(wanted, k, helping=helping)]
        return [row.lead + text for row, text in zip(rows, reading.texts_of(self.visible.db, rows), strict=True)]

    def holds(self, term: str) -> bool:
        find = partial(self.index.holders, Wanted("text", term))
        return self.may_hold(term) and bool(self.visible.best_chunks(find, 1, size=self.size))

    def may_hold(self, term: str) -> bool:
        """Quick, and blind to the scope: good only for ruling a term out."""
        return self.index.frequency("text", term) > 0

    def rarity(self, term: str) -> float:
        return self.index.rarity("text", term)

    @property
    def size(self) -> int:
        return self.index.size
