"""A book of 100,000 files: a sync with no change, an edit under watch, and views of 0.1%, 10% and 90% of it.

    python benchmarks/freshness.py build WORK --vectors VECTORS --corpus corpus.jsonl
    python benchmarks/freshness.py measure WORK --vectors VECTORS --questions questions.jsonl
    python benchmarks/freshness.py unchanged WORK [--corpus corpus.jsonl]

`unchanged` times only the sync, and needs no vectors. With a corpus it first builds a book without them.
VECTORS is the folder that `vector_index.py build` made from the same questions. A file is two real sentences.
"""

import argparse
import os
import statistics
import threading
import time
from itertools import islice
from pathlib import Path

import numpy as np
from harness import median_ms, recombined, records, sentences_in
from synthetic import Synthetic

from openbook import Book

FILES = 100_000
# Four sources, whose files take turns, and the share of the book that each name sees.
SOURCES = {"a": ["few", "some", "most"], "b": ["some", "most"], "c": ["most"], "d": ["none"]}
VIEWS = {"few": "a", "some": "ab", "most": "abc"}


def source_of(row):
    place = row * 7919 % 1000
    return "a" if place < 1 else "b" if place < 100 else "c" if place < 900 else "d"


def build(work, book, corpus, *, vectors=True):
    sentences = sentences_in(record["text"] for record in records(corpus))
    for row, text in enumerate(recombined(sentences, FILES, each=2)):
        folder = work / "docs" / source_of(row) / str(row // 1000)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{row}.txt").write_text(f"{text} row{row}", encoding="utf-8")
    for name, allow in SOURCES.items():
        book.add(work / "docs" / name, allow=allow, vectors=vectors)


def bare_listing(folder):
    for entry in os.scandir(folder):
        bare_listing(entry.path) if entry.is_dir() else entry.stat()


def no_change(work, book, *, vectors=True):
    def sync(_):
        assert book.sync(vectors=vectors).unchanged == FILES

    book.sync(vectors=vectors)
    turns = [(median_ms(bare_listing, [work / "docs"]), median_ms(sync, [None])) for _ in range(5)]
    bare, ours = map(statistics.median, zip(*turns, strict=True))
    print(f"sync with no change: {ours:.0f} ms, {ours / bare:.1f} times a bare listing's {bare:.0f} ms")


def watched_edit(work, book):
    stop, delays = threading.Event(), []
    reports = book.watch(stop=stop)
    next(reports)
    watcher = threading.Thread(target=list, args=(reports,))
    watcher.start()
    for file in islice((work / "docs" / "c").glob("*/*.txt"), 5):
        word, saved = f"edit{os.urandom(6).hex()}", time.perf_counter()
        file.write_text(f"{word} row{file.stem}")
        while not any(word in hit.text for hit in book.search(word, mode="keyword", rerank=False).hits):
            time.sleep(0.02)
        delays.append(time.perf_counter() - saved)
        time.sleep(1)
    stop.set()
    watcher.join()
    print(f"a saved edit is searchable after {statistics.median(delays):.2f} s; at worst {max(delays):.2f} s")


def views(book, vectors, questions):
    stored, asked = np.load(vectors / "vectors.npy", mmap_mode="r")[:FILES], np.load(vectors / "real.npz")["queries"]
    owner = {}
    for name in (None, *VIEWS):
        view = book.view([name]) if name else book
        times = {
            mode: median_ms(lambda question, v=view, m=mode: v.search(question, mode=m, rerank=False), questions)
            for mode in ("vector", "hybrid")
        }
        owner = owner or times
        rows = np.array([row for row in range(FILES) if not name or source_of(row) in VIEWS[name]])
        same = 0
        for question, scores in zip(questions, asked[: len(questions)] @ stored[rows].T, strict=True):
            hits = view.search(question, mode="vector", rerank=False).hits
            same += [int(Path(hit.document).stem) for hit in hits] == rows[np.argsort(-scores)[:10]].tolist()
        ratios = ", ".join(f"{mode} {ms:.1f} ms ({ms / owner[mode]:.2f} of the owner's)" for mode, ms in times.items())
        print(f"a view of {len(rows) / FILES:.1%}: the exact top ten for {same} of {len(questions)}; {ratios}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("step", choices=["build", "measure", "unchanged"])
    parser.add_argument("work", type=Path)
    parser.add_argument("--vectors", type=Path)
    parser.add_argument("--corpus", type=Path)
    parser.add_argument("--questions", type=Path)
    given = parser.parse_args()
    asked = [record["question"] for record in islice(records(given.questions), 50)] if given.questions else []
    if given.step != "unchanged" and not given.vectors:
        parser.error(f"{given.step} needs --vectors")
    with Book(given.work / "book", embedder=given.vectors and Synthetic(given.vectors, asked)) as opened:
        if given.step == "unchanged":
            if given.corpus:
                build(given.work, opened, given.corpus, vectors=False)
            no_change(given.work, opened, vectors=False)
        elif given.step == "build":
            build(given.work, opened, given.corpus)
        else:
            no_change(given.work, opened)
            views(opened, given.vectors, asked)
            watched_edit(given.work, opened)
