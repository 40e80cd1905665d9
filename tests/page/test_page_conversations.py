"""Conversations that last, their scope, and what can go wrong with a turn."""

import re

import pytest
from page.accessibility import assert_accessible
from page.page_steps import ask, fits, go, open_citation, sign_in
from playwright.sync_api import expect
from word_embedder import WordEmbedder

from openbook import Book, Document

BONUS, RETURNS, PARKING = "When is the bonus paid?", "How long do refunds take?", "What does parking cost?"
DOCUMENTS = [
    Document(id="shop/refunds.md", text="# Refunds\n\nRefunds take five business days."),
    Document(id="hr/bonus.md", text="# Bonus\n\nThe bonus is paid in March.", allow=["staff"]),
    Document(id="sites/oslo/car.md", text="# Oslo\n\nParking costs 40 euros.", metadata={"date": "2020-05-01"}),
    Document(id="sites/rome/car.md", text="# Rome\n\nParking costs 15 euros a week.", metadata={"date": "2024-05-01"}),
    Document(id="board/car.md", text="# Directors\n\nParking costs nothing.", allow=["board"]),
]


@pytest.fixture
def small(tmp_path):
    with Book(tmp_path / "book", embedder=WordEmbedder()) as book:
        book.config("reranker", "none")
        book.add(DOCUMENTS)
        yield book


@pytest.fixture
def page(small, visit, viewport):
    """As someone of the staff, who is no admin."""
    key = small.key.add("ann", ["staff"]).key
    opened = visit(small, viewport=viewport, permissions=["clipboard-read", "clipboard-write"])
    sign_in(opened, key)
    return opened


def press(control):
    control.press("Enter")


def listed(page):
    """The list's links. On a phone it has to be opened."""
    toggle = page.get_by_role("button", name="Conversations", exact=True)
    expect(page.get_by_role("button", name="New conversation")).to_be_visible()
    if toggle.is_visible() and toggle.get_attribute("aria-expanded") == "false":
        press(toggle)
    return page.get_by_role("region", name="Conversations").get_by_role("link")


def test_a_conversation_outlasts_a_reload_and_is_found_renamed_and_deleted(page):
    turn = ask(page, BONUS)
    press(turn.get_by_label("Bad answer"))
    turn.get_by_label("What was wrong?").fill("It is April.")
    page.keyboard.press("Enter")
    expect(turn).to_contain_text("Thank you")
    address = page.url
    assert re.search(r"#ask/\w+$", address)
    go(page, "Documents")
    go(page, "Ask")
    expect(page).to_have_url(address)

    page.reload()

    expect(turn).to_contain_text(re.compile(r"paid in March.*It is April\.", re.S))
    expect(turn.get_by_label("Bad answer")).to_have_attribute("aria-pressed", "true")
    expect(page.get_by_text("Admins see questions and answers in Insight")).to_be_in_viewport()
    assert_accessible(page)
    expect(open_citation(turn).locator("mark")).to_contain_text("March")
    page.keyboard.press("Escape")

    press(page.get_by_role("button", name="New conversation"))
    ask(page, RETURNS)
    expect(listed(page)).to_contain_text([RETURNS, BONUS])
    page.get_by_label("Search your conversations").fill("march")
    expect(listed(page)).to_have_count(1)
    press(page.get_by_role("button", name="Rename"))
    for title, fault in (("", "The field “title” is empty."), ("x" * 201, "at most 200 characters")):
        page.get_by_label("Title", exact=True).fill(title)
        page.keyboard.press("Enter")
        expect(page.get_by_role("dialog")).to_contain_text(fault)
        expect(page.get_by_label("Title", exact=True)).to_have_value(title)
    assert_accessible(page)
    page.get_by_label("Title", exact=True).fill("<b>Pay</b>")
    page.keyboard.press("Enter")
    expect(listed(page).filter(has_text="<b>Pay</b>")).to_be_focused()
    assert_accessible(page)
    assert fits(page.locator("#main"))
    page.keyboard.press("Enter")
    expect(page.get_by_role("article")).to_contain_text("paid in March")

    listed(page)
    press(page.get_by_role("button", name="Delete “"))
    press(page.get_by_role("button", name="Delete", exact=True))
    expect(page.get_by_role("heading", name="What would you like to know?")).to_be_visible()
    page.goto(address)
    expect(page.get_by_text("No such conversation", exact=True)).to_be_visible()


def test_a_turn_is_hidden_once_its_source_is_closed_and_flagged_once_that_has_changed(small, page):
    ask(page, BONUS)
    ask(page, RETURNS)
    small.allow("hr/bonus.md", ["board"])
    small.add([Document(id="shop/refunds.md", text="# Refunds\n\nRefunds take two business days.")])

    page.reload()

    turns = page.get_by_role("article")
    expect(turns).to_contain_text(["This turn is hidden", "A source has changed"])
    assert_accessible(page)
    press(turns.nth(1).get_by_role("button", name="Ask again"))
    expect(turns.nth(2)).to_contain_text("two business days")
    expect(listed(page)).to_contain_text([RETURNS])
    assert not re.search("bonus|march", page.locator("#ask").text_content(), re.I)


def test_a_scope_is_chosen_among_what_one_may_read_and_stays_with_its_turn(page):
    picker = page.get_by_role("dialog", name="Ask about")
    press(page.get_by_role("button", name="Scope:"))
    expect(picker.get_by_role("listitem")).to_contain_text(["All documents", "hr", "shop", "sites"])
    expect(picker).not_to_contain_text("board")
    press(picker.get_by_label("Look inside sites/"))
    press(picker.get_by_role("button", name="rome 1 document"))
    expect(ask(page, PARKING)).to_contain_text("15 euros")

    press(page.get_by_role("button", name="Scope:"))
    page.keyboard.type("car oslo")
    page.keyboard.press("Enter")
    expect(picker.get_by_role("listitem")).to_have_count(1)
    expect(picker.get_by_role("button", name="sites/oslo/car.md")).to_be_focused()
    page.keyboard.press("Enter")
    expect(ask(page, PARKING)).to_contain_text("40 euros")

    press(page.get_by_label("Remove “Only"))
    page.keyboard.press("Enter")
    press(picker.get_by_text("Dates", exact=True))
    picker.get_by_label("Dated from").fill("2023-01-01")
    assert_accessible(page)
    assert fits(picker)
    press(picker.get_by_role("button", name="Done"))
    expect(ask(page, PARKING)).to_contain_text("15 euros")

    page.reload()
    scopes = ["In sites/rome/", "Only sites/oslo/car.md", "Dated from 2023-01-01"]
    expect(page.get_by_role("list", name="Scope", exact=True)).to_have_text(scopes)
    expect(page.get_by_role("list", name="Scope of the next question")).to_have_text(scopes[-1])
    assert_accessible(page)

    page.evaluate("location.hash = '#ask?document=shop%2Frefunds.md&at=2001-01-01'")
    expect(page.get_by_role("article")).to_have_count(0)
    expect(ask(page, RETURNS)).to_contain_text(re.compile("Only shop/refunds.md.*As of 2001-01-01.*No answer", re.S))


def test_a_computed_answer_keeps_its_scope_and_the_result_that_it_had(small, visit):
    def claims(team, status, count):
        metadata = {"team": team, "status": status}
        return [Document(id=f"claims/{team}/{status}{n}", text="A claim", metadata=metadata) for n in range(count)]

    small.add([*claims("east", "open", 3), *claims("east", "paid", 2), *claims("west", "open", 40)])
    page = visit(small, "ask?folder=claims/east")
    values = ask(page, "How many claims by status?").locator(".bar-value")
    expect(values).to_have_text(["3", "2"])

    small.add(claims("east", "open", 7))
    page.reload()

    expect(values).to_have_text(["3", "2"])
    page.get_by_text("Rows behind the result").click()
    expect(page.get_by_role("article")).to_contain_text(re.compile("The table has changed.*9 rows", re.S))


def test_an_earlier_failed_question_is_asked_again_in_its_place(page, histories):
    ask(page, BONUS)
    page.route("**/v1/ask", lambda route: route.abort(), times=1)
    page.get_by_label("Your question").fill("In which month?")
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Try again")).to_be_visible()
    ask(page, RETURNS)

    press(page.get_by_role("button", name="Try again"))

    turns = page.get_by_role("article")
    expect(turns.nth(1).get_by_label("Good answer")).to_be_visible()
    assert [history[::2] for history in histories] == [[], [BONUS], [BONUS]]
    page.reload()
    expect(turns.get_by_role("heading", level=2)).to_have_text([BONUS, "In which month?", RETURNS])


def test_a_comment_outlasts_a_second_thumb_a_copy_and_a_refusal(small, page):
    turn = ask(page, RETURNS)
    down, field = turn.get_by_label("Bad answer"), turn.get_by_label("What was wrong?")
    press(down)
    field.fill("It is three")

    press(turn.get_by_label("Copy"))
    expect(turn).to_contain_text("Copied")
    press(down)
    expect(field).to_have_value("It is three")
    for text, told in (("  ", "Say what was wrong"), ("x" * 10_001, "“comment” holds at most 10,000 characters")):
        field.fill(text)
        press(field)
        expect(turn).to_contain_text(told)
        expect(field).to_have_value(text)
    field.fill("It is three days.")
    press(field)
    expect(turn).to_contain_text("Your comment: It is three days.")
    press(down)

    expect(field).to_have_value("It is three days.")
    assert (small.trace().verdict, small.trace().comment) == ("down", "It is three days.")


def test_a_warning_shows_and_is_kept(small, page, tmp_path):
    (folder := tmp_path / "sport").mkdir()
    (folder / "gym.md").write_text("The gym opens at six.")
    small.add(folder)
    folder.rename(tmp_path / "unmounted")
    small.sync()

    notice = ask(page, "When does the gym open?").locator(".notice")

    expect(notice).to_contain_text("The source sport is failing to sync")
    page.reload()
    expect(notice).to_contain_text("The source sport is failing to sync")


def test_an_unsent_question_outlasts_a_reload_for_its_writer_alone(small, visit):
    ann, bob = (small.key.add(name).key for name in ("ann", "bob"))
    page = visit(small)
    field = page.get_by_label("Your question")

    def reload():
        page.reload()
        expect(field).to_be_visible()

    def comes(key):
        sign_in(page, key)
        expect(field).to_be_visible()
        expect(field).to_have_value("")
        assert BONUS not in page.evaluate("JSON.stringify(sessionStorage)")

    comes(ann)
    ask(page, RETURNS)
    reload()
    expect(field).to_have_value("")
    field.fill(BONUS)
    reload()
    expect(field).to_have_value(BONUS)

    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_label("Key", exact=True)).to_be_visible()
    assert page.evaluate("sessionStorage.length") == 0
    comes(ann)
    field.fill(BONUS)
    small.key.remove("ann")  # She never signs out.
    page.reload()
    comes(bob)
