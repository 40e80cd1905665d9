"""Compare a run with a saved one, question by question.

Without an LLM the same book gives the same answers, so one question that passed and now fails is a regression. An
LLM may word a right answer wrongly by chance, so there the question is asked again, and counts only if it keeps
failing. A slide in the scores that fails no question is left to the paired test in `chance.py`.
"""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from openbook._errors import UsageError
from openbook._evaluate.eval import chance
from openbook._evaluate.eval.gate import strict_scores
from openbook._evaluate.golden.sets import Golden
from openbook._evaluate.results import Comparison, Evaluation, ScoredQuestion
from openbook._text.amounts import counted
from openbook._text.decoding import decode
from openbook._types import FilePath, Problem

Baseline: TypeAlias = FilePath | Evaluation | Mapping[str, Any]

_SEARCHING = ("ndcg@10", "recall@5", "mrr", "evidence_found")
_ANSWERING = ("correctness", "faithfulness", "right_refusals", "wrong_refusals")
_GATED = (*_SEARCHING, *_ANSWERING, "judged_correctness", "judged_faithfulness")
_NAMED = 5


class Earlier(NamedTuple):
    """One question of a saved run. `wording` is its words, and who asked."""

    id: str
    wording: tuple[str, tuple[str, ...] | None]
    scores: Mapping[str, float]
    passed: bool
    was_answered: bool


class Saved(NamedTuple):
    paired: Mapping[str, Earlier]  # By the question's id in this run.
    unpaired: Sequence[Earlier]


def read_baseline(baseline: Baseline, questions: Sequence[Golden]) -> Saved:
    """Questions pair by id and wording; failing that by wording alone, since rows get renumbered."""
    advice = "Save one with `openbook eval QUESTIONS --save FILE`."
    try:
        run: Any = asdict(baseline) if isinstance(baseline, Evaluation) else baseline
        run = run if isinstance(run, Mapping) else json.loads(decode(Path(run).read_bytes()) or "")
        left = {(one.id, one.wording): one for one in map(_earlier, run["questions"])}
    except OSError as error:
        raise _bad(f"Can't read the baseline {baseline}: {error.strerror}. {advice}") from error
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise _bad(f"{baseline!s:.200} is not a saved run. {advice}") from error
    wordings = {one.id: (one.question, one.names) for one in questions}
    paired = {key: left.pop((key, wording)) for key, wording in wordings.items() if (key, wording) in left}
    rest = {key: wording for key, wording in wordings.items() if key not in paired}
    then, now = Counter(one.wording for one in left.values()), Counter(rest.values())
    ids = {one.wording: one.id for one in left.values()}
    paired |= {key: left.pop((ids[one], one)) for key, one in rest.items() if then[one] == now[one] == 1}
    if not paired:
        raise _bad(f"The baseline holds none of these questions. {advice}")
    return Saved(paired, list(left.values()))


def has_regressed(saved: Saved, question: ScoredQuestion) -> bool:
    """When only one of the runs has answers, only the searches can be compared."""
    before = saved.paired.get(question.id)
    if before is None:
        return False
    if before.was_answered != (question.answer is not None):
        return _was_found(before.scores) and not _was_found(question.scores)
    return before.passed and not question.passed


def compare(saved: Saved, questions: Sequence[ScoredQuestion]) -> tuple[Comparison, list[Problem], list[Problem]]:
    """The comparison, the faults that it gives the gate, and warnings."""
    paired = [(saved.paired[one.id], one) for one in questions if one.id in saved.paired]
    scores = {one.id: (before.scores, strict_scores(one)) for before, one in paired}
    metrics = {
        metric: {
            key: (old[metric], new[metric]) for key, (old, new) in scores.items() if metric in old and metric in new
        }
        for metric in _GATED
    }
    shared = {metric: pairs for metric, pairs in metrics.items() if pairs}
    changes = chance.changes(shared) if shared else ()
    regressed = [one for one in questions if has_regressed(saved, one)]
    worse = [change for change in changes if change.verdict == "worse"]
    faults = [
        *(
            Problem(code="regressed", message=f"Line {one.line}: {one.question!r} passed, and now fails{_where(one)}.")
            for one in regressed
        ),
        *(
            Problem(code="metric_worse", message=f"{one.metric} went from {one.before:.3f} to {one.after:.3f}.")
            for one in worse
        ),
    ]
    warnings: list[Problem] = []
    if saved.unpaired:
        message = (
            f"The baseline has {counted(len(saved.unpaired), 'question')} that this set lacks or has changed: "
            f"{_some([repr(one.wording[0]) for one in saved.unpaired])}. If that is meant, save a new baseline."
        )
        # Else deleting or rewording a question would get its regression past the gate.
        (faults if any(one.passed for one in saved.unpaired) else warnings).append(
            Problem(code="not_asked", message=message)
        )
    if new := [one for one in questions if one.id not in saved.paired]:
        lines = _some([f"line {one.line}" + ("" if one.passed else " (which fails)") for one in new])
        message = f"The baseline lacks {counted(len(new), 'question')}, which it can't guard: {lines}. Save a new one."
        warnings.append(Problem(code="not_in_baseline", message=message))
    if any(before.was_answered != (one.answer is not None) for before, one in paired):
        message = "Only one of the two runs has answers, so only their searches were compared."
        warnings.append(Problem(code="answers_not_compared", message=message))
    comparison = Comparison(
        dropped=bool(regressed or worse),
        regressed=tuple(one.id for one in regressed),
        questions=len(paired),
        changes=changes,
    )
    return comparison, faults, warnings


def _earlier(saved: Mapping[str, Any]) -> Earlier:
    """A run that 0.1.0 saved has neither `names` nor `passed`."""
    names = saved.get("names")
    return Earlier(
        id=str(saved["id"]),
        wording=(str(saved["question"]), None if names is None else tuple(map(str, names))),
        scores={name: float(score) for name, score in saved["scores"].items()},
        passed=bool(saved.get("passed", saved["stage"] is None)),
        was_answered=saved["answer"] is not None,
    )


def _was_found(scores: Mapping[str, float]) -> bool:
    return scores.get("evidence_found", scores.get("recall@10", 0.0)) > 0


def _where(question: ScoredQuestion) -> str:
    return "" if question.stage in (None, "unknown") else f" at the stage {question.stage}"


def _some(named: Sequence[str]) -> str:
    return ", ".join(named[:_NAMED]) + (f" and {len(named) - _NAMED:,} more" if len(named) > _NAMED else "")


def _bad(message: str) -> UsageError:
    return UsageError(message, code="bad_baseline")
