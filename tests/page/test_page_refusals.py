"""A refusal's nearest passages, and a greeting, on the page."""

from fixed_replies import NEAR_MISS, NORWAY, refuse_with
from page.page_steps import ask, reader
from playwright.sync_api import expect

from openbook import Document


def passages(turn):
    return turn.get_by_role("region", name="Nearest passages").locator("> ol > li")  # A passage may hold a list.


def test_a_nearest_passage_opens_at_its_span_and_stays_out_of_the_history(handbook, visit, histories):
    refusal = handbook.ask(NEAR_MISS)
    page = visit(handbook)

    turn = ask(page, NEAR_MISS)

    expect(turn.locator(".answer")).to_contain_text(refusal.text)
    expect(turn.locator(".answer")).not_to_contain_text(NORWAY)
    expect(turn.locator(".cite")).to_have_count(0)
    expect(passages(turn)).to_have_count(len(refusal.nearest))
    passages(turn).first.get_by_text(NORWAY).click()
    expect(reader(page).locator("mark", has_text=NORWAY)).to_be_in_viewport()
    page.keyboard.press("Escape")
    expect(passages(turn).first.get_by_role("button")).to_be_focused()

    answered = ask(page, "How long do refunds take?")
    assert histories[-1] == [NEAR_MISS, refusal.text]
    expect(passages(answered)).to_have_count(0)
    expect(answered).to_contain_text("Confidence")

    turn.get_by_role("link", name="Trace").click()
    page.locator("#insight").get_by_role("list", name="Nearest passages").get_by_role("button").first.click()
    expect(reader(page).locator("mark", has_text=NORWAY)).to_be_visible()


def test_markup_in_a_passage_stays_text_and_a_wide_one_fits_a_phone(book, visit, monkeypatch):
    markup = '<img src="/beacon" onerror="ran=1">'
    text = f"{markup} {'x' * 150}\n\n|{' column |' * 20}\n|{'---|' * 20}\n\n```\n{'code ' * 30}\n```"
    book.add([Document(id="a.md", text=text)], vectors=False)
    refuse_with(monkeypatch, "a.md", section=markup)
    page = visit(book, viewport={"width": 360, "height": 700})

    [passage] = passages(ask(page, "Who?")).all()

    assert passage.text_content().count(markup) == 2
    assert passage.locator("img").count() == 0
    assert page.locator("#thread").evaluate("one => one.scrollWidth <= one.clientWidth")


def test_a_greeting_has_no_sources_and_no_confidence(handbook, visit):

    turn = ask(visit(handbook), "hi")

    assert turn.inner_text().split() == ["hi", *handbook.ask("hi").text.split(), "Trace"]
    expect(turn.get_by_role("list")).to_have_count(0)


def test_a_nearest_row_comes_under_the_names_of_its_columns(book, visit):
    rows = "".join(f"| Office {n} | {n} working days by the usual carrier | {n}0 kroner |\n" for n in range(12))
    table = f"| Place | Delivery > dispatch | Shipping cost |\n|---|---|---|\n{rows}| Norway | 3 days | 79 kroner |"
    book.add([Document(id="rates.md", text=f"# Shipping\n\nOur rates follow.\n\n{table}")])

    row = passages(ask(visit(book), "How much does shipping from Japan to Norway cost?")).filter(has_text="79")

    expect(row.first.get_by_role("columnheader")).to_have_text(["Place", "Delivery > dispatch", "Shipping cost"])
    expect(row.first).not_to_contain_text("Office 0")
