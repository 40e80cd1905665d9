"""Compare a run with a saved one, question by question."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeAlias

from openbook._errors import UsageError
from openbook._evaluate.eval import chance
from openbook._evaluate.golden.sets import Golden
from openbook._evaluate.results import Comparison, Evaluation, ScoredQuestion
from openbook._text.decoding import decode
from openbook._types import FilePath, Problem

Baseline: TypeAlias = FilePath | Evaluation
Saved: TypeAlias = dict[str, dict[str, float]]  # Each question's scores, by its id in this run.

_SEARCHING = ("ndcg@10", "recall@5", "mrr", "evidence_found")
_ANSWERING = ("correctness", "faithfulness", "right_refusals", "wrong_refusals")
_GATED = (*_SEARCHING, *_ANSWERING, "judged_correctness", "judged_faithfulness")


def read_baseline(baseline: Baseline, questions: Sequence[Golden]) -> Saved:
    """Questions pair by id and wording; failing that by wording alone, since rows get renumbered."""
    advice = "Save one with `openbook eval QUESTIONS --save FILE`."
    try:
        run: Any = (
            asdict(baseline)
            if isinstance(baseline, Evaluation)
            else json.loads(decode(Path(baseline).read_bytes()) or "")
        )
        earlier = {
            (str(one["id"]), str(one["question"])): {name: float(score) for name, score in one["scores"].items()}
            for one in run["questions"]
        }
    except OSError as error:
        raise _bad(f"Can't read the baseline {baseline}: {error.strerror}. {advice}") from error
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise _bad(f"{baseline!s:.200} is not a saved run. {advice}") from error
    by_wording: dict[str, dict[str, float] | None] = {}
    for (_, wording), scores in earlier.items():
        by_wording[wording] = None if wording in by_wording else scores
    paired = {one.id: earlier.get((one.id, one.question), by_wording.get(one.question)) for one in questions}
    if not (saved := {key: scores for key, scores in paired.items() if scores is not None}):
        raise _bad(f"The baseline holds none of these questions. {advice}")
    return saved


def compare(saved: Saved, questions: Sequence[ScoredQuestion], *, generation: bool) -> tuple[Comparison, list[Problem]]:
    metrics: dict[str, dict[str, tuple[float, float]]] = {metric: {} for metric in _GATED}
    for question in questions:
        before, after = saved.get(question.id, {}), dict(question.scores)
        if question.stage in ("source", "parse"):
            # Evidence that has left the book is no fault of the search, but the gate must still see it go.
            after = dict.fromkeys((*_SEARCHING, "correctness") if generation else _SEARCHING, 0.0) | after
        for metric in metrics.keys() & before.keys() & after.keys():
            metrics[metric][question.id] = before[metric], after[metric]
    if not (shared := {metric: pairs for metric, pairs in metrics.items() if pairs}):
        raise _bad("The two runs share no metric that can be compared. Label the questions, and save a new baseline.")
    changes, warnings = chance.changes(shared), []
    if new := sum(question.id not in saved for question in questions):
        message = f"{new:,} of the questions are not in the baseline, so they were not compared."
        warnings.append(Problem(code="not_in_baseline", message=message))
    paired = len(questions) - new
    if 2**-paired >= chance.ALPHA:
        message = f"With {paired} questions, no change can be told from noise. Use at least 5, and better 50."
        warnings.append(Problem(code="too_few_questions", message=message))
    dropped = any(change.verdict == "worse" for change in changes)
    return Comparison(dropped=dropped, questions=paired, changes=changes), warnings


def _bad(message: str) -> UsageError:
    return UsageError(message, code="bad_baseline")
