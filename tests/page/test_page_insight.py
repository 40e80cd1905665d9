"""Insight: all questions, their filters, and one trace."""

import re
import time

import pytest
from evaluate.measured import Saying
from page.accessibility import assert_accessible
from page.page_steps import ask, fits, reader
from playwright.sync_api import expect
from word_embedder import WordEmbedder

from openbook import Book, Document, OpenbookError

FACT = "Refunds take five business days."
QUESTION = "How long do refunds take?"


@pytest.fixture
def llm():
    return Saying(FACT)


@pytest.fixture
def book(tmp_path, llm):
    with Book(tmp_path / "book", embedder=WordEmbedder(), llm=llm) as book:
        book.config("reranker", "none")
        book.add([Document(id="refunds.md", text=FACT + " The desk signs each one off first." * 12)])
        yield book


def rows(page):
    return page.get_by_role("list", name="Questions").get_by_role("listitem")


def press(page, control):
    control.focus()
    page.keyboard.press("Enter")


def test_filters_and_pages_reach_every_question_and_stay_in_the_address(book, visit, viewport):
    page = visit(book, "insight", viewport=viewport)
    expect(page.get_by_text("No questions in this period")).to_be_visible()
    book.feedback(book.search("oldest").trace, "down")
    for number in range(65):
        book.view([], who="bo" if number % 3 else "ada").search(f"Refund number {number}")

    page.get_by_label("Period").select_option(label="Last 7 days")
    expect(page.get_by_text("1 to 20 of 66")).to_be_visible()
    page.get_by_label("Asker").select_option("ada")
    page.get_by_label("Words").press_sequentially("NUMBER ref")
    expect(page).to_have_url(re.compile(r"words=NUMBER\+ref"))
    expect(page.get_by_label("Words")).to_be_focused()
    press(page, page.get_by_role("button", name="Older"))
    expect(rows(page).get_by_role("link")).to_have_text(["Refund number 3", "Refund number 0"])
    assert fits(page.locator("main"))
    assert_accessible(page)

    press(page, rows(page).get_by_role("link").first)
    press(page, page.get_by_role("link", name="All questions"))
    page.reload()
    expect(page.get_by_text("21 to 22 of 22")).to_be_in_viewport()
    for label, value in {"Period": "7", "Asker": "ada", "Words": "NUMBER ref"}.items():
        expect(page.get_by_label(label, exact=True)).to_have_value(value)

    page.get_by_label("Vote", exact=True).select_option(label="Downvoted")
    press(page, page.get_by_role("button", name="Clear the filters"))
    expect(page.get_by_text("1 to 20 of 66")).to_be_visible()
    page.go_back()
    expect(page.get_by_text("No question matches")).to_be_visible()
    press(page, page.get_by_role("link", name="1 down"))
    expect(rows(page).get_by_role("link")).to_have_text(["oldest"])

    page.evaluate("location.hash = 'insight?page=99&days=soon'")
    expect(page.get_by_text("61 to 66 of 66")).to_be_visible()


def test_a_failed_call_shows_as_failed_with_its_time_and_the_known_cost_stands(book, llm, visit, viewport):
    def time_out(prompt):
        time.sleep(0.1)
        raise OpenbookError("It gave no reply in time.", code="llm_unavailable")

    book.ask(QUESTION)
    llm.reply = time_out
    with pytest.raises(OpenbookError):
        book.ask("How long do refnuds take?")
    page = visit(book, "insight", viewport=viewport)

    expect(page.get_by_role("region", name="Cost")).to_contain_text("Generation$0.0020")
    expect(page.get_by_text("leaves out 1 LLM call")).to_be_visible()
    expect(page.get_by_text("50%")).to_be_visible()
    page.get_by_label("Outcome").select_option(label="Failed")
    expect(rows(page).locator(".tag")).to_have_text(["failed"])
    press(page, rows(page).get_by_role("link"))

    expect(page.get_by_text(re.compile(r"Drafting failed after (\d{3} ms|[\d.]+ s)"))).to_contain_text(
        "llm_unavailable"
    )
    expect(page.locator("summary", has_text="failed")).to_contain_text("Drafting")
    press(page, page.locator("summary", has_text="Fusion"))
    expect(page.get_by_role("region", name="Stages").get_by_text("Searched for")).to_contain_text("refunds")
    assert fits(page.locator("main"))
    assert_accessible(page)


def test_a_downvoted_row_leads_to_that_trace_its_earlier_turn_and_its_passages(book, llm, visit, viewport):
    first = book.ask("Who signs refunds off?")
    history = [{"role": "user", "content": "Who signs refunds off?"}, {"role": "assistant", "content": first.text}]
    downvoted = book.ask(QUESTION, history=history).trace
    book.feedback(downvoted, "down", "Out of date.")
    llm.reply = "I don't know."
    assert book.ask(QUESTION).refusal
    page = visit(book, "insight", viewport=viewport)

    weak = page.get_by_role("region", name="Weak questions").get_by_role("listitem").filter(has_text="downvoted")
    press(page, weak.get_by_role("link"))

    expect(page).to_have_url(re.compile(downvoted))
    expect(page.get_by_text("The asker wrote")).to_contain_text("Out of date.")
    press(page, page.locator("summary", has_text="Fusion"))
    candidates = page.get_by_role("list", name="Candidates")
    expect(candidates).to_contain_text(FACT)
    press(page, candidates.get_by_role("button", name="More"))
    expect(candidates).to_contain_text(book.show("refunds.md").text)
    assert fits(page.locator("main"))
    assert_accessible(page)
    press(page, candidates.get_by_role("button", name="refunds.md"))
    expect(reader(page).locator("mark")).to_contain_text(FACT)
    page.keyboard.press("Escape")
    press(page, page.get_by_role("region", name="Earlier turns").get_by_role("link"))
    expect(page).to_have_url(re.compile(first.trace))


def test_a_follow_up_on_the_page_links_to_its_first_turn_and_shows_its_sql(tmp_path, visit):
    with Book(tmp_path / "plain", embedder=WordEmbedder()) as book:
        book.config("reranker", "none")
        book.add([Document(id="pay.csv", content=b"name,salary\nAda,10\nBo,20\nCy,30\n")])
        page = visit(book)
        ask(page, "What is the total salary?")

        press(page, ask(page, "What is the average salary?").get_by_role("link", name="Trace"))

        expect(page.get_by_role("region", name="Earlier turns").get_by_role("link")).to_have_text(
            "What is the total salary?"
        )
        press(page, page.locator("summary", has_text="Table query"))
        expect(page.get_by_role("region", name="Stages").locator("pre")).to_contain_text(re.compile("avg", re.I))
