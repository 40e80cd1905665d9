"""What kind of question this is, and which documents it names.

Search returns a sample of the book. Most questions need no more, but three kinds do: a count needs every row,
a summary needs a whole document, and a comparison needs each of its sides. The wording recognised is English;
file names are recognised in any language.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from openbook._answer.shelf import Shelf
from openbook._text.terms import terms

NAMESAKES = 1000  # How many documents with a word in their name are looked at.
MOST_SIDES = 6  # Each side of a comparison costs a search.

_FILE_NAME = re.compile(r"[\w./-]*\w\.(?:md|txt|pdf|docx?|odt|rtf|pptx|xlsx|csv|html?|epub|eml|msg)\b", re.I | re.A)
# Nouns that mean one whole document. "Policy" and "guide" are left out: they as often name a topic.
_KINDS = "lease|contract|agreement|invoice|memo|proposal|report|handbook|file|document"
_NAME = r"(?!(?i:the|a|an|and|or|this|that|each|my|our|which|what|of|in)\b)\w[\w-]*"
_NAME_THEN_KIND = re.compile(rf"\b((?:{_NAME}(?:, | and | or |, and ))*{_NAME})(?:['’]s)? (?i:({_KINDS})(s?))\b")
_KIND_THEN_NAME = re.compile(rf"\b(?i:({_KINDS})) (?:for |with |of )?([A-Z0-9][\w-]*)")
_SUMMARY = re.compile(
    r"^\W*(?:(?:please|can you|could you|give me|write|provide|i need|i want|an?|brief|briefly|short|quick)\s+)*"
    r"(?:summari[sz]e|sum up|(?:summary|overview|gist) of|tl;?dr(?: of)?)\b(.*)",
    re.I | re.S,
)
_COMPARISON = re.compile(r"\b(?:compar(?:e[ds]?|ison|ing)|differ(?:s|ences?)?|versus|vs\.?|contrast)(?!\w)", re.I)
_TALLY = re.compile(
    r"\b(?:how many|(?:number|count|sum|total|average|mean|share|percentage|proportion) of|count(?= the| all)|"
    r"total|average|altogether|combined|(?:list|name|show)(?: me)? (?:all|every))\b",
    re.I,
)
_EXTREME = re.compile(r"\b(?:highest|lowest|largest|smallest|biggest|cheapest|most expensive)\b", re.I)


@dataclass(frozen=True, kw_only=True, slots=True)
class Named:
    """Something that a question names, and the documents that go by that name. With none, it is missing."""

    name: str
    documents: tuple[str, ...]


@dataclass(frozen=True, kw_only=True, slots=True)
class Intent:
    """`tally` says only that the wording asks for one; `tallies.needs_every_row` says whether the book does."""

    kind: Literal["lookup", "tally", "summary", "comparison"]
    named: tuple[Named, ...] = ()

    @property
    def documents(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(document for named in self.named for document in named.documents))


def read_intent(question: str, shelf: Shelf, language: str = "en") -> Intent:
    named = _files(question, shelf) or _titled(question, shelf, language)
    if (summary := _SUMMARY.match(question)) and (whole := named or _subject(summary[1], shelf, language)):
        return Intent(kind="summary", named=whole)
    if len(named) > 1:
        return Intent(kind="comparison", named=named[:MOST_SIDES])
    if _COMPARISON.search(question):
        return Intent(kind="comparison", named=named)
    return Intent(kind="tally" if _TALLY.search(question) or _EXTREME.search(question) else "lookup", named=named)


def counted_word(question: str) -> str:
    """The word after "how many" or its like."""
    match = _TALLY.search(question) or _EXTREME.search(question)
    rest = re.findall(r"\w+", question[match.end() :].lower()) if match else []
    return next((word for word in rest if terms(word)), "")


def _files(question: str, shelf: Shelf) -> tuple[Named, ...]:
    found = []
    for name in dict.fromkeys(_FILE_NAME.findall(question)):
        ending = name.casefold().removeprefix("./")
        candidates = shelf.names(name, NAMESAKES)
        documents = [document for document in candidates if f"/{document.casefold()}".endswith(f"/{ending}")]
        # A name with spaces or accents reaches further back into the question than the pattern does.
        spaced = [d for d in candidates if d.casefold().endswith(ending) and _stem_in(d, question)]
        found.append(Named(name=name, documents=tuple(documents or spaced)))
    return tuple(found)


def _stem_in(document: str, question: str) -> bool:
    return document.rpartition("/")[2].casefold() in question.casefold()


def _titled(question: str, shelf: Shelf, language: str) -> tuple[Named, ...]:
    """Documents named as in "the Alder and Birch leases" or "contract 17"."""
    mentions = [(match[2], match[1]) for match in _KIND_THEN_NAME.finditer(question)]
    for match in _NAME_THEN_KIND.finditer(question):
        names = re.split(r", and |, | and | or ", match[1])
        mentions += [(name, match[2]) for name in (names if match[3] else names[-1:])]
    found = {}
    for name, kind in mentions:
        if not (siblings := shelf.names(kind, NAMESAKES)):
            continue
        bearers = set(shelf.names(name, NAMESAKES)) if terms(name, language) else set()
        documents = tuple(d for d in siblings if d in bearers or name.casefold() in _words(d))
        proper = not name.islower() and not question.startswith(name)
        if documents and (proper or len(documents) == 1):
            found[name] = Named(name=f"{name} {kind.lower()}", documents=documents)
        elif not documents and proper and _unknown(name, shelf, language):
            found[name] = Named(name=f"{name} {kind.lower()}", documents=())
    return tuple(found.values())


def _subject(words: str, shelf: Shelf, language: str) -> tuple[Named, ...]:
    """The documents whose name holds every word of a summary's subject. With none, the subject is a topic."""
    words = re.split(r"\b(?:in (?:\w+ ){1,2}(?:words|sentences?|points|lines)|for me|please)\b", words)[0]
    wanted = [word for word in re.findall(r"\w+", words) if terms(word, language)]
    specific = [word for word in wanted if word.lower() not in ("document", "file", "text", "whole", "entire")]
    holders = [shelf.names(word, NAMESAKES) for word in specific[:MOST_SIDES]]
    documents = tuple(sorted(set(holders[0]).intersection(*holders))) if holders else ()
    if documents or (shelf.count() == 1 and all(re.fullmatch(_KINDS, word, re.I) for word in specific)):
        return (Named(name=" ".join(wanted), documents=documents),)
    return ()


def _words(document: str) -> Sequence[str]:
    return re.findall(r"[^\W_]+", document.rpartition("/")[2].casefold())


def _unknown(name: str, shelf: Shelf, language: str) -> bool:
    return any(math.isinf(rarity) for rarity in shelf.rarity(terms(name, language)))
