"""What a hurried user meets between the features: Back, a lost document, a narrow line, a slip in a form."""

import shutil

import pytest
from fixed_replies import refuse_with
from page.accessibility import assert_accessible
from page.page_steps import ask, go, open_citation, sign_in
from playwright.sync_api import expect
from support import write
from word_embedder import WordEmbedder

from openbook import Book, Document

LUNCH = "When is lunch served?"

# The widths, in pixels, at which a sentence's number is on a later line than its last word.
STRANDED = """(sentence) => {
    const words = document.createRange();
    words.selectNodeContents(sentence);
    words.setEndBefore(sentence.querySelector(".marks"));
    return Array.from({ length: 300 }, (_, at) => 150 + at).filter((width) => {
        sentence.parentElement.style.width = `${width}px`;
        const last = [...words.getClientRects()].at(-1);
        return sentence.querySelector(".cite").getBoundingClientRect().top >= last.bottom;
    });
}"""


@pytest.fixture
def book(tmp_path):
    with Book(tmp_path / "book", embedder=WordEmbedder()) as book:
        book.config("reranker", "none")
        book.add(write(tmp_path / "hr", {"lunch.md": "Lunch is served at noon in the canteen."}))
        yield book


def test_back_closes_a_dialog_but_not_a_key_that_is_shown_once(book, visit, viewport):
    page = visit(book, viewport=viewport)
    for tab, opener in [("Sources", "Remove hr"), ("Corrections", "New correction"), ("Ask", "All documents")]:
        go(page, "Documents")
        go(page, tab)
        page.get_by_role("button", name=opener).click()
        expect(page.get_by_role("dialog")).to_be_visible()
        page.go_back()
        expect(page.get_by_role("dialog")).to_have_count(0)

    go(page, "Access")
    page.get_by_role("button", name="Make a key").click()
    page.get_by_role("dialog").get_by_label("Name").press_sequentially("ops\n")
    expect(page.get_by_label("The key ops")).to_be_visible()
    page.go_back()
    expect(page.locator("#documents")).to_be_visible()
    expect(page.get_by_label("The key ops")).to_be_visible()


def test_a_number_stays_with_its_sentence_and_a_lost_source_says_so_plainly(book, visit):
    key = book.key.add("ada").key
    page = visit(book, viewport={"width": 360, "height": 700})
    sign_in(page, key)
    turn = ask(page, LUNCH)
    assert turn.locator(".sentence").first.evaluate(STRANDED) == []

    book.allow("hr/", ["board"])
    opened = open_citation(turn)

    expect(opened).to_contain_text("It was removed, or you may no longer read it.")
    expect(opened).not_to_contain_text("openbook list")


def test_a_list_in_a_nearest_passage_is_not_set_as_more_passages(book, visit, monkeypatch):
    book.add([Document(id="a.md", text="1. Knock.\n2. Wait.")], vectors=False)
    refuse_with(monkeypatch, "a.md")

    step = ask(visit(book), "Who?").locator(".nearest .prose li").first

    expect(step).to_have_css("border-top-width", "0px")


def test_a_source_tells_of_its_rules_and_sets_a_command_as_one(book, visit, viewport, tmp_path):
    book.allow("hr/", ["board"])
    shutil.rmtree(tmp_path / "hr")
    book.sync()

    page = visit(book, "sources", viewport=viewport)

    card = page.get_by_role("list", name="The book's sources")
    expect(card).to_contain_text("1 document for everyone, narrowed by 1 rule")
    expect(card.locator("samp")).to_have_text("openbook remove hr")
    expect(card).not_to_contain_text("`")
    assert_accessible(page)


@pytest.mark.parametrize(
    ("tab", "opener", "label", "limit"),
    [("access", "Make a key", "Name", 255), ("corrections", "New correction", "Question", 500)],
)
def test_a_pasted_text_is_refused_and_kept_rather_than_cut_short(book, visit, tab, opener, label, limit):
    page = visit(book, tab)
    page.get_by_role("button", name=opener).click()
    dialog = page.get_by_role("dialog")
    for answer in dialog.get_by_label("Right answer").all():
        answer.fill("Noon.")

    field = dialog.get_by_label(label, exact=True)
    field.fill(pasted := "x" * (limit + 1))
    field.press("Enter")

    expect(dialog.get_by_role("alert")).to_contain_text(f"{limit} characters")
    expect(field).to_have_value(pasted)
