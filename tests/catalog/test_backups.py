import threading

import pytest
from support import EXAMPLE, found, listed
from word_embedder import WordEmbedder

from openbook import Book, Document, OpenbookError, UsageError
from openbook._catalog import schema


def everything(book):
    hits = [hit.text for hit in book.view(["staff"]).search("How long do refunds take?", k=3).hits]
    documents = [book.show(name) for name in listed(book)]
    return hits, documents, book.show("note", 1), book.config(), book.key.list(), listed(book.view([]))


def test_a_backup_moves_a_book_between_stores_without_embedding_again(book, postgres_url, tmp_path):
    book.add(EXAMPLE, allow=["staff"])
    for text in ("First.", "Second."):
        book.add([Document(id="note", text=text)])
    book.key.add("bot", ["staff"])
    book.backup(tmp_path / "one.backup")

    with Book(postgres_url) as moved, Book(tmp_path / "back") as back:
        moved.restore(tmp_path / "one.backup")
        moved.backup(tmp_path / "two.backup")
        back.restore(tmp_path / "two.backup")

        for copy in (moved, back):
            assert everything(copy) == everything(book)
            assert (copy.sync().embedded, copy.status(verify=True).failed) == (0, ())
    assert sorted(path.name for path in tmp_path.iterdir()) == ["back", "book", "one.backup", "two.backup"]


def test_restore_never_overwrites_a_book_by_accident(any_book, tmp_path):
    any_book.add([Document(id="old", text="Otters.")])
    any_book.backup(tmp_path / "file")
    any_book.add([Document(id="new", text="Herons.")])

    with pytest.raises(UsageError, match="--force"):
        any_book.restore(tmp_path / "file")
    with pytest.raises(UsageError, match="--force"):
        any_book.backup(tmp_path / "file")
    assert listed(any_book) == ["new", "old"]

    any_book.restore(tmp_path / "file", force=True)
    any_book.add([Document(id="newer", text="Badgers.")])
    assert sorted(found(any_book, "otters herons badgers", mode="hybrid")) == ["newer", "old"]


@pytest.mark.parametrize(
    "damage", [lambda whole: b"", lambda whole: b"hello" * 100, lambda whole: whole[: len(whole) // 2]]
)
def test_a_file_that_is_no_whole_backup_changes_nothing(book, tmp_path, damage):
    book.add([Document(id="kept", text="Otters.")], vectors=False)
    book.backup(tmp_path / "file")
    (tmp_path / "file").write_bytes(damage((tmp_path / "file").read_bytes()))

    with pytest.raises(UsageError, match="not a whole backup"):
        book.restore(tmp_path / "file", force=True)
    assert listed(book) == ["kept"]


def test_a_backup_of_a_live_book_is_consistent(location, tmp_path):
    with Book(location, embedder=WordEmbedder()) as book:
        book.add([Document(id="0", text="Note 0.")])
        writer = threading.Thread(
            target=lambda: [book.add([Document(id=str(n % 5), text=f"Note {n}.")]) for n in range(25)]
        )
        writer.start()
        for number in range(4):
            book.backup(tmp_path / f"{number}.backup")
        writer.join()

    for number in range(4):
        with Book(tmp_path / f"copy-{number}", embedder=WordEmbedder()) as copy:
            copy.restore(tmp_path / f"{number}.backup")
            assert copy.status(verify=True).failed == ()
            assert sorted(found(copy, "note")) == listed(copy)


def test_a_forced_restore_replaces_a_damaged_book(book, tmp_path):
    book.add([Document(id="kept", text="Otters.")], vectors=False)
    book.backup(tmp_path / "file")
    book.close()
    catalog = tmp_path / "book/catalog.sqlite"
    catalog.write_bytes(catalog.read_bytes()[:20_000])

    book.restore(tmp_path / "file", force=True)

    assert found(book, "otters") == ["kept"]


def test_a_backup_from_an_earlier_format_is_migrated_and_left_as_it_was(book, location, tmp_path, monkeypatch):
    book.add([Document(id="kept", text="Otters.")], vectors=False)
    book.key.add("bot")
    book.backup(tmp_path / "file")
    written = (tmp_path / "file").read_bytes()
    later = "ALTER TABLE api_keys ADD COLUMN note {text}; UPDATE api_keys SET name = 'migrated'"
    monkeypatch.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, later])

    with Book(location.replace(str(tmp_path), str(tmp_path / "later"))) as restored:
        restored.restore(tmp_path / "file")

        assert (restored.status().format, found(restored, "otters")) == (len(schema.MIGRATIONS), ["kept"])
        assert [key.name for key in restored.key.list()] == ["migrated"]
    assert (tmp_path / "file").read_bytes() == written


def test_a_backup_from_a_newer_release_is_refused_and_changes_nothing(any_book, tmp_path, monkeypatch):
    any_book.add([Document(id="kept", text="Otters.")], vectors=False)
    with monkeypatch.context() as later, Book(tmp_path / "later") as newer:
        later.setattr(schema, "MIGRATIONS", [*schema.MIGRATIONS, "ALTER TABLE api_keys ADD COLUMN note {text}"])
        newer.backup(tmp_path / "file")
    written = (tmp_path / "file").read_bytes()

    with pytest.raises(OpenbookError, match=r"The backup at .* newer openbook.* Upgrade openbook") as raised:
        any_book.restore(tmp_path / "file", force=True)

    assert raised.value.code == "newer_format"
    assert (found(any_book, "otters"), (tmp_path / "file").read_bytes()) == (["kept"], written)


def test_a_mistyped_backup_is_named_as_missing_and_makes_no_book(tmp_path):
    with Book(tmp_path / "new") as book, pytest.raises(UsageError, match="There is no file"):
        book.restore(tmp_path / "typo")
    assert list(tmp_path.iterdir()) == []
