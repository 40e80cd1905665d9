"""Sign-in in the browser, against a real provider. A client that keeps cookies plays the browser."""

import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from types import SimpleNamespace

import httpx
import pytest
from provider import SECRET, USERS, providing
from proxy import proxying
from served import serving
from server_support import BOARD, DOCUMENTS, PUBLIC, STAFF, bearer, client, ids, refusal
from word_embedder import WordEmbedder

from openbook import Book, UsageError
from openbook._server import code_flow, sessions, tokens
from openbook._server.running import Server

MINUTE = 60_000_000


@pytest.fixture(scope="module")
def front():
    with proxying() as proxy, providing(proxy.url) as provider:
        yield proxy, provider


@pytest.fixture
def site(front, tmp_path, monkeypatch):
    """Makes a served book whose users sign in. Keywords, as `providing` takes them, give it a provider of its own."""
    proxy, shared = front
    monkeypatch.setenv(code_flow.CLIENT_SECRET, SECRET)
    monkeypatch.setattr(tokens, "_REFETCH_SECONDS", 0)
    shared.set_users(USERS)

    def make(location=tmp_path / "book", servers=1, **own):
        provider = stack.enter_context(providing(proxy.url, **own)) if own else shared
        books = [stack.enter_context(Book(location, embedder=WordEmbedder())) for _ in range(servers)]
        for key, value in {"reranker": "none", **provider.settings(proxy.url)}.items():
            books[0].config(key, value)
        books[0].add(DOCUMENTS)
        proxy.lead_to(*(stack.enter_context(serving(book)) for book in books))
        proxy.seen.clear()
        return SimpleNamespace(book=books[0], provider=provider, proxy=proxy, browser=browser)

    def browser(user=None):
        http = stack.enter_context(client(proxy.url))
        if user:
            assert http.get(way_back(http, user)).headers["location"] == proxy.url
            http.headers["X-CSRF-Token"] = http.get("/v1/me").json()["csrf"]
        return http

    with ExitStack() as stack:
        yield make


@pytest.fixture
def later(monkeypatch):
    """Moves the sessions' clock to so many minutes from now."""
    return lambda minutes: monkeypatch.setattr(sessions, "time_now", lambda: time.time_ns() // 1000 + minutes * MINUTE)


def way_back(http, user, start="/v1/auth/sign-in"):
    """Fill in the provider's form, and return the address to which it sends the browser."""
    reply = http.get(start)
    while "/v1/auth/callback?" not in str(address := reply.url.join(reply.headers["location"])):
        reply = http.get(address)
        if reply.status_code == 200:
            reply = http.post(address, data={"user": user})
    return address


def readable(http):
    return ids(http.get("/v1/documents").json()["documents"])


def status(http):
    return http.get("/v1/me").status_code


def logged(book):
    return sorted((one.who, one.action, one.detail) for one in book.audit().events if one.action.startswith("sign"))


@pytest.mark.parametrize("own", [{}, {"thin": True, "secret": None}], ids=["usual", "groups in userinfo, no secret"])
def test_a_user_reads_what_their_groups_may(site, own, monkeypatch):
    if own:
        monkeypatch.delenv(code_flow.CLIENT_SECRET)
    team = site(**own)
    ada, root = team.browser("ada"), team.browser("root")

    assert readable(ada) == [STAFF, PUBLIC]
    assert refusal(ada.get("/v1/status")) == (403, "forbidden")
    assert readable(root) == [BOARD, STAFF, PUBLIC]
    assert logged(team.book) == [("ada", "sign in", "ada@example.com"), ("root", "sign in", "root@example.com")]
    team.book.config("auth.admins", None)
    assert readable(root) == [PUBLIC]


def test_a_key_outranks_a_cookie_and_is_never_the_user_of_its_name(site):
    team = site()
    ada, again = team.browser("ada"), team.browser("ada")
    identities = {http.get("/v1/me").json()["identity"] for http in (ada, again)}
    assert len(identities) == 1
    for _ in range(2):
        key = bearer(team.book.key.add("ada").key)
        identities.add(ada.get("/v1/me", headers=key).json()["identity"])
        team.book.key.remove("ada")
        assert ada.get("/v1/me", headers=key).status_code == 401
    assert len(identities) == 3


def test_every_change_by_cookie_needs_that_sessions_token(site):
    team = site()
    root, other = team.browser("root"), team.browser("root")
    token = root.headers.pop("X-CSRF-Token")
    paths = root.get("/openapi.json").json()["paths"]
    changes = [("POST", "/mcp"), *((verb, path) for path in paths for verb in paths[path] if verb != "get")]

    for verb, path in changes:
        for headers in ({}, {"X-CSRF-Token": other.headers["X-CSRF-Token"]}):
            assert refusal(root.request(verb, path, headers=headers)) == (403, "bad_csrf"), path
    elsewhere = {"X-CSRF-Token": token, "Origin": "https://other.example"}
    assert refusal(root.post("/v1/auth/sign-out", headers=elsewhere)) == (403, "bad_origin")
    assert root.post("/v1/search", json={"question": "bonus"}, headers={"X-CSRF-Token": token}).status_code == 200


def test_the_way_back_works_once_and_only_in_the_browser_that_began(site):
    team = site()
    http, other = team.browser(), team.browser()
    first, second = way_back(http, "ada"), way_back(http, "ada")
    other.get("/v1/auth/sign-in")
    kept = httpx.Cookies(http.cookies)

    assert other.get(first).status_code == status(other) == 401
    assert http.get(first.copy_set_param("state", "made up")).status_code == 401
    assert http.get(first.copy_set_param("code", second.params["code"])).status_code == 401  # PKCE ties the two.
    assert status(http) == 401
    done = http.get(first.copy_add_param("next", "https://other.example"))
    assert (done.headers["location"], done.headers["cache-control"], status(http)) == (team.proxy.url, "no-store", 200)
    assert http.get(first).headers["location"] == team.proxy.url  # The Back button.
    other.cookies = kept
    assert "already used" in other.get(first).text


def test_an_id_token_for_another_attempt_is_refused(site, caplog):
    http = site().browser()
    start = httpx.URL(http.get("/v1/auth/sign-in").headers["location"]).copy_set_param("nonce", "another")

    assert http.get(way_back(http, "ada", start)).status_code == 502
    assert status(http) == 401
    assert "nonce" in caplog.text


def test_two_servers_share_a_sign_in_its_renewal_and_its_end(site, postgres_url, later):
    team = site(postgres_url, servers=2)
    bo = team.browser("bo")
    served = dict(team.proxy.seen)
    assert served["/v1/auth/sign-in"] != served["/v1/auth/callback"]
    assert readable(bo) == readable(bo) == [BOARD, STAFF, PUBLIC]

    team.provider.set_users({"bo": ["staff"]})
    for minutes in (90, 180):  # The provider revokes all when a refresh token is used twice.
        later(minutes)
        with ThreadPoolExecutor(8) as threads:
            assert list(threads.map(readable, [bo] * 8)) == [[STAFF, PUBLIC]] * 8

    copied = httpx.Cookies(bo.cookies)
    assert bo.post("/v1/auth/sign-out").status_code == 204
    bo.cookies = copied
    assert status(bo) == status(bo) == 401
    assert logged(team.book) == [("bo", "sign in", "bo@example.com"), ("bo", "sign out", "")]


def test_a_lost_group_or_account_counts_within_minutes(site, later):
    team = site()
    root, ada = team.browser("root"), team.browser("ada")
    team.provider.set_users({"root": ["staff"]})
    later(6)

    assert readable(root) == [STAFF, PUBLIC]
    assert status(ada) == 401
    assert ("ada", "sign out", "ended by the provider") in logged(team.book)
    later(12 * 60)
    assert status(root) == 401


def test_with_no_refresh_token_a_session_lasts_an_hour(site, later):
    ada = site(refresh=False).browser("ada")
    later(59)
    assert status(ada) == 200
    later(61)
    assert status(ada) == 401


def test_a_renewal_that_names_no_groups_vouches_for_none(site, later, monkeypatch):
    ada = site().browser("ada")
    monkeypatch.setattr(code_flow.CodeFlow, "refresh", lambda *_: {"access_token": "new"})
    later(30)
    assert readable(ada) == [STAFF, PUBLIC]
    later(61)
    assert status(ada) == 401


def test_an_outage_is_borne_for_an_hour_and_then_named(site, later):
    team = site(refresh=True)
    ada, key = team.browser("ada"), team.book.key.add("bot").key
    team.provider.stop()

    later(30)
    assert status(ada) == 200
    later(61)
    assert refusal(ada.get("/v1/me")) == (503, "sign_in_unavailable")
    assert ada.get("/v1/me", headers=bearer(key)).status_code == 200
    refused = team.browser().get("/v1/auth/sign-in")
    assert (refused.status_code, "provider can&#x27;t be reached" in refused.text) == (503, True)
    assert ada.post("/v1/auth/sign-out").status_code == 204


def test_a_wrong_secret_is_named_in_the_log_and_ends_no_session(site, later, monkeypatch, caplog):
    team = site()
    ada, http = team.browser("ada"), team.browser()
    monkeypatch.setenv(code_flow.CLIENT_SECRET, "mistyped")
    later(61)

    assert "not set up correctly" in http.get(way_back(http, "bo")).text
    assert refusal(ada.get("/v1/me")) == (502, "sign_in_misconfigured")
    assert code_flow.CLIENT_SECRET in caplog.text
    assert "mistyped" not in caplog.text
    monkeypatch.setenv(code_flow.CLIENT_SECRET, SECRET)
    assert status(ada) == 200


def test_a_restore_revives_no_session_and_no_admins(site, location, tmp_path):
    team = site(location)
    ada, root = team.browser("ada"), team.browser("root")
    team.book.backup(tmp_path / "backup")
    copied = httpx.Cookies(ada.cookies)
    ada.post("/v1/auth/sign-out")
    team.book.config("auth.admins", "others")
    team.book.restore(tmp_path / "backup", force=True)

    ada.cookies = copied
    assert status(ada) == 401
    assert readable(root) == [PUBLIC]
    with closing(sqlite3.connect(tmp_path / "backup")) as backup:
        assert backup.execute("SELECT * FROM sessions").fetchall() == []


def test_the_book_holds_neither_cookie_nor_token(site, tmp_path, monkeypatch):
    given, sealed = [], sessions._sealed
    monkeypatch.setattr(sessions, "_sealed", lambda *secrets: given.extend(secrets) or sealed(*secrets))
    site().browser("ada")

    stored = b"".join(file.read_bytes() for file in (tmp_path / "book").iterdir() if file.is_file())
    assert b"ada@example.com" in stored
    assert [secret.encode() in stored for secret in (*given, SECRET)] == [False] * 3


def test_another_provider_inherits_no_session(site):
    team = site()
    ada = team.browser("ada")
    team.book.config("auth.issuer", f"{team.provider.issuer}/other")
    assert status(ada) == 401


@pytest.mark.parametrize(
    ("issuer", "url"), [(None, "https://docs.example"), ("https://id.example", "http://docs.example")]
)
def test_an_address_that_could_not_work_safely_stops_the_start(book, issuer, url):
    for key, value in {"auth.issuer": issuer, "auth.audience": "openbook", "auth.url": url}.items():
        book.config(key, value)
    with pytest.raises(UsageError, match=r"auth\.url"):
        Server(book, "127.0.0.1", 0)
