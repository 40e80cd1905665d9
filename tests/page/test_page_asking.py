"""The Ask tab, and the documents that its citations open."""

import threading

import pytest
from page.page_steps import ask, open_citation, pdf, reader
from playwright.sync_api import expect

from openbook import Book, Document

REFUNDS = Document(id="refunds.md", text="# Refunds\n\nRefunds take five business days. Gift cards get store credit.")


class PausingLLM:
    """Writes a true sentence, waits to be let go, then makes one up."""

    def __init__(self):
        self.go_on = threading.Event()

    def stream(self, messages):
        yield "Refunds take five business days [1]. Every customer also "
        self.go_on.wait(120)
        yield "gets 900 euros in cash [1]."


@pytest.fixture
def pausing(tmp_path):
    llm = PausingLLM()
    with Book(tmp_path / "book", llm=llm) as book:
        book.add([REFUNDS])
        yield book, llm


def test_a_follow_up_is_answered_and_its_citation_opens_at_the_quote(handbook, visit):
    page = visit(handbook)

    expect(ask(page, "How long is parental leave?")).to_contain_text("20 weeks")
    turn = ask(page, "And for interns?")
    opened = open_citation(turn)

    expect(opened.locator("mark")).to_contain_text("Interns get four weeks")
    expect(opened).to_contain_text("handbook/people/leave.md")
    expect(opened.get_by_role("link", name="Original")).to_have_count(0)  # Its address is file://.

    page.get_by_role("button", name="New conversation").click()
    refused = ask(page, "What is the boiling point of mercury?")
    expect(page.get_by_role("article")).to_have_count(1)
    expect(refused).to_contain_text("No answer")
    expect(refused.get_by_role("button", name="Source 1:")).to_have_count(0)


def test_the_quote_is_marked_exactly_far_down_a_text_full_of_emoji(book, visit):
    # Each emoji is one code point and two UTF-16 units, so a slice in the wrong unit lands far from the quote.
    filler = "".join(f"## Note {n}\n\n{'🎉' * 20} {'Nothing happened here. ' * 20}\n\n" for n in range(90))
    text = f"The first line.\n\n{filler}## Parking\n\nA parking permit costs 40 euros a month.\n"
    book.add([Document(id="notes.md", text=text, uri="https://wiki.invalid/notes")], vectors=False)
    page = visit(book)

    turn = ask(page, "What does a parking permit cost?")
    opened = open_citation(turn)

    expect(turn).to_contain_text("vectors_missing")
    expect(opened.locator("mark")).to_have_text("A parking permit costs 40 euros a month.")
    expect(opened.locator("mark")).to_be_in_viewport()
    expect(opened.get_by_role("link", name="Original")).to_have_attribute("href", "https://wiki.invalid/notes")
    expect(opened).not_to_contain_text("The first line.")
    opened.get_by_role("button", name="Show earlier text").click()
    expect(opened).to_contain_text("The first line.")
    expect(opened.get_by_role("heading", name="Note", level=4)).to_have_count(90)


def test_source_code_is_not_read_as_markdown(book, visit):
    code = "# A comment\ndef power(a, b, c):\n    return a**b + b**c  # \\* `two`\n"
    book.add([Document(id="maths.py", content=code.encode())], vectors=False)
    page = visit(book)

    page.get_by_role("button", name="maths.py").click()

    expect(reader(page)).to_contain_text("power")
    assert reader(page).get_by_role("region").text_content().strip() == code.strip()


def test_a_citation_of_a_pdf_opens_its_page(book, visit):
    content = pdf("This booklet describes the insurance.", "The deductible for bicycle theft is 450 euros.")
    book.add([Document(id="policy.pdf", content=content)])
    page = visit(book)

    opened = open_citation(ask(page, "What is the deductible for bicycle theft?"))

    picture = opened.get_by_role("img", name="Page 2, with the quote highlighted")
    assert picture.evaluate("image => image.naturalWidth") > 0
    opened.get_by_label("Previous page").click()
    expect(opened.get_by_role("img", name="Page 1.")).to_be_visible()
    opened.get_by_role("button", name="Text").click()
    expect(opened.locator("mark")).to_contain_text("450 euros")


def test_sentences_show_as_they_come_and_an_unsupported_one_is_marked(pausing, visit):
    book, llm = pausing
    page = visit(book)
    page.get_by_label("Your question").fill("How long do refunds take?")
    page.keyboard.press("Enter")
    turn = page.get_by_role("article")

    expect(turn).to_contain_text("Refunds take five business days")
    expect(page.get_by_role("button", name="Stop")).to_be_visible()
    page.get_by_role("button", name="Stop").click()
    expect(turn).to_contain_text("Stopped.")
    llm.go_on.set()
    turn.get_by_role("button", name="Ask again").click()

    expect(turn.locator(".unsupported")).to_have_text("Every customer also gets 900 euros in cash.unsupported")
    expect(turn.get_by_role("button", name="Source 1:")).to_have_count(1)


def test_thumbs_and_a_comment_reach_the_trace(book, visit):
    book.add([REFUNDS])
    page = visit(book)
    turn = ask(page, "How long do refunds take?")

    turn.get_by_label("Good answer").click()
    expect(turn.get_by_label("Good answer")).to_have_attribute("aria-pressed", "true")
    assert book.trace().verdict == "up"

    turn.get_by_label("Bad answer").click()
    turn.get_by_label("What was wrong?").fill("It is three days now.")
    page.keyboard.press("Enter")
    expect(turn).to_contain_text("Thank you")
    assert (book.trace().verdict, book.trace().comment) == ("down", "It is three days now.")


@pytest.mark.parametrize(
    ("fault", "code"),
    [
        (lambda route: route.abort(), "unreachable"),
        (lambda route: route.fulfill(status=502, body="<h1>Bad gateway</h1>"), "bad_reply"),
        (lambda route: route.fulfill(body=': working\n\nevent: hits\ndata: {"hits":[]}\n\n'), "cut_off"),
    ],
    ids=["down", "proxy", "cut"],
)
def test_a_failed_question_says_why_and_can_be_tried_again(handbook, visit, fault, code):
    page = visit(handbook)
    page.route("**/v1/ask", fault, times=1)

    page.get_by_label("Your question").fill("How long do refunds take?")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text(code)
    page.get_by_role("button", name="Try again").click()

    expect(page.get_by_role("article")).to_contain_text("five business days")


def test_the_keyboard_alone_asks_and_reads_a_source(handbook, visit):
    page = visit(handbook)
    expect(page.get_by_label("Your question")).to_be_focused()
    page.keyboard.type("How long do refunds take?")
    page.keyboard.press("Enter")
    citation = page.get_by_role("button", name="Source 1:")
    expect(page.get_by_role("status")).to_contain_text("five business days")

    for _ in range(12):
        page.keyboard.press("Shift+Tab")
        if citation.evaluate("one => one === document.activeElement"):
            break
    expect(citation).to_be_focused()
    page.keyboard.press("Enter")
    expect(reader(page).get_by_role("heading", level=2)).to_be_focused()
    page.keyboard.press("Escape")
    expect(reader(page)).to_be_hidden()
    expect(citation).to_be_focused()

    page.keyboard.press("/")
    page.keyboard.type("one/two")
    page.keyboard.press("Shift+Enter")
    expect(page.get_by_label("Your question")).to_have_value("one/two\n")
