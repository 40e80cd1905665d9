import pytest
from search.search_support import OFFICE, documents

from openbook import Book


@pytest.fixture(scope="session")
def office(tmp_path_factory):
    """A few short pages. Tests only read it."""
    with Book(tmp_path_factory.mktemp("office") / "book") as book:
        book.add(documents(OFFICE))
        yield book
