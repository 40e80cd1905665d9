import sys
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import pytest

sys.path.insert(0, str(Path(__file__).parent))

from served import serving
from server_support import DOCUMENTS, client
from word_embedder import WordEmbedder

from openbook import Book


@pytest.fixture(scope="session")
def team(tmp_path_factory):
    """A served book with real models and three keys. `admin`, `staff`, `guest` and `nobody` are its clients."""
    folder = tmp_path_factory.mktemp("team") / "book"
    with ExitStack() as stack:
        book = stack.enter_context(Book(folder))
        book.add(DOCUMENTS)
        keys = {
            "admin": book.key.add("admin", admin=True).key,
            "staff": book.key.add("staff", ["staff"]).key,
            "guest": book.key.add("guest").key,
            "nobody": None,
        }
        url = stack.enter_context(serving(book))
        clients = {name: stack.enter_context(client(url, key)) for name, key in keys.items()}
        yield SimpleNamespace(book=book, folder=folder, url=url, keys=keys, **clients)


@pytest.fixture
def small_book(tmp_path):
    """Makes a book of the same documents that loads no embedder or reranker. It takes `Book`'s options."""
    with ExitStack() as stack:

        def make(documents=DOCUMENTS, **options):
            book = stack.enter_context(Book(tmp_path / "book", **{"embedder": WordEmbedder(), **options}))
            book.config("reranker", "none")
            book.add(documents)
            return book

        yield make
