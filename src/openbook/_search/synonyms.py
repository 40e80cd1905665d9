"""Apply the owner's synonyms to a question.

Keyword search looks for every word of a group. The models can't be told that two words are one, so they get the
question in a single wording: the one that stands nearest to the rest of the question in the documents in scope.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

from openbook._catalog.synonyms import Groups
from openbook._indexes.terms_index import Wanted
from openbook._search.lexicon import Lexicon
from openbook._text.terms import terms

SAMPLE = 5  # Chunks read for each wording.
MOST_MATCHES = 8  # In one question. Each wording costs a search.

# Chinese and Japanese have no spaces, so there each character is a word.
_WORD = re.compile(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+[+#]*")

Spelling = tuple[str, ...]


def spelling_of(phrase: str, language: str) -> Spelling:
    """The same for all forms of a phrase. "IT" is not "it", since only one of them is a stop word."""
    return tuple(_stem(word, language) for word in _WORD.findall(phrase))


def in_the_books_words(text: str, groups: Groups, lexicon: Lexicon) -> str:
    for start, end, group in reversed(list(_matches(text, groups, lexicon.language))[:MOST_MATCHES]):
        typed, rest = text[start:end], set(lexicon.terms(f"{text[:start]} {text[end:]}"))
        # Of equals the first wins, which is what was typed.
        best = max((typed, *group), key=lambda wording: _fit(wording, rest, lexicon))
        text = text[:start] + best + text[end:]
    return text


def other_terms(text: str, groups: Groups, language: str) -> list[str]:
    found = {term for *_, group in _matches(text, groups, language) for term in terms(" ".join(group), language)}
    return sorted(found.difference(terms(text, language))) if found else []


def _matches(text: str, groups: Groups, language: str) -> Iterator[tuple[int, int, Sequence[str]]]:
    """Where phrases overlap, the first and then the longest wins."""
    known, longest = _by_spelling(groups, language)
    words = list(_WORD.finditer(text)) if known else []
    stems, at = tuple(_stem(word[0], language) for word in words), 0
    while at < len(words):
        size = next((size for size in range(min(longest, len(words) - at), 0, -1) if stems[at : at + size] in known), 0)
        if size:
            yield words[at].start(), words[at + size - 1].end(), known[stems[at : at + size]]
        at += size or 1


@lru_cache(maxsize=4)
def _by_spelling(groups: Groups, language: str) -> tuple[Mapping[Spelling, Sequence[str]], int]:
    known = {spelling_of(phrase, language): group for group in groups for phrase in group}
    return known, max(map(len, known), default=0)


def _stem(word: str, language: str) -> str:
    # An acronym is as often typed in small letters: "PTOs" and "ptos".
    return " ".join(terms(word.lower(), language) or terms(word, language)) or f"({word.lower()})"


def _fit(wording: str, rest: set[str], lexicon: Lexicon) -> float:
    """How much of the rest of the question the best chunk with this wording holds. Below 0 if there is none."""
    own = lexicon.terms(wording)
    wanted, beside = ([Wanted("text", term) for term in sorted(set(some))] for some in (own, rest))
    passages = (lexicon.terms(passage) for passage in lexicon.passages(wanted, SAMPLE, helping=beside)) if own else ()
    holders = (found for found in passages if f" {' '.join(own)} " in f" {' '.join(found)} ")
    return max((sum(map(lexicon.rarity, sorted(rest.intersection(found)))) for found in holders), default=-1.0)
