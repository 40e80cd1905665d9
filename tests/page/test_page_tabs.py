"""Documents, the chunk lab and Insight."""

from page.page_steps import ask, go, open_citation
from playwright.sync_api import expect


def test_every_tab_fits_a_phone_and_a_source_covers_the_page(handbook, visit):
    page = visit(handbook, viewport={"width": 340, "height": 700}, color_scheme="dark", has_touch=True)
    overflowing = "[...document.querySelectorAll('html, main, #thread')].some(one => one.scrollWidth > one.clientWidth)"

    opened = open_citation(ask(page, "What is the hotel cap for grade B in Berlin?"))
    expect(opened.get_by_role("cell", name="160").locator("mark")).to_be_in_viewport()
    assert opened.bounding_box()["width"] == 340
    assert page.evaluate("document.querySelector('main').inert")
    opened.get_by_label("Close the document").click()
    assert not page.evaluate(overflowing)
    for tab, landmark in [("Documents", "In this book"), ("Chunk lab", "Nothing is cut yet"), ("Insight", "Tokens")]:
        go(page, tab)
        expect(page.get_by_text(landmark, exact=True)).to_be_visible()
        assert not page.evaluate(overflowing), tab


def test_dark_mode_follows_the_system_until_it_is_switched(handbook, visit):
    page = visit(handbook, color_scheme="dark")
    red = "Number(getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0])"
    assert page.evaluate(red) < 50

    page.get_by_label("Dark mode").click()
    page.reload()

    expect(page.get_by_label("Dark mode")).to_have_attribute("aria-pressed", "false")
    assert page.evaluate(red) > 200
