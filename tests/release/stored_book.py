"""Make the small book that stands for this release's format: python tests/release/stored_book.py

Run it once, when a format is released. It uses every table, so that no migration can lose one unnoticed.
"""

import io
import json
import tempfile
from datetime import UTC, datetime
from pathlib import Path

from openbook import Book, Document
from openbook._backstage import Backstage
from openbook._catalog import schema

SETTINGS = ("embedder", "chunking.size", "chunking.overlap", "language", "answer.instructions")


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
    return {
        "documents": [shown(*version) for version in listed(book) + listed(book, at=moment)],
        "views": [listed(book.view(names)) for names in ([], ["staff"], ["staff", "board", "bo"])],
        "filtered": listed(book, where={"year": {"gte": 2025}, "tags": "b"}),
        "sources": [[source.name, source.documents, source.last_sync] for source in status.sources],
        "problems": [[problem.document, problem.code] for problem in status.failed + status.skipped],
        "unembedded": status.unembedded,
        "settings": [book.config(key)[key] for key in SETTINGS],
        "keys": [[key.name, list(key.names), key.admin, key.expires] for key in book.key.list()],
        "trace": [trace.question, trace.verdict, trace.comment],
        "pdf": len(Backstage(book).pdf("docs/gym.pdf", None)),
    }


def make(book):
    from reportlab.pdfgen.canvas import Canvas

    canvas = Canvas(pdf := io.BytesIO(), invariant=True)
    canvas.drawString(72, 720, "The gym opens at six.")
    canvas.save()
    book.config("answer.instructions", "Be brief.")
    book.add(Docs("five", pdf.getvalue()), allow=["staff"])
    moment = datetime.now(UTC).isoformat()
    book.remove("docs/gone.md")
    book.add(Docs("nine", pdf.getvalue()))
    book.add([Document(id="faq/1", title="Opening hours", text="The shop closes at 18:00.")])
    book.key.add("bot", ["staff"], expires="2999-01-01")
    book.feedback(book.ask("When does the gym open?").trace, "down", "Which gym?")
    return moment


if __name__ == "__main__":
    saved = Path(__file__).with_name(f"format-{len(schema.MIGRATIONS)}.backup")
    with tempfile.TemporaryDirectory() as scratch, Book(scratch) as made:
        then = make(made)
        made.backup(saved)
        expected = {"moment": then, "contents": contents(made, then)}
    saved.with_suffix(".json").write_text(json.dumps(expected, ensure_ascii=False) + "\n", encoding="utf-8")
