import threading
from datetime import UTC, datetime, timedelta

import pytest
from evaluate.measured import Saying

from openbook import Book, Document, OpenbookError

FACT = Document(id="refunds.md", text="Refunds take five business days.")
QUESTION = "How long do refunds take?"


def test_a_trace_holds_each_stage_and_the_report_adds_them_up(location):
    with Book(location, llm=Saying(FACT.text)) as book:
        book.add([FACT, Document(id="gym.md", text="The gym opens at six.")])
        first, _ = book.view(["staff"]).ask(QUESTION), book.ask(QUESTION)
        latest = book.search("gym")

        trace, report = book.trace(first.trace), book.report(storage_price=2)

        assert book.trace().id == latest.trace
    stages = {stage.name: stage for stage in trace.stages}
    assert list(stages) == ["keyword", "vector", "fuse", "rerank", "context", "draft", "check"]
    assert stages["rerank"].candidates[0].document == FACT.id
    assert (stages["draft"].input_tokens, stages["draft"].cost) == (100, 0.002)
    assert (trace.names, trace.answer) == (("everyone", "staff"), first.text)
    assert (report.counts["asks"], report.counts["searches"]) == (2, 1)
    assert (report.latency["keyword"].questions, report.latency["draft"].questions) == (3, 2)
    assert 0 < report.latency["ask"].median <= report.latency["ask"].p95
    assert (report.tokens["input"], report.tokens["output"]) == (200, 20)
    assert report.costs == pytest.approx({"embedding": 0, "storage": report.bytes * 2e-9, "generation": 0.004})


def test_an_unknown_price_is_not_reported_as_free(stocked):
    assert stocked[0].report().costs["embedding"] is None


def test_weak_questions_are_grouped_by_topic(book):
    dental = ["Do we have dental insurance?", "Does the health plan cover dental care?", "Is the dentist covered?"]
    parking = ["Where can I park my car?", "Is there parking at the office?"]
    book.add([FACT])
    for question in (*dental, *parking, dental[0].lower()):
        book.feedback(book.search(question, mode="keyword").trace, "down", "Not there")
    book.feedback(book.search(QUESTION).trace, "up")
    assert book.ask("Who won the football world cup?").refusal

    topics = book.report().topics

    assert [{one.question.lower() for one in topic.questions} for topic in topics] == [
        {question.lower() for question in group} for group in (dental, parking, ["Who won the football world cup?"])
    ]
    assert [topic.times for topic in topics] == [4, 2, 1]
    assert "dental" in topics[0].name
    assert [topic.questions[0].reason for topic in topics] == ["downvoted", "downvoted", "refused"]


def test_since_a_date_includes_that_day(stocked):
    book, _ = stocked
    today = datetime.fromisoformat(book.trace(book.search("rope").trace).started).astimezone(UTC).date()

    assert book.report(since=today.isoformat()).counts["searches"] == 1
    assert book.report(since=today + timedelta(days=1)).counts["searches"] == 0


def test_retention_is_bounded_and_can_be_turned_off(stocked):
    book, _ = stocked
    book.config("traces.keep", 3)
    ids = [book.search(f"rope {n}").trace for n in range(6)]

    assert book.report().counts["searches"] == 3
    assert book.trace(ids[-1]).question == "rope 5"
    with pytest.raises(OpenbookError, match="aged out"):
        book.trace(ids[0])

    book.config("traces.keep", 0)
    book.search("rope")
    assert book.report().counts["searches"] == 0
    with pytest.raises(OpenbookError, match="Tracing is off"):
        book.trace()


def test_a_question_does_not_wait_for_a_writer_and_its_trace_is_kept(stocked):
    book, _ = stocked
    results = []
    with book._wiring.store.writing():
        asker = threading.Thread(target=lambda: results.append(book.search("rope")))
        asker.start()
        asker.join(timeout=30)
        assert results

    assert book.trace(results[0].trace).question == "rope"


def test_a_question_that_ends_in_an_error_leaves_a_trace_but_is_no_gap_in_the_documents(stocked, embedder, tmp_path):
    def down(prompt):
        raise OpenbookError("It is down.", code="llm_unavailable")

    with Book(tmp_path / "quick", embedder=embedder, llm=Saying(down)) as book:
        with pytest.raises(OpenbookError):
            book.ask(stocked[1][0]["question"])
        trace, report = book.trace(), book.report()

    assert [warning.code for warning in trace.warnings] == ["llm_unavailable"]
    assert trace.stages[0].candidates
    assert (report.counts["asks"], report.counts["unsure"], report.topics) == (1, 0, ())


def test_a_fault_in_tracing_fails_nothing(stocked, monkeypatch):
    book, _ = stocked

    def broken(*_):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(threading.Timer, "start", broken)
    monkeypatch.setattr("openbook._recorder.row_of", broken)

    assert book.search("rope").hits
    book.close()


def test_the_commands_show_a_trace_and_take_a_verdict(book, cli, tmp_path):
    book.add([FACT])
    at = ("--book", tmp_path / "book")
    trace = cli("search", "refunds \x1b[2J", *at, "--json").json["trace"]

    assert cli("feedback", trace, "down", "--comment", "Too \x1b[31mslow", *at).status == 0
    assert cli("trace", trace, *at, "--json").json["verdict"] == "down"
    assert cli("feedback", "missing", "up", *at, "--json").json["error"]["code"] == "not_found"
    for command in ("trace", "report"):
        shown = cli(command, *at).out
        assert "keyword" in shown
        assert "slow" in shown
        assert "\x1b" not in shown
