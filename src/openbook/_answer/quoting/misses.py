"""Tell a near miss from an answer.

"What does shipping to Japan cost?" finds "Shipping to Norway costs 9 euros", and every model likes it. But a name, an
identifier or a number has no synonyms: if the question has one that the passage lacks, it asks about something else.
"""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

from openbook._answer.quoting.evidence import Evidence
from openbook._answer.quoting.question import Question
from openbook._protocols import Tokenizer
from openbook._text.terms import terms

LONGEST_ENDING = 3  # Letters that make an adjective of a name, as in "Asia" and "Asian".
SAME_NAME = 0.9  # Of their letters. "Moncalm" is then "Montcalm", but "Austria" is not "Australia".

_WORD = re.compile(r"[^\W_](?:[\w./'’-]*[^\W_])?")
_IDENTIFIER = re.compile(r"[A-Za-z][\w./-]*\d[\w./-]*|\d[\d.]*[A-Za-z][\w.-]*\d\w*|[A-Za-z]\w*_\w+", re.A)
_NUMBER = re.compile(r"(?<![\w.,-])\d+(?:[.,]\d+)*(?![\w-]|[.,]\d)", re.A)
_LETTER_GRADE = re.compile(r"\b([a-z]{3,}) ([A-HJ-Z])\b(?![.'’-]\w)")
_CAPITALS_ARE_NOUNS = ("de", "lb")
_PLACED = re.compile(r"\b(nach|in|aus|für|bei) ([A-ZÄÖÜ]\w+)")
_ENDING = re.compile(r"n|an|ian|es|ese|i|ish|ic")
_NUMBER_WORDS = dict(enumerate(("two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"), start=2))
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
    for word in _identifiers(question.exact):
        if passage.isdisjoint(_whole_forms(word, language)):
            return word
    for word in _numbers(question, one.unit.text):
        spelled = _NUMBER_WORDS.get(int(word), word) if len(word) < 3 else word
        if not any(passage.issuperset(terms(form, language)[:1]) for form in (word, spelled)):
            return word
    for noun, letter in _LETTER_GRADE.findall(question.exact) if language == "en" else ():
        if not re.search(
            rf"\b{letter}\b", f"{label} {lead} {one.unit.text if one.unit.kind == 'row' else one.hit.text}"
        ):
            return f"{noun} {letter}"
    for name in _names(question.exact, one, tokenizer, language):
        if _holds(passage, name, language) or _spelled_out(name, f"{one.place} {one.hit.text}"):
            continue
        # A manual names its product once, at the top. But a passage that names a rival is about the rival.
        if _has_rival(name, question.exact, one) or not _holds(one.outline.vocabulary, name, language):
            return name
    return _swapped(question, one)


def _identifiers(text: str) -> list[str]:
    return [word for word in re.findall(r"\w(?:[\w./-]*\w)?", text, re.A) if _IDENTIFIER.fullmatch(word)]


def _whole_forms(identifier: str, language: str) -> list[str]:
    """Its terms as written and run together, but not its parts, which its near misses share."""
    return [
        term
        for word in (identifier, re.sub(r"(?<!\d)[-._]|[-._](?!\d)", "", identifier))
        for term in terms(word, language)[:1]
    ]


def _numbers(question: Question, answer: str) -> Iterator[str]:
    """Leaves out the asker's own amount: "Can I return it after 45 days?" is answered by "within 30 days"."""
    for number in _NUMBER.finditer(question.exact):
        unit = re.match(r" ?(%|[^\W\d]{2,4})", question.exact[number.end() :])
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
        if not shouted and word[0][0].isupper() and re.search(r"[^.?!:¿¡\s\"“]\s+[\"“(]?$", text[: word.start()][-8:])
    ]
    # A vocabulary that knows "Japan" as one token, and "japan" only in pieces, shows a name typed in haste.
    hasty = [
        word[0]
        for word in words
        if language == "en" and tokenizer.count(f" {word[0].title()}") == 1 < tokenizer.count(f" {word[0].lower()}")
    ]
    return list(dict.fromkeys([*capitalized, *(word for word in hasty if _has_rival(word, text, one))]))


def _holds(present: frozenset[str], name: str, language: str) -> bool:
    return any(stem in present or any(_akin(stem, term) for term in present) for stem in terms(name, language))


def _akin(one: str, other: str) -> bool:
    short, long = sorted((one, other), key=len)
    if len(short) < 4 or short[:2] != long[:2] or len(long) - len(short) > LONGEST_ENDING:
        return False
    return bool(_ENDING.fullmatch(long.removeprefix(short))) or SequenceMatcher(a=short, b=long).ratio() >= SAME_NAME


def _spelled_out(acronym: str, text: str) -> bool:
    words = r"\W+(?:(?:of|and|for|the)\W+){0,2}".join(rf"{re.escape(letter)}\w+" for letter in acronym)
    return acronym.isupper() and bool(re.search(rf"\b{words}", text))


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
    for run in _IDEOGRAPHS.findall(question.exact):
        for start in range(1, len(run)):
            for end in range(start + 2, min(start + 5, len(run))):
                word, left, right = run[start:end], run[max(start - 2, 0) : start], run[end : end + 2]
                if word[0] in text or word[-1] in text or word in one.hit.text or len(left + right) < 4:
                    continue
                if re.search(rf"{left}\w{{2,4}}{right}", text):
                    return str(word)
    return None
