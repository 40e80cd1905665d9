"""A question, as understood. Search and answering read the same one, so they can't disagree on what was asked."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from typing import Literal, Protocol

from openbook._protocols import Tokenizer

# Search returns a sample of the book. That is enough for a lookup, but a count needs every row, a summary a whole
# document, and a comparison each of its sides.
Kind = Literal["lookup", "count", "summary", "comparison", "small talk"]
Form = Literal["fact", "amount", "yes or no", "how to", "list", "keywords"]
MentionKind = Literal["identifier", "date", "year", "label", "name"]


@dataclass(frozen=True, kw_only=True, slots=True)
class Mention:
    """Something that has no synonyms: KX-4410, 8 March, 2024, grade C, Japan. Any one of its `keys` stands for it."""

    kind: MentionKind
    text: str
    keys: frozenset[str]
    start: int
    end: int
    after: tuple[str, ...] = ()  # The two words before it, in lower case. A label's last one is its noun.
    is_sure: bool = True  # A name that was typed in lower case is not.


@dataclass(frozen=True, kw_only=True, slots=True)
class NamedDocument:
    """A name in a question, and the documents that go by it. With none, it is missing."""

    name: str
    documents: tuple[str, ...]


@dataclass(frozen=True, kw_only=True, slots=True)
class Background:
    """Text that only helps to choose among the passages that the question finds, such as an earlier turn."""

    text: str
    weight: float


@dataclass(frozen=True, kw_only=True, slots=True)
class Question:
    typed: str
    worded: str  # As typed, but for synonyms.
    text: str  # Also with slips mended and acronyms spelled out.
    terms: tuple[str, ...]  # What a chunk must hold one of, to be found by keywords.
    # Wordings for models, which see no history.
    standalone: str  # After the turn that it leans on, and with its story if that is short.
    with_story: str  # With its subject and the best of its story, less the documents' names, which they seldom repeat.
    for_reading: str  # Only the part that asks. The ranking has seen to the subject, which would distract the reader.
    of_edition: str  # What may choose an edition. A year in the story may not.
    language: str
    earlier: tuple[str, ...] = ()  # What the asker typed before, oldest first.
    kind: Kind = "lookup"
    form: Form = "fact"
    helping_words: tuple[Background, ...] = ()
    helping_meaning: tuple[Background, ...] = ()
    weights: Mapping[str, float]  # Of the terms that an answer should hold. Rare ones weigh more.
    carried: frozenset[str] = frozenset()  # Those of them that earlier turns gave: the subject of "Is it paid?".
    focus: str = ""  # What an answer must speak of: "interns" in "And interns?".
    mentions: tuple[Mention, ...] = ()  # Of the part that asks. The rest of a story is the asker's own details.
    told: tuple[Mention, ...] = ()  # The names in that rest. They count only where a passage has a rival.
    asking: str = ""  # The part that asks.
    is_personal: bool = False  # It says "I" or "my", so its mentions may be the asker's own details too.
    clauses: tuple[str, ...] = ()  # Their numbers.
    named: tuple[NamedDocument, ...] = ()
    unread: tuple[NamedDocument, ...] = ()  # Named, but beyond the most that one answer reads.
    subject: str = ""  # Of a summary that names no document.
    sides: tuple["Question", ...] = ()  # When two things are compared that are no documents.
    parts: tuple["Question", ...] = ()  # When it asks several things. Each part's `asking` is as it was typed.
    unasked: tuple[str, ...] = ()  # The parts beyond the most that one answer takes.
    is_indirect: bool = False  # It may describe its subject in place of naming it.
    listed: str = ""  # What it may want a list of.
    wants_all: bool = False
    members: tuple[str, ...] = ()  # The documents of the folder that it wants listed.

    @property
    def documents(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(document for named in self.named for document in named.documents))

    def coverage(self, present: Set[str]) -> float:
        """The share of the question's weight that these terms hold."""
        found = sum(weight for term, weight in self.weights.items() if term in present)
        return found / sum(self.weights.values()) if self.weights else 0.0


class Vocabulary(Protocol):
    """The book's words and names, as far as one asker may know them."""

    @property
    def language(self) -> str: ...

    @property
    def tokenizer(self) -> Tokenizer: ...

    def in_own_words(self, text: str) -> str:
        """With each of the owner's synonyms as the documents on this subject put it."""

    def synonym_terms(self, text: str) -> Sequence[str]:
        """The terms of the other words for those in the text."""

    def reworded(self, text: str) -> str:
        """With slips mended and acronyms spelled out."""

    def look_alikes(self, text: str) -> Sequence[str]:
        """The terms of words that look like a word of the text which the book lacks."""

    def rarity(self, term: str) -> float:
        """Its inverse document frequency among chunks; infinite if none holds it."""

    def passages(self, terms: Sequence[str], k: int, *, helping: Sequence[str] = ()) -> Sequence[str]:
        """The best chunks that hold one of `terms`, each after its title and section."""

    def headings(self, terms: Sequence[str], k: int) -> Sequence[str]:
        """The titles and headings above and inside those chunks."""

    def named(self, word: str) -> Sequence[str]:
        """The documents with this word in their id or title."""

    def mentioning(self, word: str, limit: int) -> Sequence[str]:
        """Some of the documents with this word in their text."""
