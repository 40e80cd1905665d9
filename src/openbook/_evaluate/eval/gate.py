"""Whether a run may pass. Each check gives its faults, and one fault fails the run."""

from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from statistics import fmean
from typing import Any

from openbook._errors import UsageError
from openbook._evaluate.eval import metrics
from openbook._evaluate.results import ScoredQuestion
from openbook._types import Problem

_ROUNDING = 1e-9


def checked_minimum(given: Any, measured: Sequence[str]) -> dict[str, float]:
    """Checked before the run, since a floor that can't be applied would hold nothing back."""
    if not isinstance(given, Mapping | None):
        raise _bad(f'A minimum is a mapping such as {{"correctness": 0.8}}, not {given!r:.40}.')
    for name, floor in (given or {}).items():
        if name not in metrics.DEFINITIONS:
            close = get_close_matches(str(name).casefold(), metrics.DEFINITIONS, n=1)
            step = f"Did you mean {close[0]}?" if close else f"There are: {', '.join(metrics.DEFINITIONS)}."
            raise _bad(f"There is no metric {name!r:.40}. {step}")
        if name in metrics.LOWER_IS_BETTER:
            raise _bad(f"A lower {name} is better, so it takes no minimum. Set one for correctness.")
        if name not in measured:
            step = "Name a judge." if name in metrics.JUDGED else "Leave generation on."
            raise _bad(f"This run does not measure {name}. {step}")
        if isinstance(floor, bool) or not isinstance(floor, int | float) or not 0 <= floor <= 1:
            raise _bad(f"The minimum of {name} is a number from 0 to 1, such as 0.8, not {floor!r:.40}.")
    return dict(given or {})


def below(minimum: Mapping[str, float], questions: Sequence[ScoredQuestion]) -> list[Problem]:
    faults = []
    for name, floor in minimum.items():
        scores = [held[name] for held in map(strict_scores, questions) if name in held]
        if not scores:
            message = f"No question has the labels that {name} needs, so its minimum can't be checked."
        elif fmean(scores) < floor - _ROUNDING:
            message = f"{name} is {fmean(scores):.3f}, below the minimum of {floor:g}."
            if gone := len(scores) - sum(name in one.scores for one in questions):
                message += f" That counts 0 for the {gone:,} whose evidence is not in the book."
        else:
            continue
        faults.append(Problem(code="below_minimum", message=message))
    return faults


def strict_scores(question: ScoredQuestion) -> Mapping[str, float]:
    """The means leave out a question whose evidence is not in the book. A gate must see a source vanish."""
    if question.stage not in ("source", "parse"):
        return question.scores
    answering = metrics.LABELLED if question.answer is not None else ()
    return dict.fromkeys((*metrics.RETRIEVAL, *answering), 0.0) | dict(question.scores)


def leaks(questions: Sequence[ScoredQuestion]) -> list[Problem]:
    return [
        Problem(
            document=document,
            code="forbidden_document",
            message=f"Line {one.line}: {one.question!r} reached {document}, which is forbidden to it.",
        )
        for one in questions
        for document in one.forbidden
    ]


def _bad(message: str) -> UsageError:
    return UsageError(message, code="bad_argument")
