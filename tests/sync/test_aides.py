"""A long add uses other processes, and stores the same whatever becomes of them."""

import os
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from datetime import UTC, datetime

import pytest

from openbook import Book, Document
from openbook._ingest import drafting, indexer, job, processes

STORED = (
    "SELECT id, name, readers FROM documents",
    "SELECT id, document, number, until IS NULL, stated, modified, digest, title FROM versions",
    *(f"SELECT * FROM {table}" for table in ("texts", "details", "chunks", "signatures", "cells", "problems")),
)


@pytest.fixture
def started(monkeypatch):
    """Makes every add a long one on three cores, and collects the processes that start."""
    found, start = [], processes.start
    monkeypatch.setattr(job, "cores", lambda: 3)
    monkeypatch.setattr(drafting, "_ALONE_CHARACTERS", 0)
    monkeypatch.setattr(drafting, "_PARCEL_CHARACTERS", 5000)
    monkeypatch.setattr(indexer, "_ALONE_CHUNKS", 1)
    monkeypatch.setattr(processes, "start", lambda *module, **more: found.append(start(*module, **more)) or found[-1])
    # An aide joins only when it has loaded, and these few documents would not wait for that.
    recruit = drafting.Drafting._recruit

    def patiently(self):
        if self._starting:
            self._starting[1].exception()
        recruit(self)

    monkeypatch.setattr(drafting.Drafting, "_recruit", patiently)
    return found


@pytest.fixture
def drafted_here(monkeypatch):
    names, draft = [], drafting._draft
    monkeypatch.setattr(drafting, "_draft", lambda read, cutter: names.append(read.name) or draft(read, cutter))
    return names


def documents(midway=lambda: None, moment=datetime):
    for number in range(400):
        if number == 300:
            midway()
        text = f"Updated 3 May 2024. The valve KX-{number} is checked by the night shift." * (1 + number % 40)
        yield Document(id=f"note/{number}", text=text, metadata={"n": number}, modified=moment(2024, 1, 1, tzinfo=UTC))
    yield Document(id="note/399", text="The later of two with one id wins.", allow=["staff"])
    yield Document(id="blank", text=" ")
    yield Document(id="prices.md", content=b"---\nallow: [sales]\n---\n# Prices\n\n| a | b |\n|---|---|\n| 1 | 2 |\n")


def added(folder, given):
    with Book(folder) as book:
        report = book.add(given, vectors=False)
        hits = book.search("KX-398", mode="keyword", rerank=False).hits
    with closing(sqlite3.connect(folder / "catalog.sqlite")) as catalog:
        return report, [(hit.document, hit.text) for hit in hits[:1]], [set(catalog.execute(sql)) for sql in STORED]


@pytest.fixture(scope="module")
def alone(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(job, "cores", lambda: 1)
        patch.setattr(processes, "start", None)
        return added(tmp_path_factory.mktemp("alone"), documents())


def test_aides_store_what_one_process_does(tmp_path, alone, started, drafted_here):
    assert added(tmp_path, documents()) == alone
    assert len(drafted_here) < 10
    assert all(process.poll() is not None for process in started)


def test_the_work_of_aides_that_die_is_done_here(tmp_path, alone, started, drafted_here):
    assert added(tmp_path, documents(midway=lambda: [process.kill() for process in started])) == alone
    assert "note/100" not in drafted_here
    assert "note/399" in drafted_here


def test_what_cannot_be_sent_is_done_here(tmp_path, alone, started):
    class Moment(datetime):
        pass

    assert added(tmp_path, documents(moment=Moment)) == alone


def test_an_add_works_where_no_process_can_start(tmp_path, alone, started, monkeypatch):
    monkeypatch.setattr(sys, "executable", str(tmp_path / "missing"))
    assert added(tmp_path, documents()) == alone


def test_a_small_add_starts_no_process(book, monkeypatch):
    starts = []
    monkeypatch.setattr(job, "cores", lambda: 3)
    monkeypatch.setattr(processes, "start", lambda *module, **_: starts.append(module))
    assert book.add([Document(id=str(n), text=f"Note {n}.") for n in range(1000)], vectors=False).added == 1000
    assert not starts


def test_an_aide_indexes_the_keywords_on_both_stores(location, started, monkeypatch):
    monkeypatch.setattr(drafting, "_ALONE_CHARACTERS", 10**9)
    with Book(location) as book:
        monkeypatch.setattr("openbook._indexes.keywords.KeywordIndex._apply", None)
        book.add(documents(), vectors=False)
        assert book.search("KX-398", mode="keyword", rerank=False).hits[0].document == "note/398"


def test_ctrl_c_ends_the_aides(book, started):
    def interrupt():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        book.add(documents(midway=interrupt), vectors=False)
    assert started
    assert all(process.poll() is not None for process in started)


@pytest.mark.skipif(os.name != "posix", reason="It looks for the process with ps.")
def test_a_busy_aide_ends_with_a_script_that_is_killed(tmp_path):
    script = tmp_path / "unguarded.py"
    script.write_text(
        "import functools, os, time\n"
        "from openbook._ingest.processes import Aide\n"
        "aide = Aide()\n"
        "print(aide.call(os.getpid).result(), flush=True)\n"
        "aide.call(functools.partial(time.sleep, 600)).result()\n"
    )
    with subprocess.Popen([sys.executable, script], stdout=subprocess.PIPE, text=True) as parent:
        aide = parent.stdout.readline().strip()
        parent.kill()
    for _ in range(600):
        state = subprocess.run(["ps", "-o", "stat=", "-p", aide], capture_output=True, text=True, check=False).stdout
        if state.strip()[:1] in ("", "Z"):
            return
        time.sleep(0.1)
    pytest.fail("The aide outlived its parent.")
