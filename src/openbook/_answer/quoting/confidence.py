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
from openbook._question.words import is_number, keys_of

FITTED = "fitted.json"
HALF_COVERED = 0.39  # With no models: the share of a question's weight at which a passage is as likely right as wrong.


class Fitted(NamedTuple):
    bias: float
    weights: dict[str, float]
    state: Vectors


def signals(question: Question, passage: Passage, leader: Piece, reading: Reading) -> dict[str, float]:
    """`leader` is the piece that was ranked first."""
    seed, covered = passage.seed, question.coverage(passage.near)
    text = " ".join(piece.unit.text for piece in passage.pieces)
    lacks = [
        one for one in question.mentions if one.is_sure and one.kind == "name" and one.keys.isdisjoint(seed.around)
    ]
    is_open = question.form in ("yes or no", "how to")
    return {
        "reader": reading.log_odds,
        # A question in the passage's own words gets a "yes" more easily, and needs a louder one.
        "reader, by words shared": reading.log_odds * covered,
        "words shared": covered,
        "words shared, squared": covered**2,
        "words in the hit": question.coverage(seed.around),
        "ranker": seed.relevance,
        "ranker, when high": max(seed.relevance - 2, 0.0),
        "behind the leader": seed.priority - leader.priority,
        "hit's rank": math.log1p(seed.rank),
        "length": math.log(len(text) + 50),
        "asks for no fact": is_open,
        "reader, when no fact is asked for": reading.log_odds * is_open,
        "personal": question.is_personal,
        "terms asked": math.log1p(len(question.weights)),
        "lacks an amount": question.form == "amount" and not any(map(is_number, keys_of(text))),
        "lacks a name": bool(lacks),
    }


def by_reading(question: Question, passage: Passage, leader: Piece, reading: Reading) -> float:
    model = _fitted()
    named = sum(model.weights[name] * value for name, value in signals(question, passage, leader, reading).items())
    return _probability(model.bias + named + float(model.state @ reading.state))


def by_words(question: Question, piece: Piece) -> float:
    """For languages that the models don't read. No labelled refusals were at hand for those, so it is set by hand."""
    return _probability(8 * ((question.coverage(piece.near) + question.coverage(piece.around)) / 2 - HALF_COVERED))


def _probability(log_odds: float) -> float:
    return 1 / (1 + math.exp(-max(log_odds, -30.0)))


@cache
def _fitted() -> Fitted:
    stored = json.loads((files(__package__) / FITTED).read_bytes())
    return Fitted(stored["bias"], stored["weights"], np.array(stored["state"], np.float32))
