"""`traces`, and what a trace looks up when it is opened."""

import time
from datetime import UTC, datetime

import pytest
from evaluate.measured import Counting, Saying
from scripted_server import Reply, scripted_server

from openbook import Book, Document, OpenbookError, UsageError

REFUNDS = Document(id="refunds.md", text="Refunds take five business days.")
GYM = Document(id="gym.md", text="The gym opens at six.")
QUESTION = "How long do refunds take?"


@pytest.fixture
def llm():
    return Saying(REFUNDS.text)


@pytest.fixture
def book(location, llm):
    with Book(location, embedder=Counting(), llm=llm) as book:
        book.config("reranker", "none")
        book.add([REFUNDS, GYM])
        yield book


def turn(question, answer):
    return [{"role": "user", "content": question}, {"role": "assistant", "content": answer.text.replace(" [1]", "")}]


def test_filters_hold_together_and_before_the_page_is_cut(book, llm):
    ada = book.view([], who="ada")
    first = ada.ask("Do Refunds für Ärzte take 100% longer?").trace
    ada.feedback(first, "down")
    llm.reply = "I don't know."
    refused = ada.ask(QUESTION).trace
    later = datetime.now(UTC)
    searches = [book.search(f"gym {number}").trace for number in range(3)]

    def found(*words, **filters):
        listed = book.traces(*words, **filters)
        return [one.id for one in listed.traces], listed.total

    assert found("ärzte  REFUND", limit=1) == found("%") == found(verdict="down", who="ada") == ([first], 1)
    assert found(outcome="refused") == found(who="ada", verdict="none") == ([refused], 1)
    assert found(since=later, limit=2, offset=2) == (searches[:1], 3)
    assert found("_") == found("gym", who="ada") == ([], 0)
    assert book.traces(who="nobody").askers == ("ada", "owner")
    with pytest.raises(UsageError, match="one of answered"):
        book.traces(outcome="refusd")


def test_earlier_turns_are_those_of_the_same_conversation_though_one_key_holds_several(book, llm):
    bot, more = book.view([], who="bot"), "And on Fridays?"
    refunds = bot.ask(QUESTION)
    second = bot.ask(more, history=turn(QUESTION, refunds))
    bot.ask(more, history=turn("When does the gym open?", bot.ask("When does the gym open?")))
    book.view([], who="eve").ask(QUESTION)
    llm.reply = "I don't know."
    bot.ask(QUESTION)
    history = turn(QUESTION, refunds) + turn(more, second)

    earlier = book.trace(bot.ask("Why?", history=history).trace).earlier
    shortened = book.trace(bot.ask("Why?", history=turn("Asked elsewhere", second) + history[:2]).trace).earlier

    assert [(one.number, one.trace, one.question) for one in earlier] == [
        (1, refunds.trace, QUESTION),
        (2, second.trace, more),
    ]
    assert shortened[0].trace is shortened[0].question is None


def test_erasing_and_pruning_reach_the_words_that_a_trace_shows(book):
    asked = book.ask(QUESTION)
    follow_up = book.search("gym", mode="keyword", history=turn(QUESTION, asked)).trace
    assert book.trace(follow_up).stages[0].candidates[0].text == GYM.text
    assert GYM.id in book.audit(action="trace").events[-1].documents

    book.remove(REFUNDS.id, erase=True)
    book.remove(GYM.id)
    book.prune(before=datetime.now(UTC))
    book.add([Document(id=GYM.id, text="Another text.")])

    shown = book.trace(follow_up)
    assert shown.stages[0].candidates[0].text is None
    assert [(one.trace, one.question) for one in shown.earlier] == [(None, None)]


def test_a_call_that_times_out_is_a_failure_with_its_time(quick, tmp_path, embedder):
    def late(request):
        time.sleep(1.5)
        return Reply({})

    quick.add([REFUNDS])
    quick.config("llm.timeout", 1)
    with Book(tmp_path / "quick", embedder=embedder, llm=Saying(REFUNDS.text)) as book:
        book.ask(QUESTION)
    with scripted_server(late) as server:
        quick.config("llm.base_url", server.url)
        quick.config("llm", "openai/m")
        with pytest.raises(OpenbookError) as raised:
            quick.ask(QUESTION)

    trace, report = quick.trace(), quick.report()
    [failed] = [stage for stage in trace.stages if stage.error]
    assert (trace.outcome, trace.error, failed.name, failed.error) == (
        "failed",
        raised.value.code,
        "draft",
        trace.error,
    )
    assert failed.seconds >= 1
    assert [report.counts[name] for name in ("asks", "answered", "failed")] == [2, 1, 1]
    assert report.costs["generation"] == 0.002
    assert [warning.code for warning in report.warnings] == ["cost_incomplete"]


def test_a_stage_shows_its_failure_whether_or_not_the_question_got_past_it(stocked, embedder, monkeypatch):
    def down(*_, **__):
        raise OpenbookError("It is down.", code="embedder_failed")

    def ending():
        trace = book.trace()
        return trace.outcome, [(stage.name, stage.error) for stage in trace.stages if stage.error]

    book, _ = stocked
    monkeypatch.setattr(embedder, "embed", down)
    book.search("rope")
    assert ending() == ("searched", [("vector", "embedder_failed")])

    monkeypatch.setattr(embedder, "embed", lambda *_, **__: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        book.search("helmet")
    assert ending() == ("failed", [("vector", "internal")])


def test_the_command_lists_them(stocked, cli, tmp_path):
    book, _ = stocked
    book.feedback(trace := book.search("rope \x1b[2J").trace, "down")
    book.search("rope")

    shown = cli("traces", "ROPE", "--verdict", "down", "--book", tmp_path / "quick").out

    assert trace in shown
    assert "1 of 1 question." in shown
    assert "\x1b" not in shown
