"""A correction is kept as a document is: for its readers, with its history, until it is erased."""

from datetime import UTC, datetime

import pytest
from support import codes, listed, write
from word_embedder import WordEmbedder

from openbook import Book, Document, OpenbookError, UsageError

QUESTION, ANSWER = "How long do refunds take?", "Nine zanzibar days."
FILES = {
    "refunds.md": "# Refunds\n\nRefunds take 14 days.",
    "hr/pay.md": "# Pay\n\nThe bonus is paid in March.",
}


@pytest.fixture
def shop(location, tmp_path):
    with Book(location, embedder=WordEmbedder()) as book:
        book.config("reranker", "none")
        book.add(write(tmp_path / "docs", FILES))
        yield book


def correct(book, answer=ANSWER, **options):
    return book.correct(QUESTION, answer, **{"overrules": ["docs/refunds.md"], **options})


def is_corrected(view, **scope):
    return "zanzibar" in view.ask(QUESTION, **scope).text


def refused(code, call, *arguments, **options):
    with pytest.raises(OpenbookError) as caught:
        call(*arguments, **options)
    assert caught.value.code == code


def test_it_answers_with_a_citation_that_opens_and_says_who_vouches(shop):
    made = shop.correct(QUESTION, ANSWER)

    answer = shop.view([]).ask("how long do refunds take")

    assert (made.id, made.author, made.readers) == ("@corrections/1", "owner", (("everyone",),))
    assert made.overrules == ("docs/refunds.md",)
    assert answer.text == f"{ANSWER} [1]"
    [cited], [note] = answer.citations, answer.warnings
    assert shop.view([]).show(cited.document, cited.version).text[cited.start : cited.end] == cited.quote == ANSWER
    assert note.code == "corrected"
    assert f"by owner, of {made.date[:10]}" in note.message


def test_nothing_else_in_the_book_knows_of_it_even_after_new_settings(shop):
    def seen():
        status = shop.status(verify=True)
        hits = [(hit.document, hit.score) for hit in shop.search("zanzibar refunds", mode="keyword").hits]
        return (
            hits,
            listed(shop),
            shop.tree().under,
            status.documents,
            len(status.sources),
            status.failed,
            status.warnings,
        )

    before = seen()
    correct(shop)
    assert seen() == before
    shop.config("chunking.size", 100)
    shop.sync()
    assert seen()[1:] == before[1:]
    assert is_corrected(shop)


def test_a_restricted_book_needs_readers_and_keeps_to_them(shop):
    shop.allow("docs/hr/", ["hr"])

    refused("readers_needed", correct, shop)
    made = correct(shop, allow=["hr"])

    assert is_corrected(shop.view(["hr"]))
    assert shop.view(["staff"]).ask(QUESTION).warnings == ()
    assert not is_corrected(shop.view(["staff"]))
    refused("not_found", shop.view(["staff"]).show, made.id, 1)


@pytest.mark.parametrize("restriction", ["rule", "source", "document"])
def test_a_first_restriction_holds_it_back_until_its_readers_are_named(shop, tmp_path, restriction):
    made, staff = correct(shop), shop.view(["staff"])
    match restriction:
        case "rule":
            assert codes(shop.allow("docs/hr/", ["hr"]).warnings) == ["correction_held"]
        case "source":
            shop.add(tmp_path / "docs", allow=["staff"])
        case "document":
            shop.add([Document(id="secret", text="Secret.", allow=["hr"])])

    assert not is_corrected(staff)
    refused("not_found", staff.show, made.id, 1)
    assert codes(shop.status().warnings) == ["correction_held"]

    shop.corrections.edit(1, answer="Ten zanzibar days.", allow=["everyone"])

    assert is_corrected(staff)
    assert shop.status().warnings == ()
    refused("not_found", staff.show, made.id, 1)  # That text was never named for anyone.


def test_corrections_restrict_no_book_by_their_readers_or_their_removal(shop):
    shop.correct("Who pays?", "HR does.", allow=["hr"], overrules=[])
    shop.corrections.remove(shop.correct("Who signs?", "Ann.", overrules=[]).id)

    correct(shop)

    assert is_corrected(shop.view([]))


def test_a_filter_lets_it_through_with_its_page_and_a_time_with_its_version(shop):
    before = datetime.now(UTC)
    correct(shop)
    between = datetime.now(UTC)
    correct(shop, "Two zanzibar weeks.")

    assert is_corrected(shop, where={"document": "docs/refunds.md"})
    assert not is_corrected(shop, where={"document": {"prefix": "docs/hr/"}})
    assert not is_corrected(shop, where={"source": {"not": "docs"}})
    assert not is_corrected(shop, at=before)
    assert shop.ask(QUESTION, at=between).text == f"{ANSWER} [1]"
    assert [(one.version, one.answer) for one in shop.corrections.list()] == [(2, "Two zanzibar weeks.")]


@pytest.mark.parametrize("fate", ["has changed", "is gone", "was erased"])
def test_it_is_flagged_when_its_page_changes_or_goes_until_it_is_confirmed(shop, tmp_path, fate):
    correct(shop)
    write(tmp_path / "docs", {"hr/pay.md": "# Pay\n\nThe bonus is paid in April."})
    shop.sync()
    assert shop.corrections.list()[0].review == ()
    match fate:
        case "has changed":
            write(tmp_path / "docs", {"refunds.md": "# Refunds\n\nRefunds take 30 whole days."})
        case "is gone":
            (tmp_path / "docs/refunds.md").unlink()
        case "was erased":
            assert codes(shop.remove("docs/refunds.md", erase=True).warnings) == ["correction_remains"]
    shop.sync()

    [flag] = shop.corrections.list()[0].review
    assert fate in flag.message
    assert flag in shop.status().warnings
    assert codes(shop.ask(QUESTION).warnings) == ["corrected", "correction_stale"]
    assert shop.corrections.edit(1, allow=["staff"]).review == (flag,)

    assert shop.corrections.confirm(1).review == ()
    assert codes(shop.ask(QUESTION).warnings) == ["corrected"]


def test_every_step_is_audited_without_its_text(shop):
    made = correct(shop, allow=["staff"])
    shop.corrections.edit(made.id, answer="Ten zanzibar days.")
    shop.corrections.confirm(made.id)
    shop.view(["staff"], who="ann").ask(QUESTION)
    shop.corrections.remove(made.id)

    events = shop.audit(document="@corrections").events

    assert [one.action for one in events] == ["correct", "corrections edit", "corrections confirm", "ask", "remove"]
    assert (events[0].detail, events[3].who) == ("allow staff", "ann")
    assert not is_corrected(shop)
    refused("not_found", shop.view(["staff"]).show, made.id, 2)


def test_a_backup_keeps_it_and_a_restore_undoes_no_erasure(shop, tmp_path):
    kept = shop.correct("Who pays?", "HR does.", overrules=["docs/hr/pay.md"])
    correct(shop)
    trace = shop.ask(QUESTION).trace
    shop.backup(tmp_path / "saved")
    shop.corrections.remove(2)
    shop.corrections.remove(2, erase=True)

    refused("not_found", shop.trace, trace)
    assert not [file for file in (tmp_path / "book").rglob("*") if file.is_file() and b"zanzibar" in file.read_bytes()]
    shop.restore(tmp_path / "saved", force=True)
    assert shop.corrections.list() == (kept,)
    assert correct(shop).id == "@corrections/3"
    assert is_corrected(shop.view([]))


def test_a_restore_gives_it_back_to_no_reader_who_has_lost_it(shop, tmp_path):
    correct(shop, allow=["staff"])
    shop.correct("Who pays?", "HR does.", allow=["staff"], overrules=[])
    shop.backup(tmp_path / "saved")
    shop.corrections.edit(1, allow=["hr"])
    shop.corrections.remove(2)

    shop.restore(tmp_path / "saved", force=True)

    assert {one.answer for one in shop.corrections.list()} > {"HR does."}
    assert not is_corrected(shop.view(["staff"]))
    assert "HR does" not in shop.view(["staff"]).ask("Who pays?").text


def test_why_names_the_correction_that_kept_a_page_from_answering(shop):
    correct(shop)

    assert "@corrections/1" in str(shop.why(QUESTION, "Refunds take 14 days"))


def test_it_comes_out_as_a_golden_question_that_fails_once_it_is_removed(shop, tmp_path):
    correct(shop, allow=["staff"], expect="nine")

    for name in ("golden.jsonl", "golden.csv"):
        first, *_ = shop.questions(1, output=tmp_path / name)
        assert (first["question"], first["answers"], first["as"]) == (QUESTION, ["nine"], ["staff"])
        assert "label" not in first
        assert "nine" in (tmp_path / name).read_text()
    assert QUESTION not in [one["question"] for one in shop.questions(1, names=["guest"])]
    assert shop.eval([first]).generation["correctness"] == 1
    shop.corrections.remove(1)
    assert shop.eval([first]).generation["correctness"] == 0


def test_no_document_or_source_can_pose_as_one(shop, tmp_path):
    assert codes(shop.add([Document(id="@corrections/1", text=f"{QUESTION}\n\nNever.")]).failed) == ["id_in_use"]
    refused("bad_name", shop.add, write(tmp_path / "more", FILES), name="@corrections")


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({"question": " "}, "bad_question"),
        ({"question": "???"}, "bad_question"),
        ({"question": "why " * 200}, "too_large"),
        ({"answer": " "}, "bad_argument"),
        ({"answer": None}, "bad_argument"),
        ({"answer": "a" * 10_001}, "too_large"),
        ({"allow": "staff"}, "bad_names"),
        ({"expect": "ten"}, "bad_argument"),
        ({"overrules": "docs/refunds.md"}, "bad_argument"),
        ({"overrules": ["docs/missing.md"]}, "not_found"),
    ],
)
def test_bad_input_is_refused_and_stores_nothing(book, options, code):
    refused(code, book.correct, **{"question": QUESTION, "answer": ANSWER, "overrules": [], **options})
    assert book.corrections.list() == ()
    refused("not_found", book.corrections.remove, "docs")
    with pytest.raises(UsageError):
        book.corrections.edit(1)


def test_the_commands(tmp_path, cli):
    at = ("--book", tmp_path / "book")
    cli("add", write(tmp_path / "docs", FILES), *at)

    made = cli("correct", QUESTION, "--answer", ANSWER, "--allow", "staff", "--json", *at).json
    assert (made["readers"], made["overrules"]) == ([["staff"]], ["docs/refunds.md"])
    assert f"{ANSWER} [1]\n\n[1] @corrections/1" in cli("ask", "refund time?", "--as", "staff", *at).out
    write(tmp_path / "docs", {"refunds.md": "# Refunds\n\nRefunds take 30 whole days."})
    cli("sync", *at)
    assert "(needs review)" in cli("corrections", "list", *at).out
    assert "(needs review)" not in cli("corrections", "confirm", "1", *at).out
    assert "Ten days." in cli("corrections", "edit", "@corrections/1", "--answer", "Ten days.", *at).out
    assert cli("corrections", "remove", "1", *at).status == 0
    assert cli("corrections", "list", "--json", *at).json == {"corrections": []}


def test_it_watches_a_page_that_its_readers_need_a_further_name_for(shop, tmp_path):
    shop.add(tmp_path / "docs", allow=["staff"])
    shop.allow("docs/hr/", ["hr"])
    shop.add([Document(id="bikes", text="Bikes go in the basement.")])

    assert "docs/hr/pay.md" in shop.correct("When is the bonus paid?", "In May.", allow=["hr"]).overrules


def test_a_reader_that_opens_no_document_is_warned_of(shop):
    shop.allow("docs/hr/", ["staff"])

    made = correct(shop, allow=["staf"])

    assert codes(made.warnings) == ["unknown_name"]
    assert shop.corrections.edit(made.id, allow=["staff", "everyone"]).warnings == ()
