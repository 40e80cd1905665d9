"""Evidence from a chunk's whole document.

A page of an annual report seldom says which company or year it is about, and it reads like the same page of every
other report. Its document's name and the rest of its text do say. So may its aliases and tags.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache, partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from openbook._catalog import reading
from openbook._indexes.terms_index import TermsView, Wanted
from openbook._protocols import Ids
from openbook._question.question import Question
from openbook._scope import Condition
from openbook._search.fusion import Scores, ranked, scaled
from openbook._search.visible import Visible
from openbook._search.wanted import helping_terms, own_terms
from openbook._text.names import other_names
from openbook._text.terms import terms

NAMESAKES = 30  # Documents whose names are compared with the question.
SEARCHED_APART = 3  # Of those, how many get a search of their own, in case look-alikes crowd them out.
CLEARLY_NAMED = 0.3
TOPIC_NAME = 0.4  # What a name counts for that could as well be a topic.
CITED_DIGITS = 3  # A shorter number in a question is mostly an amount.
TIED = 0.2  # Documents whose BM25 differs by less than this share are look-alikes.
SHORT_DOCUMENT, LONG_DOCUMENT = 20, 150  # Chunks: some five pages, and some forty.

_RUN = re.compile(r"[^\W_]+")
_PIECE = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+|\d+")
_ENDING = re.compile(r"\.[A-Za-z]\w{0,4}$")


@dataclass(frozen=True, kw_only=True)
class DocumentEvidence:
    """Keys are the ids of versions. `labels` and `named_chunks` are those of the documents that are named."""

    by_text: Scores = field(default_factory=dict)
    by_name: Scores = field(default_factory=dict)
    labels: Mapping[int, str] = field(default_factory=dict)
    named_chunks: Ids | None = None
    named_long: Set[int] = frozenset()  # The named ones, in a book whose documents are long.


class Documents:
    """How well each document in scope fits one question."""

    def __init__(
        self, visible: Visible, index: TermsView, question: Question, language: str, *, chunks_each: float
    ) -> None:
        self._visible, self._index, self._question, self._language = visible, index, question, language
        self._rarity = cache(partial(index.rarity, "name"))
        self._length = min(1.0, (chunks_each - SHORT_DOCUMENT) / (LONG_DOCUMENT - SHORT_DOCUMENT))

    def evidence(self, depth: int) -> DocumentEvidence:
        asked = self._name_terms()
        namesakes = self._best([Wanted("name", term) for term in sorted(asked)], NAMESAKES)
        names = reading.names_in(self._visible.db, self._visible.scope, namesakes)
        by_text, by_name = self._by_text(depth), self._by_name(names, asked)
        called = self._called()
        by_name = dict(by_name) | {one: max(fit, by_name.get(one, 0.0)) for one, (fit, _) in called.items()}
        names |= reading.names_in(self._visible.db, self._visible.scope, called) if called else {}
        named = {one: 2 * fit + by_text.get(one, 0.0) for one, fit in by_name.items() if fit >= CLEARLY_NAMED}
        apart = [names[version] for version, _ in ranked(named)[:SEARCHED_APART]]
        labels = {version: " ".join(_RUN.findall(_stem(names[version]))) + "\n" for version in named}
        return DocumentEvidence(
            by_text=by_text,
            by_name=by_name,
            labels=labels | {one: f"{label}\n{labels.get(one, '')}" for one, (_, label) in called.items()},
            named_chunks=self._chunks_of(apart) if apart else None,
            named_long=named.keys() if self._length >= 0.5 else frozenset(),
        )

    def _by_text(self, depth: int) -> Scores:
        """BM25 of the whole text, from 0 to 1."""
        own, history = own_terms(self._question), helping_terms(self._question, self._language)
        found = self._best(own, depth, history)
        return scaled(found, floor=min(found.values()) if len(found) == depth else 0.0, tied_within=TIED)

    def _by_name(self, names: Mapping[int, str], asked: set[str]) -> Scores:
        """How plainly the question names each document, from 0 to about 1.

        A short page's name is mostly its topic, and a topic in common is little evidence: such a name counts only
        if the question spells nearly all of it. Among long documents the name that fits best counts in any case.
        """
        language = self._language
        shared = {version: self._weight(asked & _words_of(name, language).terms) for version, name in names.items()}
        fit = scaled(shared, floor=0.0) if any(shared.values()) else {}
        return {one: share * max(self._length, self._spelled(names[one], asked)) for one, share in fit.items()}

    def _called(self) -> dict[int, tuple[float, str]]:
        """The documents with an alias or tag that the question spells in full: how plainly, and those names.

        Such a name counts for its share of the question. One that only a few documents have is at least a topic.
        """
        asked = set(self._question.terms)
        wanted = [Wanted("alias", term) for term in sorted(asked) if self._index.frequency("alias", term)]
        if not wanted:
            return {}
        language, found = self._language, self._best(wanted, NAMESAKES, own_terms(self._question))
        spelled = {
            version: tuple(name for name in other_names(metadata) if _is_spelled(name, asked, language))
            for version, metadata in reading.metadata_of(self._visible.db, found).items()
        }
        rarity = {
            term: self._index.rarity("text", term) for term in sorted(asked) if self._index.frequency("text", term)
        }
        holders = Counter(name.casefold() for names in spelled.values() for name in names)
        called = {}
        for version, names in spelled.items():
            if names:
                own = set(terms(" ".join(names), language))
                share = sum(weight for term, weight in rarity.items() if term in own) / sum(rarity.values())
                is_rare = min(holders[name.casefold()] for name in names) <= SEARCHED_APART
                called[version] = (max(share, TOPIC_NAME) if is_rare else share**2, ", ".join(names))
        return called

    def _chunks_of(self, documents: Sequence[str]) -> Ids:
        scope = self._visible.scope
        only = Condition(key="document", operator="in", values=tuple(documents))
        runs = reading.runs_in(self._visible.db, replace(scope, conditions=(*scope.conditions, only)))
        return np.array(sorted(chunk for run in runs for chunk in run.ids), np.int64)

    def _best(self, wanted: list[Wanted], k: int, helping: Sequence[Wanted] = ()) -> dict[int, float]:
        def find(count: int, among: Ids | None) -> list[tuple[int, float]]:
            return self._index.search(wanted, count, among, helping=helping)

        return dict(self._visible.best_versions(find, k, size=self._index.size))

    def _name_terms(self) -> set[str]:
        """File names drop spaces, so "Best Buy" also asks for BESTBUY."""
        joined = map("".join, pairwise(_RUN.findall(self._question.text.lower())))
        return {*self._question.terms, *terms(" ".join(joined), self._language)}

    def _spelled(self, document: str, asked: set[str]) -> float:
        """A file name with its ending, or words with a number, as in "Cedar 2023", can't be meant as a topic."""
        file_name = document.rpartition("/")[2]
        if _ENDING.search(file_name) and _stands_alone(file_name.casefold(), self._question.text.casefold()):
            return 1.0
        whole, pieces = _words_of(document, self._language)
        spelled, stem = pieces & asked, _stem(document)
        if not spelled or (stem.isdecimal() and whole & asked == spelled and not _is_cited(stem, self._question.text)):
            return 0.0
        is_label = len({piece.isdigit() for piece in spelled}) == 2
        return (self._weight(spelled) / self._weight(pieces)) ** 4 * (1.0 if is_label else TOPIC_NAME)

    def _weight(self, words: Set[str]) -> float:
        return sum(map(self._rarity, sorted(words)))


class _Words(NamedTuple):
    terms: frozenset[str]  # Of the whole id.
    pieces: frozenset[str]  # The single words and numbers of the file's name.


@lru_cache(maxsize=4096)  # The same names come up again and again, and a path is slow to take apart.
def _words_of(document: str, language: str) -> _Words:
    pieces = " ".join(_PIECE.findall(_stem(document)))
    return _Words(frozenset(terms(document, language)), frozenset(terms(pieces, language)))


def _is_spelled(name: str, asked: set[str], language: str) -> bool:
    """Whether the question has all of its words, or has them run together."""
    pieces = _PIECE.findall(name)
    spellings = (set(terms(joint.join(pieces), language)) for joint in (" ", ""))
    return any(words and words <= asked for words in (*spellings, set(terms(name, language))))


def _stands_alone(name: str, text: str) -> bool:
    return name in text and re.search(rf"(?<![\w.-]){re.escape(name)}\b", text) is not None


def _is_cited(number: str, text: str) -> bool:
    """Records are often numbered from 1, and neither "5 days" nor "CD450" asks for one of them."""
    return _stands_alone(number if len(number) >= CITED_DIGITS else f"#{number}", text)


def _stem(document: str) -> str:
    return _ENDING.sub("", document.rpartition("/")[2])
