"""How often an answer shows a conflict that is not there, and how often it shows one that is.

    python benchmarks/conflicts.py EVERYDAY BOOKS

EVERYDAY holds a folder for each handbook, with docs/ and practice.jsonl. BOOKS keeps their indexes between runs.
everyday/conflicts.jsonl, beside this script, is model-written: for some questions, a page that gives another value.
Every conflict shown before those pages are added counts as false, and is printed.
"""

import shutil
import sys
import tempfile
from pathlib import Path

from harness import records

from openbook import Book, Document


def has_conflict(answer):
    return any(warning.code == "conflict" for warning in answer.warnings)


def main(data, books):
    planted = {row["id"]: row for row in records(Path(__file__).with_name("everyday") / "conflicts.jsonl")}
    false, shown = [], []
    for path in sorted(data.glob("*/practice.jsonl")):
        questions, home = list(records(path)), books / path.parent.name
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
