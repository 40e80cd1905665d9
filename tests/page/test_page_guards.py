"""Keys, and text that would like to be more than text."""

import re

from page.page_steps import ask, documents, experiment, go, open_citation, reader, sign_in, upload
from playwright.sync_api import expect
from support import ROOT

from openbook import Document

# Its addresses are the server's own, which the page's policy would allow: only staying text keeps them unrequested.
MARKUP = '<img src="/beacon" onerror="ran=1"><script>ran=1</script>'
HOSTILE = f"""# Door {MARKUP}

The door code is 4711 {MARKUP} and ![picture](/beacon.png) for [you](javascript:ran=1).

<iframe src="/beacon"></iframe><link rel="stylesheet" href="/beacon.css"><style>body {{ display: none }}</style>

| {MARKUP} | **<svg onload="ran=1">** |
|---|---|
| `</code>{MARKUP}` | <a href="/beacon">here</a> |
"""
LIVE = ", ".join(f"#desk {one}" for one in ("img", "script", "iframe", "link", "style", "a[href]:not([href^='#'])"))


def test_markup_stays_text_on_every_tab_and_loads_nothing(book, visit):
    name = "<img src=beacon onerror=ran=1>.md"
    for text in ("An older text.", HOSTILE):
        book.add([Document(id=name, text=text, title=MARKUP, uri="javascript:ran=1", metadata={"note": MARKUP})])
    page = visit(book)

    def stays_text(part, text=MARKUP):
        expect(part).to_contain_text(text)
        assert page.locator(LIVE).count() == 0
        assert page.evaluate("typeof ran") == "undefined"

    stays_text(page.locator("#shelf"))
    turn = ask(page, "What is the door code?")
    stays_text(turn.locator(".answer"), "<script>ran=1</script>")
    stays_text(open_citation(turn).get_by_role("region"), f"{MARKUP} and Picture: picture for you.")
    turn = ask(page, MARKUP)
    turn.get_by_label("Bad answer").click()
    turn.get_by_label("What was wrong?").fill(MARKUP)
    page.keyboard.press("Enter")
    stays_text(turn, "Thank you")

    go(page, "Documents")
    stays_text(documents(page), name)
    documents(page).get_by_role("button").first.click()
    reader(page).get_by_role("button", name="Changes").click()
    stays_text(reader(page).locator(".diff"))
    rows = upload(page, {f"{name}.pdf": b"%PDF-1.4 and no more"})
    expect(rows).to_contain_text("Failed")
    stays_text(rows, name)

    go(page, "Chunk lab")
    stays_text(experiment(page, name, "What is the door code?"))

    go(page, "Insight")
    weak = page.get_by_role("region", name="Weak questions")
    stays_text(weak)
    weak.get_by_role("link").last.click()
    stays_text(page.get_by_role("region", name="Stages"), name)


def test_no_script_hands_a_string_to_the_html_parser():
    scripts = list((ROOT / "src/openbook/_server/page").rglob("*.js"))
    parsing = re.compile(r"innerHTML|outerHTML|insertAdjacentHTML|setHTML|DOMParser|ContextualFragment|document\.write")

    assert scripts
    assert [script.name for script in scripts if parsing.search(script.read_text(encoding="utf-8"))] == []


def test_a_guarded_book_asks_for_a_key_and_shows_only_what_it_opens(book, visit):
    book.add([Document(id="lunch.md", text="Lunch is at noon.")], allow=["staff"])
    book.add([Document(id="merger.md", text="The merger is in May.")], allow=["board"])
    staff, admin = book.key.add("ada", ["staff"]).key, book.key.add("root", admin=True).key
    page = visit(book, "insight")

    for wrong in ("wrong", "ключ"):
        sign_in(page, wrong)
        expect(page.get_by_role("alert")).to_contain_text("not accepted")
    page.keyboard.press("Escape")
    sign_in(page, f" {staff} ")

    expect(page.get_by_role("navigation").get_by_role("link")).to_have_text(["Ask", "Documents", "Chunk lab"])
    turn = ask(page, "When is lunch?")
    expect(turn).to_contain_text("at noon")
    expect(turn.get_by_role("link", name="Trace")).to_have_count(0)
    go(page, "Documents")
    page.reload()
    expect(documents(page)).to_contain_text("lunch.md")
    expect(page.get_by_role("button", name=re.compile("Choose files|Remove|Sync"))).to_have_count(0)
    assert staff not in page.url + page.content() + str(page.context.storage_state())

    page.get_by_role("button", name="Sign out").click()
    sign_in(page, admin)
    expect(documents(page)).to_have_count(2)
    expect(page.get_by_role("link", name="Insight")).to_be_visible()


def test_a_removed_key_is_asked_for_again_and_a_new_one_of_its_name_inherits_nothing(book, visit):
    book.add([Document(id="lunch.md", text="Lunch is at noon.")], allow=["staff"])
    first = book.key.add("ada", ["staff"]).key
    page = visit(book)
    sign_in(page, first)
    turn = ask(page, "When is lunch?")

    book.key.remove("ada")
    # The list of conversations may have been refused first, and then the dialog is already in a real click's way.
    turn.locator("button.cite").first.dispatch_event("click")
    expect(page.get_by_role("alert")).to_contain_text("expired or was removed")
    sign_in(page, book.key.add("ada").key)
    expect(page.get_by_text("No document is open to you")).to_be_visible()
    assert "noon" not in page.content()
