"""Make the small book that stands for this release's format: python tests/release/stored_book.py

Run it again whenever the unreleased format changes. A released format's book never changes.
It fills every table and column, so that no migration can lose one unnoticed.
"""

import io
import json
import shutil
import sys
import tempfile
import zlib
from datetime import UTC, datetime
from pathlib import Path
from unittest import mock

sys.path.append(str(Path(__file__).parents[1]))

from pictured import CHART
from release import pinning
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas
from support import write

from openbook import Book, Document, Progress
from openbook._backstage import Backstage
from openbook._catalog import schedules, schema
from openbook._conversations import Conversations
from openbook._ingest.sources.reach import Reach
from openbook._owner import connecting

SETTINGS = ("embedder", "chunking.size", "chunking.overlap", "language", "answer.instructions")
WIKI = {
    "team/rota.md": "# Rota\n\nEffective 1 March 2025.\n\nMina Rao answers the pager on every weekend of the spring.",
    "hr/pay.md": "---\nallow: [hr, board]\n---\n# Pay\n\nSalaries are reviewed in April by the head of each team.",
    "drafts/idea.md": "A draft on moving the office to the harbour, which nobody has approved so far.",
    "stock.csv": "Item,Count,Checked\nRope,120,2025-01-31\nHelmet,35,2025-02-28\n",
    "old.md": "The canteen on the roof has closed for good.",
}


class Docs:
    name = "docs"

    def __init__(self, days, pdf):
        self.days, self.pdf = days, pdf

    def list(self, state):
        text = f"# Refunds\n\nRefunds take {self.days} days."
        yield Document(id="refunds.md", text=text, metadata={"team": "support", "year": 2025, "tags": ["a", "b"]})
        yield Document(
            id="plan.md", text="Die Fusion schließt im Mai. 合并在五月完成。", allow=[["board"], ["ada", "bo"]]
        )
        yield Document(id="gym.pdf", content=self.pdf, modified=datetime(2024, 3, 1, tzinfo=UTC))
        yield Document(id="broken.pdf", content=b"%PDF-1.7 and no more")
        yield Document(id="gone.md", text="This one is removed.")


def contents(book, moment):
    """All that a user can read back, as JSON."""

    def shown(name, version):
        one = book.show(name, version)
        pages, chunks = ([[part.start, part.end, part.page] for part in parts] for parts in (one.pages, one.chunks))
        return [name, version, one.title, one.text, dict(one.metadata), pages, chunks, [v.since for v in one.versions]]

    def listed(view, **options):
        return [[one.document, one.version] for one in view.list(**options).documents]

    status, trace = book.status(), book.trace(book.report().topics[0].questions[0].trace)
    problems = [one for one in status.failed + status.skipped if one.code != "source_missing"]  # That is the machine's.
    return {
        "documents": [shown(*version) for version in listed(book) + listed(book, at=moment)],
        "views": [listed(book.view(names)) for names in ([], ["staff"], ["staff", "board", "bo"])],
        "filtered": listed(book, where={"year": {"gte": 2025}, "tags": "b"}),
        "sources": [[source.name, source.documents, source.last_sync] for source in status.sources],
        "problems": [[problem.document, problem.code] for problem in problems],
        "unembedded": status.unembedded,
        "settings": [book.config(key)[key] for key in SETTINGS],
        "keys": [[key.name, list(key.names), key.admin, key.expires] for key in book.key.list()],
        "trace": [trace.question, trace.verdict, trace.comment],
        "pdf": len(Backstage(book).pdf("docs/gym.pdf", None)),
    }


def contents_since_format_2(book, moment):
    def figures(name):
        shown = enumerate(book.show(name).figures, 1)
        return [[one.caption, one.page, zlib.crc32(book.figure(name, number).content)] for number, one in shown]

    ada = Conversations(book.view(["staff"], who="ada"), "ada").show("first")
    found = {
        "figures": figures("output.pdf"),
        "cells": book.query('SELECT * FROM "wiki/stock.csv"').rows,
        "readers": [[one.document, book.show(one.document).readers] for one in book.list().documents],
        "rules": [[rule.path, rule.allow, rule.held] for rule in book.allow().rules],
        "audit": [[one.time, one.who, one.action, one.detail] for one in book.audit(until=moment).events],
        "sources": [[one.name, one.every, one.weight, one.link, one.exclude] for one in book.status().sources],
        "turns": [[ada.title, one.question, one.answer["text"], one.verdict, one.comment] for one in ada.turns],
        "corrections": [[one.question, one.answer, one.readers, one.overrules] for one in book.corrections.list()],
        "synonyms": book.synonyms.list(),
        "traces": [[one.who, one.outcome, one.question] for one in book.traces(who="ada", outcome="answered").traces],
    }
    return json.loads(json.dumps(found))


def pdf(text, figure=None):
    canvas = Canvas(file := io.BytesIO(), invariant=True)
    canvas.drawString(72, 720, text)
    if figure:
        canvas.drawImage(ImageReader(io.BytesIO(CHART)), 72, 480, 300, 200)
        canvas.drawString(72, 460, figure)
    canvas.save()
    return file.getvalue()


def fill_format_2(book, wiki):
    book.config("audit.keep", 36_500)
    write(wiki, WIKI)
    book.add(wiki, allow=["staff"], exclude=["drafts/"], every="1d", weight=0.5, link="https://wiki.example.org/")
    book.allow("wiki/team/rota.md", ["support"])
    book.remove("wiki/old.md")
    (wiki / "team/rota.md").rename(wiki / "rota.md")
    (wiki / "drafts/idea.md").unlink()
    book.sync("wiki")
    output = pdf("The turbines are serviced every 6 weeks.", figure="Figure 1: Output by month")
    book.add([Document(id="output.pdf", content=output, uri="https://example.org/output")], allow=["staff"])
    book.add([Document(id="note", text="Erased.")])
    book.remove("note", erase=True)
    book.copies("output.pdf", "separate")
    book.synonyms.add("gym", "fitness room")
    book.correct("Who reviews salaries?", "The board does.", allow=["hr"], overrules=["wiki/hr/pay.md"], expect="board")

    talk = Conversations(book.view(["staff"], who="ada"), "ada")
    *_, answer = talk.stream("How often are the turbines serviced?", id="first")
    talk.vote(answer.trace, "up", "Thanks.")
    talk.rename("first", "Turbines")

    # A source from the web page, as a kill leaves it in its first sync.
    shelf = write(wiki.with_name("shelf"), {"a.md": "Not read yet."})
    folder = Reach(folders=[str(shelf)]).connection("path", str(shelf), {})
    connecting.connect(Backstage(book).wiring, "ada", folder, readers=["staff"])
    with Backstage(book).store.writing() as db:
        schedules.set_progress(db, max(schedules.every(db)), Progress(stage="listing", done=0))
    for gone in (wiki, shelf):  # As they are wherever this book is opened.
        shutil.rmtree(gone)
    book.sync("wiki")


def make(book, scratch):
    gym = pdf("The gym opens at six.")
    book.config("answer.instructions", "Be brief.")
    fill_format_2(book, scratch / "wiki")
    book.add(Docs("five", gym), allow=["staff"])
    moment = datetime.now(UTC).isoformat()
    book.remove("docs/gone.md")
    book.add(Docs("nine", gym))
    book.add([Document(id="faq/1", title="Opening hours", text="The shop closes at 18:00.")])
    book.key.add("bot", ["staff"], expires="2999-01-01")
    book.feedback(book.ask("When does the gym open?").trace, "down", "Which gym?")
    return moment


if __name__ == "__main__":
    saved = Path(__file__).with_name(f"format-{len(schema.MIGRATIONS)}.backup")
    if len(schema.MIGRATIONS) <= len(pinning.read()[1]):
        sys.exit(f"{saved.name} is of a released format, and stays as it is.")
    with (
        mock.patch("platform.node", lambda: "example"),
        tempfile.TemporaryDirectory() as temporary,
        Book(Path(temporary, "book")) as made,
    ):
        then = make(made, Path(temporary))
        made.backup(saved, force=True)
        expected = {"moment": then, "contents": contents(made, then)}
        expected["since format 2"] = contents_since_format_2(made, then)
    saved.with_suffix(".json").write_text(json.dumps(expected, ensure_ascii=False) + "\n", encoding="utf-8")
