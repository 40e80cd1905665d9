"""Quiet decay: the same questions and their documents, in a book that grows from 100 to 100,000 documents.

    python benchmarks/decay.py grow WORK --corpus corpus.jsonl --questions questions.jsonl
    python benchmarks/decay.py measure WORK --questions questions.jsonl --chart decay.svg

Every document is real text with real vectors. Those that the questions need are whole records of the corpus.
Each of the rest is two short sentences drawn at random from its other records, so it is on the same topics.
"""

import argparse
import time
from collections import Counter
from pathlib import Path
from statistics import fmean, median
from typing import NamedTuple
from unittest.mock import patch

from harness import recombined, records, sentences_in

from openbook import Book, Document
from openbook._search import ranking

SIZES = (100, 1000, 10_000, 100_000)
SHORT_SENTENCE = 140  # Characters. Embedding is most of the time that growing takes.
VARIANTS = {f"{depth} from each index": {"depth": depth} for depth in (25, 100, 400)} | {"default": {"candidates": 20}}
FOR_THE_LARGEST = {
    "reranked, 100 from each index": {"depth": 100, "candidates": 20},
    "up to 40 reranked": {"candidates": 40},
}


class Result(NamedTuple):
    mrr: float  # The mean reciprocal rank of the first right document.
    found: float
    ms: float


def labelled(path):
    """As many questions as the smallest book can hold the documents of."""
    asked = [(one["question"], {item["source"] for item in one["evidence"]}) for one in records(path)]
    uses = Counter(source for _, sources in asked for source in sorted(sources))
    kept = {source for source, _ in uses.most_common(SIZES[0])}
    return [(question, sources) for question, sources in asked if sources <= kept]


def grow(given):
    needed = set().union(*(sources for _, sources in labelled(given.questions)))
    corpus = list(records(given.corpus))
    documents = [Document(id=one["id"], title=one["title"], text=one["text"]) for one in corpus if one["id"] in needed]
    others = sorted(set(sentences_in(one["text"] for one in corpus if one["id"] not in needed)))
    fillers = recombined([one for one in others if len(one) <= SHORT_SENTENCE], SIZES[-1], each=2)
    documents += [Document(id=f"filler/{number}", text=text) for number, text in enumerate(fillers)]
    given.work.mkdir(parents=True, exist_ok=True)
    with Book(given.work / "growing") as book:
        for start, size in zip((0, *SIZES), SIZES, strict=False):
            book.add(documents[start:size])
            book.backup(given.work / f"{size}.backup", force=True)
            with Book(given.work / str(size)) as kept:
                kept.restore(given.work / f"{size}.backup", force=True)
                print(f"{kept.list(limit=0).total:,} documents", flush=True)


def score(book, questions, *, depth=None, candidates=None):
    """`depth` fixes how many chunks each index gives. Without `candidates`, nothing is reranked."""
    book.config("search.candidates", candidates or 1)
    ranks, times = [], []
    with patch.object(ranking, "depth_for", (lambda *_, **__: depth) if depth else ranking.depth_for):
        book.search(questions[0][0])
        for question, sources in questions:
            started = time.perf_counter()
            hits = book.search(question, rerank=bool(candidates)).hits
            times.append(1000 * (time.perf_counter() - started))
            ranks.append(next((1 / rank for rank, hit in enumerate(hits, start=1) if hit.document in sources), 0))
    return Result(fmean(ranks), fmean(map(bool, ranks)), median(times))


def compare(work, size, variants, questions):
    results = {}
    with Book(work / str(size), create=False) as book:
        for name, variant in variants.items():
            results[name] = mrr, found, ms = score(book, questions, **variant)
            print(f"{size:>7,} documents, {name}: MRR {mrr:.3f}, in the top ten {found:.3f}, {ms:.0f} ms")
    return results


def measure(given):
    questions = labelled(given.questions)
    results = {size: compare(given.work, size, VARIANTS, questions) for size in SIZES}
    if given.chart:
        plot(results, given.chart)
    compare(given.work, SIZES[-1], FOR_THE_LARGEST, questions)


def plot(results, file):
    from matplotlib import pyplot

    pyplot.rcParams["svg.fonttype"] = "none"
    figure, (quality, latency) = pyplot.subplots(1, 2, figsize=(9, 3.4), layout="constrained")
    for name, variant in VARIANTS.items():
        style = {"marker": "o", "linestyle": "-" if "candidates" in variant else ":", "label": name}
        quality.plot(SIZES, [results[size][name].mrr for size in SIZES], **style)
        latency.plot(SIZES, [results[size][name].ms for size in SIZES], **style)
    quality.set(xscale="log", title="Mean reciprocal rank", xlabel="Documents")
    latency.set(xscale="log", yscale="log", title="Median search, ms", xlabel="Documents")
    quality.legend(title="Dotted: no reranking")
    figure.savefig(file, metadata={"Date": None})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("step", choices=["grow", "measure"])
    parser.add_argument("work", type=Path)
    parser.add_argument("--questions", type=Path, required=True)
    parser.add_argument("--corpus", type=Path)
    parser.add_argument("--chart", type=Path, help="needs matplotlib")
    arguments = parser.parse_args()
    {"grow": grow, "measure": measure}[arguments.step](arguments)
