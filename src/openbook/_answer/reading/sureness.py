"""How likely it is that the best evidence answers the question."""

import math

from openbook._answer.reading.evidence import Evidence
from openbook._answer.reading.question import Question


def confidence(question: Question, one: Evidence) -> float:
    return 1 / (1 + math.exp(-_log_odds(question, one)))


def _log_odds(question: Question, one: Evidence) -> float:
    near, around = question.coverage(one.near), question.coverage(one.around)
    if one.relevance is None:
        shared = 8 * ((near + around) / 2 - 0.3)
    else:
        shared = 0.4 * (one.relevance - 3) + 5 * (around - 0.75)
    if one.margin is None or one.unit.kind != "sentence" or one.unit.announces:
        return shared
    return 0.35 * (one.margin - 3) + 0.3 * shared
