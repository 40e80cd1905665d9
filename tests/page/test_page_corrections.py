"""From a downvoted question to a correction, and the tab that keeps them."""

import pytest
from page.accessibility import assert_accessible
from page.page_steps import ask, fits, go, open_citation, sign_in
from playwright.sync_api import expect
from word_embedder import WordEmbedder

from openbook import Book, Document

QUESTION, ANSWER = "How long do refunds take?", "Nine days, <img src=x> since May."


@pytest.fixture
def book(tmp_path):
    with Book(tmp_path / "book", embedder=WordEmbedder()) as book:
        book.config("reranker", "none")
        book.add([Document(id="refunds.md", text="Refunds take five business days.")])
        yield book


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).press("Enter")


def cards(page):
    return page.get_by_role("list", name="Corrections").get_by_role("listitem")


@pytest.mark.parametrize("answer", ["Use [the form]({}).", "Nine days:\n\n- Use [the form]({})."])
def test_a_corrections_link_can_be_followed_from_the_answer_and_a_documents_cannot(book, visit, answer):
    book.add([Document(id="parking.md", text="Visitors park behind [the warehouse](https://example.org/map).")])
    book.correct(QUESTION, answer.format("https://example.org/form"))

    text = ask(visit(book), f"{QUESTION} Where do visitors park?").locator(".answer")

    expect(text).to_contain_text("the warehouse")
    expect(text.get_by_role("link")).to_have_attribute("href", "https://example.org/form")


def test_a_downvoted_question_becomes_a_correction_and_a_golden_question(book, visit, viewport):
    book.add([Document(id="pay.md", text="The bonus is paid in March.", allow=["hr"])])
    staff = book.view(["staff"])
    staff.feedback(trace := staff.ask(QUESTION).trace, "down", "That is out of date.")
    page = visit(book, f"insight/{trace}", viewport=viewport)

    press(page, "Correct this answer")
    form = page.get_by_role("dialog")
    expect(form.get_by_label("Question", exact=True)).to_have_value(QUESTION)
    expect(form.get_by_label("Right answer")).to_be_focused()
    page.keyboard.type(ANSWER)
    form.get_by_label("Words that a test must find").fill("nine days")
    page.keyboard.press("Enter")
    expect(form.get_by_role("alert")).to_contain_text("Name who gets this answer")
    expect(form.get_by_label("Who gets it")).to_be_focused()
    assert fits(form)
    assert_accessible(page)
    page.keyboard.type("staff, hr")
    page.keyboard.press("Enter")

    expect(page.get_by_role("link", name="Open the correction")).to_be_focused()
    [made] = book.corrections.list()
    assert (made.answer, made.readers, made.overrules) == (ANSWER, (("hr", "staff"),), ("refunds.md",))
    assert book.questions(1)[0]["answers"] == ["nine days"]
    page.keyboard.press("Enter")
    expect(cards(page)).to_be_focused()
    expect(cards(page)).to_contain_text(ANSWER)

    go(page, "Ask")
    turn = ask(page, QUESTION)
    expect(turn).to_contain_text("This is a correction by owner")
    expect(open_citation(turn).locator("p:has(mark)")).to_have_text(ANSWER)


def test_the_tab_writes_flags_confirms_edits_and_removes(book, visit, viewport):
    page = visit(book, "corrections", viewport=viewport)
    form = page.get_by_role("dialog")
    expect(page.get_by_text("No corrections yet")).to_be_visible()
    press(page, "New correction")
    form.get_by_label("Question", exact=True).fill(QUESTION)
    form.get_by_label("Right answer").fill(ANSWER)
    page.route("**/v1/correct", lambda route: route.abort(), times=1)
    press(form, "Save")
    expect(form.get_by_role("alert")).to_contain_text("can't be reached")
    press(form, "Save")
    expect(cards(page)).to_contain_text("for everyone · overrules refunds.md")

    book.add([Document(id="refunds.md", text="Refunds take six days.")], allow=["staff"])
    page.reload()
    expect(page.get_by_text("1 correction, 1 to review")).to_be_visible()
    expect(cards(page)).to_contain_text("It overrules refunds.md, which has changed.")
    expect(cards(page)).to_contain_text("It names no readers")
    assert fits(page.locator("#main"))
    assert_accessible(page)
    press(cards(page), "It still holds")
    expect(cards(page)).not_to_contain_text("has changed")
    press(cards(page), "Edit")
    form.get_by_label("Right answer").fill("Ten days.")
    form.get_by_label("Who gets it").fill("everyone")
    press(form, "Save")
    expect(cards(page)).not_to_contain_text("needs review")
    assert book.view(["staff"]).ask(QUESTION).text == "Ten days. [1]"

    press(cards(page), "Remove")
    page.keyboard.press("Escape")
    expect(form).to_have_count(0)
    press(cards(page), "Remove")
    assert_accessible(page)
    press(form, "Remove")
    expect(page.get_by_role("button", name="New correction")).to_be_focused()
    assert book.corrections.list() == ()


def test_a_correction_is_rendered_and_a_misspelt_reader_is_pointed_out(book, visit, viewport):
    book.add([Document(id="pay.md", text="The bonus is paid in March.", allow=["staff"])])
    page = visit(book, f"insight/{book.ask(QUESTION).trace}", viewport=viewport)
    form, warning = page.get_by_role("dialog"), page.get_by_role("alert")
    press(page, "Correct this answer")
    form.get_by_label("Right answer").fill("**Nine** days:\n\n- Use [the form](https://example.org/form).\n- Wait.")
    form.get_by_label("Who gets it").fill("staf")
    press(form, "Save")
    expect(warning).to_contain_text("No document is open to the name 'staf'")
    assert_accessible(page)

    page.keyboard.press("Enter")
    expect(cards(page).locator("strong")).to_have_text("Nine")
    for names, warned in (("staff, hrr", ["'hrr'"]), ("staff", [])):
        press(page, "Edit")
        form.get_by_label("Who gets it").fill(names)
        press(form, "Save")
        expect(cards(page).first).to_contain_text(f"for {' or '.join(sorted(names.split(', ')))} ·")
        expect(warning).to_contain_text(warned)
        assert fits(page.locator("#main"))
        assert_accessible(page)

    go(page, "Ask")
    text = open_citation(ask(page, QUESTION)).get_by_role("region")
    expect(text.locator("strong")).to_have_text("Nine")
    expect(text.get_by_role("listitem")).to_have_count(2)
    expect(text.get_by_role("link", name="the form")).to_have_attribute("href", "https://example.org/form")


def test_others_get_no_tab(book, visit):
    key = book.key.add("ann").key
    page = visit(book, "corrections")
    sign_in(page, key)
    expect(page.get_by_label("Your question")).to_be_visible()
    expect(page.get_by_role("link", name="Corrections")).to_have_count(0)
