"""What understanding a question may ask of the book. Every reply comes from documents in scope."""

import math
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, cached_property, partial

from openbook._catalog import reading, synonyms
from openbook._document.sections import without_table_header
from openbook._errors import OpenbookError
from openbook._indexes.keywords import KeywordView
from openbook._indexes.terms_index import Wanted
from openbook._models.embedders import Encoder
from openbook._protocols import Tokenizer
from openbook._search.acronyms import spelled_out
from openbook._search.lexicon import Lexicon
from openbook._search.spelling import look_alike_terms, respelled
from openbook._search.synonyms import in_the_books_words, other_terms

NAMESAKES = 1000  # How many documents with a word in their name are looked at.


class BookVocabulary:
    def __init__(self, lexicon: Lexicon, keywords: KeywordView, embedder: Encoder) -> None:
        self.language = lexicon.language
        self._lexicon, self._index, self._embedder = lexicon, keywords.documents, embedder
        self._rarities: dict[str, float] = {}
        self._named = cache(partial(self._documents, "name", limit=NAMESAKES))

    @property
    def tokenizer(self) -> Tokenizer:
        return self._embedder.tokenizer

    @cached_property
    def _synonyms(self) -> synonyms.Groups:
        return synonyms.load(self._lexicon.visible.db)

    def in_own_words(self, text: str) -> str:
        return in_the_books_words(text, self._synonyms, self._lexicon)

    def synonym_terms(self, text: str) -> Sequence[str]:
        return other_terms(text, self._synonyms, self.language)

    def reworded(self, text: str) -> str:
        with suppress(OpenbookError):  # The embedder's files are missing, which the vector stage reports.
            text = respelled(text, self._lexicon, self.tokenizer)
        return spelled_out(text, self._lexicon)

    def look_alikes(self, text: str) -> Sequence[str]:
        with suppress(OpenbookError):
            return look_alike_terms(text, self._lexicon, self.tokenizer)
        return ()

    def rarity(self, term: str) -> float:
        if term not in self._rarities:
            self._rarities[term] = self._lexicon.rarity(term) if self._lexicon.holds(term) else math.inf
        return self._rarities[term]

    def passages(self, terms: Sequence[str], k: int, *, helping: Sequence[str] = ()) -> Sequence[str]:
        wanted, beside = ([Wanted("text", term) for term in dict.fromkeys(some)] for some in (terms, helping))
        return self._lexicon.passages(wanted, k, helping=beside)

    def headings(self, terms: Sequence[str], k: int) -> Sequence[str]:
        from openbook._document.structure import Structure

        visible = self._lexicon.visible
        best = self._lexicon.best([Wanted("text", term) for term in dict.fromkeys(terms)], k)
        rows = [visible.rows[chunk] for chunk, _ in best]
        inside = (Structure.of_markdown(text).sections for text in reading.texts_of(visible.db, rows))
        above = (name for row in rows for name in (row.title or "", *without_table_header(row.section).split(" > ")))
        return [*above, *(heading.name for sections in inside for section in sections for heading in section.path)]

    def named(self, word: str) -> Sequence[str]:
        return self._named(word)

    def mentioning(self, word: str, limit: int) -> Sequence[str]:
        return self._documents("text", word, limit=limit)

    def _documents(self, field: str, words: str, *, limit: int) -> list[str]:
        visible, index = self._lexicon.visible, self._index
        wanted = [Wanted(field, term) for term in dict.fromkeys(self._lexicon.terms(words))]
        best = visible.best_versions(partial(index.search, wanted), limit, size=index.size)
        names = reading.names_in(visible.db, visible.scope, (version for version, _ in best))
        return [names[version] for version, _ in best]
