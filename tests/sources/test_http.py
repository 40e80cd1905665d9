"""The shared HTTP layer, seen through the JSON API source."""

import gzip
import time

import fake_services
import pytest
from fake_http import Response, redirect
from source_helpers import codes, read, source_file

from openbook import OpenbookError
from openbook._ingest.sources import http

RECORDS = [{"id": 1, "text": "One."}]


@pytest.fixture
def api(tmp_path):
    def list_of(server, **settings):
        return read(source_file(tmp_path, {"kind": "api", "url": server.url, "token_env": "FAKE_TOKEN", **settings}))

    return list_of


def code_of(call):
    with pytest.raises(OpenbookError) as raised:
        call()
    return raised.value.code


@pytest.mark.parametrize(
    ("status", "headers", "wait"),
    [
        (429, lambda: {"Retry-After": "30"}, 30),
        (503, lambda: {"Retry-After": time.strftime("%a, %d %b %Y %X GMT", time.gmtime(time.time() + 30))}, 30),
        (403, lambda: {"x-ratelimit-remaining": "0", "x-ratelimit-reset": int(time.time()) + 30}, 30),
        (502, dict, 0),
    ],
)
def test_a_passing_fault_is_tried_again_after_the_wait_that_was_asked_for(serve, api, waits, status, headers, wait):
    server = serve(lambda request: RECORDS if len(server.requests) > 1 else Response("", status, headers()))
    assert [*api(server).entries] == ["1"]
    assert sum(waits) == pytest.approx(wait, abs=2)


def test_a_long_wait_fails_at_once_and_a_refusal_is_not_tried_again(serve, api, waits):
    for response, code in [
        (Response("", 429, {"Retry-After": "3600"}), "rate_limited"),
        (Response("", 401), "source_denied"),
    ]:
        server = serve(lambda request, response=response: response)
        assert code_of(lambda server=server: api(server)) == code
        assert (len(server.requests), waits) == (1, [])


@pytest.mark.parametrize(
    ("reason", "code"),
    [
        ("userRateLimitExceeded", "rate_limited"),
        ("dailyLimitExceeded", "rate_limited"),
        ("RATE_LIMIT_EXCEEDED", "rate_limited"),
        ("You have triggered an abuse detection mechanism.", "rate_limited"),
        ("insufficientFilePermissions", "source_forbidden"),
    ],
)
def test_a_403_is_a_limit_only_when_it_says_so(serve, api, waits, reason, code):
    assert code_of(lambda: api(serve(lambda request: Response({"reason": reason}, 403)))) == code


def test_a_server_that_stays_silent_times_out(serve, api, monkeypatch):
    monkeypatch.setattr(http, "TIMEOUT_SECONDS", 0.05)
    server = serve(lambda request: time.sleep(0.5) or Response(status=0))
    assert code_of(lambda: api(server)) == "source_unavailable"


def test_a_service_that_has_gone_down_is_not_asked_once_for_each_document(started, tmp_path):
    wiki = started(fake_services.Confluence())
    for number in range(20):
        wiki.put(f"page{number}", "Text.")
    given = source_file(tmp_path, wiki.settings() | {"permissions": False, "attachments": False})
    wiki.server.fail("dropped connection", after=12)

    assert len(read(given).failures) == 20
    assert len(wiki.server.requests) == 12 + 3 * http.PATIENCE


def test_neither_a_redirect_nor_a_next_page_leads_to_another_host(serve, api):
    other = serve(lambda request: RECORDS)
    for response in (redirect(other.url), Response(RECORDS, headers={"Link": f'<{other.url}>; rel="next"'})):
        assert code_of(lambda response=response: api(serve(lambda request: response))) == "redirect_refused"
    assert not other.requests


def test_an_answer_past_the_limit_is_refused_even_when_it_is_compressed(serve, api, monkeypatch):
    monkeypatch.setattr(http, "FILE_BYTES", 10_000)
    for response in (
        Response(b" " * 20_000),
        Response(gzip.compress(b" " * 20_000), headers={"Content-Encoding": "gzip"}),
    ):
        assert code_of(lambda response=response: api(serve(lambda request: response))) == "too_large"


@pytest.mark.parametrize(
    "paging", [{}, {"next": "next"}, {"paging": "cursor", "next": "cursor"}, {"paging": "offset"}, {"paging": "page"}]
)
def test_every_way_of_paging_reaches_the_last_record(started, tmp_path, paging):
    service = started(fake_services.JsonApi())
    for key in "abcde":
        service.put(key, key.upper())

    result = read(source_file(tmp_path, service.settings() | paging | {"metadata": {"tags": "tags.name"}}))

    assert "".join(document.text for document in result.documents.values()) == "ABCDE"
    assert result.documents["e"].metadata == {"tags": ["hr", "new"]}


@pytest.mark.parametrize("paging", [{"next": "next"}, {"paging": "cursor", "next": "next"}, {"paging": "offset"}])
def test_paging_that_never_advances_is_reported(serve, tmp_path, book, paging):
    server = serve(lambda request: {"items": RECORDS, "next": "again"})
    given = source_file(tmp_path, {"kind": "api", "url": server.url, "items": "items", **paging})
    report = book.add(given, vectors=False)
    assert codes(report.failed + report.warnings) == ["cursor_repeats" if "next" in paging else "bad_response"]


def paged(*pages, as_link=False, **more):
    """Answers with each page's ids and cursor in turn, and then with the last again."""
    waiting = [*pages]

    def answer(request):
        ids, cursor = waiting.pop(0) if len(waiting) > 1 else waiting[0]
        items = [{"id": id, "text": "Text."} for id in ids]
        return {"items": items, "next_cursor": f"?cursor={cursor}" if as_link else cursor, **more}

    return answer


@pytest.mark.parametrize("paging", ["cursor", "link"])
@pytest.mark.parametrize(
    ("pages", "more", "ids"),
    [
        ([("12", "a"), ("34", "b"), ("", "b")], {}, "1234"),
        ([("12", "a"), ("3", "a")], {}, "123"),
        ([("12", "a"), ("2", "a")], {}, "12"),
        ([("12", "a"), ("3", "a"), ("45", "a"), ("", "a")], {}, "12345"),
        ([("12", "a"), ("34", "a")], {"total": 4}, "1234"),
        ([("1", "a")], {"has_more": False}, "1"),
        ([("", "a")], {}, ""),
        ([("12", "a"), ("34", "a")], {}, "1234"),
        ([("12", "a"), ("34", "b"), ("5", "a"), ("34", "b")], {}, "12345"),
    ],
)
def test_a_cursor_that_repeats_on_the_last_page_ends_the_listing(serve, api, paging, pages, more, ids):
    server = serve(paged(*pages, as_link=paging == "link", **more))
    result = api(server, items="items", paging=paging, next="next_cursor")
    assert ("".join(result.entries), result.gaps) == (ids, [])


@pytest.mark.parametrize(
    ("pages", "more"),
    [
        ([("12", "a"), ("3", "a")], {"total": 9}),
        ([("12", "a"), ("", "a")], {"has_more": True}),
    ],
)
def test_a_repeated_cursor_is_no_end_where_the_answer_says_that_more_follow(serve, api, pages, more):
    server = serve(paged(*pages, **more))
    assert codes(api(server, items="items", paging="cursor", next="next_cursor").gaps) == ["pages_left"]


@pytest.mark.parametrize("stuck", [[("12", "a")], [("12", "a"), ("3", "a")], [("1", "a"), ("2", "b"), ("", "a")]])
def test_a_cursor_that_may_be_stuck_removes_nothing_unless_forced(serve, tmp_path, book, stuck):
    server = serve(paged(("12", "a"), ("34", "a")))
    settings = {"kind": "api", "url": server.url, "items": "items", "paging": "cursor", "next": "next_cursor"}
    report = book.add(source_file(tmp_path, settings), vectors=False)
    assert (report.added, report.failed, codes(report.warnings)) == (4, (), ["cursor_repeats"])

    server.answer = paged(*stuck)
    assert (codes(book.sync(vectors=False).failed), book.list().total) == (["listing_unsure"], 4)
    server.answer = paged(*stuck)
    assert book.sync(force=True, vectors=False).removed


@pytest.mark.parametrize(("more", "gaps"), [("/items?page=2", ["pages_left"]), (None, [])])
@pytest.mark.parametrize("paging", [{}, {"next": "misspelt"}, {"paging": "cursor", "next": "misspelt"}])
def test_a_first_page_does_not_pass_for_the_whole_listing(serve, api, paging, more, gaps):
    server = serve(lambda request: {"results": [{"id": 1, "text": "One."}], "next": more})
    result = api(server, items="results", **paging)
    assert ([*result.entries], codes(result.gaps)) == (["1"], gaps)


@pytest.mark.parametrize(("total", "gaps"), [(2, ["pages_left"]), (1, [])])
def test_a_larger_total_says_that_pages_are_left(serve, api, total, gaps):
    result = api(serve(lambda request: {"items": RECORDS, "meta": {"total": total}}), items="items")
    assert codes(result.gaps) == gaps


def test_pages_may_count_from_0_and_a_cursor_may_be_the_last_id(serve, api):
    records = [{"id": number, "text": "Text."} for number in range(1, 6)]

    def answer(request):
        return records[2 * int(request.query.get("page", 0)) + int(request.query.get("cursor", 0)) :][:2]

    server = serve(answer)
    assert [*api(server, url=f"{server.url}?page=0", paging="page").entries] == [*"12345"]
    assert [*api(server, paging="cursor", next="-1.id").entries] == [*"12345"]


def test_a_path_that_leads_to_the_wrong_thing_is_named(serve, api):
    server = serve(lambda request: {"items": RECORDS, "page": 2})
    [warning] = api(server, items="items", modified="udpated").warnings
    assert "`udpated`" in warning.message
    with pytest.raises(OpenbookError, match="no URL at `page`"):
        api(server, items="items", next="page")


def test_an_error_inside_a_200_is_not_an_empty_listing(serve, api):
    assert code_of(lambda: api(serve(lambda request: {"ok": False}), items="items")) == "bad_response"


def test_texts_are_joined_and_a_record_without_an_id_is_a_gap(serve, api):
    records = [{"id": 1, "q": "Why?", "replies": [{"body": "So."}, {"body": "Thus."}]}, {"q": "Who?"}]
    result = api(serve(lambda request: records), text=["q", "replies.body"])
    assert (result.documents["1"].text, codes(result.gaps)) == ("Why?\n\nSo.\n\nThus.", ["bad_record"])
