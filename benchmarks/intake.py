"""`add --no-vectors` on short records, against bm25s tokenising, indexing and saving them. Both are whole processes.

    python benchmarks/intake.py WORK --corpus corpus.jsonl --peer PYTHON_WITH_BM25S [--records 30000] [--runs 3]

A record is two real sentences, drawn at random. The two take turns, and each time is a median.
"""

import argparse
import json
import os
import shutil
import statistics
from pathlib import Path

from harness import OPENBOOK, process_cost, recombined, records, sentences_in

PEER = """
import json, sys, bm25s, Stemmer
texts = [json.loads(line)["text"] for line in open(sys.argv[1])]
index = bm25s.BM25()
tokens = bm25s.tokenize(texts, stopwords="en", stemmer=Stemmer.Stemmer("english"), show_progress=False)
index.index(tokens, show_progress=False)
index.save(sys.argv[2])
"""


def measure(given):
    given.work.mkdir(parents=True, exist_ok=True)
    file, book = given.work / "records.jsonl", given.work / "book"
    sentences = sentences_in(record["text"] for record in records(given.corpus))
    with file.open("w") as lines:
        for number, text in enumerate(recombined(sentences, given.records, each=2)):
            print(json.dumps({"id": number, "text": text}), file=lines)
    costs = {"bm25s": [], "openbook": []}
    for _ in range(given.runs):
        shutil.rmtree(book, ignore_errors=True)
        costs["bm25s"].append(process_cost(given.peer, "-c", PEER, file, given.work / "bm25s"))
        costs["openbook"].append(process_cost(*OPENBOOK, "add", file, "--no-vectors", "--book", book))
    medians = {name: [statistics.median(run[at] for run in runs) for at in range(3)] for name, runs in costs.items()}
    for name, (seconds, cpu_seconds, megabytes) in medians.items():
        print(f"{name}: {seconds:.2f} s, {cpu_seconds:.2f} CPU s, {megabytes:.0f} MB in its largest process")
    print(f"{medians['openbook'][0] / medians['bm25s'][0]:.1f} times the time, at a load of {os.getloadavg()[0]:.1f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", type=Path)
    parser.add_argument("--corpus", type=Path, required=True)
    parser.add_argument("--peer", required=True)
    parser.add_argument("--records", type=int, default=30_000)
    parser.add_argument("--runs", type=int, default=3)
    measure(parser.parse_args())
