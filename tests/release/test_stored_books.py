"""What a release stored opens whole in this one, on both stores, even if its upgrade is killed."""

import json
import multiprocessing
import os
import shutil
import signal
import sqlite3
import tempfile
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path

import pytest
from release import stored_book

from openbook import Book, Document, OpenbookError
from openbook._catalog import schema
from openbook._catalog.opening import store_at
from openbook._catalog.postgres import PostgresStore
from openbook._catalog.sqlite import SqliteStore

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")

FORMATS = range(1, len(schema.MIGRATIONS) + 1)
AGAIN = "Make it again, and commit both of its files: PYTHONPATH=src python tests/release/stored_book.py"
COLUMNS = "SELECT m.name, c.name, c.type FROM sqlite_master m, pragma_table_info(m.name) c ORDER BY m.name, c.cid"
INDEXES = "SELECT m.name, c.name FROM sqlite_master m, pragma_index_info(m.name) c ORDER BY m.name, c.seqno"


def saved(number):
    return Path(__file__).with_name(f"format-{number}.backup")


def read(file, sql):
    with closing(sqlite3.connect(f"{file.as_uri()}?immutable=1", uri=True)) as catalog:
        return catalog.execute(sql).fetchall()


def tables_in(file):
    return {table: read(file, f"SELECT * FROM {table}") for table in {row[0] for row in read(file, COLUMNS)}}


def put(number, location):
    """Leave the book there as its own release would have."""
    if "://" not in location:
        Path(location).mkdir()
        shutil.copyfile(saved(number), Path(location, "catalog.sqlite"))  # A backup is a catalog.
        return
    with closing(store_at(location)) as store, store.writing() as db:
        for statement in ";".join(schema.MIGRATIONS[:number]).format_map(db.types).split(";"):
            db.run(statement)
        for table, rows in tables_in(saved(number)).items():
            for row in rows:
                db.run(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", *row)


def assert_holds(location, tables):
    """Row for row, and without opening it as a book."""
    with closing(store_at(location)) as store, store.reading() as db:
        for table, rows in tables.items():
            assert set(db.rows(f"SELECT * FROM {table}")) == set(rows), table


def assert_whole(book, number):
    expected = json.loads(saved(number).with_suffix(".json").read_text(encoding="utf-8"))

    assert stored_book.contents(book, expected["moment"]) == expected["contents"]
    assert book.status().format == len(schema.MIGRATIONS)
    [listed] = book.traces("GYM", outcome="answered", verdict="down").traces
    assert book.trace(listed.id).nearest == ()
    assert book.show("docs/plan.md").readers == (("ada", "bo"), ("board",), ("staff",))
    assert "five days" in book.view(["staff"]).show("docs/refunds.md", 1).text
    for names, removed_or_hidden in ((["staff"], "docs/gone.md"), ([], "docs/refunds.md")):
        with pytest.raises(OpenbookError, match="no version"):
            book.view(names).show(removed_or_hidden, 1)
    assert book.status(verify=True).failed == book.status().failed
    assert book.view(["staff"]).search("money back", mode="vector").hits[0].document == "docs/refunds.md"
    assert "nine days" in book.ask("How long do refunds take?").text
    if number >= 2:
        assert stored_book.contents_since_format_2(book, expected["moment"]) == expected["since format 2"]
        assert book.view(["hr", "staff"]).ask("Who reviews salaries?").text.startswith("The board does.")


def test_the_newest_stored_book_has_todays_schema_and_fills_all_of_it(tmp_path):
    newest = saved(FORMATS[-1])
    with Book(tmp_path / "book") as book:
        book.backup(today := tmp_path / "today")

    assert newest.is_file(), f"There is no {newest.name}. {AGAIN}"
    for sql in (COLUMNS, INDEXES):
        assert read(newest, sql) == read(today, sql), f"The schema has changed since {newest.name} was made. {AGAIN}"
    columns = [(table, column) for table, column, _ in read(today, COLUMNS) if table != "sessions"]
    assert {table for table, _ in columns} == set(schema.TABLES), "A backup must keep every table."
    empty = [one for one in columns if not read(newest, "SELECT 1 FROM {} WHERE {} IS NOT NULL".format(*one))]
    assert empty == [], f"Have stored_book.py put something in these. {AGAIN}"


@pytest.mark.parametrize("number", FORMATS)
def test_a_stored_book_opens_whole(number, location):
    put(number, location)
    with Book(location, create=False) as book:
        assert_whole(book, number)


@pytest.mark.parametrize("number", FORMATS)
def test_a_stored_backup_restores_whole(number, location):
    with Book(location) as book:
        book.restore(saved(number))
        if number == FORMATS[-1]:  # Not all that a book keeps can be read back through its methods.
            assert_holds(location, {k: v for k, v in tables_in(saved(number)).items() if k not in ("facts", "audit")})
        assert_whole(book, number)


def is_killed(work, step):
    """Do the work in a process that gets SIGKILL after so many statements and commits, if it makes as many."""
    steps = count(1)

    def stepping(method):
        def stepped(*arguments):
            method(*arguments)
            if next(steps) == step:
                os.kill(os.getpid(), signal.SIGKILL)

        return stepped

    def dying(writing):
        @contextmanager
        def write(store, **options):
            with writing(store, **options) as db:
                if not store.url:
                    db.run("PRAGMA cache_size = 1")  # So that unfinished work reaches the disk, as a large book's does.
                db.run, db.many = stepping(db.run), stepping(db.many)
                yield db
            stepping(lambda: None)()

        return write

    def child():
        for store in (SqliteStore, PostgresStore):
            store.writing = dying(store.writing)
        work()

    (process := multiprocessing.get_context("fork").Process(target=child)).start()
    process.join()
    assert process.exitcode in (0, -signal.SIGKILL)
    return process.exitcode != 0


def format_at(location):
    with closing(store_at(location)) as store:
        if not store.exists():
            return 0
        with store.reading() as db:
            return schema.format_of(db)


@pytest.mark.parametrize("number", FORMATS[:-1])
def test_a_book_that_is_killed_after_any_step_of_its_upgrade_is_as_it_was_or_whole(number, location):
    put(number, location)
    before, step = tables_in(saved(number)), 0

    while format_at(location) == number:
        assert_holds(location, before)
        assert is_killed(lambda: Book(location, create=False).list(), step := step + 1)

    assert step > "".join(schema.MIGRATIONS[number:]).count(";")
    with Book(location, create=False) as book:
        assert_whole(book, number)


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    (tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    return tmp_path / "temporary"


@pytest.mark.parametrize("number", FORMATS[:-1])
def test_a_restore_that_is_killed_changes_nothing_or_everything(number, location, temporary):
    written = saved(number).read_bytes()
    with Book(location) as book:
        book.add([Document(id="live", text="Otters.")], vectors=False)

    def is_as_it_was():
        with Book(location) as book:
            return [one.document for one in book.list().documents] == ["live"]

    step = 0
    while is_as_it_was():
        if not is_killed(lambda: Book(location).restore(saved(number), force=True), step := step + 3):
            break

    assert step > "".join(schema.MIGRATIONS[number:]).count(";") + len(schema.TABLES)
    assert (saved(number).read_bytes(), len(list(temporary.iterdir())) <= 1) == (written, True)
    with Book(location) as book:
        assert_whole(book, number)


@pytest.mark.parametrize("work", ["restore", "dry run"])
def test_an_erasure_reaches_the_scratch_copy_that_a_kill_left(book, tmp_path, temporary, work):
    book.add([Document(id="note", text="Otters.")], vectors=False)

    def copy():
        other = Book(tmp_path / "other")
        other.restore(saved(1)) if work == "restore" else other.add([Document(id="a", text="A.")], dry_run=True)

    assert is_killed(copy, 5) and list(temporary.iterdir())
    book.remove("note", erase=True)

    assert list(temporary.iterdir()) == []
