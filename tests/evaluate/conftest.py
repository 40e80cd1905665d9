import pytest
from evaluate.measured import Counting, library

from openbook import Book


@pytest.fixture
def embedder():
    return Counting()


@pytest.fixture
def quick(tmp_path, embedder):
    """A book whose search runs no model, for tests of arithmetic and bookkeeping."""
    with Book(tmp_path / "quick", embedder=embedder) as book:
        book.config("reranker", "none")
        yield book


@pytest.fixture
def stocked(quick):
    """The quick book with 24 documents, and a golden question for each."""
    documents, golden = library()
    quick.add(documents)
    return quick, golden
