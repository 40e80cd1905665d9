"""What a user does on the page, in the words of its labels."""

import io

from playwright.sync_api import expect
from reportlab.pdfgen.canvas import Canvas


def ask(page, question):
    """Ask, wait for the whole answer, and return its turn."""
    expect(page.get_by_role("button", name="Ask", exact=True)).to_be_visible()
    turn = page.get_by_role("article").nth(page.get_by_role("article").count())
    page.get_by_label("Your question").fill(question)
    page.keyboard.press("Enter")
    expect(turn.get_by_label("Good answer")).to_be_visible()
    return turn


def sign_in(page, key):
    page.get_by_label("Key", exact=True).fill(key)
    page.keyboard.press("Enter")


def fits(part):
    """Whether it needs no scrolling sideways."""
    return part.evaluate("one => one.scrollWidth <= one.clientWidth")


def go(page, tab):
    link = page.get_by_role("navigation").get_by_role("link", name=tab)
    link.click()
    expect(link).to_have_attribute("aria-current", "page")


def reader(page):
    return page.get_by_role("complementary")


def open_citation(turn):
    turn.get_by_role("button", name="Source 1:").click()
    return reader(turn.page)


def upload(page, files):
    """Choose {name: bytes}, and return the rows that follow them."""
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Choose files").click()
    chooser.value.set_files([{"name": name, "mimeType": "", "buffer": content} for name, content in files.items()])
    return page.get_by_role("list", name="Uploads").get_by_role("listitem")


def documents(page):
    return page.locator("#listing li.document:visible")


def experiment(page, document, question, expected=""):
    page.get_by_role("combobox", name="Document").fill(document)
    page.get_by_role("textbox", name="Question", exact=True).fill(question)
    page.get_by_label("Expected answer").fill(expected)
    page.get_by_role("button", name="Cut and rank").click()
    return page.get_by_role("region", name="The text and its cuts")


def pdf(*pages):
    made = io.BytesIO()
    canvas = Canvas(made)
    for text in pages:
        canvas.drawString(72, 400, text)
        canvas.showPage()
    canvas.save()
    return made.getvalue()
