"""Search terms for what is written in many ways but means one thing: a date, or the number of a clause.

They span several words, so `terms` can't give them. No word's term begins as a key does.
"""

import re
from collections.abc import Sequence
from functools import cache

from openbook._text.calendar import MONTHS, date_keys, wider_keys
from openbook._text.clauses import clauses_cited, without_citations
from openbook._text.terms import terms

_YEARS = frozenset(map(str, range(1900, 2100)))
_IN_FIGURES = re.compile(r"[-/._] ?\d\d?\\?[-/._] ?\d|/(?:19|20)\d\d")
# One pattern for each mark, since one that opens with a fixed character is many times quicker.
_WITHOUT_A_YEAR = tuple(map(re.compile, (r"/\d\d?/\d\d", r"-\d\d-\d\d\b", r"\.\d\d\\?\.\d\d\b", r"May\b", r"may \d")))


def dates_held(text: str, words: Sequence[str], language: str) -> list[str]:
    """The keys that a text's dates are found by. `words` are its terms."""
    if not _may_hold_a_date(text, words, language):
        return []
    return [one for _, days in date_keys(text) for key in sorted(days) for one in (key, *wider_keys(key))]


def question_keys(question: str) -> list[str]:
    """What a question asks for. A day is also asked for without its year, which a diary leaves out."""
    days = [key for _, keys in date_keys(question) for key in sorted(keys)]
    return list(dict.fromkeys([*clauses_cited(question), *days, *(key for day in days for key in wider_keys(day)[1:])]))


def without_keys(question: str) -> str:
    """The question less its dates and its citations of clauses."""
    for written, _ in reversed(date_keys(question)):
        question = f"{question[: written.start]} {question[written.end :]}"
    return without_citations(question)


def _may_hold_a_date(text: str, words: Sequence[str], language: str) -> bool:
    """Reading dates is slower than making terms, and the terms show that most texts have none."""
    hints = _hints(language).intersection(words)
    if not hints <= _YEARS or (hints and (_IN_FIGURES.search(text))):
        return True
    return any(pattern.search(text) for pattern in _WITHOUT_A_YEAR)


@cache
def _hints(language: str) -> frozenset[str]:
    return _YEARS.union(terms(" ".join([*(MONTHS.keys() - {"may"}), "月 월"]), language))
