import os
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pytest
from support import codes, found, listed, write
from word_embedder import WordEmbedder

from openbook import Book, Document, OpenbookError

SECRETS = ["xylozanthine", "quorvexmab", "jabberwhistle"]  # In the first version, the second, and the metadata.


def files_of(location):
    if not location.startswith("postgresql"):
        return [path for path in Path(location).rglob("*") if path.is_file()]
    import psycopg

    with psycopg.connect(location, autocommit=True) as connection:
        connection.execute("CHECKPOINT")
        folder = connection.execute(
            "SELECT current_setting('data_directory') || '/base/' || oid "
            "FROM pg_database WHERE datname = current_database()"
        ).fetchone()[0]
    return [
        path for root in (folder, os.environ["OPENBOOK_INDEXES"]) for path in Path(root).rglob("*") if path.is_file()
    ]


def holders(location, needles):
    return [(path.name, needle) for path in files_of(location) for needle in needles if needle in path.read_bytes()]


def test_after_erasure_the_text_is_in_no_file_of_the_book(location, tmp_path):
    docs = write(tmp_path / "docs", {f"other-{n}.md": f"Filler number {n}." for n in range(30)})
    embedder = WordEmbedder(width=16)
    with Book(location, embedder=embedder) as book:
        for secret in SECRETS[:2]:
            write(
                docs,
                {"patient.md": f"---\nward: {SECRETS[2]}\n---\n# On {secret}\n\nThe patient takes {secret} daily."},
            )
            book.add(docs)
            assert book.ask(f"Who takes {secret} daily?").trace
        book.feedback(book.search(SECRETS[1]).trace, "down", f"{SECRETS[1]} is private")
        vectors = embedder.embed([text for text in embedder.embedded if "patient" in text])
        needles = [secret[1:9].encode() for secret in SECRETS] + [
            vector.astype(np.float32).tobytes() for vector in vectors
        ]
        assert {needle for _, needle in holders(location, needles)} == set(needles)

        book.remove("docs/patient.md", erase=True)

        assert holders(location, needles) == []
        book.sync()
        assert len(found(book, "filler", k=50, mode="vector")) == 30
    assert holders(location, needles) == []


def test_erasing_a_document_whose_history_was_pruned_still_clears_the_keyword_dictionary(tmp_path):
    with Book(tmp_path / "book") as book:
        book.add([Document(id="a", text=SECRETS[0]), Document(id="b", text="Filler.")], vectors=False)
        book.remove("a")
        book.prune(datetime.now(UTC))
        book.remove("a", erase=True)

        assert holders(str(tmp_path / "book"), [SECRETS[0][:8].encode()]) == []


def test_erasing_one_of_two_equal_texts_leaves_the_other_whole(any_book, tmp_path):
    for team in ("hr", "legal"):
        any_book.add(write(tmp_path / team, {"rule.md": "Gifts above fifty euros are declared."}), allow=[team])
    assert found(any_book.view(["hr"]), "presents", mode="vector") == ["hr/rule.md"]

    any_book.remove("hr", erase=True)

    assert found(any_book.view(["hr"]), "presents", mode="vector") == []
    assert found(any_book.view(["legal"]), "presents", mode="vector") == ["legal/rule.md"]
    with pytest.raises(OpenbookError, match="no version"):
        any_book.show("hr/rule.md", 1)


def test_an_interrupted_erasure_is_finished_by_the_next_writer(tmp_path, monkeypatch):
    with Book(tmp_path / "book") as book:
        book.add([Document(id="a", text=SECRETS[0]), Document(id="b", text="Filler.")], vectors=False)
        with monkeypatch.context() as patch:
            patch.setattr("openbook._owner.erasing.finish_erasure", lambda wiring: None)
            book.remove("a", erase=True)
        assert "erasure_unfinished" in codes(book.status().warnings)

        book.sync(vectors=False)

        assert holders(str(tmp_path / "book"), [SECRETS[0][:8].encode()]) == []
        assert listed(book) == ["b"]


def test_erasure_reaches_the_same_text_under_an_earlier_name_and_no_further(any_book, location, tmp_path):
    docs = write(tmp_path / "docs", {"plan.md": "An unrelated first draft."})
    any_book.add(docs, vectors=False)
    write(docs, {"plan.md": SECRETS[0]})
    any_book.sync(vectors=False)
    write(docs, {"plan-old.md": SECRETS[0], "plan.md": "A new plan."})
    any_book.sync(vectors=False)

    report = any_book.remove("docs/plan-old.md", erase=True)

    assert holders(location, [SECRETS[0][:8].encode()]) == []
    assert [(warning.document, warning.code) for warning in report.warnings] == [("docs/plan.md", "history_erased")]
    assert [one.version for one in any_book.show("docs/plan.md").versions] == [1, 3]


def test_postgresqls_statistics_keep_no_erased_text(postgres_url):
    with Book(postgres_url) as book:
        notes = [
            Document(id=f"notes/{n}", title=SECRETS[0], text=f"{SECRETS[1]} {n}", metadata={"a": SECRETS[2]})
            for n in range(300)
        ]
        book.add(notes, vectors=False)
        book.remove("@direct", erase=True)

    assert holders(postgres_url, [secret[:8].encode() for secret in SECRETS]) == []


def test_a_role_that_cannot_rewrite_the_tables_is_told_that_the_erasure_is_unfinished(postgres_url):
    import psycopg

    with Book(postgres_url) as book, psycopg.connect(postgres_url, autocommit=True) as admin:
        book.add([Document(id="a", text=SECRETS[0])], vectors=False)
        admin.execute("CREATE ROLE clerk LOGIN IN ROLE pg_read_all_data, pg_write_all_data")
        with Book(postgres_url.replace("postgres@", "clerk@")) as clerk, pytest.raises(OpenbookError, match="owner"):
            clerk.remove("a", erase=True)
        assert "erasure_unfinished" in codes(book.status().warnings)


def test_erasure_leaves_other_peoples_folders_alone(book, tmp_path):
    theirs = write(tmp_path / "book/indexes/vectors-faiss-2023", {"index.bin": "precious"})
    book.add([Document(id="a", text="Otters.")], vectors=False)
    book.remove("a", erase=True)

    assert (theirs / "index.bin").exists()


@pytest.mark.parametrize("holder", ["a reader of another role", "a writer in another database"])
def test_an_erasure_is_unfinished_while_any_session_keeps_the_old_rows_alive(postgres_url, monkeypatch, holder):
    import psycopg

    monkeypatch.setattr("openbook._catalog.postgres._SCRUB_PATIENCE", 0.2)
    server, _, database = postgres_url.rpartition("/")
    with psycopg.connect(postgres_url, autocommit=True) as admin:
        admin.execute(f"CREATE ROLE {database} LOGIN; ALTER DATABASE {database} OWNER TO {database}")
    with Book(postgres_url.replace("postgres@", f"{database}@")) as book:  # Only a superuser sees all of a session.
        book.add([Document(id="a", text=SECRETS[0])], vectors=False)
        with psycopg.connect(postgres_url if "reader" in holder else f"{server}/postgres") as other:
            other.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            other.execute("SELECT 1" if "reader" in holder else "SELECT pg_current_xact_id()")
            with pytest.raises(OpenbookError, match="another session"):
                book.remove("a", erase=True)
            meanwhile = book.add([Document(id="b", text="Filler.")], vectors=False)

        assert (meanwhile.added, codes(meanwhile.failed)) == (1, ["busy"])
        assert book.sync(vectors=False).failed == ()
    assert holders(postgres_url, [SECRETS[0][:8].encode()]) == []


def test_erasure_reaches_a_damaged_catalog_that_a_restore_set_aside(book, tmp_path):
    book.add([Document(id="a", text=SECRETS[0])], vectors=False)
    book.backup(tmp_path / "file")
    book.close()
    catalog = tmp_path / "book/catalog.sqlite"
    catalog.write_bytes(b"damage" + catalog.read_bytes()[6:])
    book.restore(tmp_path / "file", force=True)
    assert (tmp_path / "book/damaged-catalog.sqlite").exists()

    book.remove("a", erase=True)

    assert holders(str(tmp_path / "book"), [SECRETS[0][:8].encode()]) == []
