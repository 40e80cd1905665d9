"""Which documents a question names.

A file name is plain to see. "The Birch lease" is a name only because this book has documents whose names hold
"lease", and "Birch" picks some of them. So what counts as a name comes from the book, and never from a list of nouns.
"""

import math
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice

from openbook._question.question import NamedDocument, Vocabulary
from openbook._question.words import DETERMINERS, Word, find, keys_of, phrases, without, word_set, words_of
from openbook._text.terms import terms
from openbook._text.wordlist import per_million

FILE_NAME_CHARACTERS = 80  # How far back from its ending the words of a file's name are looked for.
MOST_SIDES = 6  # Each side of a comparison costs a search.
MOST_LOOK_UPS = 2 * MOST_SIDES  # Some names repeat, and some turn out to be no document.
LONGEST_NAME = 4  # Words.
UNCOMMON = 10.0  # Uses in a million words. A rarer word in a file's name is mostly a name.
ELSEWHERE = 2  # With a word in more other documents than this, it is a topic, and keeping to its namesake loses those.

_ENDINGS = word_set(
    "md mdx rst adoc txt pdf doc docx odt ods odp rtf ppt pptx xls xlsx xlsm csv tsv htm html epub ipynb eml msg"
)
_FILE_NAME = re.compile(r"[\w./-]{0,200}\.(?P<ending>[a-z]\w{0,9})(?![\w/-]|\.\w)", re.IGNORECASE | re.ASCII)
_POINTING = word_set("in under to of does and compare summarise summarize")
_JOINTS = word_set("and or with vs versus")
_NO_NAME = word_set(
    "current new old latest last previous first second final signed standard same both two whole entire"
)
_ANY_DOCUMENT = word_set("document documents doc docs file text page whole entire everything")
_SAYS_ABOUT = phrases("what does say about, what do say about, what does say on, what does state about")


def named_documents(text: str, book: Vocabulary, *, compares: bool) -> tuple[NamedDocument, ...]:
    files = islice(_FILE_NAME.finditer(text), MOST_LOOK_UPS)
    found = {named.name: named for match in files for named in _file(text, match, book)}
    if not found:
        found = {named.name: named for named in islice(_titled(text, book, compares=compares), MOST_LOOK_UPS)}
    return tuple(found.values())


def summarised(subject: str, book: Vocabulary) -> NamedDocument | None:
    """The documents with a summary's subject in their name. Its last word may only say what kind of document it is."""
    words = words_of(subject)
    for length in range(min(len(words), LONGEST_NAME + 2), max(len(words) - 2, 0), -1):
        if documents := _bearers(words[:length], book):
            return NamedDocument(name=subject, documents=tuple(documents))
    if len(words) > 1 and book.named(words[-1].text) and _is_unknown_name(words[:-1], book):
        return NamedDocument(name=subject, documents=())
    return None


def specific_words(subject: str, language: str) -> str:
    """A summary's subject, less words such as "this document", which fit any."""
    kept = (word.text for word in words_of(subject) if terms(word.text, language) and word.key not in _ANY_DOCUMENT)
    return " ".join(kept)


def without_names(text: str, named: Sequence[NamedDocument]) -> str:
    words = words_of(text)
    names = {key for one in named for key in keys_of(one.name)}
    removed = {at for at, word in enumerate(words) if word.key in names or word.key.removesuffix("s") in names}
    for leading in (DETERMINERS, word_set("in of under for from to"), {"according"}):
        removed |= {at - 1 for at in removed if at and words[at - 1].key in leading}
    kept = [word for at, word in enumerate(words) if at not in removed]
    if opening := find([word.key for word in kept], _SAYS_ABOUT) if removed else None:
        kept = kept[opening.stop :]
    return without(text, set(words) - set(kept)).replace(" ()", "").replace("()", "")


def _file(text: str, match: re.Match[str], book: Vocabulary) -> Iterator[NamedDocument]:
    # Code and settings are as often a manual's topic, so these must be pointed at, and are never missing.
    is_document = match["ending"].lower() in _ENDINGS
    if not is_document and _POINTING.isdisjoint(keys_of(text[: match.start()])[-1:]):
        return
    # A name with spaces or accents reaches further back into the question than the pattern does.
    before = text[: match.end()].casefold()
    name = match[0].casefold().removeprefix("./")
    fits = [
        document
        for document in book.named(before[-FILE_NAME_CHARACTERS:])
        if f"/{document.casefold()}".endswith(f"/{name}")
        or (len(_base(document)) > len(name) and before.endswith(_base(document)))
    ]
    longest = max((len(_base(document)) for document in fits), default=0)
    if fits or (is_document and not name.startswith(".")):
        documents = tuple(document for document in fits if len(_base(document)) == longest)
        yield NamedDocument(name=text[: match.end()][-max(longest, len(match[0])) :], documents=documents)


def _titled(text: str, book: Vocabulary, *, compares: bool) -> Iterator[NamedDocument]:
    """As in "the Alder and Birch leases" or "contract 17": a kind of document, and words that pick some of them."""
    words = words_of(text)
    for at, kind in enumerate(words):
        if not kind.text.isalpha() or not terms(kind.text, book.language):
            continue
        for name, is_pointed_at in _names_beside(text, words, at, book.language):
            is_proper = not any(word.text.islower() for word in name)
            if not (is_proper or is_pointed_at or compares):
                continue
            family = [one for one in book.named(kind.text) if _is_kind_of(one, kind, book.language)]
            if not family:
                break
            documents = [one for one in _bearers(name, book) if one in family] or _numbered(name, family)
            if not documents and not name[0].start:  # The capital of "Compare Alder and ..." is only the sentence's.
                name = name[1:]
                documents = [one for one in _bearers(name, book) if one in family]
            said = " ".join(word.text for word in sorted([*name, kind], key=lambda word: word.start))
            if documents and (compares or _is_theirs_alone(name, documents, book)):
                yield NamedDocument(name=said, documents=tuple(documents))
            elif not documents and (is_pointed_at or compares) and _is_missing_from(family, name, book):
                yield NamedDocument(name=said, documents=())


def _names_beside(text: str, words: Sequence[Word], at: int, language: str) -> Iterator[tuple[list[Word], bool]]:
    """The names that may go with the word at `at`, in order, and whether "in the" or its like points at each."""

    def is_pointed_at(first: int) -> bool:
        before = [word.key for word in words[max(first - 2, 0) : first] if word.key != "the"]
        return bool(before) and before[-1] in _POINTING

    names: list[tuple[list[Word], bool]] = []
    end = at
    while end > 0 and len(names) <= MOST_SIDES:
        first = end
        while first > 0 and end - first < LONGEST_NAME and _is_name_word(words[first - 1], language):
            if first < end and text[words[first - 1].end : words[first].start] != " ":
                break
            if first < end and words[first - 1].text.islower() != words[first].text.islower():
                break
            first -= 1
        if first == end:
            break
        if names and words[first].text.islower() != names[0][0][0].text.islower():
            break
        names.insert(0, (list(words[first:end]), is_pointed_at(first)))
        # Only a plural goes on: "the Alder, Birch and Cedar leases".
        end = first - (first > 0 and words[first - 1].key == "the")
        is_joined = end > 0 and (words[end - 1].key in _JOINTS or text[words[end - 1].end] == ",")
        end -= end > 0 and words[end - 1].key in _JOINTS
        if not (words[at].key.endswith("s") and is_joined):
            break
    yield from names
    for label in words[at + 1 : at + 2]:
        is_letter = len(label.text) == 1 and label.text.isupper() and label.text != "I"
        if (is_letter or label.text.isdecimal()) and text[words[at].end : label.start] == " ":
            yield [label], is_pointed_at(at)


def _is_name_word(word: Word, language: str) -> bool:
    return bool(terms(word.text, language)) and word.key not in _NO_NAME | _POINTING | _JOINTS


def _is_kind_of(document: str, kind: Word, language: str) -> bool:
    return _kinds_of(document, language).issuperset(terms(kind.text, language))


@lru_cache(maxsize=4096)  # In a large book, a common word is in a thousand names.
def _kinds_of(document: str, language: str) -> frozenset[str]:
    """A kind closes a name, as in "Alder lease (signed)", or opens one that ends in a number."""
    name = _base(document)
    pieces = _pieces((name.rpartition(".")[0] or name).partition(" (")[0])
    words = [piece for piece in pieces if piece.isalpha() and len(piece) > 1]
    ends = [*words[:1], *words[-1:]] if pieces[-1:] != words[-1:] else words[-1:]
    return frozenset(terms(" ".join(ends), language))


def _bearers(words: Sequence[Word], book: Vocabulary) -> list[str]:
    holders = [book.named(word.text) for word in words]
    return sorted(set(holders[0]).intersection(*holders)) if holders else []


def _numbered(name: Sequence[Word], family: Sequence[str]) -> list[str]:
    """A letter such as "a" is no search term, so the names are read."""
    return [document for document in family if len(name) == 1 and name[0].key in _pieces(_base(document))]


def _is_theirs_alone(name: Sequence[Word], documents: Sequence[str], book: Vocabulary) -> bool:
    def others(word: Word) -> int:
        return len(set(book.mentioning(word.text, len(documents) + ELSEWHERE + 1)) - set(documents))

    return any(not word.text.isalpha() or len(word.text) == 1 or others(word) <= ELSEWHERE for word in name)


def _is_missing_from(family: Sequence[str], name: Sequence[Word], book: Vocabulary) -> bool:
    """Beside the Alder and Birch leases, "the cedar lease" is a name too. Beside a leave policy, a word is a topic."""
    if len(family) < 2:
        return False
    if _is_unknown_name(name, book):
        return True
    is_unknown = len(name) == 1 and any(math.isinf(book.rarity(term)) for term in terms(name[0].text, book.language))
    return is_unknown and all(per_million(_pieces(_base(one))[0]) < UNCOMMON for one in family[:MOST_SIDES])


def _is_unknown_name(name: Sequence[Word], book: Vocabulary) -> bool:
    proper = " ".join(word.text for word in name if not word.text.islower())
    return any(math.isinf(book.rarity(term)) for term in terms(proper, book.language))


def _base(document: str) -> str:
    return document.rpartition("/")[2].casefold()


def _pieces(name: str) -> list[str]:
    return "".join(character if character.isalnum() else " " for character in name.casefold()).split()
