"""Time a warm `ask` against a warm search of the same questions, and weigh its memory and its downloads.

    python benchmarks/asking.py FOLDER QUESTIONS.jsonl

The folder is indexed by another process, so the memory is that of answering alone. Each question is searched and then
asked, with no LLM, and the times are added up.
"""

import argparse
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from harness import OPENBOOK, peak_megabytes, process_cost, records

from openbook import Book

TIMES_TARGET = 5
MEMORY_TARGET_MB = 800
DOWNLOAD_TARGET_MB = 1300


def seconds(call, line):
    started = time.perf_counter()
    call(line["question"], history=line.get("history"))
    return time.perf_counter() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder")
    parser.add_argument("questions", type=Path)
    options = parser.parse_args()
    lines = list(records(options.questions))
    with tempfile.TemporaryDirectory() as scratch:
        process_cost(*OPENBOOK, "add", options.folder, "--book", scratch)
        with Book(scratch) as book:
            book.ask(lines[0]["question"])
            timed = [(seconds(book.search, line), seconds(book.ask, line)) for line in lines]
            folders = [Path(model.folder) for model in book.models() if model.role != "checker"]
    searches, asks = zip(*timed, strict=True)
    times, memory = sum(asks) / sum(searches), peak_megabytes()
    downloaded = sum(file.stat().st_size for folder in folders for file in folder.rglob("*") if file.is_file()) / 1e6
    print(f"medians of {len(lines)}: search {1000 * median(searches):.0f} ms, ask {1000 * median(asks):.0f} ms")
    print(f"ask takes {times:.1f} times a search in all (target {TIMES_TARGET})")
    print(f"peak memory {memory:.0f} MB (target {MEMORY_TARGET_MB})")
    print(f"first download {downloaded:,.0f} MB (target {DOWNLOAD_TARGET_MB:,})")
    return int(times > TIMES_TARGET or memory >= MEMORY_TARGET_MB or downloaded >= DOWNLOAD_TARGET_MB)


if __name__ == "__main__":
    sys.exit(main())
