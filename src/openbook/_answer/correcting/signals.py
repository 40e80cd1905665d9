"""Whether two English questions ask the same thing.

Likeness of vectors can't tell: "min password length" is nearer to "max password length" than to "shortest password
allowed?". So the reading model is asked, as it was tuned to compare questions. Its state and a few other signals feed
one logistic model, which `benchmarks/corrections.py` fits and writes to `fitted.json`.
"""

import json
import math
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from openbook._answer.checking.words import words
from openbook._answer.quoting.confidence import Fitted
from openbook._models.entailment import CONTRADICTS, ENTAILS, Entailment
from openbook._models.reader import Reader
from openbook._protocols import Vectors
from openbook._question.mentions import is_in, mentions_in
from openbook._question.question import Mention
from openbook._question.words import content_words, is_number, keys_of, sought_terms, word_set
from openbook._text.slips import looks_alike
from openbook._text.stopwords import STOP_WORDS
from openbook._text.terms import terms

FITTED = "fitted.json"
LEAST_LIKELIHOOD = 0.35  # Under even odds, since most of the pairs that it was fitted on are made to mislead.
SURE = 0.75  # One near miss in twenty gets this far.
NAME_STEM = 4  # Letters that a name shares with its adjective: Canada and Canadian.

_DENIALS = word_set(
    "not no never cannot without cant dont doesnt didnt isnt arent wasnt werent wont shouldnt mustnt havent"
)


class Compared(NamedTuple):
    signals: dict[str, float]
    state: Vectors


def compared(asked: str, known: str, answer: str, reader: Reader, entailment: Entailment) -> Compared:
    """`known` is the question that was corrected, and `answer` its correction."""
    one, other = _tidy(asked), _tidy(known)
    alike, state = reader.compare(other, one)
    [reading] = reader.read(one, [("", [other, answer])])
    forth, back = np.log(np.maximum(entailment.judge([(one, other), (other, one)]), 1e-6))
    ours, theirs = set(sought_terms(asked, "en")), set(sought_terms(known, "en"))
    new, lost = ours - set(terms(f"{known} {answer}")), theirs - set(terms(asked))
    signals = {
        "the same question": alike,
        "answered": reading.log_odds,
        "implies": forth[ENTAILS],
        "is implied": back[ENTAILS],
        "contradicts": forth[CONTRADICTS],
        "is contradicted": back[CONTRADICTS],
        "only adds words": bool(new) and not lost,
        "only drops words": bool(lost) and not new,
        "the same words": not (new or lost),
        "adds a name": bool(_lacking(asked, f"{known} {answer}")),
        "drops a name": bool(_lacking(known, asked)),
        "one is negated": _is_negated(asked) != _is_negated(known),
    }
    return Compared({name: float(value) for name, value in signals.items()}, state)


def likelihood(found: Compared) -> float:
    model = _fitted()
    log_odds = model.bias + float(model.state @ found.state)
    log_odds += sum(model.weights[name] * value for name, value in found.signals.items())
    return 1 / (1 + math.exp(-min(max(log_odds, -30.0), 30.0)))


def is_likely(asked: str, known: str, likelihood: float) -> bool:
    """One word in place of another is the commonest near miss, so then the models must be sure that it is a synonym."""
    is_swap = len(_own_words(asked, known)) == len(_own_words(known, asked)) == 1
    return likelihood >= (SURE if is_swap else LEAST_LIKELIHOOD)


def is_english(text: str) -> bool:
    """The models read nothing else, and take two questions that they can't read for the same."""
    keys = set(keys_of(text))
    own = len(keys & STOP_WORDS["en"])
    letters = [letter for letter in text if letter.isalpha()]
    is_latin = 2 * sum(map(str.isascii, letters)) > len(letters)
    return is_latin and all(len(keys & others) <= max(own, 1) for others in STOP_WORDS.values())


def surely_differ(asked: str, known: str) -> bool:
    """The only vetoes. A figure, an identifier or a name has no synonyms, so another in its place is another question.

    Models pass over these when all else is alike, as they do over a lone "not".
    """
    ours, theirs = _figures(asked), _figures(known)
    if ours - theirs and theirs - ours:
        return True
    if any(one.kind == other.kind != "name" for one in _lacking(asked, known) for other in _lacking(known, asked)):
        return True
    new, lost = _own_words(asked, known), _own_words(known, asked)
    if not (new or lost):
        return _is_negated(asked) != _is_negated(known)
    if any(looks_alike(one, other) for one in new for other in lost):
        return True
    names = {one.text for one in (*_lacking(asked, known), *_lacking(known, asked))}
    # Capitals throughout may be short for the other.
    is_swap = len(new) == len(lost) == 1 and new[0][:NAME_STEM].casefold() != lost[0][:NAME_STEM].casefold()
    return is_swap and any(word in names and not word.isupper() for word in (*new, *lost))


def _tidy(question: str) -> str:
    question = question.strip()
    return question[:1].upper() + question[1:] + ("" if question.endswith(("?", ".")) else "?")


def _figures(text: str) -> set[str]:
    """The word "one" is mostly a pronoun."""
    return {word.key for word in words(text, "en") if word.kind == "figure" and word.text != "one"}


def _lacking(text: str, other: str) -> Sequence[Mention]:
    return [one for one in mentions_in(text, "en") if not is_in(one, other, "en")]


def _own_words(text: str, other: str) -> list[str]:
    held = set(terms(other))
    found = (word for word in content_words(text, "en") if word.key not in _DENIALS and not is_number(word.key))
    return [word.text for word in found if not held.issuperset(terms(word.text))]


def _is_negated(text: str) -> bool:
    return not _DENIALS.isdisjoint(keys_of(text))


@cache
def _fitted() -> Fitted:
    stored = json.loads((files(__package__) / FITTED).read_bytes())
    return Fitted(stored["bias"], stored["weights"], np.array(stored["state"], np.float32))
