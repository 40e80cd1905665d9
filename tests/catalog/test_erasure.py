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
            assert secret in book.ask("What does the patient take?").text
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


def test_erasure_reaches_the_history_under_earlier_names(book, tmp_path):
    docs = write(tmp_path / "docs", {"a.md": SECRETS[0], "other.md": "Filler.", "gone.md": "Unrelated."})
    book.add(docs, vectors=False)
    (docs / "gone.md").unlink()
    for old, new, text in [("a.md", "b.md", SECRETS[1]), ("b.md", "c.md", SECRETS[2])]:
        (docs / old).rename(docs / new)
        book.sync(vectors=False)
        write(docs, {new: text})
        book.sync(vectors=False)

    book.remove("docs/c.md", erase=True)

    assert holders(str(tmp_path / "book"), [secret[:8].encode() for secret in SECRETS]) == []
    assert book.show("docs/gone.md", 1).text == "Unrelated."
