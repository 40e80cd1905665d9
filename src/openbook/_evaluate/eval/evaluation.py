"""`eval`: score a golden set, compare it with an earlier run, and write the files that were asked for."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import Any

from openbook._errors import OpenbookError, UsageError
from openbook._evaluate.eval import baselines, chance, gate, metrics
from openbook._evaluate.eval.judge import Judge
from openbook._evaluate.eval.scoring import Outcome, relevant, score
from openbook._evaluate.golden.evidence import Located, locate
from openbook._evaluate.golden.forbidden import forbidden_in
from openbook._evaluate.golden.sets import Evidence, Golden, Questions, read_golden
from openbook._evaluate.output import exports, summaries
from openbook._evaluate.output.exports import Target
from openbook._evaluate.prompting import total
from openbook._evaluate.results import Evaluation, Gate, Interval, Metrics
from openbook._evaluate.runs.diagnosis import PIPELINE
from openbook._evaluate.runs.running import Runner
from openbook._models.llms import load_llm
from openbook._protocols import LLM
from openbook._scope import Scope
from openbook._settings import Settings
from openbook._text.amounts import counted
from openbook._types import OnProgress, Problem, Progress
from openbook._wiring import Wiring

_ERRORS_IN_A_ROW = 3  # After that the service is down, and going on would only waste its timeouts.
_ASKED_AGAIN = 3  # A question that an LLM gets right four times in five then fails by chance once in 625 runs.
_SHAPING = ("embedder", "reranker", "llm", "language", "chunking", "search", "answer")

_Columns = dict[str, list[float]]  # Each metric's scores, from the questions that have its labels.


def evaluate(
    wiring: Wiring,
    scope: Scope,
    questions: Questions,
    *,
    generation: bool,
    judge: LLM | str | None,
    baseline: baselines.Baseline | None,
    minimum: Mapping[str, float] | None,
    save: Target,
    ragas: Target,
    trec: Target,
    html: Target,
    progress: OnProgress | None,
) -> Evaluation:
    if not generation and (judge is not None or ragas is not None):
        raise UsageError("A judge and the RAGAS export need answers. Leave generation on.", code="bad_argument")
    answering = [*metrics.GENERATION, *(() if judge is None else metrics.JUDGED)] if generation else []
    floors = gate.checked_minimum(minimum, [*metrics.RETRIEVAL, *answering])
    runner = Runner(wiring, scope)
    golden, warnings = read_golden(questions)
    exports.check_targets(files=[save, ragas, html], folder=trec, spared=questions)
    if exports.is_same_file(ragas, baseline) or exports.is_same_file(html, baseline):
        raise UsageError(f"{baseline} is the baseline, and would be overwritten. Name another file.", code="bad_file")
    saved = None if baseline is None else baselines.read_baseline(baseline, golden)
    grader = None if judge is None else Judge(_llm(judge, runner.settings))
    with wiring.store.reading() as db:
        located = locate(db, (item for one in golden for item in one.evidence), at=scope.at)
        forbidden = forbidden_in(db, golden)
    is_noisy = generation and (grader is not None or wiring.llm(runner.settings) is not None)

    def asked(one: Golden) -> Outcome:
        return score(runner, one, relevant(one, located), forbidden.of(one), generation=generation, judge=grader)

    def scored(one: Golden) -> Outcome:
        first = asked(one)
        if not (is_noisy and saved and baselines.has_regressed(saved, first.scored)):
            return first
        outcome = _asked_again(first, asked)
        if outcome.scored.passed and not first.scored.passed:
            message = f"Line {one.line} failed, then passed when it was asked again. That counts as the LLM's noise."
            warnings.append(Problem(code="unsteady", message=message))
        return outcome

    outcomes, failed = _run_all(golden, scored, progress)
    warnings += [*runner.warnings, *_ambiguous(located.values()), *forbidden.warnings]
    if grader and grader.unreadable:
        message = f"{grader.unreadable:,} of the judge's replies lacked a clear verdict. Try a stronger judge."
        warnings.append(Problem(code="judge_unreadable", message=message))
    results = [outcome.scored for outcome in outcomes]
    comparison, faults = None, [*gate.leaks(results), *forbidden.faults, *gate.below(floors, results)]
    if saved is not None:
        comparison, drops, doubts = baselines.compare(saved, results)
        if not (comparison.changes or forbidden.documents or failed):
            message = "The two runs share no metric that can be compared. Label the questions, and save a new baseline."
            raise UsageError(message, code="bad_baseline")
        faults, warnings = faults + drops, warnings + doubts
    if failed:
        faults.append(Problem(code="not_scored", message=f"{counted(len(failed), 'question')} met an error."))
    if faults and _would_replace(save, baseline):
        message = f"This run failed its gate, so it did not replace {save}. To keep it, save it under a new name."
        save, warnings = None, [*warnings, Problem(code="baseline_kept", message=message)]
    checks = {"baseline": saved, "minimum": floors, "forbidden": forbidden.documents}
    final = [one.scores for one in results]
    columns = {"retrieval": _columns(metrics.RETRIEVAL, final), "generation": _columns(answering, final)}
    stages = {
        stage: _columns(metrics.RETRIEVAL, [outcome.stages[stage] for outcome in outcomes])
        for stage in outcomes[0].stages
    }
    evaluation = Evaluation(
        gate=Gate(passed=not faults, checks=tuple(name for name in checks if checks[name]), faults=tuple(faults)),
        retrieval=_means(columns["retrieval"]),
        generation=_means(columns["generation"]),
        stages={stage: _means(scores) for stage, scores in stages.items()},
        intervals={group: _intervals(scores) for group, scores in (columns | stages).items()},
        definitions={name: metrics.DEFINITIONS[name] for name in (*metrics.RETRIEVAL, *answering)},
        lost_at=_lost_at(outcomes),
        questions=tuple(results),
        comparison=comparison,
        settings=_shaping(runner.settings),
        usage=total([outcome.usage for outcome in outcomes] + (grader.usages if grader else [])),
        missing=missing(golden, located),
        failed=tuple(failed),
        warnings=tuple(dict.fromkeys(warnings)),
    )
    exports.write_run(save, evaluation)
    exports.write_ragas(ragas, outcomes)
    exports.write_trec(trec, outcomes)
    exports.write_page(html, "Evaluation", [*summaries.of_gate(evaluation.gate), *summaries.of_evaluation(evaluation)])
    return evaluation


def missing(golden: Sequence[Golden], located: Mapping[Evidence, Located]) -> tuple[Problem, ...]:
    problems = (
        Problem(
            document=found.absence.document or found.evidence.source,
            code="evidence_missing",
            message=f"Line {one.line}: its evidence is not in the book, so it is not scored. {found.absence.advice}",
        )
        for one in golden
        for found in relevant(one, located)
        if found.absence
    )
    return tuple(dict.fromkeys(problems))


def _asked_again(first: Outcome, asked: Callable[[Golden], Outcome]) -> Outcome:
    """It keeps the first try's scores, so that the means are not flattered. A leak in any try stands."""
    tries = [first]
    while len(tries) <= _ASKED_AGAIN and not (tries[-1].scored.passed or tries[-1].scored.forbidden):
        tries.append(asked(first.golden))
    last = tries[-1].scored
    scored = replace(first.scored, passed=last.passed, forbidden=last.forbidden)
    return replace(first, scored=scored, usage=total([one.usage for one in tries]))


def _would_replace(save: Target, baseline: baselines.Baseline | None) -> bool:
    """Unless another file was named as the baseline, one that is there already may be a later run's baseline."""
    if isinstance(baseline, str | os.PathLike):
        return exports.is_same_file(save, baseline)
    return save is not None and Path(save).is_file()


def _llm(judge: LLM | str, settings: Settings) -> LLM:
    if not isinstance(judge, str):
        return judge
    # The book's address is that of its own provider. Another's key must not be sent there.
    same = not settings.llm or settings.llm.partition("/")[0] == judge.partition("/")[0]
    return load_llm(judge, settings if same else replace(settings, llm_base_url=None))


def _run_all(
    golden: Sequence[Golden], scored: Callable[[Golden], Outcome], progress: OnProgress | None
) -> tuple[list[Outcome], list[Problem]]:
    outcomes: list[Outcome] = []
    failed, in_a_row = [], 0
    for done, one in enumerate(golden, start=1):
        try:
            outcomes.append(scored(one))
            in_a_row = 0
        except OpenbookError as error:
            in_a_row += 1
            if in_a_row == min(_ERRORS_IN_A_ROW, len(golden)):
                raise
            failed.append(Problem(code=error.code, message=f"Line {one.line} is not scored: {error.message}"))
        if progress:
            progress(Progress(stage="asking", done=done, total=len(golden)))
    return outcomes, failed


def _columns(names: Iterable[str], rows: Sequence[Mapping[str, float]]) -> _Columns:
    return {name: [row[name] for row in rows if name in row] for name in names}


def _means(columns: _Columns) -> Metrics:
    return {name: fmean(scores) if scores else None for name, scores in columns.items()}


def _intervals(columns: _Columns) -> dict[str, Interval]:
    return {name: chance.interval(scores) for name, scores in columns.items() if scores}


def _lost_at(outcomes: Sequence[Outcome]) -> dict[str, int]:
    counts = Counter[str | None](outcome.scored.stage for outcome in outcomes)
    return {stage: counts[stage] for stage in (*PIPELINE, "unknown")}


def _shaping(settings: Settings) -> dict[str, Any]:
    """The settings that shape a score. Addresses stay out, as a saved run is often committed."""
    chosen = {key: value for key, value in settings.as_mapping().items() if key.partition(".")[0] in _SHAPING}
    return {key: value for key, value in chosen.items() if not key.endswith(("url", "timeout"))}


def _ambiguous(located: Iterable[Located]) -> list[Problem]:
    return [
        Problem(
            document=one.evidence.source,
            code="ambiguous_source",
            message=f"{len(one.documents):,} documents match this source, and any counts. Give more of the id.",
        )
        for one in located
        if one.evidence.source and len(one.documents) > 1
    ]
