import pytest
from reader.reader_books import OFFICE, book_of


@pytest.fixture(scope="session")
def office(tmp_path_factory):
    """Tests only read it."""
    with book_of(OFFICE, tmp_path_factory.mktemp("office")) as book:
        yield book
