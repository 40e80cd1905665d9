from datetime import UTC, datetime, timedelta

import pytest
from support import found, listed

from openbook import Document, OpenbookError, UsageError


@pytest.fixture
def edited(any_book):
    """A book whose one document has two versions, and a moment at which the first was current."""
    any_book.add([Document(id="refunds", text="Refunds take five days.\nAsk the desk.")])
    then = datetime.now(UTC)
    any_book.add([Document(id="refunds", text="Refunds take nine days.\nAsk the desk.")])
    return any_book, then


def test_at_searches_and_answers_as_the_book_stood_then(edited):
    book, then = edited

    for mode in ("keyword", "vector"):
        assert [hit.version for hit in book.search("refunds", mode=mode, at=then).hits] == [1]
        assert [hit.version for hit in book.search("refunds", mode=mode).hits] == [2]
    assert "five days" in book.ask("How long do refunds take?", at=then.isoformat()).text
    assert listed(book, at=then - timedelta(days=1)) == []


def test_a_bare_date_means_the_end_of_that_day(edited):
    book, _ = edited
    assert book.show("refunds", at=datetime.now(UTC).date().isoformat()).version == 2


def test_a_time_that_is_not_iso_is_refused(book):
    with pytest.raises(UsageError, match="ISO 8601"):
        book.list(at="01/02/2024")


def test_an_old_citation_still_opens_even_after_removal(edited):
    book, then = edited
    [citation] = book.ask("How long do refunds take?", at=then).citations
    book.remove("refunds")

    assert book.show(citation.document, citation.version).text[citation.start : citation.end] == citation.quote
    with pytest.raises(OpenbookError, match="no document"):
        book.show("refunds")


def test_show_lists_the_versions_and_what_changed(edited):
    shown = edited[0].show("refunds", diff=1)

    assert [(one.version, one.until is None) for one in shown.versions] == [(1, False), (2, True)]
    assert shown.diff.splitlines()[3:] == ["-Refunds take five days.", "+Refunds take nine days.", " Ask the desk."]


def test_todays_permissions_govern_old_versions(edited):
    book, then = edited
    book.add([Document(id="refunds", text="Refunds take nine days.\nAsk the desk.", allow=["board"])])

    assert found(book.view([]), "five", at=then) == []
    assert found(book.view(["board"]), "five", at=then) == ["refunds"]


def test_pruning_deletes_history_and_never_reuses_a_number(edited):
    book, then = edited
    assert book.prune(then) == 0
    assert book.prune(datetime.now(UTC)) == 1
    book.add([Document(id="refunds", text="Refunds take two days.")])

    assert [one.version for one in book.show("refunds").versions] == [2, 3]
    assert found(book, "refunds", at=then, mode="hybrid") == []
    assert book.status(verify=True).failed == ()
