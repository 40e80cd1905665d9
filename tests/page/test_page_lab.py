"""The chunk lab: choosing a document, trying settings, and coming back to them."""

import re

from page.accessibility import assert_accessible
from page.page_steps import experiment, fits, go
from playwright.sync_api import expect

from openbook import Document

ANSWER = "Refunds take five business days from the moment that the returned parcel reaches our warehouse in Bergen"
QUESTION = "How long do refunds take?"


def test_the_lab_shows_a_cut_that_splits_the_answer(book, visit):
    answer = "Refunds take five business days from the moment that the returned parcel reaches our warehouse in Bergen"
    text = f"🎉🎉🎉 Welcome to the shop. {answer}. Gift cards get store credit."
    book.add([Document(id="refunds.md", text=text)])
    page = visit(book, "lab")

    cuts = experiment(page, "refunds.md", "How long do refunds take?", answer)
    expect(page.get_by_role("heading", name="The chunk that holds the answer ranks 1 of 1.")).to_be_visible()
    expect(cuts.locator("mark")).to_have_text(answer)

    page.get_by_label("Fixed").check()
    page.get_by_role("slider", name="Size").press("Home")
    page.get_by_role("slider", name="Overlap").fill("4")
    tried = page.get_by_role("table", name="Tried so far").get_by_role("row")
    expect(tried.nth(1).get_by_role("cell")).to_contain_text(["Fixed", "16", "4", "split"])
    expect(page.get_by_role("heading", name="A cut splits the answer.")).to_be_visible()
    assert cuts.locator(".cut").count() > 1
    assert cuts.locator(".shared").count() > 0
    assert "".join(cuts.locator("mark").all_text_contents()) == answer
    assert "".join(cuts.locator(".piece").all_text_contents()) == book.show("refunds.md").text
    assert len(book.show("refunds.md").chunks) == 1


def test_a_document_past_the_first_thousand_is_chosen_by_keyboard(book, visit, viewport):
    notes = [Document(id=f"notes/{n}.md", text=f"Note {n}.") for n in range(1001)]
    book.add([*notes, Document(id="shop/x1.md", title="Refund rules", text=f"{ANSWER}.")], vectors=False)
    page = visit(book, "lab", viewport=viewport)
    chooser = page.get_by_role("combobox", name="Document")

    chooser.press("ArrowDown")
    expect(page.locator("#lab-form")).to_contain_text("Showing 8 of 1,002")
    chooser.fill("nothing")
    expect(page.locator("#lab-form")).to_contain_text("No document has such a name.")
    chooser.fill("rules shop")
    expect(page.get_by_role("listbox").get_by_role("option")).to_have_text(["Refund rulesshop/x1.md"])
    chooser.press("ArrowDown")
    assert_accessible(page)
    chooser.press("Enter")
    expect(chooser).to_have_value("shop/x1.md")
    page.keyboard.press("Tab")
    page.keyboard.type(f"{QUESTION}\n")

    expect(page.get_by_role("heading", name="ranks 1 of 1.")).to_be_visible()
    assert fits(page.locator("#main"))
    assert_accessible(page)


def test_a_result_names_its_inputs_and_the_address_keeps_them(book, visit, viewport):
    book.add([Document(id="shop/a&b?.md", text=f"{ANSWER}."), Document(id="b.md", text="Lunch is at noon.")])
    page = visit(book, "lab", viewport=viewport)
    result, size, overlap = page.locator("#lab-result"), *(page.get_by_label(one) for one in ("Size", "Overlap"))
    tried = page.get_by_role("table", name="Tried so far").get_by_role("row")

    experiment(page, "shop/a&b?.md", QUESTION, ANSWER)
    expect(result).to_contain_text(f"shop/a&b?.md, version 1Question{QUESTION}Expected{ANSWER}")
    size.fill("16")
    expect(result).to_contain_text("size 16, overlap 15")
    size.fill("100")
    expect(result).to_contain_text("size 100, overlap 32")

    go(page, "Ask")
    page.go_back()
    expect(tried).to_have_count(4)
    page.reload()
    expect(result).to_contain_text("size 100, overlap 32")
    expect(tried).to_have_count(4)
    page.go_back()
    expect(result).to_contain_text("size 16, overlap 15")
    expect(overlap).to_have_value("15")
    expect(tried).to_have_count(4)
    go(page, "Ask")
    go(page, "Chunk lab")
    expect(page).to_have_url(re.compile("size=16"))

    page.get_by_role("textbox", name="Question", exact=True).fill("")
    page.get_by_role("combobox", name="Document").fill("b.md")
    expect(result).to_contain_text("Nothing is cut yet")
    expect(tried).to_have_count(0)
