"""A correction follows its page into new editions, and its passage into other answers."""

from dataclasses import replace

import pytest
from evaluate.measured import Saying
from support import codes, write
from word_embedder import WordEmbedder

from openbook import Answer, Book, OpenbookError, Sentence
from openbook._answer.correcting.overruling import replaced

QUESTION, ANSWER = "What is the hotel cap in Oslo?", "190 zanzibar euros."
POLICY = """# Travel policy

## Hotels

The hotel cap in Oslo is {cap} euros. Book through the travel desk.

## Trains

Trains are booked in second class. Receipts are due within {days} days.

## Meals

| City | Meal allowance |
|---|---|
| Bergen | 40 euros |
| Madrid | 30 euros |
"""
OLD, NEW = POLICY.format(cap=150, days=14), POLICY.format(cap=170, days=14)
SUMMARY = "Summarize the Hotels section"


@pytest.fixture
def office(location, tmp_path):
    with Book(location, embedder=WordEmbedder()) as book:
        book.config("reranker", "none")
        book.add(write(tmp_path / "docs", {"policy-2020.md": OLD, "parking.md": "# Parking\n\nVisitors park free."}))
        book.correct(QUESTION, ANSWER, allow=["staff"])
        yield book


@pytest.fixture
def publish(office, tmp_path):
    def files(written):
        write(tmp_path / "docs", written)
        office.sync()

    return files


def notes(answer):
    return [one for one in answer.warnings if one.code == "passage_overruled"]


def is_stale(view):
    return "correction_stale" in codes(view.ask(QUESTION).warnings)


@pytest.mark.parametrize("text", [NEW, "# Travel policy\n\nA night in an Oslo hotel may cost 170 euros at most."])
def test_a_new_edition_flags_it_until_it_is_confirmed_and_is_then_watched(office, publish, text):
    publish({"policy-2021.md": text})

    [flag] = office.corrections.list()[0].review
    assert "docs/policy-2020.md, which has given way to docs/policy-2021.md" in flag.message
    assert flag in office.status().warnings
    assert is_stale(office.view(["staff"]))

    confirmed = office.corrections.confirm(1)
    assert (confirmed.review, confirmed.overrules) == ((), ("docs/policy-2020.md", "docs/policy-2021.md"))
    assert not is_stale(office.view(["staff"]))
    publish({"policy-2021.md": f"{text}\n\nTaxis need approval."})
    assert codes(office.corrections.list()[0].review) == ["correction_stale"]


@pytest.mark.parametrize(
    "files", [{"policy-2019.md": NEW}, {"policy-2021.md": OLD}, {"policy-2021-draft.md": NEW}, {"bikes.md": "Bikes."}]
)
def test_an_older_edition_a_plain_copy_or_a_draft_does_not(office, publish, files):
    publish(files)

    assert office.corrections.list()[0].review == ()
    assert not is_stale(office.view(["staff"]))


def test_a_hidden_edition_is_told_to_the_owner_and_its_own_readers_only(office, publish):
    staff = office.view(["staff"])
    before = staff.ask(QUESTION).warnings
    office.allow("docs/policy-2022.md", ["board"])
    publish({"policy-2022.md": POLICY.format(cap=200, days=7)})

    assert staff.ask(QUESTION).warnings == before
    assert is_stale(office.view(["staff", "board"]))
    assert codes(office.corrections.list()[0].review) == ["correction_stale"]

    publish({"policy-2021.md": NEW})
    assert is_stale(staff)
    office.corrections.confirm(1)
    assert not is_stale(staff)


def test_another_answer_that_quotes_its_passage_tells_its_readers_and_nobody_else(office):
    told, untold = (office.view([name]).ask(SUMMARY) for name in ("staff", "guest"))

    assert "150 euros" in told.text
    [note] = notes(told)
    assert note.document == "@corrections/1"
    assert all(part in note.message for part in (note.document, QUESTION, ANSWER))
    assert (untold.text, untold.warnings) == (told.text, ())


def test_so_does_an_llms_answer(office, location):
    with Book(location, embedder=WordEmbedder(), llm=Saying("The hotel cap in Oslo is 150 euros. [1]")) as book:
        assert len(notes(book.ask(SUMMARY))) == 1


def test_other_passages_rows_and_pages_get_no_note(office, publish):
    publish({"lisbon.md": "# Lisbon office\n\nWe share desks. The hotel cap in Oslo is 150 euros."})
    office.correct("What is the meal allowance in Bergen?", "45 euros.", allow=["staff"])

    for question, said in [
        ("When are receipts due?", "14 days"),
        ("What is the meal allowance in Madrid?", "30 euros"),
        ("Summarize lisbon.md", "150 euros"),
    ]:
        answer = office.ask(question)
        assert (said in answer.text, notes(answer)) == (True, [])
    assert [one.document for one in notes(office.ask("Which city has the highest meal allowance?"))] == [
        "@corrections/2"
    ]


@pytest.mark.parametrize(("correction", "kept"), [("$3,000.", 0), ("It depends on how often you are on call.", 1)])
def test_only_the_part_of_the_old_answer_that_it_speaks_of_is_overruled(office, correction, kept):
    quotes = ("The stipend is $2000 a quarter.", "How often you are on call does not affect the stipend.")
    [cited] = office.ask("Where do visitors park?").citations
    old = Answer(
        text="",
        citations=tuple(replace(cited, quote=quote) for quote in quotes),
        sentences=tuple(Sentence(text=quote, supported=True, citations=(n,)) for n, quote in enumerate(quotes)),
    )

    assert replaced(old, "What is the on-call stipend?", correction, "en") == [old.citations[kept]]


@pytest.mark.parametrize("name", ["policy-2020.md", "policy-2021.md"])
def test_the_passage_is_known_in_later_versions_and_editions_until_it_is_rewritten(office, publish, name):
    publish({name: POLICY.format(cap=150, days=30).replace("## Hotels", "Be frugal.\n\n## Hotels")})
    assert len(notes(office.ask(SUMMARY))) == 1

    publish({name: POLICY.format(cap=190, days=30)})
    answer = office.ask(SUMMARY)
    assert ("190 euros" in answer.text, notes(answer)) == (True, [])


def test_a_note_is_audited_survives_a_restore_and_goes_with_its_correction(office, tmp_path):
    office.backup(tmp_path / "saved")
    office.restore(tmp_path / "saved", force=True)
    answer = office.view(["staff"], who="ann").ask(SUMMARY)
    assert notes(answer)
    assert office.audit(document="@corrections").events[-1].who == "ann"

    office.corrections.remove(1, erase=True)

    with pytest.raises(OpenbookError, match="trace"):
        office.trace(answer.trace)
    assert notes(office.ask(SUMMARY)) == []
