"""How a book grows: 30,000 records against 300,000, a million chunks, and PostgreSQL against SQLite.

    python benchmarks/scale.py records WORK --corpus corpus.jsonl
    python benchmarks/scale.py cold WORK --questions questions.jsonl
    python benchmarks/scale.py build WORK --corpus corpus.jsonl --vectors VECTORS --peer PYTHON_WITH_BM25S
    python benchmarks/scale.py million WORK --questions questions.jsonl --vectors VECTORS --peer PYTHON_WITH_BM25S
    python benchmarks/scale.py stores WORK --questions questions.jsonl --book FOLDER --postgres EMPTY_DATABASE_URL

Texts are real sentences, drawn at random.
VECTORS is the folder that `vector_index.py build` made from the same questions.
"""

import argparse
import json
import sys
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
from harness import OPENBOOK, median_ms, process_cost, recombined, records, sentences_in
from synthetic import Synthetic

SIZES = (30_000, 300_000)
CHUNKS, SECTIONS = 1_000_000, 8


def sentences(given):
    return sentences_in(record["text"] for record in records(given.corpus))


def questions(given, count=100):
    return [record["question"] for record in islice(records(given.questions), count)]


def add_records(given):
    given.work.mkdir(parents=True, exist_ok=True)
    costs = []
    for size in SIZES:
        with (given.work / f"{size}.jsonl").open("w") as file:
            for number, text in enumerate(recombined(sentences(given), size, each=2)):
                print(json.dumps({"id": number, "text": text}), file=file)
        cost = process_cost(*OPENBOOK, "add", file.name, "--no-vectors", "--book", given.work / str(size))
        print(
            f"{size:,} records: {cost.seconds:.0f} s, {cost.cpu_seconds:.0f} CPU s, {cost.megabytes:.0f} MB", flush=True
        )
        costs.append(cost)
    print(
        "ratios: time {:.1f}, CPU time {:.1f}, memory {:.2f}".format(
            *(b / a for a, b in zip(costs[0][:3], costs[1], strict=False))
        )
    )


def cold(given):
    times = []
    for size in SIZES:
        runs = [process_cost(*OPENBOOK, "search", one, "--book", given.work / str(size)) for one in questions(given, 9)]
        times.append(sorted(runs)[len(runs) // 2].seconds)
    print(f"a cold search: {times[0]:.2f} s and {times[1]:.2f} s, ratio {times[1] / times[0]:.2f}")


def chunk_texts(given):
    return (f"{text} row{row}" for row, text in enumerate(recombined(sentences(given), CHUNKS)))


def build(given):
    from openbook import Book, Document

    def documents():
        texts = chunk_texts(given)
        for number in range(CHUNKS // SECTIONS):
            yield Document(id=str(number), text="\n\n".join(f"## Part\n\n{text}" for text in islice(texts, SECTIONS)))

    with Book(given.work / "million", embedder=Synthetic(given.vectors)) as book:
        book.add(documents())
        print(f"{book.status().chunks:,} chunks, {book.status().bytes / 1e9:.1f} GB", flush=True)
    process_cost(given.peer, __file__, "peer-build", given.work, "--corpus", given.corpus)


def peer_tokens(texts):
    import bm25s
    import Stemmer

    return bm25s.tokenize(texts, stopwords="en", stemmer=Stemmer.Stemmer("english"), show_progress=False)


def peer_build(given):
    import bm25s

    keywords = bm25s.BM25()
    keywords.index(peer_tokens(list(chunk_texts(given))), show_progress=False)
    keywords.save(given.work / "bm25s")


def peer_search(given):
    import bm25s

    keywords, vectors = bm25s.BM25.load(given.work / "bm25s"), np.load(given.vectors / "vectors.npy")
    embedder = Synthetic(given.vectors, questions(given))

    def search(question):
        [vector] = embedder.embed([question], query=True)
        return keywords.retrieve(peer_tokens([question]), k=100, show_progress=False), np.argpartition(
            vectors @ vector, -100
        )

    print(median_ms(search, questions(given)))


def our_search(given):
    from openbook import Book

    asked, truth = questions(given), json.loads((given.vectors / "truth.json").read_text())["nearest"]["everything"]
    with Book(given.work / "million", embedder=Synthetic(given.vectors, asked)) as book:
        hits = [book.search(question, mode="vector", rerank=False).hits for question in asked]
        rows = [{int(hit.text.rpartition("row")[2]) + 1 for hit in some} for some in hits]
        recall = np.mean([len(found & set(best)) / 10 for found, best in zip(rows, truth, strict=False)])
    # The peer holds all in memory. The second round finds the files in the system's cache, and remembers no question.
    for _ in range(2):
        with Book(given.work / "million", embedder=Synthetic(given.vectors, asked)) as book:
            print(median_ms(partial(book.search, rerank=False), asked))
    print(recall)


def million(given):
    rest = (given.work, "--vectors", given.vectors, "--questions", given.questions)
    peer, ours = (
        process_cost(given.peer, __file__, "peer-search", *rest),
        process_cost(sys.executable, __file__, "our-search", *rest),
    )
    theirs, (first, ms, recall) = float(peer.output), map(float, ours.output.split())
    print(f"bm25s and a numpy scan: {theirs:.1f} ms, {peer.megabytes:.0f} MB")
    print(
        f"openbook: {ms:.1f} ms, {theirs / ms:.1f} times faster, {ours.megabytes:.0f} MB, vector recall@10 {recall:.3f}"
    )
    print(f"in its first round, partly from the disk: {first:.1f} ms")


def stores(given):
    from openbook import Book

    def top_tens(book):
        found = (book.search(question, rerank=False).hits for question in questions(given))
        return [{(hit.document, hit.start) for hit in hits} for hits in found]

    given.work.mkdir(parents=True, exist_ok=True)
    with Book(given.book, create=False) as local, Book(given.postgres) as remote:
        local.backup(given.work / "moved.backup", force=True)
        remote.restore(given.work / "moved.backup")
        expected = top_tens(local)
        for index in ("builtin", "pgvector"):
            remote.config("vectors.index", index)
            common = np.mean([len(a & b) / len(a) for a, b in zip(expected, top_tens(remote), strict=True)])
            print(f"PostgreSQL with the {index} index: {common:.1%} of the top ten in common")


STEPS = {"records": add_records, "cold": cold, "build": build, "million": million, "stores": stores}
INNER = {"peer-build": peer_build, "peer-search": peer_search, "our-search": our_search}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("step", choices=STEPS | INNER, metavar="|".join(STEPS))
    parser.add_argument("work", type=Path)
    for flag in ("--corpus", "--questions", "--vectors", "--book"):
        parser.add_argument(flag, type=Path)
    parser.add_argument("--peer")
    parser.add_argument("--postgres")
    arguments = parser.parse_args()
    (STEPS | INNER)[arguments.step](arguments)
