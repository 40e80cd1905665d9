"""How likely it is that a passage answers the question.

Signals feed one logistic model, which `benchmarks/fit_reader.py` fits and writes to `fitted.json`. Besides the named
signals it weighs the reading model's whole state, which knows more than the "yes" or "no" that the model would say.
"""

import json
import math
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from openbook._answer.quoting.passages import Passage, Piece
from openbook._models.reader import Reading
from openbook._protocols import Vectors
from openbook._question.question import Question
from openbook._question.words import content_words, is_number, keys_of

FITTED = "fitted.json"
TERSE = 2  # Words.
ROW_MATCH, OTHER_MATCH = (0.65, 2.0), (0.9, 5.0)  # A share of the question's weight, and the ranker's logit.
HALF_COVERED = 0.37  # With no models: the share of a question's weight at which a passage is as likely right as wrong.


class Fitted(NamedTuple):
    bias: float
    weights: dict[str, float]
    state: Vectors


def signals(question: Question, passage: Passage, leader: Piece, reading: Reading) -> dict[str, float]:
    """`leader` is the piece that was ranked first."""
    seed, covered = passage.seed, question.coverage(passage.near)
    text = " ".join(piece.unit.text for piece in passage.pieces)
    return {
        "reader": reading.log_odds,
        "reader, when it says yes": max(reading.log_odds, 0.0),
        "words shared": covered,
        "words shared, squared": covered**2,
        "words in the hit": question.coverage(seed.around),
        "ranker": seed.relevance,
        "ranker, when it says no": min(seed.relevance + 6, 0.0),
        "reader and ranker": reading.log_odds * seed.relevance,
        "behind the leader": seed.priority - leader.priority,
        "hit's rank": math.log1p(seed.rank),
        "how to": question.form == "how to",
        "keywords": question.form == "keywords",
        "after a story or a turn": bool(question.helping_words),
        "personal": question.is_personal,
        "lacks an amount": question.form == "amount" and not any(map(is_number, keys_of(text))),
    }


def by_reading(question: Question, passage: Passage, leader: Piece, reading: Reading) -> float:
    model = _fitted()
    found = signals(question, passage, leader, reading)
    log_odds = model.bias + float(model.state @ reading.state)
    log_odds += sum(model.weights[name] * value for name, value in found.items())
    is_plain = not found["lacks an amount"] and _is_a_plain_match(question, passage.seed, reading)
    return _probability(max(log_odds, 0.0) if is_plain else log_odds)


def _is_a_plain_match(question: Question, seed: Piece, reading: Reading) -> bool:
    """The fit saw few rows, items, or questions of a word or two. One that has the question's words gets even odds."""
    if seed.unit.kind != "sentence" or question.form == "yes or no":
        covered, relevant = ROW_MATCH if seed.unit.kind == "row" else OTHER_MATCH
        if question.coverage(seed.near) >= covered and seed.relevance >= relevant:
            return True
    words = content_words(question.with_story, question.language)
    if len(words) > TERSE or question.form == "amount":
        return False
    identifiers = [one for one in question.mentions if one.kind == "identifier"]
    if identifiers and (len(words) == 1 or question.form == "keywords"):
        return all(one.keys & seed.near for one in identifiers)
    return reading.log_odds > 0 and seed.own.issuperset(question.weights)


def by_words(question: Question, piece: Piece) -> float:
    """For languages that the models don't read. No labelled refusals were at hand for those, so it is set by hand."""
    return _probability(8 * ((question.coverage(piece.near) + question.coverage(piece.around)) / 2 - HALF_COVERED))


def _probability(log_odds: float) -> float:
    return 1 / (1 + math.exp(-max(log_odds, -30.0)))


@cache
def _fitted() -> Fitted:
    stored = json.loads((files(__package__) / FITTED).read_bytes())
    return Fitted(stored["bias"], stored["weights"], np.array(stored["state"], np.float32))
