"""How often an answer shows a conflict that is not there, and how often it shows one that is.

    python benchmarks/conflicts.py EVERYDAY BOOKS

EVERYDAY holds a folder for each handbook, with docs/ and practice.jsonl, and conflicts.jsonl: for some questions' ids,
a title and a sentence that gives another value. BOOKS is where the indexed handbooks are kept between runs.
Every conflict shown before those sentences are added counts as false, and is printed.
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

from openbook import Book, Document


def rows(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def has_conflict(answer):
    return any(warning.code == "conflict" for warning in answer.warnings)


def main(data, books):
    planted = {row["id"]: row for row in rows(data / "conflicts.jsonl")}
    false, shown = [], []
    for path in sorted(data.glob("*/practice.jsonl")):
        questions, home = rows(path), books / path.parent.name
        with Book(home) as book:
            if not book.list(limit=0).total:
                book.add(path.with_name("docs"))
            for row in questions:
                answer = book.ask(row["question"], history=row.get("history"))
                false += [] if answer.refusal else [has_conflict(answer)]
                if has_conflict(answer):
                    print(f"False: {row['question']}\n    {answer.text}")
        for row in (row for row in questions if row["id"] in planted):
            with tempfile.TemporaryDirectory() as scratch, Book(shutil.copytree(home, Path(scratch, "book"))) as book:
                page = planted[row["id"]]
                book.add([Document(id="planted.md", text=f"# {page['title']}\n\n{page['text']}")])
                answer = book.ask(row["question"])
                shown.append(has_conflict(answer) and any(one.document == "planted.md" for one in answer.citations))
                if not shown[-1]:
                    print(f"Not shown: {row['question']}")
    print(f"False conflicts: {sum(false)} of {len(false)} answers. Shown: {sum(shown)} of {len(shown)} planted.")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
