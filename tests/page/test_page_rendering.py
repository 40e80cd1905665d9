"""How the reader sets Markdown, follows links, shows changes and PDF pages, and answers to Back."""

import io
import re

import pytest
from page.accessibility import assert_accessible
from page.page_steps import ask, fits, open_citation, reader
from playwright.sync_api import expect
from reportlab.pdfgen.canvas import Canvas

from openbook import Document

GUIDE = """# Leave 🎉<a name="top"></a>

Take *at least* **ten _whole_ days**, ~~five~~ or `a*b*c`\\. R&amp;D gets 2*3*4 hours, by __init__ [1].
This line was wrapped.

See [the law](https://example.org/a\\_b), [the rules][rules], www.example.org, [HR](mailto:hr@example.org),
![a chart](https://example.org/chart.png), [this](javascript:ran=1), [that](<  javascript:ran=1>),
[a share](//example.org/x), [a file](file:///notes.txt) and <b onclick="ran=1">HTML</b>.

3. Third
7. Seventh
   - Inner

> Quoted
> on

| Plan | Days |
|---|---|
| **Full** \\| all | 25<br>more |

```
# no *heading*
```

[rules]: https://example.org/rules
"""


def opened(page, document, start=None, end=None):
    """As a citation of any stretch would open it."""
    span = {"document": document} | ({} if start is None else {"version": 1, "start": start, "end": end})
    expect(page.get_by_role("navigation", name="Sections")).to_be_visible()
    page.evaluate("span => import('./page/reader/panel.js').then(reader => reader.open(span))", span)
    return reader(page).get_by_role("region")


def test_markdown_is_set_and_only_safe_addresses_become_links(book, visit, viewport):
    book.add([Document(id="leave.md", text=GUIDE)], vectors=False)
    page = visit(book, viewport=viewport)

    body = opened(page, "leave.md")

    expect(body.get_by_role("heading")).to_have_text(["Leave 🎉"])
    first = "Take at least ten whole days, five or a*b*c. R&D gets 2*3*4 hours, by __init__ [1]. This line was wrapped."
    assert body.locator("p").first.inner_text() == first
    expect(body.locator("em, strong, s, code")).to_have_text(
        ["at least", "ten whole days", "whole", "five", "a*b*c", "Full"]
    )
    assert body.locator("a").evaluate_all("all => all.map(one => [one.textContent, one.getAttribute('href')])") == [
        ["the law", "https://example.org/a_b"],
        ["the rules", "https://example.org/rules"],
        ["www.example.org", "https://www.example.org"],
        ["HR", "mailto:hr@example.org"],
        ["Picture: a chart", "https://example.org/chart.png"],
    ]
    expect(body).to_contain_text('this, that, a share, a file and <b onclick="ran=1">HTML</b>.')
    assert body.locator("ol > li").evaluate_all("all => all.map(one => one.value)") == [3, 7]
    expect(body.locator("ol ul li, blockquote, pre")).to_have_text(["Inner", "Quoted on", "# no *heading*"])
    assert body.locator("th, td").all_inner_texts() == ["Plan", "Days", "Full | all", "25\nmore"]
    assert fits(body)
    assert_accessible(page)


def test_a_highlight_is_exact_whatever_markup_it_cuts(book, visit):
    book.add([Document(id="leave.md", text=GUIDE)], vectors=False)
    text, page = book.show("leave.md").text, visit(book)
    shown = {
        "least* **ten _wh": "least ten wh",
        "b*c`\\. R&amp;D": "b*c. R&D",
        "law](https://example.org/a\\_b), [the": "law, the",
        "https://example.org/chart.png": "https://example.org/chart.png",
        "all | 25": "all25",
        "no *head": "no *head",
    }
    for quote, words in shown.items():
        body = opened(page, "leave.md", text.index(quote), text.index(quote) + len(quote))
        expect(body.locator("mark").first).to_be_visible()
        assert "".join(body.locator("mark").all_text_contents()) == words


@pytest.mark.parametrize("piece", ["*a _b ", "[", "> ", "- ", "| a | **b** |\n", "```\ncode\n\n"])
def test_a_long_or_tangled_document_opens_around_its_quote(book, visit, piece):
    filler = piece * (60_000 // len(piece))
    book.add([Document(id="long.md", text=f"{filler}\n\nThe needle.\n\n{filler}")], vectors=False)
    start = book.show("long.md").text.index("The needle.")

    body = opened(visit(book), "long.md", start, start + 11)

    expect(body.locator("mark")).to_have_text("The needle.")
    expect(body.locator("mark")).to_be_in_viewport()


def test_links_lead_through_the_book_and_back_returns_along_them(book, visit, viewport):
    filler = "Nothing happened here.\n\n" * 2500
    links = "[pay](../pay%20rules.md#late-pay), [hidden](/board/plan), [the index](/hr/)"
    book.add(
        [
            Document(id="site/hr/index.md", text=f"# People\n\n{filler[:2400]}See {links}."),
            Document(id="site/pay rules.md", text=f"# Pay\n\n{filler}## Late pay\n\n{filler}"),
        ],
        vectors=False,
    )
    page = visit(book, viewport=viewport)
    body, title = opened(page, "site/hr/index.md"), page.locator("#reader-title")

    body.get_by_role("link", name="hidden").click()
    expect(body).to_contain_text("hiddenNot in this book, or not open to you")
    body.get_by_role("link", name="pay").press("Enter")
    expect(body.get_by_role("heading", name="Late pay")).to_be_in_viewport()
    assert_accessible(page)
    page.go_back()
    expect(title).to_have_text("index.md")
    expect(body.get_by_role("link", name="pay")).to_be_in_viewport()
    body.get_by_role("link", name="the index").click()
    page.get_by_label("Back to the last document").click()
    page.go_back()
    expect(reader(page)).to_be_hidden()


def test_back_closes_the_reader_and_leaves_the_tab_alone(book, visit, viewport):
    book.add([Document(id="lunch.md", text="Lunch is at noon.")])
    page = visit(book, "lab", viewport=viewport)
    page.get_by_role("link", name="Ask", exact=True).click()
    turn = ask(page, "When is lunch?")
    turn.evaluate("one => one.untouched = true")
    address = page.url

    for close in (
        page.go_back,
        lambda: page.keyboard.press("Escape"),
        page.go_back,
        page.get_by_label("Close the d").click,
    ):
        expect(open_citation(turn).locator("mark")).to_be_visible()
        close()
        expect(reader(page)).to_be_hidden()
        expect(turn.get_by_role("button", name="Source 1:")).to_be_focused()
        assert (page.url, turn.evaluate("one => one.untouched")) == (address, True)

    open_citation(turn)
    page.evaluate("history.replaceState(history.state, '', `${location.hash}?moved`)")  # As a tab may, under it.
    page.go_back()
    expect(reader(page)).to_be_hidden()
    assert (page.url, turn.evaluate("one => one.untouched")) == (f"{address}?moved", True)

    open_citation(turn)
    page.keyboard.press("Escape")
    page.go_back()  # The reader has left no step that does nothing.
    expect(page).not_to_have_url(re.compile("moved"))


def test_changes_marks_the_words_that_differ(book, visit, viewport):
    old = "Refunds take 5 business days, up to 1,200.50 euros,\nonce the parcel is here.\n\nAsk us.\n\n退款需要五天"
    new = "Refunds take 10 calendar days, up to\n1,200.75 euros, once the parcel is here.\n\nSo long!\n\n退款需要十天"
    for text in (old, new):
        book.add([Document(id="refunds.md", text=text)], vectors=False)
    page = visit(book, viewport=viewport)
    body = opened(page, "refunds.md")

    reader(page).get_by_role("button", name="Changes").press("Enter")

    expect(body.locator("del b")).to_have_text(["5 business", "1,200.50", "五"])
    expect(body.locator("ins b")).to_have_text(["10 calendar", "1,200.75", "十"])
    expect(body.locator("ins")).to_have_text([f"Added: {line}" for line in new.split("\n") if line])
    assert_accessible(page)


def test_a_zoomed_page_stays_on_its_quote_which_says_that_it_goes_on(book, visit, viewport):
    canvas = Canvas(file := io.BytesIO(), pagesize=(600, 800))
    canvas.drawString(72, 700, "These are the rules of the house.")
    canvas.drawString(380, 110, "Visitors sign the book and")
    canvas.showPage()
    canvas.drawString(72, 700, "wait at the desk. Dogs stay outside.")
    canvas.save()
    book.add([Document(id="rules.pdf", content=file.getvalue())], vectors=False)
    text, page = book.show("rules.pdf").text, visit(book, viewport=viewport)
    body = opened(page, "rules.pdf", text.index("Visitors"), text.index(" Dogs"))

    def sees(x, y):
        """Whether that point of the page is in view, and under nothing."""
        box = body.get_by_role("img", name="quote highlighted").bounding_box()
        point = [box["x"] + box["width"] * x / 600, box["y"] + box["height"] * (1 - y / 800)]
        return page.evaluate("([x, y]) => document.elementFromPoint(x, y)?.tagName", point) == "IMG"

    assert sees(385, 113)
    body.get_by_role("button", name="Zoom").click()
    assert sees(385, 113) and sees(520, 113)
    assert_accessible(page)
    body.get_by_role("button", name="The quote goes on to page 2").press("Enter")
    expect(body.get_by_role("img", name=re.compile("^Page 2"))).to_be_visible()
    expect(body.get_by_role("button", name="The quote comes from page 1")).to_be_focused()
    assert sees(75, 703)


def test_an_admins_tabs_are_all_in_sight(book, visit, viewport):
    book.add([Document(id="lunch.md", text="Lunch is at noon.")], vectors=False)
    tabs = visit(book, viewport=viewport).get_by_role("navigation", name="Sections").get_by_role("link")
    expect(tabs.last).to_be_visible()

    boxes = [tab.bounding_box() for tab in tabs.all()]

    assert len({box["y"] for box in boxes}) <= (2 if len(boxes) > 6 and viewport["width"] < 480 else 1)
    assert max(box["x"] + box["width"] for box in boxes) <= viewport["width"]
    assert all(map(fits, tabs.all()))


def test_an_answer_links_nowhere_and_a_list_items_citation_stands_on_its_line(book, visit):
    book.add([Document(id="lunch.md", text="Lunch is at noon.")], vectors=False)
    made = visit(book).evaluate(
        """async () => {
            const { sentences } = await import("./page/ask/sentences.js");
            const text = "2. Open [the form](https://example.org/f).";
            const [block] = sentences([{ text, supported: true, citations: [0] }], [{ document: "lunch.md" }]);
            return [block.querySelector("li[value='2'] > p").textContent, block.querySelectorAll("a").length];
        }"""
    )
    assert made == ["Open the form.1", 0]
