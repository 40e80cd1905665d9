"""What measuring costs, and whether its forecasts hold: the dry run, tracing, and tune's embedding.

    python benchmarks/measuring.py DOCS QUESTIONS [--questions 40]

DOCS is anything that `add` takes, and QUESTIONS a golden set in JSON Lines whose evidence is in it.
Each figure is a ratio to the real thing, in the same run.
"""

import argparse
import json
import sqlite3
import tempfile
import time
from collections import Counter
from contextlib import closing
from pathlib import Path
from statistics import median
from unittest.mock import patch

from openbook import Book
from openbook._models.embedders import LocalEmbedder

ROUNDS = 9


def dry_run(book, folder, docs):
    book.models(fetch=True)
    dry = book.add(docs, dry_run=True).estimate
    started = time.perf_counter()
    real = book.add(docs)
    seconds = time.perf_counter() - started
    with closing(sqlite3.connect(folder / "catalog.sqlite")) as catalog:
        [(size,)] = catalog.execute("SELECT SUM(length(vector)) FROM vectors")
    for name, forecast, found in (
        ("chunks", dry.chunks, real.embedded),
        ("vector bytes", dry.vector_bytes, size),
        ("seconds", dry.seconds, seconds),
    ):
        print(f"dry run, {name}: {forecast:,.0f} for a real {found:,.0f}, ratio {forecast / found:.3f}")


def tracing(book, questions):
    """Counted in CPU time, which includes the thread that stores the traces."""

    def cpu_seconds(keep, *, rerank=False, alone=False):
        book.config("traces.keep", keep)
        started = time.process_time()
        for question in questions:
            book.search(question, rerank=rerank)
            if alone:
                book._wiring.recorder.flush()
        book._wiring.recorder.flush()
        return (time.process_time() - started) / len(questions)

    # A reranker's time varies by more than a trace costs, so that cost is taken from searches without one.
    cpu_seconds(0, rerank=True)
    whole = cpu_seconds(0, rerank=True)
    rounds = [(cpu_seconds(0), cpu_seconds(10_000), cpu_seconds(10_000, alone=True)) for _ in range(ROUNDS)]
    quick = median(off for off, _, _ in rounds)
    print(f"a search takes {whole * 1000:.0f} ms of CPU, and {quick * 1000:.1f} ms with --no-rerank")
    for column, name in ((1, "searches in a stream"), (2, "each trace in a transaction of its own")):
        cost = median(times[column] - times[0] for times in rounds)
        print(f"tracing, {name}: {cost * 1000:.2f} ms, or {cost / whole:.2%} and {cost / quick:.2%}")


def tuning(book, golden, embedded):
    before, started = embedded.total(), time.perf_counter()
    tuned = book.tune(golden)
    print(
        f"tune: {len(tuned.trials) + len(tuned.budgets)} trials in {time.perf_counter() - started:.0f} s; "
        f"{embedded.total() - before:,} texts embedded, {sum(count > 1 for count in embedded.values())} of them twice"
    )
    print(f"  {tuned.advice}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("docs")
    parser.add_argument("golden", type=Path)
    parser.add_argument("--questions", type=int, default=40)
    parser.add_argument("--no-tune", action="store_true", help="tune embeds the documents about eight times over")
    options = parser.parse_args()
    records = map(json.loads, options.golden.read_text(encoding="utf-8").splitlines())
    golden = [record for record in records if record.get("evidence")][: options.questions]
    embedded, embed = Counter(), LocalEmbedder.embed

    def counting(self, texts, *, query=False):
        embedded.update((query, text) for text in texts)
        return embed(self, texts, query=query)

    with tempfile.TemporaryDirectory() as work, Book(Path(work, "book")) as book:
        with patch.object(LocalEmbedder, "embed", counting):
            dry_run(book, Path(work, "book"), options.docs)
            embedded = Counter(embedded.keys())  # The dry run's timing sample is not tune's doing.
            if not options.no_tune:
                tuning(book, golden, embedded)
        tracing(book, [record["question"] for record in golden])


if __name__ == "__main__":
    main()
