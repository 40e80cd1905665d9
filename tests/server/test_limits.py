"""Too much gets a quick refusal, and a caller who leaves costs nothing more."""

import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from served import serving
from server_support import REFUNDS, EndlessLLM, bearer, calling, client, ids, metric, raw_request, refusal, until
from support import write
from word_embedder import WordEmbedder

from openbook import Book, Document, _limits

QUESTION = {"question": "How long do refunds take?"}
CHAT = {"messages": [{"role": "user", "content": QUESTION["question"]}]}
TOOL = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "ask", "arguments": QUESTION}}


class HeldEmbedder(WordEmbedder):
    """Once `go` is cleared, each call waits for it."""

    def __init__(self):
        super().__init__()
        self.go, self.calls = threading.Event(), []
        self.go.set()

    def embed(self, texts, *, query=False):
        self.calls.append(texts)
        self.go.wait(30)
        return super().embed(texts, query=query)


def in_flight(http, **headers):
    return metric(http, "openbook_requests_in_flight", **headers) - 1


def test_a_body_past_the_limit_is_refused_before_it_is_read(book):
    with calling(book) as http:
        for path, limit in (("/v1/ask", _limits.REQUEST_BYTES), ("/v1/upload?id=a", _limits.UPLOAD_BYTES)):
            with raw_request(http, path, length=limit + 1) as connection:
                assert connection.recv(100).startswith(b"HTTP/1.1 413")
        unannounced = (b" " * _limits.MIB for _ in range(5))
        assert refusal(http.post("/v1/search", content=unannounced)) == (413, "too_large")


def test_a_body_that_never_comes_gives_up_its_place(book, monkeypatch):
    monkeypatch.setattr(_limits, "BODY_SECONDS", 0.2)
    with calling(book) as http, raw_request(http, "/v1/ask", b"{", length=100) as connection:
        assert connection.recv(100).startswith(b"HTTP/1.1 408")


def test_overload_is_refused_at_once_and_passes(small_book, monkeypatch):
    monkeypatch.setattr(_limits, "REQUESTS_OF_ONE_CALLER", 2)
    monkeypatch.setattr(_limits, "REQUESTS", 3)
    book = small_book(embedder=(held := HeldEmbedder()))
    greedy, other, late = (bearer(book.key.add(name).key) for name in ("greedy", "other", "late"))
    with calling(book) as http, ThreadPoolExecutor() as pool:

        def hold(key):
            calls = len(held.calls)
            running = pool.submit(http.post, "/v1/ask", json=QUESTION, headers=key)
            until(lambda: len(held.calls) > calls)
            return running

        held.go.clear()
        running = [hold(greedy), hold(greedy)]
        too_many = http.get("/v1/me", headers=greedy)
        running.append(hold(other))
        full = http.get("/v1/me", headers=late)
        assert http.get("/healthz").status_code == 200
        held.go.set()

        assert [refusal(too_many), refusal(full)] == [(429, "too_many_requests"), (503, "overloaded")]
        assert too_many.headers["Retry-After"] == full.headers["Retry-After"] == "2"
        assert [one.result().status_code for one in running] == [200] * 3
        assert http.get("/v1/me", headers=greedy).status_code == 200


def test_uploads_have_a_limit_of_their_own_that_leaves_room_for_questions(small_book, monkeypatch):
    monkeypatch.setattr(_limits, "UPLOADS", 1)
    with calling(small_book()) as http:
        with raw_request(http, "/v1/upload?id=a.md", b"Half", length=100):
            until(lambda: in_flight(http) == 1)
            assert refusal(http.post("/v1/upload?id=b.md", content=b"Tea.")) == (503, "overloaded")
            assert http.post("/v1/search", json=QUESTION).status_code == 200
        until(lambda: in_flight(http) == 0)
        assert http.post("/v1/upload?id=b.md", content=b"Tea.").json()["added"] == 1
        assert http.get("/v1/document?id=a.md").status_code == 404


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/v1/ask", QUESTION),
        ("/v1/ask", QUESTION | {"stream": True}),
        ("/v1/chat/completions", CHAT),
        ("/v1/chat/completions", CHAT | {"stream": True}),
        ("/mcp", TOOL),
    ],
)
def test_hanging_up_stops_an_llm_that_has_finished_no_sentence(small_book, path, body):
    llm, accept = EndlessLLM(), "Accept: application/json, text/event-stream\r\n"
    with calling(small_book(llm=llm)) as http:
        with raw_request(http, path, json.dumps(body).encode(), headers=accept):
            assert llm.started.wait(30)
        assert llm.closed.wait(15)
        until(lambda: in_flight(http) == 0)


def test_a_sentence_is_sent_while_the_llm_still_writes(small_book):
    llm = EndlessLLM(f"{REFUNDS} [1] That is ")
    with (
        calling(small_book(llm=llm)) as http,
        http.stream("POST", "/v1/ask", json=QUESTION | {"stream": True}) as reply,
    ):
        lines = reply.iter_lines()
        assert "event: sentence" in lines
        assert REFUNDS in next(lines)


def test_work_that_has_not_started_is_dropped_when_its_caller_hangs_up(small_book):
    book = small_book(embedder=(held := HeldEmbedder()))
    with calling(book) as http:
        held.go.clear()
        searches = [json.dumps({"question": f"refund {n}"}).encode() for n in range(_limits.REQUESTS_OF_ONE_CALLER - 1)]
        connections = [raw_request(http, "/v1/search", body) for body in searches]
        until(lambda: in_flight(http) == len(searches))
        for connection in connections:
            connection.shutdown(socket.SHUT_RDWR)
            connection.close()
        until(lambda: in_flight(http) == 0)
        held.go.set()
        assert http.post("/v1/search", json=QUESTION).status_code == 200
        assert metric(http, "openbook_questions_total") < len(searches)


def test_hanging_up_stops_a_sync_and_the_next_goes_on(small_book):
    book = small_book([], embedder=(held := HeldEmbedder()))
    book.add([Document(id=str(n), text=f"Note {n}.") for n in range(1500)], vectors=False)
    with calling(book) as http:
        held.go.clear()
        calls = len(held.calls)
        with raw_request(http, "/v1/sync", b"{}"):
            until(lambda: len(held.calls) > calls)
        until(lambda: in_flight(http) == 0)
        held.go.set()
        assert 0 < http.post("/v1/sync").json()["embedded"] < 1500
    assert book.status().unembedded == 0


def test_clients_with_different_views_get_only_their_own_hits_during_a_sync(location, tmp_path):
    with Book(location, embedder=WordEmbedder()) as book:
        book.config("reranker", "none")
        for n in range(8):
            book.add(write(tmp_path / f"t{n}", {"a.md": f"The budget of team {n}."}), allow=[f"t{n}"])
        keys = [book.key.add(f"k{n}", [f"t{n}"]).key for n in range(8)]
        with serving(book) as url, ThreadPoolExecutor(8) as pool:
            synced = threading.Event()

            def search(n):
                seen = set()
                with client(url, keys[n]) as http:
                    while not (synced.is_set() and seen):
                        seen.add(tuple(ids(http.post("/v1/search", json={"question": "budget"}).json()["hits"])))
                        synced.wait(0.1)
                return seen

            searching = pool.map(search, range(8))
            try:
                for edition in range(2):
                    for n in range(8):
                        write(tmp_path / f"t{n}", {"a.md": f"The budget of team {n}, edition {edition}{'!' * edition}"})
                    assert book.sync().updated == 8
            finally:
                synced.set()
            assert list(searching) == [{(f"t{n}/a.md",)} for n in range(8)]
