"""Take a question apart into the things that it names and what it asks about each. The wording is English."""

import re

from openbook._answer.intent import Intent
from openbook._text.terms import terms

_COMPARING = re.compile(
    r"\b(?:compar\w+|contrast|differ\w*|versus|vs\.?|between|same|how (?:do|does)|what (?:is|are)|and|or|with)(?!\w)",
    re.I,
)
_SAYS_ABOUT = re.compile(r"^what (?:does|do) (?:say|state) (?:about|on) ", re.I)  # Once its subject is gone.
_WORD = r"(?!(?:between|for|of|in|on|and|with|the|compare|do|does|differ)\b)[\w-]{1,40}"
_THING = rf"{_WORD}(?: {_WORD}){{0,2}}"
_TWO_THINGS = re.compile(rf"\b({_THING}) (?:and|with|versus|vs\.?) (?:the |for )?({_THING})", re.I)


def without_names(question: str, intent: Intent) -> str:
    """The search has already kept to the named documents, whose own sentences seldom repeat their names."""
    stripped = _less_names(question, intent)
    return stripped if intent.named and (terms(stripped) or len(intent.named) > 1) else question


def is_only_names(question: str, intent: Intent) -> bool:
    """As in "And the Birch lease?", which asks the last question again."""
    return bool(intent.named) and not terms(_less_names(question, intent))


def _less_names(question: str, intent: Intent) -> str:
    stripped = question
    for named in (*intent.named, *intent.unread):
        for word in named.name.split():
            name = rf"(?:\b(?:according to|in|of|under|for|from) )?(?:the )?(?<![\w.]){re.escape(word)}(?:['’]?s)?\b,?"
            stripped = re.sub(name, "", stripped, flags=re.I)
    return _SAYS_ABOUT.sub("", re.sub(r"\s+([?.,])", r"\1", " ".join(stripped.split())))


def compared(question: str) -> str:
    """What is left without the words of comparing: "the notice periods"."""
    return " ".join(_COMPARING.sub(" ", question).split())


def two_sides(question: str) -> tuple[str, str] | None:
    """The words that tell two things apart: "parental" and "sick", in "parental leave and sick leave"."""
    found = _TWO_THINGS.findall(question)
    if not found:
        return None
    left, right = (thing.split() for thing in found[-1])
    length = min(len(left), len(right))
    left, right = left[-length:], right[:length]
    sides = " ".join(word for word in left if word not in right), " ".join(word for word in right if word not in left)
    return sides if all(map(terms, sides)) else None
