"""Tell a near miss from an answer.

"What does shipping to Japan cost?" finds "Shipping to Norway costs 9 euros", and every model likes it. But a name, an
identifier or a number has no synonyms: if the question has one that the passage lacks, it asks about something else.
"""

import re
from collections.abc import Iterator

from openbook._answer.reading.evidence import Evidence
from openbook._answer.reading.question import Question
from openbook._protocols import Tokenizer
from openbook._text.terms import terms

DOCUMENT_CHARACTERS = 200_000  # How much of a document is searched for a name: a tenth of a second's work.
NAME_STEM = 5  # Letters that "Norway" need not share with "Norwegian", but "Europe" does with "European".

_WORD = re.compile(r"[^\W_](?:[\w./'’-]*[^\W_])?")
_IDENTIFIER = re.compile(r"[A-Za-z][\w./-]*\d[\w./-]*|\d[\d.]*[A-Za-z][\w.-]*\d\w*|[A-Za-z]\w*_\w+", re.A)
_NUMBER = re.compile(r"(?<![\w.,-])\d+(?:[.,]\d+)*(?![\w-]|[.,]\d)", re.A)
_LETTER_GRADE = re.compile(r"\b([a-z]{3,}) ([A-HJ-Z])\b(?![.'’-]\w)")
_CAPITALS_ARE_NOUNS = ("de", "lb")
_PLACED = re.compile(r"\b(nach|in|aus|für|bei) ([A-ZÄÖÜ]\w+)")
_CALENDAR = re.compile(r"(?:mon|tues|wednes|thurs|fri|satur|sun)days?", re.I)
_IDEOGRAPHS = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]+")


def lacking(question: Question, one: Evidence, *, tokenizer: Tokenizer, language: str) -> str | None:
    """The first name, identifier or number of the question that this evidence does not speak of."""
    lead = one.unit.lead.text if one.unit.lead else ""
    label = f"{one.hit.document} {one.place} {' '.join(map(str, one.hit.metadata.values()))}"
    labels = frozenset(terms(label, language))
    # Each row is about its own subject, so its neighbours can't vouch for it.
    passage = (one.near if one.unit.kind == "row" else one.around) | labels
    if question.focus and not question.focus & one.near:
        return question.subject
    for word in _identifiers(question.typed):
        if not passage.issuperset(terms(word, language)[1:2]) and not passage.issuperset(terms(word, language)[:1]):
            return word
    for word in _numbers(question, one.unit.text):
        if not passage.issuperset(terms(word, language)[:1]):
            return word
    for noun, letter in _LETTER_GRADE.findall(question.typed) if language == "en" else ():
        if not re.search(
            rf"\b{letter}\b", f"{label} {lead} {one.unit.text if one.unit.kind == 'row' else one.hit.text}"
        ):
            return f"{noun} {letter}"
    unseen = [name for name in _names(question.typed, one, tokenizer, language) if not _holds(passage, name, language)]
    if unseen:
        # A manual names its product once, at the top. But a passage that names a rival is about the rival.
        whole = frozenset(terms(one.outline.source.text[:DOCUMENT_CHARACTERS], language))
        for name in unseen:
            if not _holds(whole, name, language) or _has_rival(name, question.typed, one):
                return name
    return _swapped(question, one)


def _identifiers(text: str) -> list[str]:
    return [word for word in re.findall(r"\w(?:[\w./-]*\w)?", text, re.A) if _IDENTIFIER.fullmatch(word)]


def _numbers(question: Question, answer: str) -> Iterator[str]:
    """Leaves out the asker's own amount: "Can I return it after 45 days?" is answered by "within 30 days"."""
    for number in _NUMBER.finditer(question.typed):
        unit = re.match(r" ?(%|[^\W\d]{2,4})", question.typed[number.end() :])
        is_year = re.fullmatch(r"(?:1\d|20)\d\d", number[0])
        if is_year or not (unit and re.search(rf"\d[ -]?{re.escape(unit[1])}", answer)):
            yield number[0]


def _names(text: str, one: Evidence, tokenizer: Tokenizer, language: str) -> list[str]:
    if language in _CAPITALS_ARE_NOUNS:
        return [name for _, name in _PLACED.findall(text) if _has_rival(name, text, one)]
    words = [word for word in _WORD.finditer(text) if word[0].isalpha() and terms(word[0], language)]
    # A weekday is answered by a range that does not name it.
    words = [word for word in words if len(word[0]) > 1 and not _CALENDAR.fullmatch(word[0])]
    shouted = not any(word.islower() for word in text.split())
    capitalized = [
        word[0]
        for word in words
        if not shouted and word[0][0].isupper() and re.search(r"[^.?!:¿¡\s\"“]\s+[\"“(]?$", text[: word.start()])
    ]
    # A vocabulary that knows "Japan" as one token, and "japan" only in pieces, shows a name typed in haste.
    hasty = [
        word[0]
        for word in words
        if language == "en" and tokenizer.count(f" {word[0].title()}") == 1 < tokenizer.count(f" {word[0].lower()}")
    ]
    return list(dict.fromkeys([*capitalized, *(word for word in hasty if _has_rival(word, text, one))]))


def _holds(present: frozenset[str], name: str, language: str) -> bool:
    stems = terms(name, language)
    return any(stem in present for stem in stems) or any(
        len(stem) >= NAME_STEM and term.startswith(stem[:NAME_STEM]) for stem in stems for term in present
    )


def _has_rival(name: str, question: str, one: Evidence) -> bool:
    """Whether the unit has another name in this one's place: after the same word, or as its row's subject."""
    before = re.search(rf"(\w+) {re.escape(name)}", question)
    if not before or before[1].lower() in ("the", "a", "an"):
        return False
    rivals = re.findall(rf"\b{re.escape(before[1])} ([^\W\d]\w+)", one.unit.text)
    return one.unit.kind == "row" or any(word[0].isupper() and word.lower() not in question.lower() for word in rivals)


def _swapped(question: Question, one: Evidence) -> str | None:
    """Chinese and Japanese have no capitals. A short word that differs between the same neighbours is a name."""
    text = one.unit.text
    for run in _IDEOGRAPHS.findall(question.typed):
        for start in range(1, len(run)):
            for end in range(start + 2, min(start + 5, len(run))):
                word, left, right = run[start:end], run[max(start - 2, 0) : start], run[end : end + 2]
                if word[0] in text or word[-1] in text or word in one.hit.text or len(left + right) < 4:
                    continue
                if re.search(rf"{left}\w{{2,4}}{right}", text):
                    return word
    return None
