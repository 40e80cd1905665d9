"""The Documents tab: the tree, readers, uploads and removal."""

import re

import pytest
from page.accessibility import assert_accessible
from page.page_steps import documents, fits, reader, sign_in, upload
from playwright.sync_api import expect
from support import listed, write
from word_embedder import WordEmbedder

from openbook import Book, Document

DROP = """([name, text]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], name));
    document.querySelector("main").dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
}"""


@pytest.fixture
def book(tmp_path):
    with Book(tmp_path / "book", embedder=WordEmbedder()) as opened:
        yield opened


def press(part, name):
    """By keyboard, as every step must be possible."""
    part.get_by_role("button", name=name, exact=isinstance(name, str)).press("Enter")


def looks_right(page):
    assert_accessible(page)
    assert fits(page.locator("main"))
    assert all(map(fits, page.get_by_role("dialog").all()))


def outcome(page):
    return page.locator("#outcome")


def test_the_tree_is_walked_paged_and_searched_by_keyboard(book, visit, viewport):
    book.add([Document(id=f"docs/notes/{n:03}.md", text=f"Note {n}.") for n in range(130)])
    book.add([Document(id="docs/hr/leave & pay.md", text="Leave is 25 days.", title="Congés")])
    book.add([Document(id="docs/layoffs/list.md", text="Names.")], allow=["board"])
    key = book.key.add("ada").key
    page = visit(book, "documents?as=board&show=removed", viewport=viewport)
    sign_in(page, key)
    focused, search = page.locator(":focus"), page.get_by_label("Search names and titles")

    expect(page.locator("li.folder > .row")).to_have_text(["docs131 documents", "hr1 document", "notes130 documents"])
    search.press("ArrowDown")
    for name in ("ArrowDown", "ArrowRight"):
        page.keyboard.press(name)
    expect(documents(page)).to_have_text(["Congésleave & pay.md"])
    for name in ("ArrowRight", "Tab"):
        page.keyboard.press(name)
    expect(focused).to_have_attribute("href", "#ask?document=docs%2Fhr%2Fleave+%26+pay.md")
    expect(page.get_by_label("Ask about docs/hr/", exact=True)).to_have_attribute("href", "#ask?folder=docs%2Fhr%2F")
    assert page.locator("#listing [tabindex='0']").count() == 2
    looks_right(page)

    for name in ("ArrowLeft", "ArrowLeft", "ArrowDown", "Enter"):
        page.keyboard.press(name)
    expect(documents(page)).to_have_count(100)
    for name in ("End", "Enter"):
        page.keyboard.press(name)
    expect(documents(page)).to_have_count(130)
    expect(focused).to_have_text("100.md")

    search.fill("layoffs")
    expect(page.get_by_text("No document matches")).to_be_visible()
    search.fill("CONGES")
    expect(documents(page)).to_have_text(["Congésdocs/hr/leave & pay.md"])
    page.reload()
    press(page, re.compile("Congés"))
    expect(reader(page)).to_contain_text("Leave is 25 days.")


def test_an_admin_sets_readers_and_sees_what_a_group_sees(book, visit, viewport, tmp_path):
    book.add(write(tmp_path / "docs", {"hr/pay.md": "Pay.", "lunch.md": "Lunch."}), allow=["staff"])
    page = visit(book, "documents", viewport=viewport)
    dialog = page.get_by_role("dialog")

    press(page, "Readers of docs/hr/: staff")
    expect(dialog).to_contain_text("The source docs is only for staff. A rule can't let anybody else in.")
    page.keyboard.type("hr, CN=legal,DC=example")
    expect(dialog).to_contain_text("After saving(CN=legal,DC=example or hr) and staff1 document")
    assert book.allow().rules == ()
    looks_right(page)
    page.keyboard.press("Enter")
    expect(page.get_by_label("Readers of docs/: mixed")).to_be_visible()
    expect(page.locator(":focus")).to_have_text("hr1 document")
    assert listed(book.view(["staff"])) == ["docs/lunch.md"]
    looks_right(page)

    for names, seen in (("staff", ["lunch.md"]), ("hr", []), ("staff, hr", ["pay.md", "lunch.md"])):
        page.get_by_label("See as a group").fill(names)
        expect(page.get_by_text(f"Somebody in {names.replace(',', ' and')} sees {len(seen)} doc")).to_be_visible()
        expect(documents(page)).to_have_text(seen)

    page.get_by_label("See as a group").fill("")
    press(page, re.compile(r"Readers of docs.hr.pay"))
    expect(dialog).to_contain_text("A rule limits docs/hr/ to CN=legal,DC=example or hr.")
    page.keyboard.press("Escape")
    press(page, re.compile(r"Readers of docs.hr.:"))
    dialog.get_by_label("Limit it to").fill("")
    expect(dialog).to_contain_text("1 document will gain readers")
    press(dialog, "Save")
    expect(outcome(page)).to_contain_text("1 document gained readers")
    assert book.allow().rules == ()


def test_a_hold_is_released_only_on_purpose(book, visit, tmp_path):
    book.add(folder := write(tmp_path / "docs", {"hr/pay.md": "The pay of each grade.", "a.md": "Alpha."}))
    book.allow("docs/hr/", ["hr"])
    (folder / "hr/pay.md").rename(folder / "pay.md")
    book.sync()
    page = visit(book, "documents")
    dialog = page.get_by_role("dialog")

    page.get_by_text("Warnings").click()
    press(page, "Review")
    expect(dialog).to_contain_text("docs/pay.md is held for hr")
    press(dialog, "Save")
    expect(dialog).to_have_count(0)
    assert listed(book.view([])) == ["docs/a.md"]
    press(page, "Review")
    dialog.get_by_label("Release the hold").check()
    press(dialog, "Save")
    expect(page.get_by_label("Readers of docs/pay.md: everyone")).to_be_visible()


def test_an_upload_asks_before_it_changes_a_known_documents_readers(book, visit, viewport):
    book.add([Document(id="uploads/pay.md", content=b"Old.")], allow=["hr"])
    page = visit(book, "documents", viewport=viewport)
    dialog = page.get_by_role("dialog")
    page.get_by_label("Who may read them").fill("staff")
    rows = upload(page, {"lunch.md": b"---\nallow: [oslo]\n---\nLunch."})
    expect(rows).to_have_text(["lunch.mdFor oslo and staffAdded"])

    for text, choice, row, version, readers in (
        (b"One.", "Cancel", "pay.mdNot uploaded", 1, "hr"),
        (b"Two.", "Keep the readers", "pay.mdFor hrUpdated", 2, "hr"),
        (b"Three.", "Change the readers", "pay.mdFor staffUpdated", 3, "staff"),
    ):
        rows = upload(page, {"pay.md": text})
        expect(dialog).to_contain_text("uploads/pay.mdFrom hr to staff")
        looks_right(page)
        press(dialog, choice)
        expect(rows).to_have_text([row])
        shown = book.show("uploads/pay.md")
        assert (shown.version, shown.readers) == (version, ((readers,),))


def test_an_upload_asks_before_a_files_own_allow_changes_its_readers(book, visit, viewport):
    def file(readers):
        return f"---\nallow: [{readers}]\n---\nPay.".encode()

    book.add([Document(id="uploads/pay.md", content=file("hr")), Document(id="uploads/menu.md", content=b"Soup.")])
    page = visit(book, "documents", viewport=viewport)
    dialog = page.get_by_role("dialog")
    changes = dialog.get_by_role("listitem")

    rows = upload(page, {"pay.md": file("everyone"), "new.md": b"New."})
    expect(changes).to_have_text(["uploads/pay.mdFrom hr to everyoneThe file names other readers, in its own allow."])
    expect(dialog.get_by_role("button")).to_have_text(["Cancel", "Change the readers"])
    looks_right(page)
    press(dialog, "Cancel")
    expect(rows).to_have_text(["new.mdFor everyoneAdded", "pay.mdNot uploaded"])
    assert listed(book.view([])) == ["uploads/menu.md", "uploads/new.md"]

    page.get_by_label("Who may read them").fill("oslo")
    rows = upload(page, {"pay.md": file("board"), "menu.md": b"Fish."})
    expect(changes).to_contain_text(["From everyone to oslo", "From hr to board and oslo"])
    press(dialog, "Keep the readers")
    expect(changes).to_contain_text(["From hr to boardThe file"])
    press(dialog, "Change the readers")
    expect(rows).to_have_text(["menu.mdFor everyoneUpdated", "pay.mdFor boardUpdated"])


def test_files_are_added_and_compared_and_a_bad_one_stops_nothing(book, visit):
    page = visit(book, "documents")
    expect(page.get_by_text("No documents yet")).to_be_visible()

    page.get_by_label("Who may read them").fill("staff, board")
    rows = upload(page, {"broken.pdf": b"%PDF-1.4 and no more", "lunch & tea.md": b"Lunch is at noon.\n"})
    expect(rows).to_contain_text(["Failed", "Added"])
    expect(rows.first).to_contain_text(book.status().failed[0].message)
    assert (listed(book.view(["board"])), listed(book.view([]))) == (["uploads/lunch & tea.md"], [])

    page.evaluate(DROP, ["lunch & tea.md", "Lunch is at one.\n"])
    expect(documents(page)).to_contain_text("version 2")
    documents(page).get_by_role("button").first.click()
    reader(page).get_by_role("button", name="Changes").click()
    expect(reader(page).locator("del")).to_contain_text("noon")
    expect(reader(page).locator("ins")).to_contain_text("one")
    reader(page).get_by_label("Version").select_option("1")
    expect(reader(page)).to_contain_text("Not current")
    expect(reader(page).get_by_role("region")).to_have_text("Lunch is at noon.")


def test_clearing_a_failed_version_keeps_the_good_one(book, visit, viewport):
    for content in (b"Good.", b""):
        book.add([Document(id="uploads/a.md", content=content)])
    page = visit(book, "documents", viewport=viewport)
    expect(page.get_by_text("Could not be read")).to_be_visible()
    looks_right(page)

    press(page, "Clear the failure of uploads/a.md")

    expect(page.get_by_text("Could not be read")).to_have_count(0)
    assert (book.status().failed, book.show("uploads/a.md").text) == ((), "Good.")


def test_an_erasure_names_its_removed_twin_and_a_removed_document_can_be_erased(book, visit, viewport):
    texts = {"a.md": "The same words.", "b.md": "The same words.", "c.md": "Other words."}
    book.add([Document(id=id, text=text) for id, text in texts.items()])
    page = visit(book, "documents", viewport=viewport)
    dialog = page.get_by_role("dialog")

    press(page, "Remove a.md")
    page.keyboard.press("Enter")  # The focus is on Cancel.
    expect(dialog).to_have_count(0)
    assert len(listed(book)) == 3
    for name, left in (("a.md", 2), ("c.md", 1)):
        press(page, f"Remove {name}")
        press(dialog, "Remove")
        expect(documents(page)).to_have_count(left)
        expect(page.locator(":focus")).to_have_text("b.md")
    press(page, "Remove b.md")
    dialog.get_by_label("Also erase").press("Space")
    looks_right(page)
    press(dialog, "Remove")
    expect(outcome(page)).to_contain_text("Erased b.md.a.md: ")
    expect(dialog).to_have_count(0)
    expect(page.get_by_role("alert")).to_have_count(0)

    page.get_by_label("Show", exact=True).select_option("Removed")
    expect(documents(page)).to_contain_text(["c.md"])
    assert book.show("c.md", 1).text == "Other words."
    looks_right(page)
    press(page, "Erase c.md")
    press(dialog, "Erase")
    expect(page.get_by_text("Nothing to erase")).to_be_visible()
    assert book.status().versions == 0


@pytest.mark.parametrize("way", ["drop", "choose"])
def test_a_folder_is_taken_in_as_add_takes_it(book, visit, viewport, tmp_path, way):
    clutter = ("Thumbs.db", "hr/~$leave.md", ".secrets/notes.md", "build/out.md", "hr/draft.md")
    ignoring = {".gitignore": "build/\ndraft*\n", "notes/.gitignore": "!draft.md\n"}
    folder = write(tmp_path / "team", ignoring | {name: name for name in (*clutter, "hr/leave.md", "notes/draft.md")})
    page = visit(book, "documents", viewport=viewport)
    expect(page.get_by_text("No documents yet")).to_be_visible()

    if way == "choose":
        with page.expect_file_chooser() as chooser:
            press(page, "Choose a folder")
        chooser.value.set_files(folder)
    else:  # Only the browser itself can make a drop that holds a folder.
        devtools = page.context.new_cdp_session(page)
        drag = {"items": [], "files": [str(folder)], "dragOperationsMask": 1}
        for step in ("dragEnter", "dragOver", "drop"):
            devtools.send("Input.dispatchDragEvent", {"type": step, "x": 180, "y": 260, "data": drag})

    expect(documents(page)).to_have_count(2)
    rows = page.get_by_role("list", name="Uploads").get_by_role("listitem")
    expect(rows).to_have_text([re.compile("Added")] * 2 + ["Left out: 7 hidden, temporary or ignored files."])
    assert listed(book) == ["uploads/team/hr/leave.md", "uploads/team/notes/draft.md"]
