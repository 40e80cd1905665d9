"""Sources from the page: what it may name, where secrets go, and that schedules run."""

import shutil
import subprocess
from contextlib import ExitStack

import pytest
from server_support import calling, metric, refusal, until
from sources.fake_http import FakeServer, Response, redirect
from support import found, listed, write
from word_embedder import WordEmbedder

from openbook import Book, OpenbookError
from openbook._ingest.sources.reach import Reach

PAGE = "<html><title>Refunds</title><body><main><p>Refunds take nine days.</p>{}</main></body></html>"


@pytest.fixture
def book(tmp_path):
    with Book(tmp_path / "shares" / "book", embedder=WordEmbedder()) as opened:
        opened.config("reranker", "none")
        yield opened


@pytest.fixture
def shares(tmp_path):
    write(tmp_path / "shares-private", {"pay.md": "Salaries."})
    return write(tmp_path / "shares", {"hr/leave.md": "Leave is thirty days.", ".ssh/id.md": "Key."})


@pytest.fixture
def serve():
    with ExitStack() as stack:

        def start(answer):
            stack.callback((server := FakeServer(answer)).close)
            return server

        yield start


def connect(http, kind, address, **more):
    body = {"kind": kind, "address": str(address), "allow": ["staff"], **more}
    return http.post("/v1/sources/connect", json=body)


def trial(http, kind, address, /, **fields):
    return http.post("/v1/sources/test", json={"kind": kind, "address": str(address), "fields": fields})


def settled(http, name):
    def source():
        return next(one for one in http.get("/v1/sources").json()["sources"] if one["name"] == name)

    until(lambda: not source()["due"])
    return source()


def test_a_folder_is_tested_connected_for_its_readers_and_kept_fresh_by_two_servers(location, shares):
    with ExitStack() as stack:
        book, other = (stack.enter_context(Book(location, embedder=WordEmbedder())) for _ in range(2))
        http = stack.enter_context(calling(book, reach=Reach([shares]), syncing="nothing"))
        second = stack.enter_context(calling(other))
        assert trial(http, "path", shares / "hr").json()["documents"] == ["leave.md"]
        assert refusal(connect(http, "path", shares / "hr", allow=[])) == (400, "readers_needed")
        assert book.status().sources == ()

        assert connect(http, "path", shares / "hr", link="https://files.example.org").json()["name"] == "hr"
        assert settled(http, "hr")["documents"] == 1
        assert (listed(book.view(["staff"])), listed(book.view([]))) == (["hr/leave.md"], [])
        until(lambda: not book.status().unembedded)

        write(shares, {"hr/leave.md": "Leave is forty days."})
        http.post("/v1/sources/change", json={"name": "hr", "every": "1s"}).raise_for_status()
        until(lambda: found(book, "forty"))
        shutil.rmtree(shares / "hr")
        until(lambda: metric(second, 'openbook_source_failures{source="hr"}') > 1)
        assert [event.detail for event in book.audit(action="add").events][-1] == "every second"


def test_the_page_names_no_folder_outside_the_listed_ones(book, shares):
    private = shares.with_name("shares-private")
    (shares / "link").symlink_to(private)
    (shares / "keys").symlink_to(shares / ".ssh")
    write(shares, {"x.source.toml": 'kind = "web"\nurl_env = "HOME"', "repo.git/objects/x": "", "book/indexes/a": ""})
    outside = [private, private / "absent", shares / ".." / private.name, "shares/hr", "~", f"file://{shares}", ""]
    outside += [shares / name for name in ("link", "keys", ".ssh", "repo.git", "book/indexes", "hr/../hr")]
    with calling(book, reach=Reach([shares])) as http:
        for address in outside:
            assert refusal(connect(http, "path", address)) == (400, "not_listed"), address
            assert refusal(trial(http, "path", address)) == (400, "not_listed"), address
        for address in (shares / "x.source.toml", shares / "absent", shares / ("n" * 300), f"{shares}/\0"):
            assert refusal(connect(http, "path", address)) == (400, "bad_source")
        for kind in ("git", "web", "sql"):
            assert refusal(connect(http, kind, shares / "repo.git")) == (400, "not_listed")
    with calling(book) as http:
        assert http.get("/v1/sources").json()["kinds"] == []
        assert refusal(connect(http, "path", shares / "hr")) == (400, "not_listed")
    assert book.status().sources == ()


def test_a_connected_folder_that_becomes_a_link_is_not_followed_out(book, shares):
    with calling(book, reach=Reach([shares])) as http:
        connect(http, "path", shares / "hr")
        settled(http, "hr")
        shutil.rmtree(shares / "hr")
        (shares / "hr").symlink_to(shares.with_name("shares-private"))
        http.post("/v1/sources/sync", json={"name": "hr", "force": True})
        assert settled(http, "hr")["reason"]["code"] == "not_listed"
    assert (book.sync().failed[0].code, listed(book)) == ("not_listed", ["hr/leave.md"])


def test_connecting_never_changes_or_copies_what_the_book_has(book, shares):
    book.add(write(shares, {"hr/pay/board.md": "Bonuses."}) / "hr", allow=["hr"])
    with calling(book, reach=Reach([shares])) as http:
        assert refusal(connect(http, "path", shares / "hr")) == (409, "name_in_use")
        for address in (shares / "hr", shares / "hr" / "pay"):
            assert refusal(connect(http, "path", address, name="again")) == (400, "already_added")
        connect(http, "path", shares)
        settled(http, "shares")
    assert listed(book.view(["staff"])) == []


def test_new_readers_get_nothing_that_was_deleted_before_they_came(book, shares):
    book.add(write(shares, {"hr/pay.md": "Salaries."}) / "hr", allow=["hr"])
    (shares / "hr" / "pay.md").unlink()
    with calling(book) as http:
        assert refusal(http.post("/v1/sources/readers", json={"name": "hr", "allow": []})) == (400, "readers_needed")
        assert http.post("/v1/sources/readers", json={"name": "hr", "allow": ["staff"]}).json()["widened"] == 1
    assert (listed(book.view(["staff"])), listed(book.view(["hr"]))) == (["hr/leave.md"], [])
    with pytest.raises(OpenbookError):
        book.view(["staff"]).show("hr/pay.md", 1)


def test_each_secret_goes_to_its_own_host_alone(book, serve, monkeypatch):
    monkeypatch.setenv("WIKI_TOKEN", "wiki-secret-value")
    monkeypatch.setenv("GITHUB_TOKEN", "ambient-secret-value")
    unlisted = serve(lambda request: PAGE.format(""))
    other = serve(lambda request: PAGE.format(""))
    pages = {
        "/docs/": PAGE.format(f'<a href="away">a</a><a href="over">b</a><a href="{unlisted.url}/docs/">c</a>'),
        "/docs/away": redirect(f"{unlisted.url}/docs/"),
        "/docs/over": redirect(f"{other.url}/docs/"),
        "/sitemap.xml": f"<urlset><url><loc>{unlisted.url}/docs/</loc></url></urlset>".encode(),
        "/api": {"items": [{"id": 1, "text": "One."}], "next": f"{other.url}/api"},
        "/a.git/info/refs": redirect(f"{unlisted.url}/a.git/info/refs?service=git-upload-pack"),
        "/echo": Response({"message": "wiki-secret-value is wrong"}, 401),
    }
    wiki = serve(lambda request: pages.get(request.path))
    with calling(book, reach=Reach(hosts=[f"{wiki.url}=WIKI_TOKEN", other.url])) as http:
        connect(http, "web", f"{wiki.url}/docs/")
        assert settled(http, "docs")["documents"] == 1
        assert trial(http, "web", f"{wiki.url}/sitemap.xml").json()["documents"] == []
        assert trial(http, "api", f"{wiki.url}/api", items="items", next="next").json()["failed"]
        assert trial(http, "git", f"{wiki.url}/a.git").json()["failed"]
        assert (unlisted.requests, other.requests) == ([], [])
        assert "secret-value" not in trial(http, "api", f"{wiki.url}/echo").text + http.get("/v1/sources").text
        trial(http, "github", other.url, repository="acme/app")
    assert all(request.headers["Authorization"] for request in wiki.requests)
    assert [request.headers["Authorization"] for request in other.requests] == [None]
    assert not any(b"secret-value" in file.read_bytes() for file in book._wiring.store._files() if file.exists())


def test_the_page_spells_no_other_host_transport_or_setting(book, serve):
    host, unlisted = serve(lambda request: None), serve(lambda request: None)
    place = unlisted.url.removeprefix("http://")
    others = [unlisted.url, f"{host.url}@{place}/", f"{host.url}\\@{place}/", f"{host.url}0/", f"{host.url}#@{place}"]
    others += [host.url.replace("http", scheme) for scheme in ("ssh", "git", "s3", "ext::http")] + ["--upload-pack=x"]
    with calling(book, reach=Reach(hosts=[host.url])) as http:
        for kind, address in ((kind, address) for kind in ("web", "git") for address in others):
            assert refusal(trial(http, kind, address)) == (400, "not_listed"), address
        for key in ("token_env", "url_env", "branch_env", "also", "headers", "key_file", "link", "kind", "query"):
            assert refusal(trial(http, "git", f"{host.url}/a.git", **{key: "HOME"})) == (400, "bad_source")
        for kind in ("objects", "sharepoint", "onedrive", "google-drive"):
            assert refusal(trial(http, kind, host.url)) == (400, "not_listed")
        assert refusal(trial(http, "own", host.url)) == (400, "bad_source")
        assert refusal(trial(http, "web", f"{host.url}/?api_key=1")) == (400, "bad_source")
    assert (host.requests, unlisted.requests) == ([], [])


def test_two_folders_of_one_repository_are_two_sources(book, serve, tmp_path):
    work = write(tmp_path / "work", {"hr/leave.md": "Leave.", "it/vpn.md": "VPN."})
    for command in ("init -q", "add .", "-c user.name=a -c user.email=a@example.org commit -qm one"):
        subprocess.run(["git", *command.split()], cwd=work, check=True)

    def smart_http(request):
        step = ["--advertise-refs"] if request.path.endswith("refs") else []
        ran = subprocess.run(
            ["git", "upload-pack", "--stateless-rpc", *step, work], input=request.body, capture_output=True
        )
        kind = {"Content-Type": f"application/x-git-upload-pack-{'advertisement' if step else 'result'}"}
        return Response((b"001e# service=git-upload-pack\n0000" if step else b"") + ran.stdout, headers=kind)

    host = serve(smart_http)
    with calling(book, reach=Reach(hosts=[host.url])) as http:
        for folder in ("hr", "it"):
            connect(http, "git", f"{host.url}/a.git", name=folder, fields={"folder": folder}).raise_for_status()
        assert [settled(http, name)["reason"] for name in ("hr", "it")] == [None, None]
    assert listed(book) == ["hr/leave.md", "it/vpn.md"]


def test_the_page_names_a_table_of_a_listed_database_and_writes_no_sql(book, postgres_url):
    import psycopg

    with psycopg.connect(postgres_url) as connection:
        connection.execute("CREATE TABLE articles AS SELECT 1 AS id, 'Refunds take nine days.' AS text")
    with calling(book, reach=Reach(hosts=[postgres_url])) as http:
        for address in (f"{postgres_url}?options=x", f"{postgres_url}/x", f"{postgres_url}x", "sqlite:///x.db"):
            assert refusal(trial(http, "sql", address, table="articles")) == (400, "not_listed")
        for table in ("articles; SELECT 1", "version()", "(SELECT 1) x", "articles --"):
            assert refusal(trial(http, "sql", postgres_url, table=table)) == (400, "bad_source")
        connect(http, "sql", postgres_url, fields={"table": "public.articles"})
        assert settled(http, "public.articles")["documents"] == 1


@pytest.mark.parametrize(
    "hosts",
    [
        ["example.org/wiki"],
        ["example.org=hunter2"],
        ["example.org=UNSET_VARIABLE"],
        ["https://me:hunter2@example.org"],
        ["postgresql://me:hunter2@db/help"],
        ["sqlite:///help.db"],
        ["ssh://example.org"],
        ["example.org=HOME,PATH"],
        ["example.org:84430"],
        ["s3+https://example.org:90000"],
        ["s3://bucket"],
        ["s3+https://example.org=HOME"],
        ["s3+https://example.org=HOME,UNSET_VARIABLE"],
        ["s3+https://me:hunter2@example.org"],
        ["sharepoint+https://example.org=HOME"],
        ["sharepoint+https://app:hunter2@example.org/tenant=HOME"],
        ["google-drive+https://example.org"],
        ["google-drive+https://example.org=HOME"],
        ["example.org", "https://EXAMPLE.org/"],
    ],
)
def test_a_doubtful_listing_stops_the_start_and_shows_no_secret(hosts):
    with pytest.raises(OpenbookError) as raised:
        Reach(hosts=hosts)
    assert "hunter2" not in raised.value.message


@pytest.mark.parametrize(("variables", "which"), [("AKIAPASTED,PATH", "first"), ("PATH,AKIAPASTED", "second")])
def test_an_unset_variable_is_told_by_its_place_since_it_may_be_a_pasted_key(variables, which):
    with pytest.raises(OpenbookError, match=f"The {which} variable") as raised:
        Reach(hosts=[f"s3+https://example.org={variables}"])
    assert "AKIAPASTED" not in raised.value.message


def test_every_front_end_says_that_a_cited_source_is_failing(book, shares):
    book.add(write(shares, {"hr/days.csv": "team,days\nsales,30\nlegal,28\n"}) / "hr")
    shutil.rmtree(shares / "hr")
    book.sync()
    question, key = "How many days is leave?", {"Authorization": f"Bearer {book.key.add('reader').key}"}
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
    asked = [
        ("/v1/ask", {"question": question}),
        ("/v1/search", {"question": question}),
        ("/v1/query", {"sql": 'SELECT * FROM "hr/days.csv"'}),
        ("/v1/chat/completions", {"model": "openbook", "messages": [{"role": "user", "content": question}]}),
        ("/mcp", {**call, "params": {"name": "ask", "arguments": {"question": question}}}),
    ]
    with calling(book) as http:
        for path, body in asked:
            text = http.post(path, json=body, headers={**key, "Accept": "application/json, text/event-stream"}).text
            assert "may be out of date" in text, path
            assert str(shares) not in text, path
        assert refusal(http.get("/v1/sources", headers=key)) == (403, "forbidden")
