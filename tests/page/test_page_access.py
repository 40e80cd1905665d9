"""The Access tab: keys and the audit log."""

from pathlib import Path

from page.page_steps import sign_in
from page.test_page_documents import book, looks_right, press  # noqa: F401
from playwright.sync_api import expect


def made_key(page):
    secret = page.get_by_role("dialog", name="Copy the key now").get_by_role("textbox").input_value()
    page.keyboard.press("Enter")  # One too many must not lose it.
    looks_right(page)
    press(page, "I have saved it")
    return secret


def test_keys_are_made_shown_once_and_removed_and_no_admin_is_locked_out_unawares(book, visit, viewport):  # noqa: F811
    page = visit(book, "access", viewport=viewport)
    dialog, keys = page.get_by_role("dialog"), page.get_by_role("list", name="Keys").get_by_role("listitem")

    press(page, "Make a key")
    page.keyboard.type("root")
    dialog.get_by_label("Admin").uncheck()
    press(dialog, "Make the key")
    expect(dialog.get_by_role("alert")).to_contain_text("Make an admin key first")
    looks_right(page)
    dialog.get_by_label("Admin").check()
    press(dialog, "Make the key")
    root = made_key(page)
    expect(page.get_by_label("Key", exact=True)).to_be_visible()
    sign_in(page, root)
    expect(keys).to_have_count(1)

    press(page, "Make a key")
    for text in ("bot", "hr, oslo"):
        page.keyboard.type(text)
        page.keyboard.press("Tab")
    dialog.get_by_label("Last day").fill("2099-01-01")
    press(dialog, "Make the key")
    secret = made_key(page)
    expect(keys).to_contain_text(["Reads as hr and oslo", "Admin"])
    assert secret not in page.content()
    me = page.request.get(page.url.replace("#access", "v1/me"), headers={"Authorization": f"Bearer {secret}"})
    assert (me.json()["name"], me.json()["admin"]) == ("bot", False)
    looks_right(page)

    press(page, "Remove the key bot")
    press(dialog, "Remove")
    expect(keys).to_have_count(1)
    press(page, "Remove the key root")
    expect(dialog).to_contain_text("This is the last admin key")
    press(dialog, "Remove")
    looks_right(page)
    assert [key.name for key in book.key.list()] == ["root"]
    dialog.get_by_label("Remove it all the same").press("Space")
    press(dialog, "Remove")
    expect(page.get_by_label("Key", exact=True)).to_be_visible()
    assert book.key.list() == ()


def test_the_audit_log_is_filtered_paged_and_downloaded(book, visit, viewport):  # noqa: F811
    for n in range(60):
        book.allow(f"docs/{n:02}.md", ["hr"])
    book.allow("other/<b>.md", ["hr"])
    page = visit(book, "access?action=allow", viewport=viewport)
    events = page.get_by_role("list", name="Events").get_by_role("listitem")

    expect(events.first).to_contain_text("other/<b>.md")
    looks_right(page)
    book.allow("docs/late.md", ["hr"])  # It must not push an event onto the next page too.
    press(page, "Older")
    expect(events).to_contain_text([f"docs/{n:02}.md" for n in range(10, -1, -1)])
    expect(events).to_have_count(11)

    page.get_by_label("Document or folder").fill("other/")
    expect(events).to_have_count(1)
    page.reload()
    expect(events).to_have_count(1)
    with page.expect_download() as download:
        press(page, "Download as CSV")
    assert len(Path(download.value.path()).read_text(encoding="utf-8").splitlines()) == 2
    for label, wrong in (("Who", "ada"), ("From", "2099-01-01"), ("To", "2020-01-01")):
        field = page.locator("#access").get_by_label(label, exact=True)
        field.fill(wrong)
        expect(page.get_by_text("No events")).to_be_visible()
        field.fill("")
        expect(events).to_have_count(1)
