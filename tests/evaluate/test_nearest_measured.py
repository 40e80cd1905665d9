"""What traces, `why` and `eval` make of a refusal's nearest passages."""

import json
from datetime import UTC, datetime

import pytest
from fixed_replies import NEAR_MISS, NORWAY, refuse_with

from openbook import Document, OpenbookError
from openbook._catalog import traces

SECRET = Document(id="patient.md", text="The patient takes xylozanthine daily.")


def test_a_trace_says_where_they_lie(handbook, cli):
    refusal = handbook.ask(NEAR_MISS)

    stored = handbook.trace(refusal.trace)
    shown = cli("trace", refusal.trace, "--book", handbook.status().location).out

    assert [(one.document, one.version, one.start, one.end) for one in stored.nearest] == [
        (one.document, one.version, one.start, one.end) for one in refusal.nearest
    ]
    assert "shipping.md" in shown.split("Nearest passages:\n")[1].splitlines()[0]


def test_erasure_takes_a_trace_that_touched_the_document_only_as_a_nearest_passage(book, tmp_path, monkeypatch):
    book.add([SECRET, Document(id="other", text="Filler.")], vectors=False)
    refuse_with(monkeypatch, SECRET.id)
    refusal = book.ask("Who takes xylozanthine weekly?")
    assert book.trace(refusal.trace).nearest

    book.remove(SECRET.id, erase=True)

    with pytest.raises(OpenbookError, match="no trace"):
        book.trace(refusal.trace)
    files = [path for path in (tmp_path / "book").rglob("*") if path.is_file()]
    assert [path.name for path in files if b"ylozanth" in path.read_bytes()] == []


def test_a_pruned_version_leaves_no_quote_in_a_trace(book, monkeypatch):
    book.add([SECRET], vectors=False)
    refuse_with(monkeypatch, SECRET.id)
    refusal = book.ask("Who?")
    book.add([Document(id=SECRET.id, text="Cured.")], vectors=False)

    assert book.prune(datetime.now(UTC)) == 1

    assert book.trace(refusal.trace).nearest[0].version == 1
    with book._wiring.store.reading() as db:
        assert "xylozanthine" not in json.dumps(traces.get(db, refusal.trace).body)


def test_why_says_when_the_refusal_shows_the_expected_text(handbook):
    assert "nearest passages" in handbook.why(NEAR_MISS, expect=NORWAY).advice
    assert "nearest passages" not in handbook.why(NEAR_MISS, expect="06:00 to 21:00").advice


def test_a_refusal_that_shows_the_answer_counts_as_right_or_nearest_but_not_as_correct(handbook):
    run = handbook.eval(
        [
            {"id": "right", "question": "How much does shipping to Norway cost?", "answers": ["79 kroner"]},
            {"id": "nearest", "question": NEAR_MISS, "answers": ["79 kroner"]},
            {"id": "neither", "question": NEAR_MISS, "answers": ["900 yen"]},
            {"id": "unanswerable", "question": NEAR_MISS, "answers": []},
        ]
    )

    assert [one.scores.get("right_or_nearest") for one in run.questions] == [1, 1, 0, None]
    assert (run.generation["right_or_nearest"], run.generation["correctness"]) == pytest.approx((2 / 3, 1 / 3))
