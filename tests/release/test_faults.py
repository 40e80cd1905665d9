import json
import os
import re
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest
from support import ROOT, codes, found, listed, unavailable, write

from openbook import Book, Document, OpenbookError

OPENBOOK = [sys.executable, "-m", "openbook"]
NOTES = [Document(id="otters", text="Otters hold hands."), Document(id="herons", text="Herons stand still.")]


@pytest.fixture
def folder(tmp_path):
    with Book(tmp_path / "book") as book:
        book.add(NOTES)
    return tmp_path / "book"


def works(folder):
    with Book(folder) as book:
        return found(book, "otters") == ["otters"] and found(book, "a heron standing", mode="vector") == [
            "herons",
            "otters",
        ]


def in_own_mounts(script, *arguments):
    """Run a shell script where it may mount file systems, which nothing else sees."""
    unshare = ["unshare", "--mount", *(["--map-root-user"] if os.geteuid() else [])]
    if not shutil.which("unshare") or subprocess.run([*unshare, "true"], capture_output=True).returncode:
        unavailable("this machine allows no private mounts")
    return subprocess.run([*unshare, "sh", "-ec", script, "sh", *arguments], capture_output=True, text=True)


def test_a_kill_at_a_random_moment_loses_nothing():
    done = subprocess.run([sys.executable, Path(__file__).with_name("kills.py"), "10"], capture_output=True, text=True)

    assert done.stdout.count("survived 2 kills") == 5, done.stderr


def test_ctrl_c_ends_quietly_and_the_next_run_goes_on(tmp_path):
    docs = write(tmp_path / "docs", {f"{n}.md": f"Note {n} is about otters and rivers. " * 8 for n in range(400)})
    adding = subprocess.Popen(
        [*OPENBOOK, "add", docs, "--book", tmp_path / "book"],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A background job inherits "ignore".
    )
    with Book(tmp_path / "book") as book:
        while (status := book.status()).unembedded == status.chunks:
            assert adding.poll() is None
            time.sleep(0.05)
        adding.send_signal(signal.SIGINT)
        _, said = adding.communicate()

        assert (adding.returncode, "Traceback" in said) == (130, False)
        assert 0 < book.sync().embedded < 400
        assert (book.list().total, book.status(verify=True).warnings) == (400, ())


def test_deleted_indexes_are_rebuilt(folder):
    shutil.rmtree(folder / "indexes")
    assert works(folder)


@pytest.mark.parametrize(
    "damage", [lambda whole: b"", lambda whole: whole[: len(whole) // 2], lambda whole: b"\xa5" * len(whole)]
)
def test_any_damaged_index_file_is_repaired_quietly(folder, tmp_path, damage):
    files = [
        path.relative_to(folder) for path in (folder / "indexes").rglob("*") if path.is_file() and path.stat().st_size
    ]
    assert {"meta.json"} < {path.name for path in files}
    for number, name in enumerate({(path.parent, path.suffix): path for path in files}.values()):
        copy = shutil.copytree(folder, tmp_path / str(number))
        (copy / name).write_bytes(damage((copy / name).read_bytes()))
        assert works(copy), name


def test_indexes_from_a_later_history_are_not_trusted(folder, tmp_path):
    shutil.copy(folder / "catalog.sqlite", tmp_path / "earlier")
    with Book(folder) as book:
        book.add([Document(id="later", text="Otters again.")])
    shutil.copy(tmp_path / "earlier", folder / "catalog.sqlite")

    with Book(folder) as book:
        book.add([Document(id="other", text="Badgers dig.")])
        assert (found(book, "otters"), found(book, "badgers")) == (["otters"], ["other"])


def test_status_verifies_a_book(folder, cli):
    assert cli("status", "--verify", "--book", folder).status == 0
    with closing(sqlite3.connect(folder / "catalog.sqlite")) as catalog, catalog:
        catalog.execute("UPDATE texts SET text = replace(text, 'hands', 'paws!')")

    done = cli("status", "--verify", "--book", folder, "--json")

    assert (done.status, [problem["code"] for problem in done.json["failed"]]) == (1, ["book_damaged"])


def test_a_catalog_that_is_no_database_is_named(folder, cli):
    (folder / "catalog.sqlite").write_bytes(b"not a database" * 1000)
    assert cli("list", "--book", folder, "--json").json["error"]["code"] == "book_damaged"


def test_a_book_from_a_newer_release_is_refused_and_left_alone(folder):
    with closing(sqlite3.connect(folder / "catalog.sqlite")) as catalog, catalog:
        catalog.execute("UPDATE facts SET value = '999' WHERE key = 'format'")
    before = (folder / "catalog.sqlite").read_bytes()

    with Book(folder) as book, pytest.raises(OpenbookError, match="Upgrade openbook"):
        book.add(NOTES)
    assert (folder / "catalog.sqlite").read_bytes() == before


@pytest.mark.parametrize("with_indexes", [True, False])
def test_a_read_only_book_answers_and_refuses_changes(folder, with_indexes):
    if not with_indexes:
        shutil.rmtree(folder / "indexes")
    script = """
        book=$1; shift; mount --bind "$book" "$book"; mount -o remount,ro,bind "$book"
        "$@" search "a heron standing" -k 1 --mode vector --book "$book"
        "$@" search otters --mode keyword --book "$book"
        "$@" remove otters --book "$book" --json
    """
    done = in_own_mounts(script, folder, *OPENBOOK)

    assert (
        done.stdout.index("Herons stand") < done.stdout.index("Otters hold") < done.stdout.index('"code": "read_only"')
    )
    assert done.stderr == ""


def test_a_full_disk_is_named_and_nothing_is_lost(tmp_path):
    docs = write(tmp_path / "docs", {f"{n}.md": " ".join(f"w{n}x{m}" for m in range(1500)) for n in range(100)})
    (tmp_path / "disk").mkdir()
    script = """
        disk=$1 docs=$2; shift 2; mount -t tmpfs -o size=1m none "$disk"
        for size in 2 3 4 6 100; do
            "$@" add "$docs" --no-vectors --book "$disk/book" --json || true
            mount -o remount,size=${size}m "$disk"
        done
        "$@" add "$docs" --no-vectors --book "$disk/book" > /dev/null
        "$@" status --verify --book "$disk/book"
    """
    done = in_own_mounts(script, tmp_path / "disk", docs, *OPENBOOK)
    errors = [line for line in done.stdout.splitlines() if line.startswith('{"error"')]

    assert errors
    assert all('"disk_full"' in error for error in errors), errors
    assert "100 documents, 100 versions" in done.stdout
    assert "Verified" in done.stdout


FILLING = """
import json, os, resource, subprocess, sys
from openbook import Book, Document
from openbook._indexes import following
from word_embedder import WordEmbedder

disk, full, state, warm = sys.argv[1:]
if state == "far behind":
    following._CHUNKS_IN_MEMORY = 0
book = Book(f"{disk}/book", embedder=WordEmbedder())

def report():
    for mode in ("keyword", "vector"):
        result = book.view(["staff"]).search("otters", mode=mode, rerank=False)
        print(json.dumps([sorted(hit.document for hit in result.hits), [one.code for one in result.warnings]]))

book.add([Document(id=name, text=f"Otters, {name}.", allow=["staff"]) for name in ("old", "secret")])
report()
os.system(f"cp -r {disk}/book/indexes {disk}/earlier")
book.add([Document(id="new", text="Otters, new."), Document(id="secret", text="Otters, secret.", allow=["board"])])
if state != "current":
    os.system(f"rm -r {disk}/book/indexes; mv {disk}/earlier {disk}/book/{'x' if state == 'lost' else 'indexes'}")
book.close()
if warm == "warm":
    book.list()
if state == "left by a kill":
    adding = f"import openbook, os; openbook.Book('{disk}/book').config('traces.keep', 9); os._exit(0)"
    subprocess.run([sys.executable, "-c", adding], check=True)
if full == "quota":
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
else:
    os.system(f"cat /dev/zero > {disk}/filler 2> /dev/null")
report()
if full == "quota":
    resource.setrlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
else:
    os.remove(f"{disk}/filler")
book.add([Document(id="later", text="Otters, later.")])
report()
book.close()
"""


@pytest.mark.parametrize(
    ("full", "state", "warm"),
    [
        ("disk", "current", "cold"),
        ("disk", "current", "warm"),
        ("disk", "left by a kill", "cold"),
        ("disk", "behind", "cold"),
        ("disk", "far behind", "warm"),
        ("disk", "lost", "cold"),
        ("quota", "behind", "cold"),
    ],
)
def test_searches_go_on_with_a_warning_when_the_disk_is_full(tmp_path, monkeypatch, full, state, warm):
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(sys.path))
    script = 'disk=$1; shift; mount -t tmpfs -o size=8m none "$disk"; "$@"'
    done = in_own_mounts(script, tmp_path, sys.executable, "-c", FILLING, tmp_path, full, state, warm)
    assert done.returncode == 0, done.stderr
    *_, by_words, by_meaning, words_later, meaning_later = map(json.loads, done.stdout.splitlines())

    assert by_words == [["old"] if state == "far behind" else ["new", "old"], ["disk_full"]]
    # A failed write may give back the few bytes that the vector index needs.
    assert by_meaning[0] in (["new", "old"], {"current": None, "lost": []}.get(state, ["old"]))
    assert by_meaning[1] == ["disk_full"]
    assert words_later == meaning_later == [["later", "new", "old"], []]


def test_the_image_has_the_programs_that_sources_run():
    wanted = {name for file in (ROOT / "src").rglob("*.py") for name in re.findall(r'which\("(\w+)"', file.read_text())}
    assert wanted
    assert wanted <= set(re.search(r"apt-get install (.*)", (ROOT / "deploy/Dockerfile").read_text())[1].split())


def test_six_first_writers_at_once_all_succeed(location, tmp_path):
    folders = [write(tmp_path / f"team{n}", {"a.md": f"Otters of team {n}."}) for n in range(5)]
    commands = [[*OPENBOOK, "add", docs, "--book", location] for docs in [*folders, folders[0]]]
    writers = [subprocess.Popen(command, stdout=subprocess.DEVNULL) for command in commands]

    assert [writer.wait() for writer in writers] == [0] * 6
    with Book(location) as book:
        assert sorted(found(book, "otters", mode="vector")) == sorted(found(book, "otters")) == listed(book)
        assert (book.status().versions, book.status(verify=True).warnings) == (5, ())


def test_a_lost_database_connection_is_replaced(postgres_url):
    import psycopg

    with Book(postgres_url) as book, psycopg.connect(postgres_url, autocommit=True) as admin:
        book.add(NOTES, vectors=False)
        admin.execute(
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity "
            "WHERE datname = current_database() AND pid <> pg_backend_pid()"
        )
        assert found(book, "otters") == ["otters"]


def test_a_connection_lost_in_the_middle_of_an_add_is_named_and_the_next_run_finishes(postgres_url):
    import psycopg

    class Cut:
        name, cuts = "cut", True

        def list(self, state):
            yield from NOTES
            if self.cuts:
                with psycopg.connect(postgres_url, autocommit=True) as admin:
                    admin.execute(
                        "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity "
                        "WHERE datname = current_database() AND pid <> pg_backend_pid()"
                    )

    with Book(postgres_url) as book:
        with pytest.raises(OpenbookError) as raised:
            book.add(source := Cut(), vectors=False)
        source.cuts = False

        assert raised.value.code == "database_unavailable"
        assert codes(book.add(source, vectors=False).failed) == []
        assert listed(book) == ["cut/herons", "cut/otters"]


def test_a_database_that_is_down_is_named_without_its_password(cli):
    from support import free_port

    done = cli("list", "--book", f"postgresql://ada:hunter2@127.0.0.1:{free_port()}/book", "--json")

    assert done.json["error"]["code"] == "database_unavailable"
    assert "hunter2" not in done.out
