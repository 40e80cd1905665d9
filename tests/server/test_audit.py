"""The owner can prove who saw what."""

import csv
import io

import pytest
from server_support import bearer, calling, refusal
from support import write

from openbook import Book, Document, OpenbookError
from openbook._backstage import Backstage
from openbook._catalog import audit
from openbook._scope import DAY

PAY = "Ada's bonus is 91000 crowns."


def told(book, **filters):
    return [(event.who, event.action, *event.documents) for event in book.audit(**filters).events]


def test_every_read_and_change_is_logged_by_name_with_ids_and_no_text(location):
    with Book(location) as book:
        book.config("traces.keep", 0)
        ann, boss = (bearer(book.key.add(name, ["hr"], admin=name == "boss").key) for name in ("ann", "boss"))
        with calling(book) as http:
            http.post("/v1/upload", params={"id": "hr/pay.md", "allow": "hr"}, content=PAY, headers=boss)
            http.post("/v1/search", json={"question": "bonus"}, headers=ann)
            http.post("/v1/ask", json={"question": "What is Ada's bonus?"}, headers=ann)
            http.get("/v1/document", params={"id": "hr/pay.md"}, headers=ann)
            http.post("/v1/remove", json={"name": "hr/pay.md", "erase": True}, headers=boss)

            events = http.get("/v1/audit", params={"document": "hr/"}, headers=boss).json()["events"]
            exported = http.get("/v1/audit", params={"format": "csv"}, headers=boss).text
            assert refusal(http.get("/v1/audit", headers=ann)) == (403, "forbidden")

        steps = [("boss", "add"), ("ann", "search"), ("ann", "ask"), ("ann", "show"), ("boss", "erase")]
        assert [(one["who"], one["action"], one["documents"]) for one in events] == [(*s, ["hr/pay.md"]) for s in steps]
        assert told(book, who="owner") == [("owner", "config"), ("owner", "key add"), ("owner", "key add")]
        assert told(book, since=events[-1]["time"]) == [("boss", "erase", "hr/pay.md")]
        assert len(list(csv.DictReader(io.StringIO(exported)))) == 8
        assert "bonus" not in exported


def test_a_sync_logs_what_it_changed_and_a_reader_who_hangs_up_is_logged(book, tmp_path):
    docs = write(tmp_path / "docs", {"a.md": PAY, "b.md": "Soup."})
    book.add(docs, vectors=False)
    (docs / "b.md").unlink()
    book.sync(vectors=False)
    book.sync(vectors=False)
    events = book.view([], who="bo").stream("What is the bonus?")
    next(events)
    events.close()

    assert told(book, action="sync") == [("owner", "sync", "docs/b.md")]
    assert told(book, who="bo") == [("bo", "ask", "docs/a.md")]


def test_the_export_is_inert_and_a_filter_matches_whole_ids(book, cli, tmp_path):
    book.add([Document(id=name, text="x") for name in ("a_b", "axb", 'ü"\\%')], vectors=False)
    for name in ("a_b", "axb", 'ü"\\%'):
        book.view([], who="=cmd()").show(name)
    book.close()

    for name in ("a_b", 'ü"\\%'):
        rows = cli("audit", "--csv", "--action", "show", "--document", name, "--book", tmp_path / "book").out
        assert [row["who"] for row in csv.DictReader(io.StringIO(rows))] == ["'=cmd()"]


def test_events_age_out_and_turning_the_log_off_is_logged(book):
    with book._wiring.store.writing() as db:
        old = audit.entry("ann", "search")
        audit.insert(db, [old._replace(time=old.time - 40 * DAY)], keep=365)
    assert told(book) == [("ann", "search")]

    book.config("audit.keep", 30)
    book.config("audit.keep", 0)
    book.add([Document(id="a", text="x")], vectors=False)
    book.show("a")

    assert [event.detail for event in book.audit().events] == ["audit.keep = 30", "audit.keep = 0"]


def test_only_the_asker_votes_and_a_repeated_vote_keeps_its_comment(book):
    book.add([Document(id="a", text="Soup.")], vectors=False)
    ann, bo = (book.view(["staff"], who=name) for name in ("ann", "bo"))
    trace = ann.search("soup", mode="keyword", rerank=False).trace
    ann.feedback(trace, "down", "Which soup?")

    for other in (bo, Backstage(book).acting_as("admin")):
        with pytest.raises(OpenbookError, match="no trace"):
            other.feedback(trace, "up")
    ann.feedback(trace, "down")

    stored = book.trace(trace)
    assert (stored.who, stored.verdict, stored.comment) == ("ann", "down", "Which soup?")
