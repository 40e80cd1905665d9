"""Embed and rerank the same paragraphs with openbook and with sentence-transformers, and print the ratios.

    python benchmarks/encoders.py FOLDER_OF_TEXT_FILES PEER_PYTHON

Each side runs in its own process, on all cores, and is timed once it is warm.
"""

import argparse
import json
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

QUESTION = "What changed after the new law was passed?"


def measure(side, embedder, reranker, texts):
    if side == "openbook":
        from openbook._models.embedders import load_embedder
        from openbook._models.rerankers import load_reranker

        embed, rerank = load_embedder(embedder).embed, load_reranker(reranker).rerank
    else:
        from sentence_transformers import CrossEncoder, SentenceTransformer

        embed, cross_encoder = SentenceTransformer(embedder).float().encode, CrossEncoder(reranker)

        def rerank(question, texts):
            return cross_encoder.predict([(question, text) for text in texts])

    result = {}
    for job, run in (("embed", embed), ("rerank", lambda texts: rerank(QUESTION, texts[:20]))):
        run(texts[:4])
        wall, cpu = time.perf_counter(), time.process_time()
        output = np.asarray(run(texts)).tolist()
        result[job] = {"wall": time.perf_counter() - wall, "cpu": time.process_time() - cpu, "output": output}
    return result


def main():
    from openbook._settings import ENGLISH_EMBEDDER, ENGLISH_RERANKER

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("peer_python")
    parser.add_argument("--embedder", default=ENGLISH_EMBEDDER)
    parser.add_argument("--reranker", default=ENGLISH_RERANKER)
    parser.add_argument("--texts", type=int, default=200)
    options = parser.parse_args()
    files = sorted(path for path in options.folder.rglob("*") if path.suffix in (".md", ".txt"))
    paragraphs = [p for path in files for p in path.read_text(encoding="utf-8").split("\n\n") if len(p) > 200]
    texts = paragraphs[: options.texts]

    def side(python, name):
        job = json.dumps([name, options.embedder, options.reranker, texts]).encode()
        return json.loads(subprocess.check_output([python, __file__, "--side"], input=job))

    ours, peer = side(sys.executable, "openbook"), side(options.peer_python, "peer")
    for job, count in (("embed", len(texts)), ("rerank", len(texts[:20]))):
        for clock in ("wall", "cpu"):
            a, b = ours[job][clock], peer[job][clock]
            print(f"{job} {count} texts, {clock}: openbook {a:.2f} s, peer {b:.2f} s, {b / a:.1f} times faster")
    a, b = np.array(ours["embed"]["output"]), np.array(peer["embed"]["output"])
    cosines = (a * b).sum(axis=1) / np.linalg.norm(a, axis=1) / np.linalg.norm(b, axis=1)
    print(f"cosine to the peer's vectors: mean {cosines.mean():.4f}, least {cosines.min():.4f}")
    print(
        f"correlation of reranking scores: {np.corrcoef(ours['rerank']['output'], peer['rerank']['output'])[0, 1]:.4f}"
    )


if __name__ == "__main__":
    if sys.argv[1:] == ["--side"]:
        print(json.dumps(measure(*json.load(sys.stdin))))
    else:
        main()
