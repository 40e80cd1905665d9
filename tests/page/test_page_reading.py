"""A document in the reader: its pictures, its tables and its readers."""

import base64

from page.page_steps import documents, fits, reader, sign_in
from pictured import chart
from playwright.sync_api import expect

from openbook import Document

# What the reader holds, in order, with each picture as its description.
WITH_PICTURES = """one => {
    const copy = one.cloneNode(true);
    for (const image of copy.querySelectorAll("img")) image.replaceWith(`<${image.alt}>`);
    return copy.textContent;
}"""


def embedded(name, height):
    return f"![{name}](data:image/png;base64,{base64.b64encode(chart(height)).decode()})"


def open_first(page):
    documents(page).get_by_role("button").first.click()
    return reader(page)


def test_pictures_stand_at_their_places_and_come_with_the_key_once_they_are_near(book, visit, viewport):
    text = (
        f"# Plants {'🎉' * 30}\n\nBefore.\n\n{embedded('Output by month', 100)}\n\n"
        f"| Plant | Plan |\n|---|---|\n| North | {embedded('Plan of the north hall', 150)} |\n\n"
        + "Nothing happened here.\n\n" * 150
        + f"{embedded('Costs by year', 200)}\n\nThe end."
    )
    book.add([Document(id="plants.md", content=text.encode())], allow=["staff"], vectors=False)
    key = book.key.add("ada", ["staff"]).key
    page = visit(book, "documents", viewport=viewport)
    sign_in(page, key)

    body = open_first(page).get_by_role("region")

    expect(body.get_by_role("cell").get_by_role("img", name="Plan of the north hall")).to_be_visible()
    expect(body.get_by_role("img")).to_have_count(2)
    body.get_by_text("The end.").scroll_into_view_if_needed()
    expect(body.get_by_role("img")).to_have_count(3)
    held = body.evaluate(WITH_PICTURES)
    assert "Before.<Output by month>Output by month" in held
    assert "North<Plan of the north hall>Plan of the north hall" in held
    assert "here.<Costs by year>Costs by year" in held
    body.get_by_role("button", name="Costs by year").click()
    assert body.get_by_role("img", name="Costs by year").bounding_box()["width"] == 480
    assert fits(body)
    assert "Readers" not in page.locator("#desk").inner_text()


def test_a_table_without_names_has_no_header_and_keeps_its_row_of_dashes(book, visit):
    text = "|  |  |\n| --- | --- |\n| Oslo | 4 |\n| - | - |\n\nAnd:\n\n|  | Staff |\n| --- | --- |\n| Bergen | 2 |\n"
    book.add([Document(id="offices.md", text=text)], vectors=False)

    tables = open_first(visit(book, "documents")).get_by_role("table")

    expect(tables.first.locator("th, td")).to_have_text(["Oslo", "4", "-", "-"])
    expect(tables.last.locator("th")).to_have_text(["", "Staff"])


def test_an_admin_sees_who_may_read_each_document(book, visit, viewport):
    allowed = {"a.md": [["hr", "legal"], ["<b>oslo</b>"]], "b.md": [], "c.md": None}
    book.add([Document(id=name, text=name, allow=allow) for name, allow in allowed.items()], vectors=False)
    page = visit(book, "documents", viewport=viewport)

    words = ["<b>oslo</b> and (hr or legal)", "only the owner", "everyone"]
    expect(documents(page).get_by_role("button", name="Readers of")).to_have_text(words)
    assert fits(page.locator("#main"))
    expect(open_first(page)).to_contain_text(f"Readers: {words[0]}")
