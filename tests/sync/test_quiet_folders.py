"""A folder that was found unchanged is passed over, and no change can hide in it."""

import os

import pytest
from word_embedder import WordEmbedder

from openbook import Book
from openbook._ingest.comparing import Comparison

FILES = ("top.txt", "a/one.txt", "a/two.txt", "a/deep/three.txt", "b.d/fünf.txt")


@pytest.fixture
def docs(tmp_path):
    for number, name in enumerate(FILES):
        (file := tmp_path / "docs" / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"word{number} " * 5)
    (tmp_path / "docs" / ".gitignore").write_text("nothing\n")
    return tmp_path / "docs"


@pytest.fixture
def compared(monkeypatch):
    keys, take = [], Comparison._take
    monkeypatch.setattr(Comparison, "_take", lambda self, listed: keys.append(listed.id) or take(self, listed))
    return keys


@pytest.fixture
def quiet(location, docs, compared):
    with Book(location, embedder=WordEmbedder()) as book:
        book.add(docs)
        book.sync()
        compared.clear()
        yield book


def counts(report):
    return report.added, report.updated, report.removed, report.unchanged


def test_only_a_changed_folder_is_compared(quiet, docs, compared):
    assert (counts(quiet.sync()), compared) == ((0, 0, 0, 5), [])
    before = (file := docs / "a/one.txt").stat()
    file.write_text("other " * 5)
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert (counts(quiet.sync()), compared) == ((0, 1, 0, 4), ["a/one.txt", "a/two.txt"])


def test_what_goes_and_comes_beside_quiet_folders_is_noticed(quiet, docs):
    (docs / "a/deep/three.txt").unlink()
    (docs / "a/deep").rmdir()
    assert counts(quiet.sync()) == (0, 0, 1, 4)
    (docs / "a/two.txt").unlink()
    (docs / "c").mkdir()
    (docs / "c/new.txt").write_text("Something else entirely.")
    assert counts(quiet.sync()) == (1, 0, 1, 3)


def test_a_rule_from_above_reaches_a_quiet_folder(quiet, docs):
    (docs / ".gitignore").write_text("three.txt\n")
    assert counts(quiet.sync()) == (0, 0, 1, 4)
    assert counts(quiet.add(docs, exclude=["two.txt"])) == (0, 0, 1, 3)
    assert counts(quiet.add(docs, metadata={"team": "hr"})) == (0, 3, 0, 0)


def test_a_removed_file_is_still_reported(quiet):
    quiet.remove("docs/a/one.txt")
    for _ in range(3):
        assert [problem.code for problem in quiet.sync().skipped] == ["removed"]


def test_a_file_that_an_interrupted_sync_stored_is_removed(quiet, docs, monkeypatch):
    (docs / "a/brief.txt").write_text("Here for a moment.")
    with monkeypatch.context() as patch:
        patch.setattr(Comparison, "_conclude", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            quiet.sync()
    (docs / "a/brief.txt").unlink()  # The folder now lists just what it did when it was quiet.
    assert counts(quiet.sync()) == (0, 0, 1, 5)
