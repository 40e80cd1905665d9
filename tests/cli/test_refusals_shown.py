"""A refusal's nearest passages, and a greeting, on the command line."""

import io
import json

import pytest
from fixed_replies import NEAR_MISS, NORWAY, REASON, refuse_with

from openbook import Document, View


@pytest.fixture(scope="module")
def at_book(handbook):
    return ("--book", handbook.status().location)


def test_a_refusal_says_why_and_then_shows_the_nearest_passages(cli, handbook, at_book):
    done = cli("ask", NEAR_MISS, *at_book)
    said, passages = done.out.split("\n\nNearest passages (not an answer):\n\n")

    assert done.status == 3
    assert said == f"No answer: {handbook.ask(NEAR_MISS).text}"
    assert passages.startswith("1.  handbook/shop/shipping.md, Shipping")
    assert NORWAY in passages
    assert "[1]" not in passages


def test_json_and_batches_hold_them_for_a_refusal_only(cli, handbook, at_book, tmp_path):
    questions = (NEAR_MISS, "How much does shipping to Norway cost?")
    (tmp_path / "batch").write_text("\n".join(json.dumps({"question": one}) for one in questions))

    refused, answered = map(json.loads, cli("ask", "--batch", tmp_path / "batch", *at_book).out.splitlines())

    assert refused["nearest"] == cli("ask", NEAR_MISS, *at_book, "--json").json["nearest"]
    best = refused["nearest"][0]
    assert NORWAY in best["quote"] == handbook.show(best["document"]).text[best["start"] : best["end"]]
    assert answered["nearest"] == []


def test_chat_shows_them_and_keeps_them_out_of_the_history(cli, at_book, monkeypatch):
    histories, stream = [], View.stream

    def spy(view, question, **options):
        histories.append(options["history"])
        return stream(view, question, **options)

    monkeypatch.setattr(View, "stream", spy)
    monkeypatch.setattr("sys.stdin", io.StringIO(f"{NEAR_MISS}\nWhen is the gym open?\n"))

    assert NORWAY in cli("chat", *at_book).out
    assert [turn["role"] for turn in histories[1]] == ["user", "assistant"]
    assert NORWAY not in json.dumps(histories)


def test_a_passage_is_plain_text_and_sends_no_escape_codes(cli, book, tmp_path, monkeypatch):
    codes = "\x1b]0;owned\x07\x9b31m\u202e"
    book.add([Document(id=f"a{codes}", text=f"**Otters** &#x202e; {codes}\n\n```\n{codes}\n```")], vectors=False)
    refuse_with(monkeypatch, f"a{codes}", section=codes)

    shown = cli("ask", "Who?", "--book", tmp_path / "book").out

    assert shown.count("owned") == 4
    assert "    Otters " in shown
    assert not set(shown) & set("\x1b\x07\x9b\u202e")


def test_with_nothing_near_there_is_no_heading(cli, at_book, monkeypatch):
    refuse_with(monkeypatch)
    assert cli("ask", "Who?", *at_book).out == f"No answer: {REASON}\n"


def test_a_greeting_is_only_its_words_and_its_trace_claims_no_confidence(cli, book, tmp_path):
    book.add([Document(id="a", text="Otters.")], vectors=False)

    done = cli("ask", "hi", "--book", tmp_path / "book")

    assert (done.status, done.out) == (0, book.ask("hi").text + "\n")
    assert "Answered:" in cli("trace", "--book", tmp_path / "book").out
    assert (book.trace().confidence, book.report().counts["unsure"]) == (None, 0)
