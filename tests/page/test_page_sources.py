"""The Sources tab."""

import shutil
import threading
from contextlib import closing

import pytest
from page.accessibility import assert_accessible
from page.page_steps import ask, fits, go, sign_in
from playwright.sync_api import expect
from sources.fake_http import FakeServer, Response
from sources.real_servers import S3_KEY, S3_SECRET, running_s3, s3_client
from support import listed, write
from word_embedder import WordEmbedder

from openbook import Book
from openbook._ingest.sources.reach import Reach


@pytest.fixture
def book(tmp_path):
    with Book(tmp_path / "book", embedder=WordEmbedder()) as opened:
        opened.config("reranker", "none")
        yield opened


@pytest.fixture
def shares(tmp_path):
    files = {"hr/leave.md": "Leave is thirty days.", "hr/<img src=x>.md": "Odd.", "hr/scan.pdf": b"%PDF-1.4 cut"}
    return write(tmp_path / "shares", files)


def row(page):
    return page.get_by_role("list", name="The book's sources").locator("> li")


def press(control):
    expect(control).to_be_enabled()  # Unlike a click, a key does not wait for that.
    control.press("Enter")


def looks_right(page):
    assert_accessible(page)
    parts = [page.locator("html"), page.get_by_role("main"), *page.get_by_role("dialog").all()]
    assert all(fits(part) for part in parts)


def test_an_empty_book_is_filled_and_tended_by_keyboard(book, shares, visit, viewport):
    page = visit(book, reach=Reach([shares]), viewport=viewport)
    press(page.get_by_role("link", name="Connect a source"))
    expect(page.get_by_text("No source yet")).to_be_visible()
    looks_right(page)

    press(page.get_by_role("button", name="Connect a source"))
    dialog = page.get_by_role("dialog")
    expect(dialog.get_by_label("Kind")).to_be_focused()
    dialog.get_by_label("Address", exact=True).fill(f"{shares}/../book")
    press(dialog.get_by_role("button", name="Test"))
    expect(dialog.get_by_role("status")).to_contain_text("may not connect this address")
    dialog.get_by_label("Address", exact=True).fill(f"{shares}/hr")
    expect(dialog.get_by_role("status")).to_be_empty()
    press(dialog.get_by_role("button", name="Test"))
    expect(dialog.get_by_role("status")).to_contain_text("<img src=x>.md")
    press(dialog.get_by_role("button", name="Connect"))
    expect(dialog.get_by_role("alert")).to_contain_text("Say who may read it")
    assert book.status().sources == ()
    looks_right(page)
    dialog.get_by_label("Groups or people").press_sequentially("hr, legal\n")

    expect(row(page)).to_contain_text("2 documents for hr or legal")
    expect(row(page)).to_contain_text("Every hour")
    expect(row(page).get_by_text("Synced", exact=True)).to_be_visible()
    press(row(page).get_by_text("1 file could not be read"))
    expect(page.get_by_role("list", name="Problems of hr")).to_contain_text("hr/scan.pdf")
    looks_right(page)
    assert listed(book.view([])) == []

    press(page.get_by_label("Edit hr"))
    dialog.get_by_label("Schedule").select_option(label="Every day")
    dialog.get_by_label("Address at which").fill("https://files.example.org/hr")
    dialog.get_by_label("Everyone who").press("Space")
    looks_right(page)
    press(dialog.get_by_role("button", name="Save"))
    expect(page.get_by_text("2 documents of hr gained readers")).to_be_visible()
    expect(row(page)).to_contain_text("Every day")
    expect(page.get_by_label("Edit hr")).to_be_focused()
    assert book.view([]).show("hr/leave.md").uri == "https://files.example.org/hr/leave.md"

    write(shares, {"hr/new.md": "New."})
    press(page.get_by_label("Sync hr"))
    expect(row(page)).to_contain_text("3 documents for everyone")

    press(page.get_by_label("Remove hr"))
    press(dialog.get_by_role("button", name="Remove"))
    expect(page.get_by_text("No source yet")).to_be_visible()
    expect(page.get_by_role("button", name="Connect a source")).to_be_focused()
    assert listed(book) == []


def test_progress_outlives_a_reload_and_a_failure_shows_its_reason(book, visit, viewport):
    released = threading.Event()

    def answer(request):
        released.wait(90)
        return Response({"message": "Bad credentials"}, 401)

    with closing(FakeServer(answer)) as host:
        page = visit(book, "sources", reach=Reach(hosts=[host.url]), viewport=viewport)
        page.get_by_role("button", name="Connect a source").click()
        page.get_by_label("Kind").select_option(label="Jira")
        page.get_by_label("Projects").fill("OPS, IT")
        page.get_by_label("Everyone who").check()
        looks_right(page)
        page.get_by_role("button", name="Connect", exact=True).click()
        expect(row(page)).to_contain_text("Syncing")
        page.reload()
        expect(row(page).get_by_role("progressbar")).to_be_visible()
        looks_right(page)
        released.set()
        expect(row(page)).to_contain_text("a token may have expired")
    expect(row(page)).to_contain_text("Failing")
    expect(row(page).get_by_role("heading")).to_have_text("OPS-IT")
    looks_right(page)


def test_an_emptied_folder_warns_askers_until_its_deletions_are_accepted(book, shares, visit):
    book.add(shares / "hr")
    shutil.rmtree(shares / "hr")
    (shares / "hr").mkdir()
    book.sync()
    page = visit(book)
    expect(ask(page, "How many days is leave?")).to_contain_text("may be out of date")
    expect(page.get_by_role("link", name="Connect a source")).to_be_hidden()

    go(page, "Sources")
    page.get_by_role("button", name="Connect a source").click()
    expect(page.get_by_role("dialog")).to_contain_text("--connect-folder")
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Accept the deletions").click()
    page.get_by_role("button", name="Accept", exact=True).click()
    expect(row(page)).to_contain_text("0 documents")
    expect(row(page).get_by_text("Synced", exact=True)).to_be_visible()


def test_a_reader_has_no_sources_tab(book, visit):
    key = book.key.add("reader").key
    page = visit(book, "sources")
    sign_in(page, key)
    expect(page.get_by_label("Your question")).to_be_visible()
    expect(page.get_by_role("link", name="source")).to_have_count(0)


def test_a_bucket_is_connected_and_a_drive_asks_only_for_its_place(book, visit, tmp_path, monkeypatch):
    for name, value in {"KEY": S3_KEY, "SECRET": S3_SECRET, "AWS_EC2_METADATA_DISABLED": "true"}.items():
        monkeypatch.setenv(name, value)
    with running_s3(tmp_path) as endpoint:
        s3_client(endpoint).pipe("tests/rules/leave.md", b"Leave is thirty days.")
        hosts = [f"s3+{endpoint}=KEY,SECRET", f"sharepoint+{endpoint.replace('//', '//app@')}/tenant=SECRET"]
        page = visit(book, "sources", reach=Reach(hosts=hosts))
        dialog = page.get_by_role("dialog")
        address = dialog.get_by_label("Address", exact=True)
        press(page.get_by_role("button", name="Connect a source"))

        dialog.get_by_label("Kind").select_option("SharePoint")
        expect(address).to_have_value(f"{endpoint}/tenant")
        expect(address).not_to_be_editable()
        expect(dialog.get_by_label("Site")).to_be_editable()
        looks_right(page)

        dialog.get_by_label("Kind").select_option("S3 bucket")
        address.fill(f"{endpoint}/tests/rules")
        press(dialog.get_by_role("button", name="Test"))
        expect(dialog.get_by_role("status")).to_contain_text("It works. It lists:leave.md")
        dialog.get_by_label("Groups or people").press_sequentially("hr\n")
        expect(row(page)).to_contain_text("1 document for hr")
        expect(row(page).get_by_text("Synced", exact=True)).to_be_visible()
        looks_right(page)
    assert listed(book.view(["hr"])) == ["rules/leave.md"]
