"""Who gets in, and what they then see."""

import asyncio
import socket
from contextlib import closing

import httpx
import pytest
from served import serving
from server_support import BOARD, PUBLIC, STAFF, SayingLLM, bearer, calling, client, events, ids, refusal
from support import write

from openbook import Book, OpenbookError, UsageError
from openbook._catalog import facts
from openbook._catalog.api_keys import GUARDED
from openbook._server import running
from openbook._server.app import create_app
from openbook._server.hosts import Hosts

ANYONE = {"/healthz", "/v1/auth", "/v1/auth/sign-out"}
ANY_KEY = {
    *("/v1/search", "/v1/ask", "/v1/chat/completions", "/v1/models", "/v1/models/{id}", "/v1/feedback", "/v1/me"),
    *("/v1/conversations", "/v1/conversation", "/v1/conversation/rename", "/v1/conversation/delete"),
    *("/v1/documents", "/v1/document", "/v1/document/page", "/v1/document/figure", "/v1/chunk-lab"),
    *("/v1/tables", "/v1/query", "/v1/tree"),
}


def test_every_route_has_the_rights_that_are_promised(team):
    paths = team.nobody.get("/openapi.json").json()["paths"]
    assert {"/metrics", "/v1/upload", "/v1/traces/{id}"} < set(paths) > ANY_KEY
    for path, methods in paths.items():
        for method in methods:
            nobody, staff = (http.request(method, path).status_code for http in (team.nobody, team.staff))
            assert nobody < 300 if path in ANYONE else nobody == 401, path
            assert (staff == 403) == (path not in ANYONE | ANY_KEY), path
    assert refusal(team.nobody.post("/mcp", json={})) == (401, "unauthorized")


@pytest.mark.parametrize(
    ("who", "seen"), [("guest", [PUBLIC]), ("staff", [STAFF, PUBLIC]), ("admin", [BOARD, STAFF, PUBLIC])]
)
def test_a_key_sees_only_its_view(team, who, seen):
    http = getattr(team, who)
    assert ids(http.post("/v1/search", json={"question": "bonus merger refunds"}).json()["hits"]) == seen
    assert ids(http.get("/v1/documents").json()["documents"]) == seen
    assert ("June" in http.post("/v1/ask", json={"question": "When does the merger close?"}).text) == (BOARD in seen)
    assert http.get("/v1/me").json()["admin"] == (who == "admin")


def test_a_hidden_document_looks_like_a_missing_one(team):
    def replies(document):
        lab = team.staff.post("/v1/chunk-lab", json={"document": document, "question": "When?"})
        shown = [team.staff.get(path, params={"id": document}) for path in ("/v1/document", "/v1/document/page")]
        return [(one.status_code, one.text.replace(document, "ID")) for one in (lab, *shown)]

    assert replies(BOARD) == replies("board/nothing.md")
    assert {status for status, _ in replies(BOARD)} == {404}


def test_feedback_reaches_only_ones_own_questions(team):
    trace = team.staff.post("/v1/search", json={"question": "bonus"}).json()["trace"]
    assert refusal(team.guest.post("/v1/feedback", json={"trace": trace, "verdict": "up"})) == (404, "not_found")
    assert team.staff.post("/v1/feedback", json={"trace": trace, "verdict": "down"}).status_code == 204
    assert team.admin.get(f"/v1/traces/{trace}").json()["verdict"] == "down"


def test_keys_count_at_once_and_loopback_is_never_trusted_again(location):
    with Book(location) as book, Book(location) as other_process, calling(book) as http:
        assert http.get("/v1/me", headers=bearer("anything")).json()["admin"]

        key = other_process.key.add("bot").key
        expired = other_process.key.add("old", expires="2020-01-01").key
        assert http.get("/v1/me", headers=bearer(key)).json()["name"] == "bot"
        for wrong in (
            {},
            bearer(expired),
            bearer(key + "x"),
            {"Authorization": key},
            {"Authorization": b"Bearer \xff"},
        ):
            assert refusal(http.get("/v1/me", headers=wrong)) == (401, "unauthorized")

        other_process.key.remove("bot")
        other_process.key.remove("old")
        assert http.get("/v1/me", headers=bearer(key)).status_code == 401
        assert http.get("/v1/me").headers["WWW-Authenticate"] == "Bearer"


def test_a_key_is_in_no_file_of_its_book(book, cli, tmp_path):
    book.key.list()  # Makes the book.
    key = cli("key", "add", "bot", "--book", tmp_path / "book", "--json").json["key"]
    with calling(book) as http:
        assert http.get("/v1/me", headers=bearer(key)).json()["name"] == "bot"
    stored = b"".join(file.read_bytes() for file in (tmp_path / "book").rglob("*") if file.is_file())
    assert b"bot" in stored
    assert key.removeprefix("ob_").encode() not in stored


@pytest.fixture
def bound(monkeypatch):
    """The hosts that servers ask to listen on. Each gets loopback instead, so even a broken guard exposes nothing."""
    asked = []
    with socket.create_server(("127.0.0.1", 0)) as loopback:
        monkeypatch.setattr(running, "_listen", lambda host, port: asked.append(host) or loopback)
        yield asked


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "0", "192.0.2.1", "docs.example", "localhost.example"])
def test_a_book_without_a_key_is_not_served_beyond_loopback(book, bound, host):
    with pytest.raises(UsageError, match="openbook key add") as refused:
        running.Server(book, host, 0)
    assert (refused.value.code, bound) == ("unguarded", [])


@pytest.mark.parametrize("option", [("--host", "0.0.0.0"), ("--allow-host", "docs.example")])
def test_the_command_refuses_to_expose_a_book_without_a_key(book, bound, cli, tmp_path, option):
    book.key.list()  # Makes the book.
    refused = cli("serve", *option, "--book", tmp_path / "book", "--json")
    assert (refused.status, refused.json["error"]["code"], bound) == (2, "unguarded", [])


@pytest.mark.parametrize("host", ["127.0.0.1", "127.0.0.2", "localhost", "::1"])
def test_loopback_needs_no_key(book, bound, host):
    assert not running.Server(book, host, 0).guarded
    assert bound == [host]


@pytest.mark.parametrize("guard", ["key", "provider"])
def test_a_key_or_a_provider_permits_any_address(book, bound, guard):
    if guard == "key":
        book.key.add("bot")
    else:
        book.config("auth.audience", "openbook")
        book.config("auth.issuer", "https://127.0.0.1/realm")  # Not asked until a token comes.

    assert running.Server(book, "0.0.0.0", 0).guarded
    assert bound == ["0.0.0.0"]


def test_a_caller_from_another_machine_gets_in_only_with_a_key(book):
    app = create_app(book, Hosts())

    async def status(peer, **headers):
        transport = httpx.ASGITransport(app, client=(peer, 50_000))  # It calls the app, and opens no socket.
        async with httpx.AsyncClient(transport=transport) as http:
            return (await http.get("http://localhost/v1/me", headers=headers)).status_code

    with closing(app.state.site.lanes):
        assert [asyncio.run(status(peer)) for peer in ("127.0.0.1", "192.0.2.1")] == [200, 401]
        assert asyncio.run(status("192.0.2.1", **bearer(book.key.add("bot").key))) == 200


def test_callers_behind_a_local_proxy_are_not_admins(book):
    with calling(book) as http:
        for headers in ({"X-Forwarded-For": "127.0.0.1"}, {"Forwarded": "for=192.0.2.1"}, {"Host": "192.0.2.1"}):
            assert http.get("/v1/me", headers=headers).status_code == 401


def test_other_sites_pages_are_kept_out(book):
    with calling(book) as http:
        own = str(http.base_url).rstrip("/")
        for host in ("rebound.example", "localhost.example", "127.0.0.1.example:80", "localhost@x.example", "[::1"):
            assert refusal(http.get("/v1/me", headers={"Host": host})) == (400, "bad_host")
        for origin in ("http://other.example", "null", "http://127.0.0.1:1", f"{own}.other.example"):
            for path in ("/v1/sync", "/mcp"):
                assert refusal(http.post(path, headers={"Origin": origin})) == (403, "bad_origin")
        assert http.get("/v1/status", headers={"Sec-Fetch-Site": "cross-site"}).status_code == 403

        assert http.get("/healthz", headers={"Sec-Fetch-Site": "cross-site"}).status_code == 200
        assert http.post("/v1/sync", headers={"Origin": own}).status_code == 200
        assert http.get("/v1/me", headers={"Host": "[::1]:8000"}).status_code == 200


def test_an_allowed_host_works_behind_a_proxy(book):
    key = book.key.add("bot").key
    with serving(book, allowed_hosts=["Docs.example"]) as url, client(url, key, Origin="https://docs.example") as http:
        assert http.get("/v1/me", headers={"Host": "docs.example"}).status_code == 200
        assert http.get("/v1/me").status_code == 200
        assert http.get("/v1/me", headers={"Origin": "https://docs.example:8443"}).status_code == 403


def test_the_page_is_served_under_a_strict_policy_and_nothing_beside_it(team):
    page = team.nobody.get("/")
    assert page.headers["content-type"].startswith("text/html")
    assert "default-src 'none'" in page.headers["Content-Security-Policy"]
    assert "unsafe" not in page.headers["Content-Security-Policy"]
    for path in ("/page/%2e%2e/app.py", "/page/..%2fapp.py", "/page/%00", "/page/", "/page/%2e%2e/v1/status"):
        assert team.nobody.get(path).status_code == 404
    assert [team.admin.get(path).status_code for path in ("/docs", "/redoc")] == [404, 404]


class BrokenReranker:
    def rerank(self, query, texts):
        raise OpenbookError("The model in /srv/models is damaged.", code="model_damaged")


def test_only_an_admin_reads_the_servers_paths(small_book, tmp_path):
    llm = SayingLLM(OpenbookError("No answer from /srv/llm.", code="llm_unavailable"))
    book = small_book(llm=llm, reranker=BrokenReranker())
    book.add(write(tmp_path / "srv", {"a.md": "Refunds need a receipt."}))
    admin, guest = (bearer(book.key.add(name, admin=name == "admin").key) for name in ("admin", "guest"))
    question = {"question": "How long do refunds take?"}
    with calling(book) as http:

        def replies(headers):
            return [
                http.post("/v1/search", json=question, headers=headers),
                http.post("/v1/ask", json=question, headers=headers),
                http.post("/v1/ask", json=question | {"stream": True}, headers=headers),
                http.get("/v1/document", params={"id": "srv/a.md"}, headers=headers),
            ]

        assert all("/srv/" in reply.text for reply in replies(admin))
        searched, asked, streamed, _ = told = replies(guest)
        assert not any("/srv/" in reply.text for reply in told)
    assert [warning["code"] for warning in searched.json()["warnings"]] == ["model_damaged"]
    assert refusal(asked) == (503, "llm_unavailable")
    assert events(streamed)[-1] == ("error", asked.json())


def test_a_fault_is_logged_and_not_sent(small_book, caplog, monkeypatch):
    monkeypatch.setattr("openbook._search.searcher.Searcher.in_snapshot", lambda *_, **__: {}["/srv/secret"])
    with calling(small_book()) as http:
        failed = http.post("/v1/ask", json={"question": "How long do refunds take?"})
    assert refusal(failed) == (500, "internal")
    assert "/srv/secret" in caplog.text
    assert "/srv/secret" not in failed.text


def test_a_closed_server_stays_closed_when_its_book_is_made_anew(book):
    book.key.add("bot")
    with calling(book) as http:
        with book._wiring.store.writing() as db:
            facts.put(db, GUARDED, None)
        assert refusal(http.get("/v1/status")) == (401, "unauthorized")


def test_a_cause_that_is_kept_from_a_key_is_in_the_log(small_book, caplog):
    book = small_book(llm=SayingLLM(UsageError("Install it in /srv/venv.", code="missing_extra")))
    with calling(book) as http:
        failed = http.post("/v1/ask", json={"question": "Refunds take?"}, headers=bearer(book.key.add("bot").key))
    assert "log" in failed.json()["error"]["message"]
    assert "/srv/venv" in caplog.text
