import queue
import shutil
import threading
import time
from contextlib import closing

import pytest
from support import codes, found, listed, write
from word_embedder import WordEmbedder

from openbook import Book, Document


def eventually(check):
    deadline = time.monotonic() + 30
    while not check():
        assert time.monotonic() < deadline, "the watch never caught up"
        time.sleep(0.05)


@pytest.fixture
def watch(book):
    """Start watching in a thread, and return the queue of reports after the first."""
    stop, reports, threads = threading.Event(), queue.Queue(), []

    def start(**options):
        events = book.watch(stop=stop, vectors=False, **options)
        threads.append(threading.Thread(target=lambda: [reports.put(report) for report in events]))
        threads[0].start()
        reports.get(timeout=30)
        return reports

    yield start
    stop.set()
    threads[0].join()


@pytest.fixture
def docs(book, tmp_path):
    folder = write(tmp_path / "docs", {"a.md": "Apples.", "sub/b.md": "Bananas.", ".gitignore": "*.log\n"})
    book.add(folder, vectors=False)
    return folder


def test_edits_renames_and_deletions_are_followed(book, docs, watch):
    watch()

    write(docs, {"a.md": "Apricots.", "new/c.md": "Cherries.", "noise.log": "Noise."})
    eventually(lambda: found(book, "apricots cherries") and len(found(book, "apricots cherries")) == 2)
    (docs / "sub").rename(docs / "moved")
    eventually(lambda: found(book, "bananas") == ["docs/moved/b.md"])
    (docs / "a.md").unlink()
    eventually(lambda: listed(book) == ["docs/moved/b.md", "docs/new/c.md"])


@pytest.mark.parametrize("single_file", [False, True])
def test_an_editors_save_by_rename_is_one_new_version(book, tmp_path, watch, single_file):
    folder = write(tmp_path / "docs", {"a.md": "Version 1."})
    book.add(folder / "a.md" if single_file else folder, vectors=False)
    [name] = listed(book)
    watch()

    for number in (2, 3):
        write(folder, {".a.md.swp": f"Version {number}."})
        (folder / ".a.md.swp").replace(folder / "a.md")
        eventually(lambda number=number: book.show(name).text == f"Version {number}.")

    assert [version.version for version in book.show(name).versions] == [1, 2, 3]


def test_a_folder_that_goes_away_deletes_nothing_and_is_followed_when_it_is_back(book, docs, watch):
    reports = watch()

    docs.rename(docs.with_name("away"))
    assert codes(reports.get(timeout=30).failed) == ["source_missing"]
    assert book.list().total == 2

    shutil.copytree(docs.with_name("away"), docs)
    write(docs, {"a.md": "Avocados."})
    eventually(lambda: found(book, "avocados"))


def test_a_source_added_meanwhile_is_watched_too(book, docs, tmp_path, watch):
    watch()
    other = write(tmp_path / "other", {"x.md": "Old."})
    book.add(other, vectors=False)

    write(other, {"x.md": "Quinces."})
    eventually(lambda: found(book, "quinces"))


def test_a_source_that_cannot_notify_is_polled(book, watch):
    class Service:
        name, text = "service", "Before."

        def list(self, state):
            yield Document(id="page", text=self.text)

    service = Service()
    book.add(service, vectors=False)
    watch(every=1)

    service.text = "Afterwards."
    eventually(lambda: found(book, "afterwards"))


def test_an_edit_does_not_wait_for_a_backlog_of_embedding(tmp_path):
    class Stuck(WordEmbedder):
        def embed(self, texts, *, query=False):
            released.wait()
            return super().embed(texts)

    released, docs = threading.Event(), write(tmp_path / "docs", {"a.md": "Apples."})
    with Book(tmp_path / "book", embedder=Stuck()) as book:
        book.add(docs, vectors=False)
        with closing(book.watch()) as reports:
            try:
                next(reports)
                write(docs, {"a.md": "Apricots."})
                assert next(reports).updated == 1
            finally:
                released.set()
            while book.status().unembedded:
                assert next(reports).embedded
