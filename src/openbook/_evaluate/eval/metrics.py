"""What each metric means, and its value for one question.

The ranking metrics are trec_eval's, over distinct documents. A document can be long, so the passage metrics ask
whether the very text was returned.
"""

import math
from collections.abc import Iterable, Sequence
from statistics import fmean

from openbook._evaluate.golden.evidence import Located
from openbook._trace import Candidate

BUDGET_CHARACTERS = 4000  # About 1,000 tokens. Counting text, and not chunks, is fair to every chunk size.

RETRIEVAL = {
    "ndcg@10": "The grades of the first 10 distinct documents, each over log2(rank + 1), as a share of the best sum.",
    "recall@1": "The share of the evidence's documents that come first.",
    "recall@5": "The share of the evidence's documents among the first 5 distinct documents.",
    "recall@10": "The share of the evidence's documents among the first 10 distinct documents.",
    "precision@1": "Whether the first document holds evidence.",
    "precision@5": "How many of the first 5 distinct documents hold evidence, over 5.",
    "precision@10": "How many of the first 10 distinct documents hold evidence, over 10.",
    "mrr": "One over the rank of the first distinct document that holds evidence; 0 if none is in 100 chunks.",
    "passage_mrr": "One over the rank of the first chunk that holds an evidence's quote, or lies on its page.",
    "evidence_found": "The share of the evidence's quotes and pages within the first 4,000 characters returned.",
}
GENERATION = {
    "faithfulness": "The share of an answer's sentences that the checker finds supported. A quote always is.",
    "answer_relevance": "The cosine between the vectors of the question and the answer. Compare within one embedder.",
    "context_relevance": "The mean cosine between the question and each passage of the context. Within one embedder.",
    "context_precision": "The share of the context's passages that hold evidence.",
    "context_recall": "The share of the evidence that is in the context.",
    "correctness": "Whether the answer holds a right one: whole if short, else 4 words in 5 and every figure.",
    "right_or_nearest": "Whether the answer is correct or, after a refusal, a nearest passage holds a right one.",
    "answer_f1": "The F1 of the answer's words against the closest right answer's. A refusal scores 0.",
    "right_refusals": "Of the questions that the book can't answer, the share that were refused.",
    "wrong_refusals": "Of the questions that the book can answer, the share that were refused. Lower is better.",
}
JUDGED = {
    "judged_faithfulness": "The judge finds all that the answer states in the context.",
    "judged_answer_relevance": "The judge finds that the answer addresses the question.",
    "judged_context_relevance": "The judge finds in the context what is needed to answer.",
    "judged_correctness": "The judge finds that the answer agrees with a right one. A refusal scores 0.",
}
DEFINITIONS = RETRIEVAL | GENERATION | JUDGED
LABELLED = ("context_precision", "context_recall", "correctness", "right_or_nearest", "answer_f1", "judged_correctness")
LOWER_IS_BETTER = frozenset({"wrong_refusals"})


def retrieval_scores(ranking: Sequence[Candidate], evidence: Sequence[Located]) -> dict[str, float]:
    if not evidence:
        return {}
    documents = distinct_documents(ranking)
    grades = relevant_documents(documents, evidence)
    gains = [grades.get(document, 0) for document in documents]
    scores = {"ndcg@10": _discounted(gains[:10]) / _discounted(sorted(grades.values(), reverse=True)[:10])}
    found = {depth: sum(map(bool, gains[:depth])) for depth in (1, 5, 10)}
    scores |= {f"recall@{depth}": count / len(grades) for depth, count in found.items()}
    scores |= {f"precision@{depth}": count / depth for depth, count in found.items()}
    scores["mrr"] = _reciprocal_rank(map(bool, gains))
    if passages := [one for one in evidence if one.evidence.quote or one.evidence.page]:
        scores["passage_mrr"] = _reciprocal_rank(any(one.is_in(seen) for one in passages) for seen in ranking)
        scores["evidence_found"] = share_found(_within_budget(ranking), passages)
    return scores


def share_found(candidates: Sequence[Candidate], evidence: Sequence[Located]) -> float:
    return fmean(one.share_in(candidates) for one in evidence)


def distinct_documents(ranking: Sequence[Candidate]) -> list[str]:
    return list(dict.fromkeys(candidate.document for candidate in ranking))


def relevant_documents(ranked: Sequence[str], evidence: Sequence[Located]) -> dict[str, int]:
    """Each document's grade. Evidence that several documents hold counts once, for the one that ranks best."""
    grades: dict[str, int] = {}
    for one in evidence:
        holders = one.documents
        document = next((document for document in ranked if document in holders), min(holders))
        grades[document] = max(grades.get(document, 0), one.evidence.grade)
    return grades


def _discounted(gains: Iterable[int]) -> float:
    return sum(gain / math.log2(rank + 1) for rank, gain in enumerate(gains, start=1))


def _reciprocal_rank(relevant: Iterable[bool]) -> float:
    return next((1 / rank for rank, is_relevant in enumerate(relevant, start=1) if is_relevant), 0.0)


def _within_budget(ranking: Sequence[Candidate]) -> list[Candidate]:
    kept, room = [], BUDGET_CHARACTERS
    for candidate in ranking:
        if room <= 0:
            break
        kept.append(candidate._replace(end=min(candidate.end, candidate.start + room)))
        room -= candidate.end - candidate.start
    return kept
