"""The chunk lab, and pictures of a PDF's pages."""

import io
import tempfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from PIL import Image
from reportlab.pdfgen.canvas import Canvas
from server_support import PUBLIC, REFUNDS, calling, refusal

from openbook import Document, _limits

ANSWER = "The boiler in the cellar is serviced every October by the firm that also looks after the lifts and the doors."
RULE = "Visitors sign the book at the desk."


def manual(paragraphs, answer_at):
    texts = [f"Room {n} has {n + 2} chairs, a table and a window that faces north." for n in range(paragraphs)]
    return Document(id="manual.md", text="\n\n".join([*texts[:answer_at], ANSWER, *texts[answer_at:]]))


def lab(http, **options):
    return http.post(
        "/v1/chunk-lab", json={"document": "manual.md", "question": "When is the boiler serviced?"} | options
    )


def answer_of(tried):
    return [tried["text"][start:end] for start, end in tried["answer"]["parts"]]


def test_with_the_books_settings_the_lab_cuts_as_the_book_did_and_finds_the_answer(team):
    traces = team.admin.get("/v1/traces").json()
    tried = lab(team.guest, document=PUBLIC, question="How long do refunds take?").json()
    assert [(one["start"], one["end"]) for one in tried["chunks"]] == [
        (one.start, one.end) for one in team.book.show(PUBLIC).chunks
    ]
    assert answer_of(tried) == [REFUNDS]
    assert team.admin.get("/v1/traces").json() == traces


def ranking(tried):
    return [(one["start"], one["end"]) for one in sorted(tried["chunks"], key=lambda one: one["rank"])]


def searched(book, question):
    return [(hit.start, hit.end) for hit in book.search(question, k=100, where={"document": "manual.md"}).hits]


def test_the_lab_ranks_as_a_search_does_with_the_books_settings_and_after_a_change_to_others(any_book):
    book = any_book
    # In the manual "boiler" is the rarer word, and in the book "window" is.
    others = [Document(id=f"note-{n}.md", text=f"The boiler of house {n} makes a noise.") for n in range(40)]
    book.add([manual(30, 20), *others])
    questions = ("When is the boiler serviced?", "boiler window", "Which room has 12 chairs?")
    with calling(book) as http:
        for question in questions:
            assert ranking(lab(http, question=question, expect=ANSWER).json()) == searched(book, question)
        foreseen = [ranking(lab(http, question=one, expect=ANSWER, size=32, overlap=0).json()) for one in questions]
    book.config("chunking.overlap", 0)
    book.config("chunking.size", 32)
    book.sync()
    assert foreseen == [searched(book, question) for question in questions]


def test_the_lab_writes_no_file_and_sees_no_hidden_word(small_book, tmp_path, monkeypatch):
    book = small_book([manual(30, 20), Document(id="board.md", text="The boiler is a decoy. " * 9, allow=["board"])])
    key = book.key.add("ada").key
    (unusable := tmp_path / "file").touch()
    monkeypatch.setattr(tempfile, "tempdir", str(unusable))
    with calling(book) as http:
        http.headers["Authorization"] = f"Bearer {key}"
        tried = lab(http, question="When is the decoyy serviced?", expect=ANSWER, size=32)
    assert tried.json()["answer"]["rank"] == 1
    assert "decoy" not in tried.text


def test_an_answer_of_two_sentences_is_split_by_a_cut_between_them(book):
    steps = ["First, close the red valve under the tank.", "Then press the reset button for ten seconds."]
    book.add([Document(id="manual.md", text=f"# Boiler\n\n## How to reset the boiler\n\n{' '.join(steps)}")])
    with calling(book) as http:
        large, small = (lab(http, question="How do I reset the boiler?", size=size).json() for size in (192, 16))
    assert " ".join(answer_of(small)) == " ".join(steps)
    assert (large["answer"]["whole"], small["answer"]["whole"]) == (True, False)


def test_expected_words_are_found_as_the_reader_shows_them(small_book):
    text = "Intro.\n\nThe **boiler's** valve is `V-2`, says the [big “manual”](m.md) of R&amp;D\\_1 here."
    pasted = ("The boiler’s valve is V-2", 'says the big "manual" of', "says the big “manual” of R&D_1 here")
    with calling(small_book([Document(id="manual.md", text=text)])) as http:
        found = [answer_of(lab(http, expect=one).json()) for one in pasted]
        assert lab(http, expect="The boiler’s valve is V-3").json()["answer"] is None
    says = "says the [big “manual”](m.md) of"
    assert found == [["The **boiler's** valve is `V-2"], [says], [f"{says} R&amp;D\\_1 here"]]


def test_the_cuts_and_the_answers_place_follow_the_settings_and_nothing_is_stored(small_book):
    book = small_book([manual(30, 20)])
    before = book.show("manual.md")
    with calling(book) as http:
        large = lab(http, expect=ANSWER.upper(), size=128).json()
        small = lab(http, expect=ANSWER, method="fixed", size=16, overlap=0).json()
        absent = lab(http, expect="The moon.").json()
    assert len(small["chunks"]) > 2 * len(large["chunks"]) > 2
    assert sorted(one["rank"] for one in small["chunks"]) == list(range(1, len(small["chunks"]) + 1))
    assert [(one["answer"]["rank"], one["answer"]["whole"]) for one in (large, small)] == [(1, True), (1, False)]
    assert (absent["answer"], absent["warnings"][0]["code"]) == (None, "answer_not_found")
    assert book.show("manual.md") == before


def test_the_lab_is_bounded_and_says_so(small_book):
    with calling(small_book([manual(1500, 900)])) as http:
        tried = lab(http, expect=ANSWER).json()
        assert refusal(lab(http, expect=ANSWER, method="fixed", size=200, overlap=199)) == (413, "too_large")
        assert refusal(lab(http, size=32, overlap=32)) == (400, "bad_argument")
    assert 0 < tried["start"] < tried["answer"]["parts"][0][0] < tried["end"] <= tried["start"] + _limits.LAB_CHARACTERS
    assert tried["answer"]["rank"] == 1
    assert [warning["code"] for warning in tried["warnings"]] == ["partial_document"]


def pdf():
    canvas = Canvas(file := io.BytesIO(), pagesize=(600, 800))
    canvas.drawString(72, 700, "This is the cover of the rules.")
    canvas.showPage()
    for height, line in ((600, RULE), (400, "Dogs wait outside in the yard."), (200, RULE)):
        canvas.drawString(72, height, line)
    canvas.showPage()
    canvas.save()
    return file.getvalue()


def marked_rows(reply):
    """Where the highlight starts and ends, as shares of the height."""
    image = Image.open(io.BytesIO(reply.content)).convert("HSV")
    box = image.getchannel("S").point(lambda saturation: saturation > 100).getbbox()
    return box and (box[1] / image.height, box[3] / image.height)


def test_a_pdfs_page_comes_with_just_the_quote_highlighted(small_book, monkeypatch):
    book = small_book([Document(id="rules.pdf", content=pdf()), Document(id="note.md", text="A note.")])
    text = book.show("rules.pdf").text
    with calling(book) as http, ThreadPoolExecutor() as pool:

        def page(start=0, end=0, **options):
            return http.get("/v1/document/page", params={"id": "rules.pdf", "start": start, "end": end} | options)

        first, again = pool.map(lambda start: page(start, start + len(RULE)), (text.index(RULE), text.rindex(RULE)))
        assert marked_rows(first) == pytest.approx((0.245, 0.245), abs=0.015)
        assert marked_rows(again) == pytest.approx((0.745, 0.745), abs=0.015)
        assert float(again.headers["X-Highlight-Top"]) == pytest.approx(marked_rows(again)[0], abs=0.01)
        assert marked_rows(page(page=2)) is None

        assert refusal(page(page=3)) == refusal(page(id="note.md")) == (404, "no_page")
        monkeypatch.setattr(_limits, "DRAW_SECONDS", 0.001)
        assert refusal(page()) == (422, "page_unreadable")
