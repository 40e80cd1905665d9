import shutil
import tempfile

import pytest
from scripted_server import Reply, scripted_server
from support import EXAMPLE

from openbook import Document, UsageError


def counts(report):
    return report.added, report.updated, report.unchanged, report.removed, report.embedded, report.failed


def test_it_matches_the_real_run_and_makes_no_book(book, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))

    dry = book.add(EXAMPLE, dry_run=True)

    assert not list(tmp_path.iterdir())
    assert counts(dry) == counts(book.add(EXAMPLE))
    with book._wiring.store.reading() as db:
        [(stored,)] = db.rows("SELECT SUM(length(vector)) FROM vectors")
    assert (dry.estimate.documents, dry.estimate.chunks) == (dry.added, book.status().chunks)
    assert (dry.estimate.vector_bytes, dry.estimate.tokens) == (stored, book.report().tokens["embedding"])
    assert dry.estimate.seconds > 0 == dry.estimate.cost


def test_it_counts_only_what_the_book_has_not_embedded(any_book, tmp_path):
    docs = shutil.copytree(EXAMPLE, tmp_path / "docs")
    any_book.add(docs)
    any_book.add([Document(id="waiting", text="This one has no vector yet.")], vectors=False)
    (docs / "shop/refunds.md").rename(docs / "shop/returns.md")
    (docs / "new.md").write_text("Bicycles are parked behind the canteen.")
    (docs / "broken.pdf").write_bytes(b"%PDF-1.7 cut short")
    before = any_book.list(), any_book.status().sources, any_book.status().unembedded

    dry = any_book.add(docs, dry_run=True, allow=["staff"])

    assert (any_book.list(), any_book.status().sources, any_book.status().unembedded) == before
    assert dry.estimate.chunks == 2
    assert counts(dry) == counts(any_book.add(docs, allow=["staff"]))


@pytest.mark.parametrize("method", ["structural", "semantic"])
def test_a_paid_embedder_is_priced_and_never_called(book, monkeypatch, method):
    monkeypatch.setenv("OPENAI_API_KEY", "test")
    with scripted_server(Reply(status=500, body={})) as server:
        book.config("embedder.base_url", server.url)
        book.config("embedder", "openai/text-embedding-3-large")
        book.config("chunking.method", method)

        dry = book.add(EXAMPLE, dry_run=True)

    assert not server.requests
    assert dry.estimate.cost == pytest.approx(dry.estimate.tokens * 0.13 / 1e6)
    assert (dry.estimate.vector_bytes, dry.estimate.seconds) == (dry.estimate.chunks * 3072 * 4, None)
    assert ("rough_estimate" in [warning.code for warning in dry.warnings]) == (method == "semantic")


def test_a_name_in_use_is_refused_as_the_real_run_would(quick, tmp_path):
    for team in ("hr", "legal"):
        (tmp_path / team / "docs").mkdir(parents=True)
        (tmp_path / team / "docs/a.md").write_text(f"About {team}.")
    quick.add(tmp_path / "hr/docs")

    with pytest.raises(UsageError, match="--name"):
        quick.add(tmp_path / "legal/docs", dry_run=True)


def test_the_command_sizes_the_job(cli, tmp_path):
    ran = cli("add", EXAMPLE / "shop/refunds.md", "--dry-run", "--book", tmp_path / "book", "--json")

    assert (ran.status, ran.json["estimate"]["documents"]) == (0, 1)
    assert not (tmp_path / "book").exists()
