"""What kind of question this is, and which documents it names.

Search returns a sample of the book. Most questions need no more, but three kinds do: a count needs every row,
a summary needs a whole document, and a comparison needs each of its sides. The wording recognised is English;
file names are recognised in any language.
"""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Literal

from openbook._answer.shelf import Shelf
from openbook._text.terms import terms

NAMESAKES = 1000  # How many documents with a word in their name are looked at.
FILE_NAME_CHARACTERS = 80  # How far back from its ending the words of a file's name are looked for.
MOST_SIDES = 6  # Each side of a comparison costs a search.
MOST_MENTIONS = 2 * MOST_SIDES  # Names that are looked up. Some repeat, and some turn out to be no document.

Kind = Literal["lookup", "tally", "summary", "comparison"]

_ENDINGS = "mdx?|rst|adoc|txt|pdf|docx?|od[tsp]|rtf|pptx?|xls[xm]?|[ct]sv|html?|epub|ipynb|eml|msg"
_FILE_NAME = re.compile(
    rf"[\w./-]{{0,200}}\.(?:{_ENDINGS})\b"
    # Code and settings are as often a manual's topic, so these must be pointed at, and are never missing.
    r"|(?:(?<=\bin )|(?<=\bdoes )|(?<=\band )|(?<=\bcompare )|(?<=\bsummari[sz]e ))"
    rf"(?P<code>[\w./-]{{1,200}}\.[a-z]\w{{0,9}})(?![\w/-]|\.\w)",
    re.I | re.A,
)
# Nouns that mean one whole document. "Policy", "guide" and "file" are left out: they as often name a topic.
_KINDS = "lease|contract|agreement|invoice|memo|proposal|report|handbook"
_VAGUE = ("document", "file", "text", "whole", "entire")
_ANY_DOCUMENT = re.compile("|".join((_KINDS, *_VAGUE)), re.I)
_NOT_A_NAME = (
    rf"(?!(?i:{_KINDS}|the|an?|and|or|this|that|each|my|our|which|what|of|in|under|with|for|does|is|"
    r"both|two|all|same|other|whole|entire|"
    r"current|new|old|latest|last|previous|first|second|final|signed|standard|annual|quarterly|monthly)\b)"
)
_PROPER = rf"{_NOT_A_NAME}[A-Z0-9][\w-]*(?: {_NOT_A_NAME}[A-Z0-9][\w-]*){{0,3}}"
_NAME = rf"(?:{_PROPER}|{_NOT_A_NAME}\w[\w-]*)"
_AND = r", and |, | and (?:the )?| or "
_NAMES = rf"(?:{_NAME}(?:{_AND})){{0,{MOST_SIDES}}}{_NAME}"  # Up to one too many, so that an excess is noticed.
_NAME_THEN_KIND = re.compile(rf"\b((?i:the) )?({_NAMES})(?:['’]s)? (?i:({_KINDS})(s?))\b")
_KIND_THEN_NAME = re.compile(rf"\b(?i:({_KINDS})) ((?:for|with) )?({_PROPER}|A\b)")
_SUMMARY = re.compile(
    r"^\W*(?:(?:please|can you|could you|give me|write|provide|i need|i want|an?|brief|briefly|short|quick)\s+)*"
    r"(?:summari[sz]e|sum up|(?:summary|overview|gist) of|tl;?dr(?: of)?)\b(.*)",
    re.I | re.S,
)
_CONTENTS = re.compile(r"\W*what(?:['’]s| is| does) (?:in (.+?)|(.+?) (?:about|say|contain))\W*$", re.I)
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

    kind: Kind
    named: tuple[Named, ...] = ()
    unread: tuple[Named, ...] = ()  # Those that were named beyond MOST_SIDES.

    @property
    def documents(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(document for named in self.named for document in named.documents))


def read_intent(question: str, shelf: Shelf, language: str) -> Intent:
    """A summary that names nothing is of the book's only document."""
    named = _files(question, shelf) or _titled(question, shelf, language)
    named, unread = named[:MOST_SIDES], named[MOST_SIDES:]
    if summary := _SUMMARY.match(question):
        subject = _subject(summary[1], language)
        whole = named or _holders(subject, shelf)
        if whole or (all(map(_ANY_DOCUMENT.fullmatch, subject)) and shelf.count() == 1):
            return Intent(kind="summary", named=whole, unread=unread)
    if len(named) == 1 and _asks_for_contents(question, named[0], language):
        return Intent(kind="summary", named=named)
    if len(named) > 1 or _COMPARISON.search(question):
        return Intent(kind="comparison", named=named, unread=unread)
    return Intent(kind="tally" if _TALLY.search(question) or _EXTREME.search(question) else "lookup", named=named)


def counted_word(question: str) -> str:
    """The word after "how many" or its like."""
    match = _TALLY.search(question) or _EXTREME.search(question)
    rest = re.findall(r"\w+", question[match.end() :].lower()) if match else []
    return next((word for word in rest if terms(word)), "")


def _asks_for_contents(question: str, named: Named, language: str) -> bool:
    """As in "What is in notes.txt?" and "What is the Alder lease about?"."""
    found = _CONTENTS.match(question)
    return found is not None and set(terms(found[1] or found[2], language)) <= set(terms(named.name, language))


def _files(question: str, shelf: Shelf) -> tuple[Named, ...]:
    found = {}
    for match in islice(_FILE_NAME.finditer(question), MOST_MENTIONS):
        # A name with spaces or accents reaches further back into the question than the pattern does.
        before = question[: match.end()].casefold()
        name = match[0].casefold().removeprefix("./")
        fits = [
            document
            for document in shelf.names(before[-FILE_NAME_CHARACTERS:], NAMESAKES)
            if f"/{document.casefold()}".endswith(f"/{name}")
            or (len(_base(document)) > len(name) and before.endswith(_base(document)))
        ]
        longest = max((len(_base(document)) for document in fits), default=0)
        if fits or not (name.startswith(".") or match["code"]):
            documents = tuple(document for document in fits if len(_base(document)) == longest)
            typed = question[: match.end()][-max(longest, len(match[0])) :]
            found[name, documents] = Named(name=typed, documents=documents)
    return tuple(found.values())


def _base(document: str) -> str:
    return document.rpartition("/")[2].casefold()


def _titled(question: str, shelf: Shelf, language: str) -> tuple[Named, ...]:
    """Documents named as in "the Alder and Birch leases" or "contract 17"."""
    found = {}
    for name, kind, surely_a_name in islice(_mentions(question), MOST_MENTIONS):
        siblings = shelf.names(kind, NAMESAKES)
        documents = siblings
        for word in name.split() if siblings else ():
            bearers = set(shelf.names(word, NAMESAKES))
            documents = [document for document in documents if document in bearers or word.lower() in _words(document)]
        if documents and (surely_a_name or len(documents) == 1):
            found[name] = Named(name=f"{name} {kind}", documents=tuple(documents))
        elif siblings and not documents and surely_a_name and _unknown(name, shelf, language):
            found[name] = Named(name=f"{name} {kind}", documents=())
    return tuple(found.values())


def _mentions(question: str) -> Iterator[tuple[str, str, bool]]:
    """Each name, its kind of document, and whether it can hardly be anything but a name."""
    for match in _NAME_THEN_KIND.finditer(question):
        names = re.split(_AND, match[2])
        if match.start(2) == 0:  # The capital of "Compare Alder and Birch leases" is only the sentence's.
            names[0] = names[0].partition(" ")[2] or names[0].lower()
        pointed_at = bool(match[1] and re.search(r"\b(?:in|under|summari[sz]e) $", question[: match.start()], re.I))
        for name in names if match[4] else names[-1:]:
            yield name, match[3].lower(), pointed_at or not name.islower()
    for match in _KIND_THEN_NAME.finditer(question):
        # "The Alder lease for 2024" is one document, which was named above.
        if not (match[2] and any(other.end() == match.end(1) for other in _NAME_THEN_KIND.finditer(question))):
            yield match[3], match[1].lower(), True


def _subject(words: str, language: str) -> list[str]:
    words = re.split(r"\b(?:in (?:\w+ ){1,2}(?:words|sentences?|points|lines)|for me|please)\b", words)[0]
    return [word for word in re.findall(r"\w+", words) if terms(word, language)]


def _holders(subject: Sequence[str], shelf: Shelf) -> tuple[Named, ...]:
    """The documents whose name holds every word of a summary's subject. With none, the subject is a topic."""
    specific = [word for word in subject if word.lower() not in _VAGUE]
    holders = [shelf.names(word, NAMESAKES) for word in specific[:MOST_SIDES]]
    documents = tuple(sorted(set(holders[0]).intersection(*holders))) if holders else ()
    return (Named(name=" ".join(subject), documents=documents),) if documents else ()


def _words(document: str) -> Sequence[str]:
    return re.findall(r"[^\W_]+", _base(document))


def _unknown(name: str, shelf: Shelf, language: str) -> bool:
    return any(math.isinf(rarity) for rarity in shelf.rarity(terms(name, language)))
