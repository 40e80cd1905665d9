"""What checking costs beside one reranked search, and how early the first sentence of an answer is shown.

    python benchmarks/checking.py DOCS CLAIMS

DOCS is a folder of documents. CLAIMS is JSON Lines with `question`, `context` and `answer`, such as RAGTruth's;
each answer of five sentences or more is cut to five. Every check is paired with a search in the same moment.
"""

import argparse
import json
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import fmean, median

from openbook import Book, Document, Sentence
from openbook._document.sentences import sentences
from openbook._types import Message

SENTENCES = 5
WORDS_A_SECOND = 40  # About what a hosted model writes.


class Replay:
    """Stands in for an LLM by saying a recorded answer at a steady pace, so that only our own delay varies."""

    answer = ""

    def stream(self, messages: Sequence[Message]) -> Iterator[str]:
        started = time.perf_counter()
        for number, word in enumerate(self.answer.split(" "), 1):
            time.sleep(max(0.0, started + number / WORDS_A_SECOND - time.perf_counter()))
            yield f"{word} "


def five_sentence_answers(path: Path) -> Iterator[dict[str, str]]:
    for line in path.read_text(encoding="utf-8").splitlines():
        row = json.loads(line)
        if len(spans := sentences(row["answer"])) >= SENTENCES:
            yield {**row, "answer": row["answer"][: spans[SENTENCES - 1][1]]}


def seconds(work: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def compare_cost(book: Book, rows: Sequence[dict[str, str]]) -> None:
    timed = [(seconds(book.search, r["question"]), seconds(book.check, r["answer"], r["context"])) for r in rows]
    searches, checks = zip(*timed[1:], strict=True)  # The first pair loads the models.
    for name, middle in (("median", median), ("mean", fmean)):
        check, search = middle(checks), middle(searches)
        print(
            f"{name}: check {check * 1000:.0f} ms, reranked search {search * 1000:.0f} ms, ratio {check / search:.2f}"
        )


def time_first_sentence(book: Book, llm: Replay, rows: Sequence[dict[str, str]]) -> None:
    shares = []
    for number, row in enumerate(rows):
        book.add([Document(id=f"context-{number}", text=row["context"], metadata={"row": number})])
        llm.answer = row["answer"]
        events = book.stream(row["question"], where={"row": number})
        next(events)
        started = time.perf_counter()
        shown = [time.perf_counter() - started for event in events if isinstance(event, Sentence)]
        shares += [first * WORDS_A_SECOND / len(llm.answer.split(" ")) for first in shown[:1]]
    early = sum(share < 1 for share in shares)
    print(f"first sentence: at {median(shares):.0%} of the drafting time; before its end in {early} of {len(shares)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("docs", type=Path)
    parser.add_argument("claims", type=Path)
    parser.add_argument("--answers", type=int, default=24)
    options = parser.parse_args()
    rows = list(five_sentence_answers(options.claims))
    rows = rows[:: max(1, len(rows) // options.answers)][: options.answers]
    llm = Replay()
    with tempfile.TemporaryDirectory() as folder, Book(Path(folder) / "book", llm=llm) as book:
        book.add(options.docs)
        compare_cost(book, rows)
        time_first_sentence(book, llm, rows[::4])


if __name__ == "__main__":
    main()
