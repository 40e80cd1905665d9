"""Ask one golden question, and score what came back: the search apart from the answer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

import numpy as np

from openbook._catalog import holdings, reading, texts, vectors
from openbook._evaluate.eval import metrics
from openbook._evaluate.eval.judge import Judge
from openbook._evaluate.golden.evidence import Located
from openbook._evaluate.golden.quotes import holds, word_f1
from openbook._evaluate.golden.sets import Evidence, Golden
from openbook._evaluate.results import LostAt, ScoredQuestion
from openbook._evaluate.runs.diagnosis import follow, is_cited, ranks_of
from openbook._evaluate.runs.running import DEPTH, STAGES, Run, Runner
from openbook._protocols import Vectors
from openbook._text.markup import visible
from openbook._types import Usage


@dataclass(frozen=True, kw_only=True)
class Outcome:
    """One question's scores, with what the exports need. `documents` and `stages` are keyed by stage."""

    golden: Golden
    scored: ScoredQuestion
    evidence: list[Located]
    documents: dict[str, list[str]]
    stages: dict[str, dict[str, float]]
    context: list[str]
    usage: Usage


def relevant(golden: Golden, located: Mapping[Evidence, Located]) -> list[Located]:
    """A grade of 0 says that a document was judged, and does not help."""
    return [located[item] for item in golden.evidence if item.grade]


def in_book(evidence: Sequence[Located]) -> list[Located]:
    return [one for one in evidence if not one.absence]


def score(
    runner: Runner,
    golden: Golden,
    evidence: list[Located],
    forbidden: frozenset[str],
    *,
    generation: bool,
    judge: Judge | None,
) -> Outcome:
    searched, present = runner.search(golden), in_book(evidence)
    rankings = {stage: (searched.rankings(stage) or [[]])[-1][:DEPTH] for stage in STAGES if stage != "rerank"}
    if runner.reranker is not None:
        rankings["rerank"] = searched.hits
    scores = metrics.retrieval_scores(searched.hits, present)
    run, context = searched.as_first_page(), list[str]()
    if generation:
        run = runner.ask(golden)
        context, context_vectors = _context(runner, golden, run)
        said = _said(run)
        scores |= _unlabelled_scores(runner, golden, run, said, context_vectors)
        if present or not evidence:  # When its evidence is not in the book, a refusal is no fault of the answering.
            scores |= _labelled_scores(golden, run, said, present)
        if judge:
            judged = judge.scores(golden, context, said)
            scores |= {
                name: one for name, one in judged.items() if name != "judged_correctness" or "correctness" in scores
            }
    leaked = tuple(sorted(forbidden & (searched.documents | run.documents)))
    return Outcome(
        golden=golden,
        scored=_with_its_failure(runner, golden, evidence, run, scores, context, leaked),
        evidence=present,
        documents={name: metrics.distinct_documents(one) for name, one in {"final": searched.hits, **rankings}.items()},
        stages={stage: metrics.retrieval_scores(ranking, present) for stage, ranking in rankings.items()},
        context=context,
        usage=run.answer.usage if run.answer else Usage(),
    )


def _said(run: Run) -> str | None:
    """The answer without its citation markers, or None for a refusal."""
    if run.answer is None or run.answer.refusal:
        return None
    return " ".join(sentence.text for sentence in run.answer.sentences)


def _context(runner: Runner, golden: Golden, run: Run) -> tuple[list[str], list[Vectors]]:
    """Each passage's text and vector. The vector is the mean of its chunks' stored ones, so it costs nothing."""
    embedder, scope = runner.embedder.encoder, runner.scope(golden)
    passages, means = [], []
    with runner.wiring.store.reading() as db:
        for passage in run.context:
            held = holdings.one(db, reading.version_id(db, scope, passage.document, passage.version))
            passages += texts.slices(db, [(held.id, passage.start, passage.end)])
            chunks = holdings.chunks_over(db, held, passage.start, passage.end)
            inside = [chunk for chunk, (start, end) in chunks.items() if passage.start <= start and end <= passage.end]
            stored = list(vectors.by_chunk(db, vectors.space_of(embedder.name), inside or chunks).values())
            means.append(np.mean(stored, axis=0) if stored else None)
    return passages, [
        embedder.embed([text])[0] if mean is None else mean for text, mean in zip(passages, means, strict=True)
    ]


def _unlabelled_scores(
    runner: Runner, golden: Golden, run: Run, said: str | None, context: Sequence[Vectors]
) -> dict[str, float]:
    embed, scores = runner.embedder.encoder.embed, {}
    [question] = embed([golden.question], query=True)
    if context:
        scores["context_relevance"] = fmean(_cosine(question, passage) for passage in context)
    if said and run.answer:
        scores["faithfulness"] = fmean(sentence.supported for sentence in run.answer.sentences)
        scores["answer_relevance"] = _cosine(question, embed([said])[0])
    return scores


def _labelled_scores(golden: Golden, run: Run, said: str | None, evidence: Sequence[Located]) -> dict[str, float]:
    scores = {}
    if evidence:
        scores["context_recall"] = metrics.share_found(run.context, evidence)
        if run.context:
            scores["context_precision"] = fmean(any(one.is_in(seen) for one in evidence) for seen in run.context)
    if golden.answers == ():
        scores["right_refusals"] = float(said is None)
    elif golden.answers or evidence:
        scores["wrong_refusals"] = float(said is None)
    if golden.answers:
        scores["correctness"] = float(any(holds(said or "", answer) for answer in golden.answers))
        nearest = run.answer.nearest if run.answer else ()
        offered = any(holds(visible(one.quote), answer) for one in nearest for answer in golden.answers)
        scores["right_or_nearest"] = max(scores["correctness"], float(offered))
        scores["answer_f1"] = max(word_f1(said or "", answer) for answer in golden.answers)
    return scores


def _cosine(one: Vectors, other: Vectors) -> float:
    lengths = float(np.linalg.norm(one) * np.linalg.norm(other))
    return min(1.0, max(0.0, float(one @ other) / lengths)) if lengths else 0.0


def _with_its_failure(
    runner: Runner,
    golden: Golden,
    evidence: list[Located],
    run: Run,
    scores: dict[str, float],
    context: list[str],
    leaked: tuple[str, ...],
) -> ScoredQuestion:
    """Of several pieces of evidence, the one that got furthest decides."""
    stage: LostAt | Literal["unknown"] | None = None
    advice, ranks, present = "", dict[str, int | None](), in_book(evidence)
    right = scores.get("judged_correctness", scores.get("correctness"))
    with runner.wiring.store.reading() as db:
        if golden.answers == ():
            if scores.get("right_refusals") == 0:
                stage, advice = "answer", "The book can't answer this, yet it was not refused."
        elif present and (any(is_cited(db, one, run) for one in present) if right is None else right):
            ranks = min((ranks_of(one, run) for one in present), key=lambda found: found.get("fuse") or 2**31)
        elif evidence:
            losses = [follow(db, one, run, runner.scope(golden), runner.settings) for one in present or evidence]
            stage, advice, _, ranks = max(losses, key=lambda loss: loss.distance)
        elif right == 0 and any(holds(text, answer) for text in context for answer in golden.answers or ()):
            stage, advice = "answer", "The context held the right answer's words, but the answer does not."
        elif right == 0:
            stage, advice = "unknown", "The answer is wrong. Give the question `evidence` to learn where it was lost."
    return ScoredQuestion(
        id=golden.id,
        line=golden.line,
        question=golden.question,
        names=golden.names,
        passed=stage is None and not leaked,
        forbidden=leaked,
        scores=scores,
        stage=stage,
        advice=advice,
        ranks=ranks,
        answer=run.answer.text if run.answer else None,
        refusal=run.answer.refusal if run.answer else None,
        seconds=run.seconds,
    )
