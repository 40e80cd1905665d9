"""Sign-in in Chromium, at a real provider on another site, behind a proxy with TLS and a path."""

import time
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from page.accessibility import assert_accessible
from page.conftest import PATIENCE, REPORT_VIOLATIONS
from page.page_steps import fits, sign_in
from playwright.sync_api import expect
from provider import SECRET, providing
from proxy import proxying
from served import serving
from word_embedder import WordEmbedder

from openbook import Book, Document
from openbook._server import code_flow, sessions, tokens

WITH_ACCOUNT = "Sign in with your work account"


@pytest.fixture(scope="module")
def front(request):
    with proxying(getattr(request, "param", "/team/book/"), tls=True) as proxy, providing(proxy.url) as provider:
        yield proxy, provider


@pytest.fixture
def site(browser, front, tmp_path, monkeypatch):
    proxy, provider = front
    monkeypatch.setenv(code_flow.CLIENT_SECRET, SECRET)
    faults = []

    def open_page(place="", **options):
        context = stack.enter_context(browser.new_context(ignore_https_errors=True, **options))
        context.set_default_timeout(PATIENCE)
        context.add_init_script(REPORT_VIOLATIONS)
        context.on("weberror", lambda error: faults.append(str(error.error)))
        page = context.new_page()
        page.goto(proxy.url + place)
        return page

    with ExitStack() as stack:
        book = stack.enter_context(Book(tmp_path / "book", embedder=WordEmbedder()))
        for key, value in {"reranker": "none", **provider.settings(proxy.url)}.items():
            book.config(key, value)
        book.add([Document(id=f"{name}.md", text=f"For the {name}.", allow=[name]) for name in ("staff", "board")])
        direct = stack.enter_context(serving(book))
        proxy.lead_to(direct)
        yield SimpleNamespace(book=book, url=proxy.url, direct=direct, open=open_page)
    assert faults == []


def at_the_provider(page, user):
    page.get_by_label("User").fill(user)
    page.keyboard.press("Enter")


def sign_in_as(page, user):
    page.get_by_role("button", name=WITH_ACCOUNT).click()
    at_the_provider(page, user)
    expect(page.locator("#who")).to_have_text(f"{user}@example.com")


def test_a_user_signs_in_by_keyboard_and_arrives_where_they_were_going(site, viewport):
    page = site.open("#documents", viewport=viewport)
    expect(page.get_by_role("button", name=WITH_ACCOUNT)).to_be_focused()
    assert_accessible(page)
    assert fits(page.get_by_role("dialog"))
    page.keyboard.press("Enter")
    at_the_provider(page, "ada")

    expect(page.locator("#documents")).to_contain_text("staff.md")
    expect(page.locator("#documents")).not_to_contain_text("board.md")
    expect(page.get_by_role("link", name="Insight")).to_have_count(0)
    assert page.url == f"{site.url}#documents"
    assert fits(page.locator("body"))
    [cookie] = page.context.cookies(site.url)
    assert cookie["name"].startswith("__Secure-")
    assert [cookie[name] for name in ("httpOnly", "secure", "sameSite", "path")] == [True, True, "Lax", "/team/book/"]
    page.reload()
    expect(page.locator("#who")).to_have_text("ada@example.com")


def test_signing_out_clears_every_tab_and_the_next_person_is_asked_who_they_are(site):
    page = site.open("#documents")
    sign_in_as(page, "root")
    expect(page.get_by_role("link", name="Insight")).to_be_visible()
    other, copied = page.context.new_page(), page.context.cookies(site.url)
    other.goto(f"{site.url}#documents")
    expect(other.locator("#documents")).to_contain_text("board.md")

    page.get_by_role("button", name="Sign out").click()
    for tab in (page, other):
        expect(tab.get_by_role("button", name=WITH_ACCOUNT)).to_be_visible()
        expect(tab.locator("body")).not_to_contain_text("board.md")
    page.context.add_cookies(copied)
    assert page.evaluate("fetch('v1/me').then((reply) => reply.status)") == 401
    page.get_by_role("button", name=WITH_ACCOUNT).click()
    expect(page.get_by_label("User")).to_be_visible()


def test_a_sign_out_that_did_not_arrive_says_so(site):
    page = site.open()
    sign_in_as(page, "ada")
    page.route("**/sign-out", lambda route: route.abort())
    with page.expect_event("dialog") as told:
        page.get_by_role("button", name="Sign out").click()
    assert "still signed in" in told.value.message
    told.value.dismiss()


def test_a_question_waits_while_its_asker_signs_in_again(site, monkeypatch):
    page = site.open()
    sign_in_as(page, "ada")
    monkeypatch.setattr(sessions, "time_now", lambda: time.time_ns() // 1000 + 13 * 3600 * 1_000_000)
    page.get_by_label("Your question").fill("Hello")
    page.keyboard.press("Enter")

    expect(page.get_by_role("heading", name="Sign in again")).to_be_visible()
    assert_accessible(page)
    page.get_by_role("button", name=WITH_ACCOUNT).click()
    expect(page.get_by_role("article").get_by_label("Good answer")).to_be_visible()
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert page.context.pages == [page]


def test_a_key_works_beside_the_provider(site, viewport):
    page = site.open("#documents", viewport=viewport)
    expect(page.get_by_role("button", name=WITH_ACCOUNT)).to_be_focused()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Key", exact=True)).to_be_focused()
    assert_accessible(page)
    sign_in(page, site.book.key.add("bot", ["board"]).key)
    expect(page.locator("#documents")).to_contain_text("board.md")


def test_a_page_opened_at_another_address_leads_to_the_one_that_the_provider_knows(site):
    page = site.open()
    page.goto(f"{site.direct}/#documents")
    page.get_by_role("button", name=WITH_ACCOUNT).click()
    expect(page).to_have_url(f"{site.url}#documents")


def test_a_cancelled_sign_in_and_a_provider_that_is_down_are_told_plainly(site, viewport, monkeypatch):
    page = site.open("#documents", viewport=viewport)
    page.get_by_role("button", name=WITH_ACCOUNT).click()
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_role("main")).to_contain_text("The sign-in was cancelled")
    assert_accessible(page)
    assert fits(page.locator("body"))
    page.get_by_role("link", name="Back to openbook").click()
    expect(page).to_have_url(f"{site.url}#documents")

    monkeypatch.setattr(tokens, "_REFETCH_SECONDS", 0)
    site.book.config("auth.issuer", site.direct)  # It is no provider.
    page.get_by_role("button", name=WITH_ACCOUNT).click()
    expect(page.get_by_role("main")).to_contain_text("The sign-in provider can't be reached")


@pytest.mark.parametrize("front", ["/"], indirect=True)
def test_at_the_root_of_a_host_no_other_host_can_plant_the_cookie(site):
    page = site.open()
    sign_in_as(page, "ada")
    assert [cookie["name"][:7] for cookie in page.context.cookies(site.url)] == ["__Host-"]
