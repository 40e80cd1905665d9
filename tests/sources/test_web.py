import gzip
import hashlib
import logging

import pytest
from fake_http import LOGIN_PAGE, Response, redirect
from source_helpers import codes, found, read, source_file

from openbook import OpenbookError
from openbook._ingest.sources import web


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(web, "REQUESTS_PER_SECOND", 10_000)


@pytest.fixture
def site(serve):
    def start(pages):
        def answer(request):
            page = pages.get(request.path)
            if not isinstance(page, str):
                return page
            etag = f'"{hashlib.sha256(page.encode()).hexdigest()}"'
            is_known = request.headers.get("If-None-Match") == etag
            return Response(status=304) if is_known else Response(page, headers={"ETag": etag})

        return serve(answer)

    return start


def links(*targets):
    return "".join(f'<a href="{target}">More</a>' for target in targets)


def sitemap(kind, item, urls):
    places = "".join(f"<{item}><loc> {url} </loc></{item}>" for url in urls)
    return f'<{kind} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{places}</{kind}>'.encode()


def paths(server):
    return [request.path for request in server.requests]


def test_links_are_resolved_against_where_a_redirect_led(site, book):
    server = site({"/help": redirect("/help/v2/", 301), "/help/v2/": links("faq"), "/help/v2/faq": "<p>Nine days.</p>"})

    book.add(f"{server.url}/help", vectors=False)

    assert [(hit.document, hit.uri) for hit in found(book, "nine")] == [("help/v2/faq", f"{server.url}/help/v2/faq")]


def test_a_crawl_stays_under_its_address_and_on_its_host(site):
    other = site({"/help/a": "Elsewhere."})
    strays = ["/helpdesk", "../blog", "%2e%2e/blog", f"{other.url}/help/a", "mailto:a@b", "http://[bad", "logo.png"]
    pages = {"/help/": links("a#top", "a?utm_source=x", "index.html", "away", "up", *strays), "/help/a": "A."}
    pages |= {"/help/index.html": pages["/help/"], "/help/away": redirect(other.url), "/help/up": redirect("/blog")}
    server = site(pages)

    result = read(f"{server.url}/help/")

    assert sorted(result.entries) == ["a", "index.html"]
    assert sorted(paths(server)) == sorted([*pages, "/robots.txt"])
    assert codes(result.warnings) == ["redirect_refused"] * 2
    assert not other.requests


def test_a_folders_listing_is_read_once_and_not_in_each_order(site):
    server = site({"/files/": links("?C=N;O=D", "?C=M&amp;O=A", "?page=2")})
    assert sorted(read(f"{server.url}/files/").entries) == ["index.html", "index.html?page=2"]


def test_a_host_named_in_also_is_read_but_gets_no_token(site, tmp_path):
    other = site({"/files/a.txt": b"A."})
    server = site({"/": links(f"{other.url}/files/a.txt", f"{other.url}/b.txt")})
    settings = {"kind": "web", "url": server.url, "also": [f"{other.url}/files"], "token_env": "FAKE_TOKEN"}

    result = read(source_file(tmp_path, settings))

    assert sorted(result.documents) == [f"{other.url.removeprefix('http://')}/files/a.txt", "index.html"]
    assert all("Authorization" in request.headers for request in server.requests)
    assert not any("Authorization" in request.headers for request in other.requests)


def test_robots_txt_is_obeyed_by_its_longest_match_and_after_a_redirect(site, waits):
    robots = b"User-agent: *\nDisallow: /private\nAllow: /private/open\nDisallow: /*.doc$\nCrawl-delay: 5\n"
    pages = {"/robots.txt": robots, "/": links("private/a", "private/open", "a.doc", "hop"), "/private/open": "Open."}
    server = site(pages | {"/hop": redirect("/private/b")})

    result = read(server.url)

    assert sorted(paths(server)) == ["/", "/hop", "/private/open", "/robots.txt"]
    assert codes(result.warnings) == ["robots_forbidden"] * 3
    assert waits[-2:] == pytest.approx([5, 5])


@pytest.mark.parametrize(
    ("pages", "code"),
    [
        ({"/robots.txt": Response(status=503), "/": "Home."}, "source_unavailable"),
        ({"/robots.txt": b"User-agent: openbook\nDisallow: /", "/": "Home."}, "robots_forbidden"),
        ({}, "source_missing"),
        ({"/": LOGIN_PAGE}, "login_page"),
        ({"/": redirect("/gate"), "/gate": LOGIN_PAGE}, "login_page"),
        ({"/": redirect("/")}, "bad_response"),
    ],
)
def test_a_start_that_cannot_be_read_fails_the_whole_listing(site, pages, code):
    with pytest.raises(OpenbookError) as raised:
        read(site(pages).url)
    assert raised.value.code == code


def test_unchanged_pages_cost_no_bodies_and_still_lead_to_a_new_one(site):
    pages, state = {"/": links("a"), "/a": links("later")}, {}
    server = site(pages)
    read(server.url, state)
    pages["/later"] = "New."
    server.sent.clear()

    assert sorted(read(server.url, state, fetch=False).entries) == ["a", "index.html", "later"]
    assert [body for body in server.sent if body and b"Not Found" not in body] == [b"New."]


@pytest.mark.parametrize(
    "fault",
    [
        Response(status=500),
        Response(status=403),
        Response(status=0),
        LOGIN_PAGE,
        "<title>Sign in - Acme</title><a href='/sso'>Continue with your account</a>",
        "<title>Acme | Log in</title><p>Use your company account.</p>",
        "<title>Acme</title><h1>Service Temporarily Unavailable</h1>",
        "We are down for maintenance.",
        "",
        redirect("/docs/down"),
        redirect("/docs/gate"),
        redirect("/docs/maintenance"),
        redirect("/sso", 301),
        redirect("/maintenance"),
    ],
)
def test_a_page_that_fails_keeps_its_text_and_the_pages_below_it(site, book, fault):
    pages = {"/docs/": links("hub"), "/docs/hub": "Hub text." + links("leaf"), "/docs/leaf": "Leaf text."}
    server = site(pages | {"/docs/gate": LOGIN_PAGE, "/docs/maintenance": "Back soon.", "/docs/down": "Back soon."})
    book.add(f"{server.url}/docs/", vectors=False)
    answer = server.answer
    server.answer = lambda request: fault if request.path == "/docs/hub" else answer(request)

    report = book.sync(vectors=False)

    assert [problem.document for problem in report.failed] == ["docs/hub"]
    assert (report.added, report.updated, report.removed) == (0, 0, 0)


@pytest.mark.parametrize("redirects", [False, True])
def test_one_page_shown_at_every_address_is_an_outage_in_any_language(site, book, redirects):
    server = site({"/d/": "Start." + links("a", "b"), "/d/a": "Erste Seite.", "/d/b": "Zweite Seite."})
    book.add(f"{server.url}/d/", vectors=False)
    notice = "<h1>Wartungsarbeiten</h1>" + links("/d/", "a")
    server.answer = lambda request: redirect("/d/weg") if redirects and request.path != "/d/weg" else notice
    server.answer = lambda request, page=server.answer: None if request.path == "/robots.txt" else page(request)

    report = book.sync(vectors=False)

    assert (codes(report.failed), report.added, report.updated, report.removed) == (["error_page"], 0, 0, 0)


@pytest.mark.parametrize(
    ("moved", "status", "kept"), [("ab", 302, ["d/a", "d/b"]), ("ab", 301, []), ("a", 302, [])], ids=str
)
def test_pages_that_all_lead_to_the_start_for_now_are_kept_and_moved_ones_are_not(site, book, moved, status, kept):
    pages = {"/d/": "Start." + links("a", "b"), "/d/a": "First page.", "/d/b": "Second page."}
    book.add(f"{site(pages).url}/d/", vectors=False)
    pages |= {f"/d/{name}": redirect("/d/", status) for name in moved}

    first, second = book.sync(vectors=False), book.sync(vectors=False)

    assert [[problem.document for problem in report.failed] for report in (first, second)] == [kept, kept]
    assert (first.removed, second.removed) == (len(moved) - len(kept), 0)


def test_a_page_that_was_always_about_errors_can_be_edited_and_a_file_is_not_replaced_by_a_page(site):
    pages, state = {"/": links("503", "a.pdf"), "/503": "<h1>503 errors</h1>Wait.", "/a.pdf": b"%PDF-1.4"}, {}
    server = site(pages)
    read(server.url, state)
    pages |= {
        "/": "500 euros is the cap." + pages["/"],
        "/503": "<h1>503 errors</h1>Call us.",
        "/a.pdf": "<p>Bitte anmelden</p>",
    }

    result = read(server.url, state)

    assert (sorted(result.documents), result.failures["a.pdf"].code) == (["503", "index.html"], "error_page")


def test_a_key_that_the_site_repeats_reaches_no_book_or_log(serve, tmp_path, monkeypatch, caplog):
    def answer(request):
        pages = {"/d": redirect(f"/d/?{key}", 301), "/d/": links(f"a?{key}&amp;v=2"), "/d/a": "A."}
        return pages.get(request.path) if request.query.get("token") == "open/sesame" else None

    key, state, server = "token=open%2Fsesame", {}, serve(answer)
    monkeypatch.setenv("ADDRESS", f"{server.url}/d?{key}")
    caplog.set_level(logging.DEBUG)

    result = read(source_file(tmp_path, {"kind": "web", "url_env": "ADDRESS"}), state)

    assert sorted(result.documents) == ["a?v=2", "index.html"]
    assert "sesame" not in str([state, *((one.uri, one.content) for one in result.documents.values())])
    assert "sesame" not in caplog.text


def test_a_page_is_removed_when_the_site_says_so_and_not_when_a_link_goes(site):
    pages, state = {"/d/": links(*"abcd"), **{f"/d/{name}": name for name in "abcd"}}, {}
    server = site(pages)
    read(f"{server.url}/d/", state)
    pages |= {"/d/": "No links.", "/d/a": None, "/d/b": Response(status=410), "/d/c": redirect("/archive/c", 301)}

    assert sorted(read(f"{server.url}/d/", state).entries) == ["d", "index.html"]


def test_an_article_with_a_login_box_is_no_login_page(site):
    assert read(site({"/": LOGIN_PAGE + "<p>Words of an article.</p>" * 100}).url).documents


def test_a_sitemap_lists_the_pages_and_they_bring_their_pdfs(site):
    pages, state = {"/a": links("unlisted", "a.pdf"), "/b": "B.", "/a.pdf": b"%PDF-1.4"}, {}
    server = site(pages)
    pages["/sitemap.xml"] = sitemap(
        "sitemapindex", "sitemap", [f"{server.url}/part.xml.gz", f"{server.url}/sitemap.xml"]
    )
    pages["/part.xml.gz"] = gzip.compress(
        sitemap("urlset", "url", [f"{server.url}/a", f"{server.url}/b", "mailto:a@b"])
    )

    result = read(f"{server.url}/sitemap.xml", state)
    assert (sorted(result.documents), codes(result.warnings)) == (["a", "a.pdf", "b"], ["link_outside"])

    pages["/part.xml.gz"] = sitemap("urlset", "url", [f"{server.url}/b"])
    assert sorted(read(f"{server.url}/sitemap.xml", state).documents) == ["b"]

    pages["/part.xml.gz"] = LOGIN_PAGE
    with pytest.raises(OpenbookError, match="not a valid sitemap"):
        read(f"{server.url}/sitemap.xml", state)


def test_a_sitemap_that_is_not_there_is_a_missing_source(site):
    with pytest.raises(OpenbookError) as raised:
        read(f"{site({}).url}/sitemap.xml")
    assert raised.value.code == "source_missing"


def test_a_page_stays_when_the_address_that_redirects_to_it_fails(site):
    pages, state = {"/a": redirect("/a/", 301), "/a/": "A."}, {}
    server = site(pages)
    pages["/sitemap.xml"] = sitemap("urlset", "url", [f"{server.url}/a"])
    assert [*read(f"{server.url}/sitemap.xml", state).documents] == ["a/index.html"]

    pages["/a"] = Response(status=503)
    assert [*read(f"{server.url}/sitemap.xml", state).failures] == ["a/index.html"]


def test_the_headers_say_how_a_body_is_read(site, monkeypatch):
    monkeypatch.setattr(web, "HELD_BYTES", 0)
    russian = Response("<p>Отпуск</p>".encode("koi8-r"), headers={"Content-Type": "text/html; charset=koi8-r"})
    pdf = Response(b"%PDF-1.4", headers={"Content-Type": "application/pdf"})
    server = site({"/": '<base href="/x/">' + links("v1.2", "get?id=1"), "/x/v1.2": russian, "/x/get": pdf})

    documents = read(server.url).documents

    assert (documents["x/v1.2"].filename, documents["x/get?id=1"].filename) == ("v1.2.html", "get.pdf")
    assert documents["x/v1.2"].content.decode("utf-8-sig") == "<p>Отпуск</p>"


def test_an_endless_site_ends_and_says_so(serve, tmp_path):
    calendar = serve(lambda request: links(f"?month={int(request.query.get('month', 0)) + 1}"))
    nesting = serve(lambda request: links("more/"))

    def crawl(server, **settings):
        result = read(source_file(tmp_path, {"kind": "web", "url": server.url, **settings}))
        return len(result.entries), codes(result.warnings), codes(result.gaps)

    assert crawl(calendar, max_depth=5) == (6, ["too_deep"], [])
    assert crawl(calendar, max_pages=3) == (3, [], ["too_many_pages"])
    assert crawl(nesting) == (4, ["too_deep"], [])


def test_requests_keep_to_the_rate(site, tmp_path, waits):
    server = site({"/": links(*"abc")})
    read(source_file(tmp_path, {"kind": "web", "url": server.url, "requests_per_second": 20}))
    assert waits == pytest.approx([1 / 20] * (len(server.requests) - 1))
