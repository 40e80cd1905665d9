"""Schedules, health, the warnings of answers, and links."""

import platform
import shlex
import shutil
import threading
from contextlib import ExitStack
from datetime import timedelta

import pytest
from support import codes, write
from word_embedder import WordEmbedder

from openbook import Book, Document, Gap, UsageError
from openbook._catalog import folders, schedules
from openbook._owner.scheduling import Scheduler
from openbook._text.durations import seconds_of

HOUR = 3600


@pytest.fixture
def book(location):
    with Book(location, embedder=WordEmbedder()) as opened:
        opened.config("reranker", "none")
        yield opened


@pytest.fixture
def docs(tmp_path):
    return write(tmp_path / "docs", {"refunds.md": "Refunds take nine days.", "a b/é#.md": "Bonuses come in March."})


@pytest.fixture
def wait(monkeypatch):
    """Move the schedules' clock forward."""

    def by(seconds):
        real = schedules.now
        monkeypatch.setattr(schedules, "now", lambda: real() + seconds * 10**6)

    return by


class Service:
    name = "service"

    def __init__(self):
        self.listings, self.gap = 0, None

    def list(self, state):
        self.listings += 1
        yield Document(id="open/refunds", text="Refunds take nine days.")
        if self.gap is None:
            yield Document(id="board/merger", text="The merger closes in June.", allow=["board"])
        else:
            yield Gap(document=self.gap or None, code="source_denied", message="https://inner.example.org said no.")


def only(book):
    [source] = book.status().sources
    return source


@pytest.mark.parametrize(
    ("given", "seconds"),
    [("15m", 900), ("1h30m", 5400), ("2 days", 172_800), ("90", 90), (2.0, 2), (timedelta(hours=1), HOUR), ("off", 0)],
)
def test_a_duration_is_read_as_people_write_it(given, seconds):
    assert seconds_of(given) == seconds


@pytest.mark.parametrize("given", ["", "soon", "-5m", "1h30", "1 month", "0.1s", "900w", "5ms", float("nan"), True])
def test_a_doubtful_duration_is_refused(given):
    with pytest.raises(UsageError, match="15m"):
        seconds_of(given)


def test_a_schedule_lasts_until_it_is_changed_and_survives_a_backup(book, docs, tmp_path):
    book.add(docs, every="6h", link="https://files.example.org/docs")
    book.add(docs)
    book.backup(tmp_path / "saved")
    with Book(tmp_path / "restored", embedder=WordEmbedder()) as restored:
        restored.restore(tmp_path / "saved")
        assert (only(restored).every, only(restored).link) == (6 * HOUR, "https://files.example.org/docs")
    book.add(docs, every="off")
    assert (only(book).every, only(book).next_sync) == (None, None)


def test_a_source_is_overdue_once_it_has_missed_a_whole_turn(book, docs, wait):
    book.add(docs, every="1h")
    wait(HOUR + 600)
    assert (only(book).due, only(book).health, book.search("refunds").warnings) == (True, "ok", ())
    wait(HOUR)
    assert (only(book).health, codes(book.status().warnings)) == ("overdue", ["source_overdue"])
    assert codes(book.view([]).search("refunds").warnings) == ["source_overdue"]
    assert book.search("refunds", at="2999-01-01").warnings == ()
    book.sync()
    assert only(book).health == "ok"


def test_check_fails_for_a_folder_that_vanished_or_was_emptied_but_not_for_one_bad_file(cli, docs, tmp_path):
    def check():
        ran = cli("status", "--check", "--json", "--book", tmp_path / "b")
        return ran.status, codes_of(ran.json["failed"])

    def codes_of(problems):
        return [one["code"] for one in problems if one["document"] == "docs"]

    cli("add", write(docs, {"cut.pdf": b"%PDF-1.7 cut"}), "--no-vectors", "--every", "1d", "--book", tmp_path / "b")
    assert check() == (0, [])
    shutil.rmtree(docs)
    assert check() == (1, ["source_missing"])
    plain = cli("status", "--book", tmp_path / "b")
    assert (plain.status, "failing" in plain.out) == (0, True)
    cli("sync", "--no-vectors", "--book", tmp_path / "b")
    assert check() == (1, ["source_missing"])
    write(docs, {"refunds.md": "Back."})
    cli("sync", "--no-vectors", "--book", tmp_path / "b")
    assert check() == (0, [])
    (docs / "refunds.md").unlink()
    assert check() == (1, ["source_empty"])


@pytest.mark.parametrize(("fate", "is_synced"), [("vanished", False), ("vanished", True), ("emptied", True)])
def test_the_command_advised_for_a_lost_folder_spares_another_that_is_away(cli, tmp_path, fate, is_synced):
    place = ("--book", tmp_path / "b")
    for name in ("old notes", "share"):
        cli("add", write(tmp_path / name, {"a.md": f"Of {name}."}), "--no-vectors", *place)
        shutil.rmtree(tmp_path / name)
        if fate == "emptied":
            (tmp_path / name).mkdir()
    if is_synced:
        cli("sync", "--no-vectors", *place)
    [message] = [one["message"] for one in cli("status", "--json", *place).json["failed"] if "old" in one["document"]]

    cli(*shlex.split(message.split("`")[1])[1:], *place)

    assert [one["document"] for one in cli("list", "--json", *place).json["documents"]] == ["share/a.md"]


@pytest.mark.parametrize("fate", ["vanished", "emptied"])
def test_a_reader_is_told_of_a_lost_folder_before_any_sync_and_until_it_is_back(book, docs, tmp_path, fate):
    book.add(docs)
    book.add(write(tmp_path / "other", {"parking.md": "Parking is free."}))
    docs.rename(tmp_path / "away")
    if fate == "emptied":
        docs.mkdir()

    [warning] = book.view([]).ask("How long do refunds take?").warnings

    assert warning.code == "source_failing"
    assert str(tmp_path) not in warning.message
    assert [one.health for one in book.status().sources] == ["failing", "ok"]
    assert book.search("parking", mode="keyword").warnings == ()
    (tmp_path / "away").replace(docs)
    assert book.search("refunds").warnings == ()


def test_a_machine_that_never_had_the_folder_does_not_warn_its_readers(book, docs, monkeypatch):
    book.add(docs)
    shutil.rmtree(docs)
    monkeypatch.setattr(platform, "node", lambda: "another machine")

    assert book.search("refunds").warnings == ()
    book.sync()
    assert codes(book.search("refunds").warnings) == ["source_failing"]


def test_a_folder_that_moved_with_its_book_is_not_lost(tmp_path):
    with Book(tmp_path / "project/book", embedder=WordEmbedder()) as book:
        book.add(write(tmp_path / "project/docs", {"refunds.md": "Refunds take nine days."}))
    (tmp_path / "project").rename(tmp_path / "moved")

    with Book(tmp_path / "moved/book", embedder=WordEmbedder()) as book:
        assert (book.search("refunds", mode="keyword").warnings, only(book).health) == ((), "ok")


def test_a_dead_mount_hangs_nothing_takes_one_thread_and_is_then_failing(book, docs, monkeypatch):
    book.add(docs)
    looks, mounted = [], threading.Event()
    monkeypatch.setattr(folders, "_fault_at", lambda path: looks.append(path) or mounted.wait())
    monkeypatch.setattr(folders, "DEAD_SECONDS", HOUR)
    try:
        assert [book.search("refunds").warnings for _ in range(3)] == [()] * 3
        monkeypatch.setattr(folders, "DEAD_SECONDS", 0.1)
        assert codes(book.search("refunds").warnings) == ["source_failing"]
        assert "does not respond" in only(book).reason.message
        assert looks == [docs]
    finally:
        mounted.set()


def test_a_source_of_which_nothing_can_be_read_is_failing(book, tmp_path):
    book.add(write(tmp_path, {"cut.pdf": b"%PDF-1.7 cut"}) / "cut.pdf")
    assert (only(book).health, only(book).failed_documents) == ("failing", 1)


def test_a_reader_is_told_of_a_failure_only_where_it_touches_what_they_are_shown(book):
    book.add(service := Service())
    service.gap = "board"
    book.sync()
    assert book.view([]).search("refunds merger").warnings == ()
    assert [one.document for one in book.view(["board"]).search("merger").warnings] == ["service/board/merger"]

    service.gap = ""
    book.sync()
    [warning] = book.view([]).search("refunds merger").warnings
    assert warning.code == "source_failing"
    assert not any(secret in repr(warning) for secret in ("example.org", "board", "denied"))
    assert (only(book).failures, only(book).reason.code) == (2, "source_denied")

    service.gap = None
    book.sync()
    assert (only(book).failures, book.view([]).search("refunds").warnings) == (0, ())


def test_two_processes_sync_a_due_source_once_and_retry_a_failure_early(book, location, wait):
    book.add(service := Service(), every="1d")
    with ExitStack() as stack:
        other = stack.enter_context(Book(location, embedder=WordEmbedder()))
        other.add(service)
        both = [Scheduler(one._wiring, None, lambda _: None) for one in (book, other)]
        for scheduler in both:
            scheduler.close()  # The test gives the turns.

        def turns():
            rows = [(one, row) for one in both for row in one._due()]
            threads = [threading.Thread(target=one._take_turn, args=(row,)) for one, row in rows * 2]
            before = service.listings
            [thread.start() for thread in threads]
            [thread.join() for thread in threads]
            return service.listings - before

        assert turns() == 0
        service.gap = ""
        wait(24 * HOUR)
        assert (turns(), turns()) == (1, 0)
        wait(301)
        assert turns() == 1
        wait(301)
        assert turns() == 0  # The wait has doubled.


def test_a_link_reaches_every_version_with_no_new_one_and_no_embedding(book, docs):
    book.add(write(docs, {"faq.jsonl": '{"id": 1, "text": "Parking is free.", "uri": "https://own.example.org/1"}'}))
    book.add(write(docs, {"refunds.md": "Refunds take ten days."}))
    report = book.add(docs, link="https://files.example.org/docs/")

    assert (report.updated, report.embedded) == (0, 0)
    assert book.search("bonuses", k=1).hits[0].uri == "https://files.example.org/docs/a%20b/%C3%A9%23.md"
    assert book.show("docs/refunds.md", 1).uri == "https://files.example.org/docs/refunds.md"
    assert book.search("parking", k=1).hits[0].uri == "https://own.example.org/1"
    book.add(docs, link="https://files.example.org/open?file={path}&web=1")
    assert book.show("docs/refunds.md").uri == "https://files.example.org/open?file=refunds.md&web=1"
    book.add(docs, link="off")
    assert book.show("docs/refunds.md").uri == (docs / "refunds.md").as_uri()


@pytest.mark.parametrize(
    "link",
    ["javascript:alert(1)", "files.example.org", "https://a:b@x.org", "https://x.org/?a=1", "https://x.org/{name}"],
)
def test_a_link_that_would_not_open_is_refused(tmp_path, docs, link):
    with Book(tmp_path / "book") as book, pytest.raises(UsageError, match="https://"):
        book.add(docs, link=link)
