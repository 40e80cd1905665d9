"""Conversations are their user's own, and hold nothing that the user may no longer read."""

from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from fixed_replies import refuse_with
from served import serving
from server_support import DOCUMENTS, PUBLIC, REFUNDS, STAFF, SayingLLM, calling, client, refusal
from word_embedder import WordEmbedder

from openbook import Book, Document, OpenbookError, _limits
from openbook._backstage import Backstage

BONUS, RETURNS = "When is the bonus paid?", "How long do refunds take?"


def ask(http, question, conversation="c", **more):
    reply = http.post("/v1/ask", json={"question": question, "conversation": conversation, **more})
    assert reply.status_code == 200, reply.text
    return reply.json()


def turns(http, conversation="c"):
    return http.get("/v1/conversation", params={"id": conversation}).json()["turns"]


def titles(http, search=""):
    return [one["title"] for one in http.get("/v1/conversations", params={"search": search}).json()["conversations"]]


@pytest.fixture
def office(location):
    """Two servers on one book. Ann calls both, as `ann` and `ann_elsewhere`."""
    with ExitStack() as stack:
        book, other = (stack.enter_context(Book(location, embedder=WordEmbedder())) for _ in range(2))
        book.config("reranker", "none")
        book.add(DOCUMENTS)
        ann, bob = (book.key.add(name, ["staff"]).key for name in ("ann", "bob"))
        here, there = (stack.enter_context(serving(one)) for one in (book, other))
        admin = book.key.add("admin", admin=True).key
        callers = {"ann": (here, ann), "ann_elsewhere": (there, ann), "bob": (here, bob), "admin": (here, admin)}
        yield SimpleNamespace(book=book, **{name: stack.enter_context(client(*one)) for name, one in callers.items()})


def test_a_conversation_goes_on_from_either_server_and_is_only_its_users(office, histories):
    first = ask(office.ann, BONUS, where={"team": "hr"})
    second = ask(office.ann_elsewhere, RETURNS)
    vote = {"trace": first["trace"], "verdict": "down"}
    office.ann.post("/v1/feedback", json=vote | {"comment": "It is April."})
    office.ann_elsewhere.post("/v1/feedback", json=vote)

    for other in (office.bob, office.admin):
        assert titles(other) == titles(other, "bonus") == []
        assert refusal(other.get("/v1/conversation?id=c")) == (404, "not_found")
        assert refusal(other.post("/v1/conversation/rename", json={"id": "c", "title": "Mine"})) == (404, "not_found")
        assert refusal(other.post("/v1/conversation/delete", json={"id": "c"})) == (404, "not_found")
        other.post("/v1/feedback", json=vote | {"verdict": "up"})
        ask(other, RETURNS)

    assert histories == [[], [BONUS, first["text"]], [], []]
    kept = turns(office.ann_elsewhere)
    assert [(one["question"], one["answer"]) for one in kept] == [(BONUS, first), (RETURNS, second)]
    assert (kept[0]["where"], kept[0]["verdict"], kept[0]["comment"]) == ({"team": "hr"}, "down", "It is April.")

    ask(office.ann, RETURNS, "d")
    office.ann.post("/v1/conversation/rename", json={"id": "c", "title": "Straße 100%"})
    assert titles(office.ann_elsewhere) == [RETURNS, "Straße 100%"]
    assert [titles(office.ann, words) for words in ("MARCH bonus", "strasse", "%", "_")] == [["Straße 100%"]] * 3 + [[]]
    office.ann_elsewhere.post("/v1/conversation/delete", json={"id": "c"})
    assert titles(office.ann) == [RETURNS]


def test_a_turn_is_hidden_everywhere_while_its_user_may_not_read_what_it_cites(office, histories):
    ask(office.ann, BONUS)
    ask(office.ann, RETURNS)
    ask(office.ann, BONUS, "only")
    office.ann.post("/v1/conversation/rename", json={"id": "c", "title": "Bonus in March"})

    office.book.allow(STAFF, ["board"])

    assert [one["hidden"] for one in turns(office.ann_elsewhere)] == [True, False]
    shown = "".join(office.ann.get(path).text for path in ("/v1/conversation?id=c", "/v1/conversations"))
    assert "march" not in shown.lower() and "bonus" not in shown.lower()
    assert (titles(office.ann), titles(office.ann, "march"), titles(office.ann, "bonus")) == ([None, RETURNS], [], [])
    ask(office.ann, "And gift cards?")
    assert histories[-1][0] == RETURNS and len(histories[-1]) == 2

    office.book.allow(STAFF, ["staff"])
    assert titles(office.ann, "march") == ["Bonus in March", BONUS]


def test_erasure_and_deletion_reach_the_files_and_outlast_a_restore(office, tmp_path):
    ask(office.ann, BONUS)
    ask(office.ann, RETURNS)
    ask(office.ann, "Do gift cards become store credit?", "regretted")
    office.ann.post("/v1/conversation/rename", json={"id": "c", "title": "It is paid in March"})
    office.book.backup(tmp_path / "before")

    office.ann.post("/v1/conversation/delete", json={"id": "regretted"})
    office.book.remove(STAFF, erase=True)

    for name in ("erased", "restored"):
        office.book.backup(tmp_path / name)
        files = [tmp_path / name, *(tmp_path / "book").glob("catalog*")]
        assert [file for file in files if b"paid in march" in file.read_bytes().lower()] == []
        assert [one["hidden"] for one in turns(office.ann)] == [True, False]
        assert titles(office.ann) == [RETURNS]
        office.book.restore(tmp_path / "before", force=True)


def test_a_removed_keys_conversations_go_with_it_and_no_restore_brings_them_back(office, tmp_path):
    def questions():
        with Backstage(office.book).store.reading() as db:
            return db.rows("SELECT question FROM conversations c LEFT JOIN turns t ON t.conversation = c.id")

    ask(office.ann, BONUS)
    ask(office.bob, RETURNS)
    office.book.backup(tmp_path / "before")

    office.book.key.remove("ann")
    assert questions() == [(RETURNS,)]
    office.book.restore(tmp_path / "before", force=True)
    assert questions() == [(RETURNS,)]
    assert titles(office.bob) == [RETURNS]


def test_a_turn_says_when_its_source_has_changed_and_goes_when_that_version_is_pruned(small_book, tmp_path):
    book = small_book()
    book.config("traces.keep", 0)
    with calling(book) as http:
        ask(http, RETURNS)
        assert not turns(http)[0]["outdated"]
        book.add([Document(id=PUBLIC, text="Refunds take two days.")])
        assert turns(http)[0]["outdated"]

        book.prune("2999-01-01")
        book.backup(tmp_path / "pruned")

        assert turns(http)[0]["hidden"]
        assert REFUNDS.lower().encode() not in (tmp_path / "pruned").read_bytes().lower()


def test_nearest_passages_and_the_uncited_rows_of_a_query_count_as_cited(small_book, monkeypatch):
    claims = [Document(id=f"claims/{n}", text=f"Claim {n}", metadata={"status": "open"}) for n in range(10, 22)]
    book = small_book([*DOCUMENTS, *claims])
    with serving(book) as url, client(url, book.key.add("ann", ["staff"]).key) as http:
        counted = ask(http, "How many claims have the status open?")
        assert "12" in counted["text"] and "claims/21" not in [one["document"] for one in counted["citations"]]
        refuse_with(monkeypatch, STAFF)
        ask(http, "Who?")

        book.allow("claims/21", ["board"])
        assert [one["hidden"] for one in turns(http)] == [True, False]
        book.remove(STAFF)
        assert [one["hidden"] for one in turns(http)] == [True, True]


def test_what_an_llm_repeats_from_the_history_is_hidden_and_erased_with_its_source(small_book):
    llm = SayingLLM("The bonus is paid in March [1].")
    book = small_book(llm=llm)
    with serving(book) as url, client(url, book.key.add("ann", ["staff"]).key) as http:
        ask(http, BONUS, where={"team": "hr"})
        llm.pieces = (f"{REFUNDS[:-1]} [1]. As I said, the bonus is paid in March.",)
        assert "March" in ask(http, RETURNS, where={"team": "shop"})["text"]

        book.allow(STAFF, ["board"])
        assert [one["hidden"] for one in turns(http)] == [True, True]
        book.remove(STAFF, erase=True)
        with book._wiring.store.reading() as db:
            assert db.rows("SELECT question, words, body FROM turns") == [(None, None, None)] * 2


def test_a_failed_question_is_kept_and_asked_again_in_its_place(small_book, histories):
    llm = SayingLLM(f"{REFUNDS[:-1]} [1].")
    with calling(small_book(llm=llm)) as http:
        first, working = ask(http, RETURNS), llm.pieces
        llm.pieces = (OpenbookError("It is down.", code="llm_unavailable"),)
        assert http.post("/v1/ask", json={"question": "And gift cards?", "conversation": "c"}).status_code == 503
        llm.pieces = working
        ask(http, BONUS)
        assert [(one["turn"], bool(one["answer"])) for one in turns(http)] == [(1, True), (2, False), (3, True)]

        ask(http, "And gift cards?", turn=2)

        assert histories[-2:] == [[RETURNS, first["text"]]] * 2
        assert [(one["turn"], bool(one["answer"])) for one in turns(http)] == [(1, True), (2, True), (3, True)]


def test_the_limits_hold_and_are_told(small_book, monkeypatch):
    for name, limit in {"CONVERSATIONS": 2, "TURNS": 2}.items():
        monkeypatch.setattr(_limits, name, limit)
    with calling(small_book()) as http:
        for conversation in "abac":
            ask(http, RETURNS, conversation)
        assert [one["id"] for one in http.get("/v1/conversations").json()["conversations"]] == ["c", "a"]
        assert refusal(http.post("/v1/ask", json={"question": BONUS, "conversation": "a"})) == (413, "too_large")
        assert refusal(http.post("/v1/ask", json={"question": BONUS, "conversation": "a/b"})) == (400, "bad_argument")

        monkeypatch.setattr(_limits, "TURN_BYTES", 100)
        assert [one["code"] for one in ask(http, BONUS)["warnings"]] == ["answer_not_kept"]
        assert (turns(http)[-1]["question"], turns(http)[-1]["answer"]) == (BONUS, None)


def test_a_book_that_cannot_be_written_still_answers_and_says_so(small_book):
    book = small_book()
    with calling(book) as http, pytest.MonkeyPatch.context() as patch:
        patch.setattr("openbook._conversations._PATIENCE_SECONDS", 0.05)
        with book._wiring.store.writing():
            answer = ask(http, RETURNS)
        assert REFUNDS in answer["text"]
        assert [one["code"] for one in answer["warnings"]] == ["turn_not_kept"]


def test_a_blank_or_overlong_field_is_named_in_plain_words(small_book):
    cases = [
        ("/v1/ask", {"question": ""}, "The field “question” is empty. Fill it in."),
        ("/v1/ask", {}, "The field “question” is missing. Fill it in."),
        ("/v1/ask", {"question": "a", "k": 5000}, "The field “k” must be at most 1,000."),
        ("/v1/ask", {"question": "a", "k": 1.5}, "The field “k” must be a whole number."),
        ("/v1/ask", {"question": 7}, "The field “question” must be a text."),
        ("/v1/feedback", {"trace": "t", "verdict": "so-so"}, "The field “verdict” must be 'up' or 'down'."),
        ("/v1/conversation/rename", {"id": "c", "title": "  "}, "The title is empty. Give it some words."),
        (
            "/v1/feedback",
            {"trace": "t", "verdict": "up", "comment": "x" * 10_001},
            "The field “comment” holds at most 10,000 characters. Shorten it.",
        ),
    ]
    with calling(small_book()) as http:
        assert [http.post(path, json=body).json()["error"]["message"] for path, body, _ in cases] == [
            message for *_, message in cases
        ]
