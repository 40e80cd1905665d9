"""The built-in vector index at size, beside a numpy float32 scan: time, recall and memory.

    python benchmarks/vector_index.py build WORK --corpus corpus.jsonl --questions questions.jsonl
    python benchmarks/vector_index.py measure WORK

The queries are real questions. The stored vectors are synthetic, grown from the embeddings of real
sentences: each document takes a real one as its subject, and moves away from it by noise that has
the covariance of the real ones; its chunks move again. The total spread is that of the real vectors.
"""

import argparse
import json
import statistics
import sys
import time
from itertools import islice
from pathlib import Path

import numpy as np
from harness import peak_megabytes, process_cost, records

from openbook._indexes.vectors import open_vector_index
from openbook._models.embedders import load_embedder
from openbook._settings import ENGLISH_EMBEDDER

REAL_SENTENCES, QUESTIONS, BATCH_ROWS, CHUNKS_A_DOCUMENT = 16_384, 200, 20_000, 8
SUBJECT, DOCUMENT, CHUNK = np.sqrt(np.float32([0.4, 0.25, 0.35]))  # Their shares of the variance.
K = 100  # The least that a search asks of the index, before it rescores from float32.


def real_vectors(work, corpus, questions):
    if not (work / "real.npz").exists():
        embedder = load_embedder(ENGLISH_EMBEDDER)
        sentences = (part[:600] for record in records(corpus) for part in record["text"].split(". ") if len(part) > 40)
        asked = [record["question"] for record in islice(records(questions), QUESTIONS)]
        real = embedder.embed(list(islice(sentences, REAL_SENTENCES)))
        np.savez(work / "real.npz", real=real, queries=embedder.embed(asked, query=True))
    saved = np.load(work / "real.npz")
    return saved["real"], saved["queries"]


def synthetic(real, rows):
    random, mean = np.random.default_rng(0), real.mean(axis=0)
    variances, axes = np.linalg.eigh(np.cov(real.T))
    shape = (axes * np.sqrt(variances.clip(0))).T.astype(np.float32)

    def noise(count):
        return random.standard_normal((count, len(mean)), dtype=np.float32) @ shape

    for _ in range(rows // BATCH_ROWS):
        count = BATCH_ROWS // CHUNKS_A_DOCUMENT
        documents = SUBJECT * (real[random.integers(len(real), size=count)] - mean) + DOCUMENT * noise(count)
        vectors = mean + documents.repeat(CHUNKS_A_DOCUMENT, axis=0) + CHUNK * noise(BATCH_ROWS)
        yield vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def opened(work):
    return open_vector_index("builtin", folder=work / "index", url=None, name="benchmark", metric="cosine")


def scopes(rows):
    ids, random = np.arange(1, rows + 1), np.random.default_rng(1)
    shares = {f"{share:.1%} of ids": ids[random.random(rows) < share] for share in (0.9, 0.1, 0.02, 0.001)}
    return {"everything": None, **shares}


def build(work, corpus, questions, rows):
    work.mkdir(parents=True, exist_ok=True)
    real, queries = real_vectors(work, corpus, questions)
    rows -= rows % BATCH_ROWS
    stored = np.lib.format.open_memmap(work / "vectors.npy", "w+", np.float32, (rows, real.shape[1]))
    index, times = opened(work), []
    index.clear()
    for start, vectors in zip(range(0, rows, BATCH_ROWS), synthetic(real, rows), strict=True):
        stored[start : start + BATCH_ROWS] = vectors
        began = time.perf_counter()
        index.upsert(np.arange(start, start + BATCH_ROWS) + 1, vectors)
        index.commit(start + 1)
        times.append(time.perf_counter() - began)
    print(f"{rows:,} vectors indexed in {sum(times):.1f} s; the slowest {BATCH_ROWS:,} took {max(times):.2f} s")
    scores, truth = queries @ stored.T, {}
    for label, among in scopes(rows).items():
        ids = np.arange(1, rows + 1) if among is None else among
        truth[label] = [ids[np.argpartition(row[ids - 1], -10)[-10:]].tolist() for row in scores]
    (work / "truth.json").write_text(json.dumps({"rows": rows, "nearest": truth}))


def timed(call, inputs):
    results, times = [], []
    for item in inputs:
        began = time.perf_counter()
        results.append(call(item))
        times.append(1000 * (time.perf_counter() - began))
    return results, statistics.median(times), float(np.percentile(times, 95))


def scan(work):
    vectors, queries = np.load(work / "vectors.npy", mmap_mode="r"), np.load(work / "real.npz")["queries"]
    _, median, _ = timed(lambda query: np.argpartition(vectors @ query, -K)[-K:], queries[:21])
    print(median)


def measure(work):
    scanned = process_cost(sys.executable, __file__, "scan", work)
    scan_time = float(scanned.output)
    print(f"numpy float32 scan: {scan_time:.1f} ms, {scanned.megabytes:.0f} MB")
    truth, queries = json.loads((work / "truth.json").read_text()), np.load(work / "real.npz")["queries"]
    index = opened(work)
    print(f"open: {timed(lambda _: opened(work).position(), range(5))[1]:.1f} ms")
    print(f"first search: {timed(lambda query: index.search(query, K), queries[:1])[1]:.1f} ms")
    for label, among in scopes(truth["rows"]).items():
        found, median, p95 = timed(lambda query, among=among: index.search(query, K, among), queries)
        recall = np.mean([len(set(a) & set(b)) / 10 for a, b in zip(found, truth["nearest"][label], strict=True)])
        print(f"{label}: {median:.1f} ms (p95 {p95:.1f}), {scan_time / median:.1f}x the scan, recall@10 {recall:.3f}")
    print(f"k = 3,000: {timed(lambda query: index.search(query, 3000), queries[:30])[1]:.1f} ms")
    print(f"peak memory, mapped files included: {peak_megabytes():.0f} MB")

    def edit(number):
        index.delete(np.arange(30) + truth["rows"] + 1)
        index.upsert(np.arange(30) + truth["rows"] + 1, queries[:30])
        index.commit(truth["rows"] + number)

    print(f"a commit that replaces 30 vectors: {timed(edit, range(10))[1]:.1f} ms")
    index.delete(np.arange(30) + truth["rows"] + 1)
    index.commit(truth["rows"] + 10)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("step", choices=["build", "measure", "scan"])
    parser.add_argument("work", type=Path, help="a folder with 2 GB free for each million rows")
    parser.add_argument("--corpus", type=Path, help="JSON Lines with `text`")
    parser.add_argument("--questions", type=Path, help="JSON Lines with `question`")
    parser.add_argument("--rows", type=int, default=1_000_000)
    given = parser.parse_args()
    if given.step == "build":
        build(given.work, given.corpus, given.questions, given.rows)
    else:
        {"measure": measure, "scan": scan}[given.step](given.work)
