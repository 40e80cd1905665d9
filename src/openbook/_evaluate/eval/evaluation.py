"""`eval`: score a golden set, compare it with an earlier run, and write the files that were asked for."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any

from openbook._errors import OpenbookError, UsageError
from openbook._evaluate.eval import baselines, chance, metrics
from openbook._evaluate.eval.judge import Judge
from openbook._evaluate.eval.scoring import Outcome, relevant, score
from openbook._evaluate.golden.evidence import Located, locate
from openbook._evaluate.golden.sets import Evidence, Golden, Questions, read_golden
from openbook._evaluate.output import exports, summaries
from openbook._evaluate.output.exports import Target
from openbook._evaluate.prompting import total
from openbook._evaluate.results import Evaluation, Interval, Metrics
from openbook._evaluate.runs.diagnosis import PIPELINE
from openbook._evaluate.runs.running import Runner
from openbook._models.llms import load_llm
from openbook._protocols import LLM
from openbook._scope import Scope
from openbook._settings import Settings
from openbook._types import OnProgress, Problem, Progress
from openbook._wiring import Wiring

_ERRORS_IN_A_ROW = 3  # After that the service is down, and going on would only waste its timeouts.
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
    save: Target,
    ragas: Target,
    trec: Target,
    html: Target,
    progress: OnProgress | None,
) -> Evaluation:
    if not generation and (judge is not None or ragas is not None):
        raise UsageError("A judge and the RAGAS export need answers. Leave generation on.", code="bad_argument")
    runner = Runner(wiring, scope)
    golden, warnings = read_golden(questions)
    exports.check_targets(files=[save, ragas, html], folder=trec, spared=questions)
    saved = None if baseline is None else baselines.read_baseline(baseline, golden)
    grader = None if judge is None else Judge(_llm(judge, runner.settings))
    with wiring.store.reading() as db:
        located = locate(db, (item for one in golden for item in one.evidence), at=scope.at)

    def scored(one: Golden) -> Outcome:
        return score(runner, one, relevant(one, located), generation=generation, judge=grader)

    outcomes, failed = _run_all(golden, scored, progress)
    warnings += [*runner.warnings, *_ambiguous(located.values())]
    if grader and grader.unreadable:
        message = f"{grader.unreadable:,} of the judge's replies lacked a clear verdict. Try a stronger judge."
        warnings.append(Problem(code="judge_unreadable", message=message))
    comparison = None
    if saved is not None:
        comparison, doubts = baselines.compare(saved, [one.scored for one in outcomes], generation=generation)
        warnings += doubts
    if comparison and (comparison.dropped or failed) and exports.is_same_file(save, baseline):
        save = None
        message = f"This run is {'worse' if comparison.dropped else 'incomplete'}, so it did not replace its baseline."
        warnings.append(Problem(code="baseline_kept", message=message))
    answering = [*metrics.GENERATION, *(metrics.JUDGED if grader else ())] if generation else []
    final = [outcome.scored.scores for outcome in outcomes]
    columns = {"retrieval": _columns(metrics.RETRIEVAL, final), "generation": _columns(answering, final)}
    stages = {
        stage: _columns(metrics.RETRIEVAL, [outcome.stages[stage] for outcome in outcomes])
        for stage in outcomes[0].stages
    }
    evaluation = Evaluation(
        retrieval=_means(columns["retrieval"]),
        generation=_means(columns["generation"]),
        stages={stage: _means(scores) for stage, scores in stages.items()},
        intervals={group: _intervals(scores) for group, scores in (columns | stages).items()},
        definitions={name: metrics.DEFINITIONS[name] for name in (*metrics.RETRIEVAL, *answering)},
        lost_at=_lost_at(outcomes),
        questions=tuple(outcome.scored for outcome in outcomes),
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
    exports.write_page(html, "Evaluation", summaries.of_evaluation(evaluation))
    return evaluation


def missing(golden: Sequence[Golden], located: Mapping[Evidence, Located]) -> tuple[Problem, ...]:
    return tuple(
        Problem(
            document=found.absence.document or found.evidence.source,
            code="evidence_missing",
            message=f"Line {one.line}: its evidence is not in the book, so it is not scored. {found.absence.advice}",
        )
        for one in golden
        for found in relevant(one, located)
        if found.absence
    )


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
