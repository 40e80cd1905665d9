"""How likely it is that the best evidence answers the question.

Each signal adds to the log odds, counted from the value at which it says nothing either way. The reader's weights
were rounded from a logistic fit on 300 SQuAD 2.0 questions, half of them unanswerable. The others were set by hand,
on technical manuals and a staff handbook.

The reader's "no answer" is the only defence against a question that twists one word of a passage. But it says the
same of "How much holiday do I have?", and of any table, so it is heard only on what is like its training.
"""

import math
import re

from openbook._answer.quoting.evidence import Evidence
from openbook._answer.quoting.question import Question

SUREST = 3.0  # Log odds of 20 to 1. The signals agree too often for their sum to be believed beyond that.
TERSE = 2  # Terms. SQuAD's questions have about five.
PLAINLY_RELEVANT = 8.0  # The cross-encoder's logit for a sentence that nearly repeats the question.

_NEGATION = re.compile(r"\b(?:not|never|no|cannot|without)\b|n['’]t\b", re.I)
_PERSONAL = re.compile(r"\b(?:I|[Ww]e|[Mm]y|[Oo]ur|me|[Yy]ou|[Yy]our)\b")


def confidence(question: Question, one: Evidence) -> float:
    log_odds = _log_odds(question, one)
    return 1 / (1 + math.exp(-min(log_odds, SUREST * math.tanh(max(log_odds, 0) / SUREST))))


def _log_odds(question: Question, one: Evidence) -> float:
    covered = question.coverage(one.around)
    if one.relevance is None:
        on_topic = 8 * ((question.coverage(one.near) + covered) / 2 - 0.39)
    else:
        # Every shared word lifts the logit, so a longer question must reach a higher one.
        on_topic = 0.35 * (one.relevance - min(len(question.weights), 4)) + 4 * (covered**2 - 0.4)
    if one.margin is None:
        return on_topic
    opposed = bool(_NEGATION.search(question.text)) and not _NEGATION.search(one.unit.text)
    if not _reader_may_refuse(question, one):
        return on_topic + 0.15 * max(one.margin, 0) - 1.5 * opposed
    relevant = 0.0 if one.relevance is None else 0.12 * (one.relevance - 6)
    return 0.18 * (one.margin - 3) + relevant + 1.5 * (covered - 0.8) - 1.5 * opposed


def _reader_may_refuse(question: Question, one: Evidence) -> bool:
    is_everyday = len(question.weights) <= TERSE or _PERSONAL.search(question.text)
    is_plain = (one.relevance or 0) > PLAINLY_RELEVANT and one.around.issuperset(question.weights)
    return one.is_prose and not is_everyday and not is_plain
