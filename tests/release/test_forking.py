"""Workers that are forked from a process with an open book, as under `gunicorn --preload`."""

import multiprocessing
import subprocess
import sys
import threading
from contextlib import contextmanager

import pytest
from support import found, listed, write
from word_embedder import WordEmbedder

from openbook import Book, Document, OpenbookError
from openbook._forking import PerProcess

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
FORK = multiprocessing.get_context("fork")


@contextmanager
def worker(work):
    """A function that has `work` run in one forked process. It gives the result, or the code of the error."""
    ours, theirs = FORK.Pipe()

    def serve():
        while True:
            arguments = theirs.recv()
            try:
                theirs.send(work(*arguments))
            except OpenbookError as error:
                theirs.send(error.code)

    def call(*arguments):
        ours.send(arguments)
        assert ours.poll(60), "The worker hangs."
        return ours.recv()

    process = FORK.Process(target=serve)
    process.start()
    try:
        yield call
    finally:
        process.kill()
        process.join()


@pytest.mark.parametrize("own_book", [False, True])
def test_a_worker_obeys_a_change_of_readers_after_its_parent_has_closed_the_book(location, tmp_path, own_book):
    docs = write(tmp_path / "docs", {"pay.md": "Otters are paid in fish."})
    book = Book(location)
    book.add(docs, allow=["staff"], vectors=False)
    assert found(book.view(["staff"]), "otters") == ["docs/pay.md"]
    other = Book(location)

    def seen(name):
        view = (other if own_book else book).view([name])
        return listed(view), found(view, "otters")

    with worker(seen) as call:
        book.close()
        assert call("staff") == (["docs/pay.md"],) * 2
        narrowing = ["add", docs, "--allow", "board", "--no-vectors", "--book", location]
        subprocess.run([sys.executable, "-m", "openbook", *narrowing], check=True, capture_output=True)

        assert (call("staff"), call("board")) == (([], []), (["docs/pay.md"],) * 2)


def test_workers_forked_while_threads_search_all_read_and_write_on_their_own(location):
    with Book(location, embedder=WordEmbedder()) as book:
        book.add([Document(id="first", text="Otters hold hands.")])
        if location.startswith("postgres"):
            book.config("vectors.index", "pgvector")
        stop, results = threading.Event(), []

        def search():
            while not stop.is_set():
                results.append("first" in found(book, "otters hold hands", mode="hybrid"))

        def add(name):
            book.add([Document(id=name, text=f"Otters of {name}.")])
            vectors = found(book, name, mode="vector")
            book.close()
            return name in vectors

        assert found(book, "otters", mode="vector") == ["first"]
        threads = [threading.Thread(target=search) for _ in range(3)]
        for thread in threads:
            thread.start()
        try:
            for name in ("alder", "birch", "cedar"):
                with worker(add) as call:
                    assert call(name) is True
        finally:
            stop.set()
            for thread in threads:
                thread.join()

        assert set(results) == {True}
        assert (listed(book), book.status(verify=True).warnings) == (["alder", "birch", "cedar", "first"], ())


def test_a_process_forked_inside_a_transaction_refuses_the_book_and_leaves_it_whole(book, tmp_path):
    book.add([Document(id="first", text="Otters hold hands.")], vectors=False)
    with book._wiring.store.reading(), worker(lambda: listed(Book(tmp_path / "book"))) as call:
        assert call() == "forked"
    assert listed(book) == ["first"]


def test_a_child_makes_its_own_connection_to_a_service():
    connection = PerProcess(lambda: multiprocessing.current_process().pid)
    ours = connection()
    with worker(connection) as call:
        theirs = call()
    assert isinstance(theirs, int) and theirs != ours == connection()
