"""From a folder to a search, beside LlamaIndex in the same run: time and peak memory of whole processes.

    python benchmarks/folder.py FOLDER QUESTIONS.jsonl PEER_PYTHON

The peer needs llama-index-core, -readers-file, -embeddings-huggingface and -retrievers-bm25. openbook runs
twice: with the peer's two models, and with its own defaults. No download is timed, and both sides run
from bytecode, as after a pip install.
"""

import argparse
import os
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import islice
from pathlib import Path

from harness import OPENBOOK, median_cost, process_cost, records, warm_ms

from openbook import Book
from openbook._catalog import vectors
from openbook._models.embedders import load_embedder
from openbook._models.rerankers import load_reranker
from openbook._settings import Settings

EMBEDDER, RERANKER = "sentence-transformers/all-MiniLM-L6-v2", "cross-encoder/ms-marco-MiniLM-L6-v2"
COLD_RUNS = 5


def peer_side(python, folder, questions, work):
    script = Path(__file__).with_name("llamaindex_side.py")

    def side(job, *rest):
        return (python, script, job, EMBEDDER, RERANKER, work / "peer", *rest)

    process_cost(*side("fetch"))
    os.environ["HF_HUB_OFFLINE"] = "1"  # Or the peer would spend its time asking the hub for news.
    indexing = process_cost(*side("index", folder))
    warm = map(float, process_cost(*side("search", *questions)).output.splitlines()[-1].split())
    return indexing, median_cost(3, *side("search", questions[0])), *warm


def our_side(folder, questions, location, embedder):
    for command in (["add", min(folder.glob("*.*"))], ["search", questions[0]]):  # These leave bytecode behind.
        process_cost(*OPENBOOK, *command, "--book", f"{location} first")
    if embedder:
        with Book(location) as book:
            book.config("embedder", embedder)
    indexing = process_cost(*OPENBOOK, "add", folder, "--book", location)
    colds = sorted(
        process_cost(*OPENBOOK, "search", question, "--book", location) for question in questions[:COLD_RUNS]
    )
    return indexing, colds[COLD_RUNS // 2], *apart(warm_searches, location, questions)


def apart(work, *arguments):
    """Keep the models out of this process: on Linux, its peak memory would count as each later child's."""
    with ProcessPoolExecutor(1) as process:
        return process.submit(work, *arguments).result()


def load_models():
    for embedder in (EMBEDDER, Settings().embedder):
        load_embedder(embedder).load()
    load_reranker(RERANKER).load()


def warm_searches(location, questions):
    with Book(location) as book:
        book.search(questions[0])
        return warm_ms(book.search, questions[1:])


def encoder_seconds(location):
    """The time that the encoder alone needs for the book's chunks, warm and on all cores."""
    with Book(location) as book:
        embedder = book._wiring.embedder(book._wiring.settings())
        with book._wiring.store.reading() as db:
            passages = vectors.passages(db, vectors.unembedded(db, "none", range(1, book.status().chunks + 1)))
    embedder.load()
    started = time.perf_counter()
    embedder.embed(passages)
    return time.perf_counter() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("questions", type=Path)
    parser.add_argument("peer_python")
    given = parser.parse_args()
    questions = [record["question"] for record in islice(records(given.questions), 31)]
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        apart(load_models)
        peer = peer_side(given.peer_python, given.folder, questions, work)
        show("LlamaIndex", peer, None)
        for label, embedder in (("openbook, same models", EMBEDDER), ("openbook, defaults", None)):
            ours = our_side(given.folder, questions, work / label, embedder)
            show(label, ours, peer)
            if embedder:
                inside = apart(encoder_seconds, work / label) / ours[0].seconds
                print(f"  outside the encoder: {1 - inside:.1%} of indexing")


def show(label, costs, peer):
    print(label)
    for job, cost, theirs in zip(("index", "cold search"), costs, peer or costs, strict=False):
        ratios = [f"{b / a:.1f}" for a, b in zip(cost[:3], theirs, strict=False)]
        figures = f"{cost.seconds:.2f} s, {cost.cpu_seconds:.2f} s of CPU, {cost.megabytes:.0f} MB"
        print(f"  {job} {figures}" + (f": {', '.join(ratios)} times less" if peer else ""))
    for kind, ms, theirs in zip(("median", "median CPU", "mean CPU"), costs[2:], (peer or costs)[2:], strict=True):
        print(f"  warm search, {kind} {ms:.0f} ms" + (f": {theirs / ms:.1f} times less" if peer else ""))
    sys.stdout.flush()


if __name__ == "__main__":
    main()
