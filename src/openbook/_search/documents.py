"""Evidence from a chunk's whole document.

A page of an annual report seldom says which company or year it is about, and it reads like the same page of every
other report. Its document's name and the rest of its text do say.
"""

from __future__ import annotations

import re
from dataclasses import replace
from itertools import pairwise

import numpy as np

from openbook._catalog import reading
from openbook._indexes.terms_index import TermsView, Wanted
from openbook._protocols import Ids
from openbook._scope import Condition
from openbook._search.fusion import Scores, ranked, scaled
from openbook._search.query import Query
from openbook._search.visible import Visible
from openbook._text.terms import terms

NAMESAKES = 30  # Documents whose names are compared with the question.
SEARCHED_APART = 3  # Of those, how many get a search of their own, in case look-alikes crowd them out.
CLEARLY_NAMED = 0.4
LONG_DOCUMENT = 200  # Chunks, or some fifty pages.

_RUN = re.compile(r"[^\W_]+")
_PIECE = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+|\d+")
_ENDING = re.compile(r"\.[A-Za-z]\w{0,4}$")


class Documents:
    """How well each document in scope fits one query. Keys are the ids of versions."""

    def __init__(self, visible: Visible, index: TermsView, query: Query, *, chunks_each: float) -> None:
        self._visible, self._index, self._query = visible, index, query
        self._length = min(1.0, chunks_each / LONG_DOCUMENT)
        self._names: dict[int, str] = {}

    def by_text(self, depth: int) -> Scores:
        """BM25 of the whole text, from 0 to 1."""
        own, history = self._query.own_terms(), self._query.history_terms()
        found = self._best(own, depth, history)
        return scaled(found, floor=min(found.values()) if len(found) == depth else 0.0)

    def by_name(self) -> Scores:
        """How plainly the question names each document, from 0 to about 1.

        A short page's name is mostly its topic, and a topic in common is little evidence: such a name counts as
        far as the question spells all of it. Among long documents the name that fits best counts in any case.
        """
        asked = self._name_terms()
        found = self._best([Wanted("name", term) for term in sorted(asked)], NAMESAKES)
        self._names = reading.names_in(self._visible.db, self._visible.scope, found)
        shared = {version: self._weight(asked & set(self._terms(name))) for version, name in self._names.items()}
        fit = scaled(shared, floor=0.0) if any(shared.values()) else {}
        return {
            version: share * max(self._length, self._share_spelled(self._names[version], asked) ** 2 / 2)
            for version, share in fit.items()
        }

    def chunks_of_best(self, by_name: Scores, by_text: Scores) -> Ids | None:
        """The chunks of the few documents that are clearly named, if any is."""
        named = {
            version: 2 * fit + by_text.get(version, 0.0) for version, fit in by_name.items() if fit >= CLEARLY_NAMED
        }
        if not named:
            return None
        names = tuple(self._names[version] for version, _ in ranked(named)[:SEARCHED_APART])
        scope = self._visible.scope
        only = replace(scope, conditions=(*scope.conditions, Condition(key="document", operator="in", values=names)))
        runs = reading.runs_in(self._visible.db, only)
        return np.array(sorted(chunk for run in runs for chunk in run.ids), np.int64)

    def _best(self, wanted: list[Wanted], k: int, helping: list[Wanted] | None = None) -> dict[int, float]:
        def find(count: int, among: Ids | None) -> list[tuple[int, float]]:
            return self._index.search(wanted, count, among, helping=helping or ())

        return dict(self._visible.best_versions(find, k, size=self._index.size))

    def _name_terms(self) -> set[str]:
        """File names drop spaces, so "Best Buy" also asks for BESTBUY."""
        joined = map("".join, pairwise(_RUN.findall(self._query.text.lower())))
        return {*self._query.terms, *self._terms(" ".join(joined))}

    def _share_spelled(self, document: str, asked: set[str]) -> float:
        stem = _ENDING.sub("", document.rpartition("/")[2])
        pieces = set(self._terms(" ".join(_PIECE.findall(stem))))
        return self._weight(pieces & asked) / self._weight(pieces) if pieces else 0.0

    def _weight(self, words: set[str]) -> float:
        return sum(self._index.rarity("name", word) for word in sorted(words))

    def _terms(self, text: str) -> list[str]:
        return terms(text, self._query.language)
