"""Quiet decay: the same questions, while their documents are buried among more and more real ones.

    python benchmarks/decay.py WORK NAME --questions FILE... --own SOURCE... [--others SOURCE...] [--chart decay.svg]

A source is a folder, or JSON Lines with `id`, `title` and `text`. The book starts with the `--own` folders, and those
`--own` records that the questions cite. The rest follow in the order given, and `eval` runs whenever the book has
grown eightfold, and at the end. The chart shows every NAME that was run in WORK.

Nothing is padded, for filler does not behave like documents. 100,000 pairs of SciFact's sentences hold each one ten
times over, and 10,000 of them cost a search less than its 5,183 real abstracts do.

Most of what is lost ranks 10th to 40th after fusion, behind other texts on the question's subject. Other weights for
words and meaning, or taking turns among sources, bring none of it back. Favouring small sources brings back some.
"""

import argparse
import json
from collections import Counter
from pathlib import Path

from harness import records

from openbook import Book, Document

FEWEST = 100  # Cited records to start with. Questions that need others are left out.
BATCH, GROWTH = 500, 8


def documents(source):
    return [Document(id=one["id"], title=one["title"], text=one["text"]) for one in records(source)]


def labelled(given):
    asked = [one for path in given.questions for one in records(path) if one["evidence"]]
    cited = [sorted({item["source"] for item in one["evidence"]}) for one in asked]
    kept = {source for source, _ in Counter(source for some in cited for source in some).most_common(FEWEST)}
    return [one for one, some in zip(asked, cited, strict=True) if kept.issuperset(some)], kept


def growing(book, given, cited):
    """Yield after each addition."""
    waiting = []
    for number, source in enumerate(given.own):
        if source.is_dir():
            book.add(source, name=f"own{number}")
        else:
            book.add([one for one in documents(source) if one.id in cited])
            waiting.append([one for one in documents(source) if one.id not in cited])
    yield
    for number, source in enumerate([*waiting, *given.others]):
        if isinstance(source, Path) and source.is_dir():
            book.add(source, name=f"other{number}")
            yield
            continue
        rest = documents(source) if isinstance(source, Path) else source
        for start in range(0, len(rest), BATCH):
            book.add(rest[start : start + BATCH])
            yield


def scored(book, questions):
    result, status = book.eval(questions, generation=False), book.status()
    row = {"documents": book.list(limit=0).total, "chunks": status.chunks, "questions": len(questions)}
    row |= {metric: result.retrieval.get(metric) for metric in ("mrr", "evidence_found")}
    row["lost at"] = Counter(one.stage for one in result.questions if one.stage)
    print(json.dumps(row), flush=True)
    return row


def measure(given):
    questions, cited = labelled(given)
    rows = []
    with Book(given.work / given.name) as book:
        for _ in growing(book, given, cited):
            if not rows or book.list(limit=0).total >= GROWTH * rows[-1]["documents"]:
                rows.append(scored(book, questions))
        if book.list(limit=0).total > rows[-1]["documents"]:
            rows.append(scored(book, questions))
    (given.work / f"{given.name}.json").write_text(json.dumps(rows))


def plot(work, file):
    from matplotlib import pyplot

    pyplot.rcParams["svg.fonttype"] = "none"
    figure, axes = pyplot.subplots(figsize=(6, 3.2), layout="constrained")
    for run in sorted(work.glob("*.json")):
        rows = json.loads(run.read_text())
        axes.plot([row["documents"] for row in rows], [row["mrr"] for row in rows], marker="o", label=run.stem)
    axes.set(xscale="log", ylim=(0.5, 1), title="Mean reciprocal rank", xlabel="Documents")
    axes.legend()
    figure.savefig(file, metadata={"Date": None})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", type=Path)
    parser.add_argument("name")
    for flag in ("--questions", "--own", "--others"):
        parser.add_argument(flag, type=Path, nargs="+", required=flag != "--others", default=[])
    parser.add_argument("--chart", type=Path, help="needs matplotlib")
    arguments = parser.parse_args()
    measure(arguments)
    if arguments.chart:
        plot(arguments.work, arguments.chart)
