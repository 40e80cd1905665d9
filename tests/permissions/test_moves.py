"""A restricted or excluded file stays so under another name, and a folder that vanishes is noticed."""

import io
import json
import shlex
import shutil
import threading

import pytest
from support import codes, counts, found, listed, write

from openbook import Document, OpenbookError

PAY = "Ada earns 91000 crowns a year, and her bonus is paid each March by the board."


@pytest.fixture
def docs(tmp_path):
    return write(tmp_path / "docs", {"hr/pay.md": PAY, "pub/menu.md": "Soup is served on Mondays."})


def guard(book, docs, how):
    book.add(docs, exclude=["hr/"] if how == "excluded" else None, vectors=False)
    if how == "restricted":
        book.allow("docs/hr/", ["hr"])
    elif how in ("removed", "erased"):
        book.remove("docs/hr/pay.md", erase=how == "erased")


def sync(book, **options):
    return book.sync(vectors=False, **options)


@pytest.mark.parametrize("target", ["pub/wages.md", "pub/menu.md"])
@pytest.mark.parametrize("how", ["restricted", "excluded", "removed", "erased"])
def test_a_moved_file_is_held_until_the_command_that_sync_names(any_book, location, docs, cli, how, target):
    guard(any_book, docs, how)
    write(docs, {"pub/other.md": "Another page."})
    (docs / "hr/pay.md").replace(docs / target)

    for _ in range(2):
        [warning] = sync(any_book).warnings
        assert (warning.code, warning.document) == ("held", f"docs/{target}")
        assert found(any_book.view([]), "bonus") == []
        assert (
            found(any_book.view(["hr"]), "bonus")
            == found(any_book, "bonus")
            == [f"docs/{target}"] * (how == "restricted")
        )
    assert warning in any_book.status().warnings

    assert cli(*shlex.split(warning.message.split("`")[1])[1:], "--book", location).status == 0
    write(docs, {target: f"{PAY} Edited."})
    assert sync(any_book).warnings == ()
    assert found(any_book.view([]), "bonus") == [f"docs/{target}"]


@pytest.mark.parametrize("how", ["restricted", "excluded", "removed"])
def test_a_file_that_is_renamed_and_edited_is_held(book, docs, how):
    guard(book, docs, how)
    (docs / "hr/pay.md").unlink()
    write(docs, {"wages.md": PAY.replace("91000", "95000") + " Bo earns less.", "news.md": "The lift is mended."})

    assert codes(sync(book).warnings) == ["held"]
    assert listed(book.view([])) == ["docs/news.md", "docs/pub/menu.md"]


@pytest.mark.parametrize("how", ["restricted", "excluded"])
def test_a_renamed_folder_is_held_whole_with_what_is_put_there_later(book, docs, how):
    write(docs, {"hr/cases/one.md": "A complaint about the night shift."})
    guard(book, docs, how)
    (docs / "hr").rename(docs / "people")
    write(docs, {"people/new.md": "A new case."})

    assert [warning.document for warning in sync(book).warnings] == ["docs/people/"]
    write(docs, {"people/later.md": "A later case."})
    sync(book)
    assert listed(book.view([])) == ["docs/pub/menu.md"]


@pytest.mark.parametrize("how", ["restricted", "excluded"])
def test_a_renamed_file_of_records_is_held(book, docs, how):
    write(docs, {"hr/all.jsonl": "".join(json.dumps({"id": n, "text": f"Case {n}."}) + "\n" for n in range(3))})
    guard(book, docs, how)
    (docs / "hr/all.jsonl").rename(docs / "cases.jsonl")

    assert set(codes(sync(book).warnings)) == {"held"}
    assert listed(book.view([])) == ["docs/pub/menu.md"]


def test_a_file_that_is_away_for_one_sync_and_a_copy_of_a_restricted_one_are_held(book, docs, tmp_path):
    guard(book, docs, "restricted")
    shutil.copy(docs / "hr/pay.md", docs / "copy.md")
    sync(book)
    (docs / "copy.md").rename(tmp_path / "away.md")
    (docs / "hr/pay.md").unlink()
    sync(book)
    (tmp_path / "away.md").rename(docs / "back.md")

    assert codes(sync(book).warnings) == ["held"]
    assert listed(book.view([])) == ["docs/pub/menu.md"]


def test_a_rule_covers_the_history_of_an_earlier_name(book, docs):
    book.add(docs, vectors=False)
    (docs / "hr/pay.md").rename(docs / "wages.md")
    assert sync(book).warnings == ()
    assert book.view([]).show("docs/hr/pay.md", 1).text == PAY

    book.allow("docs/wages.md", ["hr"])

    with pytest.raises(OpenbookError, match="no version"):
        book.view([]).show("docs/hr/pay.md", 1)


def test_a_moved_text_is_never_open_while_the_sync_runs_or_after_it_is_killed(book, docs):
    guard(book, docs, "restricted")
    (docs / "hr/pay.md").rename(docs / "a.md")

    def stop(progress):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        sync(book, progress=stop)

    assert "docs/a.md" in listed(book)
    assert listed(book.view([])) == ["docs/pub/menu.md"]
    assert codes(sync(book).warnings) == ["held"]


def test_a_watch_holds_a_moved_file_and_lets_in_a_copy_of_an_excluded_one(book, docs):
    guard(book, docs, "excluded")
    reports = book.watch(vectors=False, stop=(stop := threading.Event()))
    next(reports)

    shutil.copy(docs / "hr/pay.md", docs / "pub/copy.md")
    assert next(reports).added == 1
    (docs / "hr/pay.md").rename(docs / "pub/moved.md")
    assert codes(next(reports).warnings) == ["held"]
    stop.set()
    reports.close()


def test_a_part_that_is_restricted_later_closes_the_versions_that_held_it(book):
    class Tickets:
        name, documents = "tickets", ()

        def list(self, state):
            return self.documents

    tickets, title = Tickets(), " ".join(f"Printer {n} jams on floor {n * 3}." for n in range(9))
    for text in (title, f"{title}\n\n{PAY}"):
        tickets.documents = [Document(id="T-1", text=text)]
        book.add(tickets, vectors=False)
    tickets.documents = [
        Document(id="T-1", text=title),
        Document(id="T-1/notes/1", text=f"{title}\n\n{PAY}", allow=["hr"]),
    ]
    book.add(tickets, vectors=False)

    assert [one.version for one in book.view([]).show("tickets/T-1").versions] == [1, 3]
    assert len(book.view(["hr"]).show("tickets/T-1").versions) == 3


def test_a_bad_line_keeps_only_its_own_files_records(book, docs):
    write(docs, {"faq.jsonl": '{"id": 1, "text": "One."}\n{"id": 2, "text": "Two."}\n'})
    book.add(docs, vectors=False)
    write(docs, {"faq.jsonl": '{"id": 1, "text": "One."}\n{"id": 2, "te'})
    (docs / "hr/pay.md").unlink()

    assert codes(sync(book).failed) == ["bad_record"]
    assert listed(book) == ["docs/faq.jsonl/1", "docs/faq.jsonl/2", "docs/pub/menu.md"]


@pytest.fixture
def shared(book, docs):
    write(docs, {f"share/{n % 2}/{n}.md": f"Report {n} is about item {n * 7}." for n in range(50)})
    book.add(docs, exclude=["archive/"], vectors=False)
    return docs / "share"


@pytest.mark.parametrize("ending", ["return", "force"])
def test_a_folder_that_is_suddenly_empty_stops_answering_and_fails_each_sync(book, shared, tmp_path, ending):
    last_good = book.status().sources[0].last_sync
    shared.rename(tmp_path / "away")
    shared.mkdir()

    for _ in range(2):
        assert [(one.document, one.code) for one in sync(book).failed] == [("docs/share/", "folder_empty")]
        assert (len(listed(book)), book.status().sources[0].last_sync) == (2, last_good)
    if ending == "return":
        (tmp_path / "away").replace(shared)

    assert sync(book, force=ending == "force").failed == sync(book).failed == ()
    assert len(listed(book.view([]))) == (52 if ending == "return" else 2)


@pytest.mark.parametrize("target", ["pub/reports", "archive"])
def test_files_that_only_moved_are_no_empty_folder(book, docs, shared, target):
    shared.rename(docs / target)

    report = sync(book)

    assert (report.failed, report.removed) == ((), 50)


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [("a.md", b"Soup.", b""), ("a.pdf", None, b""), ("a.json", b'{"dish": "Soup"}', b'{"dish": "So')],
)
def test_an_empty_or_cut_upload_leaves_the_good_version(book, name, good, bad):
    book.add([Document(id=name, content=good, text=None if good else "Soup.")], vectors=False)

    report = book.add([Document(id=name, content=bad)], vectors=False)

    assert (counts(report), [one.document for one in report.failed]) == ({"unchanged": 1}, [name])
    assert "Soup" in book.show(name).text
    assert book.status().failed == report.failed


def test_a_backup_clears_what_a_killed_one_left_and_no_running_ones(book, tmp_path):
    from filelock import FileLock

    book.add([Document(id="a", text=PAY)], vectors=False)
    out = write(tmp_path / "out", {f".{day}.x1.partial/openbook.lock": "" for day in ("monday", "running")})
    write(out, {".notes.partial/mine": "Not a backup's."})

    with FileLock(out / ".running.x1.partial/openbook.lock"):
        book.backup(out / "tuesday")

    assert sorted(one.name for one in out.iterdir()) == [".notes.partial", ".running.x1.partial", "tuesday"]


def word_file(text):
    import docx

    (document := docx.Document()).add_paragraph(text)
    document.save(content := io.BytesIO())
    return content.getvalue()


@pytest.mark.parametrize("edited", [False, True])
@pytest.mark.parametrize("how", ["ignored", "erased"])
def test_a_file_of_which_only_a_hash_is_kept_is_held_when_its_folder_is_renamed(book, docs, how, edited):
    write(docs, {".gitignore": "hr/" if how == "ignored" else ""})
    guard(book, docs, how)
    sync(book)
    (docs / "hr").rename(docs / "people")
    write(docs, {"people/pay.md": PAY + "!" * edited + " More." * edited})

    assert codes(sync(book).warnings) == ["held"]
    assert found(book, "bonus") == []


def test_an_excluded_word_file_is_held_when_saved_under_another_name_and_others_of_its_template_are_not(book, docs):
    write(docs, {"hr/pay.docx": word_file(PAY), "hr/old.docx": word_file("An old case.")})
    guard(book, docs, "excluded")
    (docs / "hr/old.docx").unlink()
    sync(book)
    write(docs, {"pub/gym.docx": word_file("The gym opens at six.")})
    assert sync(book).warnings == ()

    (docs / "hr/pay.docx").unlink()
    write(docs, {"pub/wages.docx": word_file(f"{PAY} More.")})

    assert [one.document for one in sync(book).warnings] == ["docs/pub/wages.docx"]


def test_a_folder_that_is_copied_and_then_deleted_is_held_whole(book, docs):
    guard(book, docs, "restricted")
    shutil.copytree(docs / "hr", docs / "people")
    sync(book)
    shutil.rmtree(docs / "hr")

    assert [one.document for one in sync(book).warnings] == ["docs/people/"]


def test_a_draft_that_is_published_holds_only_itself(book, docs):
    guard(book, docs, "excluded")
    write(docs, {"news/other.md": "The lift is mended."})
    (docs / "hr/pay.md").rename(docs / "news/pay.md")

    assert [one.document for one in sync(book).warnings] == ["docs/news/pay.md"]
    assert "docs/news/other.md" in listed(book.view([]))


@pytest.mark.parametrize("removed", [False, True])
def test_a_source_whose_own_folder_is_renamed_keeps_its_restrictions(book, docs, tmp_path, removed):
    guard(book, docs, "restricted")
    if removed:
        book.remove("docs")
    moved = docs.rename(write(tmp_path / "top", {"x.md": "X."}) / "documents")

    with pytest.raises(OpenbookError, match="Add that folder first"):
        book.add(tmp_path / "top", vectors=False)
    book.add(moved, vectors=False)

    assert (found(book.view([]), "bonus"), len(found(book.view(["hr"]), "bonus"))) == ([], 1)


def test_a_link_is_no_way_round_a_rule_and_a_copy_is_named(book, docs):
    (docs / "link.md").symlink_to("hr/pay.md")
    shutil.copy(docs / "hr/pay.md", docs / "copy.md")
    assert codes(book.add(docs, vectors=False).warnings) == ["link_to_file"]

    for report in (book.allow("docs/hr/", ["hr"]), book.remove(docs / "hr/pay.md", erase=True)):
        assert [(one.document, one.code) for one in report.warnings] == [("docs/copy.md", "copy_remains")]


def test_an_excluded_member_stays_out_when_its_archive_is_renamed(book, docs):
    shutil.make_archive(docs / "all", "zip", write(docs.parent / "packed", {"a.md": "Open.", "b.md": "A closed case."}))
    assert book.add(docs, exclude=["docs/all.zip/b.md"], vectors=False).warnings == ()
    sync(book)
    (docs / "all.zip").rename(docs / "more.zip")

    assert codes(sync(book).warnings) == ["held"]
    assert found(book, "closed") == []


def test_erasing_a_held_file_erases_what_the_book_has_under_its_old_name(book, docs):
    guard(book, docs, "removed")
    (docs / "hr/pay.md").rename(docs / "wages.md")
    sync(book)

    assert codes(book.remove("docs/wages.md", erase=True).warnings) == ["history_erased"]
    with pytest.raises(OpenbookError, match="no version"):
        book.show("docs/hr/pay.md", 1)


def test_a_file_that_goes_back_to_its_earlier_name_is_held_too(book, docs):
    guard(book, docs, "restricted")
    for old, new in (("pub/menu.md", "hr/menu.md"), ("hr/menu.md", "pub/menu.md")):
        (docs / old).rename(docs / new)
        report = sync(book)

    assert (codes(report.warnings), listed(book.view([]))) == (["held"], [])


@pytest.mark.parametrize("first", ["prune", "prune and remove again", "rename"])
def test_a_removed_file_is_known_again_with_no_history_to_compare(book, docs, first):
    guard(book, docs, "removed")
    file = docs / "hr/pay.md"
    if first.startswith("prune"):
        book.prune("2999-01-01")
        if first != "prune":
            book.remove("docs/hr/pay.md")
    else:
        file = file.rename(docs / "wages.md")
        sync(book)
    file.unlink()
    write(docs, {"pub/salaries.md": f"{PAY} Bo earns less."})

    assert (codes(sync(book).warnings), found(book, "bonus")) == (["held"], [])


def test_a_file_that_is_moved_over_an_excluded_one_loses_its_past(book, docs):
    write(docs, {"pub/other.md": "Another page."})
    guard(book, docs, "excluded")
    (docs / "pub/menu.md").replace(docs / "hr/pay.md")
    sync(book)

    with pytest.raises(OpenbookError, match="no version"):
        book.view([]).show("docs/pub/menu.md", 1)


def test_a_file_that_was_renamed_while_it_was_excluded_stays_in_once_it_is_included(book, docs):
    guard(book, docs, "excluded")
    (docs / "hr/pay.md").rename(docs / "hr/wages.md")
    sync(book)
    book.add(docs, include=["hr/"], vectors=False)
    write(docs, {"hr/wages.md": f"{PAY} Always."})

    assert (codes(sync(book).warnings), found(book.view([]), "always")) == ([], ["docs/hr/wages.md"])


def test_a_file_that_was_renamed_while_it_was_excluded_is_held_when_it_moves_out(book, docs):
    guard(book, docs, "excluded")
    (docs / "hr/pay.md").rename(docs / "hr/wages.md")
    sync(book)
    (docs / "hr/wages.md").rename(docs / "pub/crowns.md")

    assert (codes(sync(book).warnings), found(book, "bonus")) == (["held"], [])


@pytest.mark.parametrize("erase", [False, True])
def test_a_removed_file_that_is_newer_than_a_restored_backup_is_known_again_until_erased(book, docs, tmp_path, erase):
    book.add(docs, vectors=False)
    book.backup(tmp_path / "backup")
    text = "The merger with Fjord Logistics is to be announced in June, and only the directors know of it."
    book.add(write(docs, {"pub/plan.md": text}), vectors=False)
    book.remove("docs/pub/plan.md")
    book.restore(tmp_path / "backup", force=True)
    sync(book)
    if erase:
        book.remove("docs/pub/plan.md", erase=True)
        sync(book)
    (docs / "pub/plan.md").unlink()
    write(docs, {"pub/news.md": f"{text} Soon."})

    # Nothing is kept of an erased text by which an edited one could be known.
    assert (codes(sync(book).warnings), found(book, "merger")) == (
        ([], ["docs/pub/news.md"]) if erase else (["held"], [])
    )
