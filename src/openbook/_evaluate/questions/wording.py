"""Turn a sentence into a question with no LLM: ask for its figure, for its subject, or for a missing word.

Such questions borrow the sentence's words, so they are easier than a person's. They are a start to edit.
"""

import re
from typing import NamedTuple

from openbook._text.terms import terms

_NUMBER = r"(?:\d+(?:[.,]\d+)*|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|twenty|thirty)"
_COUNTED = re.compile(
    rf"(?<![\w.,:/-])(?!(?:19|20)\d\d\b)({_NUMBER}) ((?:business |working |calendar )?"
    r"(?:(?:second|minute|hour|day|week|month|year|euro|dollar|pound)s|percent|[a-z]{3,}[^\Wsui]s))\b"
)
_YEAR = re.compile(r"\b[Ii]n ((?:1[5-9]|20)\d\d)\b(?![-–/])")
_DEFINED = re.compile(r"((?:[\w`'-]+ ){1,5}?)(is|are|was|were|means) (?:that |(?=an? |the ))(.{10,})")
_POINTS_BACK = re.compile(
    r"(?:It|Its|This|That|These|Those|They|Their|There|He|She|His|Her|Here|If|When|However|But)\b"
)
_FIGURE = re.compile(r"(?<![\w.,-])\d+(?:[.,:]\d+)*(?![\w-])", re.ASCII)
_BLANK = "____"


class Worded(NamedTuple):
    """`merit` orders the kinds: a figure is a sharper question than a blank."""

    merit: int
    question: str
    answer: str


def question_from(sentence: str, language: str) -> Worded | None:
    body = sentence.rstrip(".!。 ")
    if sentence.endswith(("?", ":", "？")) or not 4 <= len(terms(body, language)) <= 60:
        return None
    if language == "en":
        if _POINTS_BACK.match(body):
            return None
        if found := _COUNTED.search(body):
            return Worded(3, _asked(body, found.span(1), "how many"), found[0])
        if found := _YEAR.search(body):
            return Worded(3, _asked(body, found.span(), "in which year"), found[1])
        if found := _DEFINED.fullmatch(body):
            subject = re.sub(r"^(The|An?) ", lambda article: article[0].lower(), found[1].strip())
            question = f"What does {subject} mean?" if found[2] == "means" else f"What {found[2]} {subject}?"
            return Worded(2, question, found[3])
    found = _FIGURE.search(body) or max(re.finditer(r"\b\w{4,20}\b", body), key=lambda w: len(w[0]), default=None)
    return found and Worded(int(found[0][0].isdigit()), _asked(body, found.span(), _BLANK), found[0])


def _asked(body: str, span: tuple[int, int], words: str) -> str:
    question = f"{body[: span[0]]}{words}{body[span[1] :]}?"
    return question[0].upper() + question[1:]
