"""Further steps as they are taken, and sentences that could not be checked."""

import threading

from page.page_steps import ask, fits, reader
from pictured import with_chart
from playwright.sync_api import expect

from openbook import Answer, Citation, SearchResult, Sentence, Step
from openbook._answer.pipeline import Answerer
from openbook._answer.steps.record import recording

MARKUP = '<img src="/beacon" onerror="ran=1">'
STEPS = (
    Step(kind="search", asked=MARKUP + "x" * 120, found=("output.html",)),
    Step(kind="query", asked="SELECT 1 FROM nowhere", error="There is no such table."),
    Step(kind="ponder", asked="turbines"),
)


def test_steps_show_while_they_are_taken_and_stay_with_the_answer_and_its_trace(book, visit, viewport, monkeypatch):
    go_on, answer = threading.Event(), Answerer.stream

    def stream(self, question, *, trace, **options):
        for step in STEPS:
            with recording(trace) as record:
                record(step, ())
        for event in answer(self, question, trace=trace, **options):
            yield event
            go_on.wait(120)

    monkeypatch.setattr(Answerer, "stream", stream)
    book.add([with_chart()], vectors=False)
    page = visit(book, viewport=viewport)
    steps = page.get_by_role("list", name="Steps").get_by_role("listitem")
    told = [
        f"Searched for {STEPS[0].asked}output.html",
        "Ran SELECT 1 FROM nowherefailed There is no such table.",
        "Ponder turbinesNothing new",
    ]

    page.get_by_label("Your question").fill("How often are the turbines serviced?")
    page.keyboard.press("Enter")
    expect(steps).to_have_text(told)
    expect(page.get_by_role("button", name="Stop")).to_be_visible()
    assert fits(page.locator("#thread"))
    go_on.set()

    expect(page.get_by_label("Good answer")).to_be_visible()
    expect(steps).to_have_count(0)
    page.get_by_text("Steps (3)").click()
    expect(steps).to_have_text(told)
    page.get_by_role("link", name="Trace").click()
    page.locator("#findings").get_by_text("Steps (3)").click()
    steps = page.locator("#findings details", has_text="Steps (3)").get_by_role("listitem")
    expect(steps).to_have_text(told)
    steps.get_by_role("button", name="output.html").click()
    expect(reader(page)).to_contain_text("every 6 weeks")


def test_an_unchecked_sentence_looks_like_no_other_and_opens_its_picture(book, visit, viewport, monkeypatch):
    book.add([with_chart()], vectors=False)
    shown = book.show("output.html")
    [figure] = shown.figures
    place = {"document": shown.document, "version": 1, "title": None, "uri": None, "page": None, "section": ""}
    place |= {"start": figure.start, "end": figure.end, "quote": shown.text[figure.start : figure.end]}
    sentences = (
        Sentence(text="A figure shows the output.", supported=True, citations=(0,)),
        Sentence(text="It peaks in May.", supported=False, unchecked=True, citations=(1,)),
        Sentence(text="Es ist im Mai.", supported=False, unchecked=True, citations=(0,)),
        Sentence(text="It is free.", supported=False),
    )
    answer = Answer(text="", sentences=sentences, citations=(Citation(**place), Citation(**place, figure=1)))
    monkeypatch.setattr(Answerer, "stream", lambda *_, **__: (one for one in (SearchResult(hits=()), answer)))
    page = visit(book, viewport=viewport)

    turn = ask(page, "When does the output peak?")

    lines = turn.locator(".sentence").evaluate_all("all => all.map(one => getComputedStyle(one).textDecorationStyle)")
    assert lines == ["solid", "dashed", "dashed", "wavy"]
    expect(turn.locator(".sentence .tag")).to_have_text(["from a picture, not checked", "not checked", "unsupported"])
    expect(turn.get_by_role("list", name="Sources").get_by_role("listitem")).to_have_count(2)
    assert fits(page.locator("#thread"))
    turn.get_by_role("button", name="Source 2: output.html, picture 1").click()
    picture = reader(page).get_by_role("figure").get_by_role("img", name=figure.caption)
    expect(picture).to_be_in_viewport(ratio=1)
    assert picture.evaluate("image => image.naturalWidth") == 480
    reader(page).get_by_role("button", name="Text", exact=True).click()
    expect(reader(page).locator("mark").first).to_have_text(figure.caption)
