"""Real workers. A sitecustomize module on their path makes certain names crash, hang or print."""

import os
import signal
import subprocess
import sys
import time
from concurrent.futures import CancelledError, ThreadPoolExecutor
from pathlib import Path

import pytest
from parsers.parser_files import codes, zipped

from openbook._ingest.parsers.pool import ParserPool
from openbook._models.cores import cores

FAULTS = """
import ctypes, os, pathlib, signal, time
from openbook._ingest.parsers import html
from openbook._ingest.parsers.file import report_progress
from openbook._ingest.parsed import Parsed

def read(file):
    if file.name == "crash.html":
        os.kill(os.getpid(), signal.SIGSEGV)
    if file.name == "hang.html":
        pathlib.Path(file.content.decode()).write_text(str(os.getpid()))
        ctypes.PyDLL(None).sleep(600)  # It holds the interpreter's lock, as a native parser may.
    if file.name == "greedy.html":
        b"x" * 2**30
    if file.name == "slow.html":
        for _ in range(8):
            time.sleep(0.5)
            report_progress()
    print("noise", flush=True)
    os.write(1, b"native noise")
    yield Parsed(text=str(os.getpid()))

html.read = read
"""


@pytest.fixture
def faults(tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(FAULTS)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(tmp_path), *sys.path]))


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def hung_worker(path):
    eventually(lambda: path.exists() and path.read_text())
    return int(path.read_text())


def has_ended(pid):
    try:
        os.kill(pid, 0)
        return sys.platform == "linux" and ") Z " in Path(f"/proc/{pid}/stat").read_text()
    except OSError:
        return True


@pytest.mark.parametrize(("name", "code"), [("crash.html", "parse_crashed"), ("greedy.html", "parse_memory")])
def test_a_crash_or_a_flood_of_memory_costs_that_file_only(faults, capfd, name, code):
    with ParserPool(1, memory=2**29) as pool:
        before, bad, after = [pool.submit(each, b"x") for each in ("a.html", name, "b.html")]

        assert codes(bad.result().failures) == [("", code)]
        assert before.result().documents
        assert after.result().documents
    assert capfd.readouterr() == ("", "")


def test_a_member_that_ends_its_worker_costs_only_itself(faults):
    archive = zipped(
        {"a.txt": "A", "in.zip": zipped({"crash.html": "x", "b.txt": "B"}), "crash.html": "x", "c.txt": "C"}
    )

    with ParserPool(1) as pool:
        reading = pool.submit("all.zip", archive).result()

    assert [document.member for document in reading.documents] == ["a.txt", "in.zip/b.txt", "c.txt"]
    assert codes(reading.failures) == [("in.zip/crash.html", "parse_crashed"), ("crash.html", "parse_crashed")]


def test_an_archive_that_keeps_ending_its_worker_is_given_up(faults, monkeypatch):
    monkeypatch.setattr("openbook._ingest.parsers.pool._FATAL_MEMBERS", 1)

    with ParserPool(1) as pool:
        reading = pool.submit("all.zip", zipped({"crash.html": "x", "in.zip": zipped({"crash.html": "x"})})).result()

    assert codes(reading.failures) == [("", "parse_crashed")]


def test_a_hang_is_ended_and_a_file_that_makes_progress_is_not(faults, tmp_path):
    with ParserPool(1, seconds=3.5) as pool:
        hang, slow = pool.submit("hang.html", bytes(tmp_path / "pid")), pool.submit("slow.html", b"x")

        assert codes(hang.result().failures) == [("", "parse_timeout")]
        assert slow.result().documents


def test_many_threads_share_no_more_workers_than_cores(faults):
    with ParserPool(1000) as pool, ThreadPoolExecutor(16) as threads:
        readings = threads.map(lambda _: pool.submit("a.html", b"x").result(), range(100))
        workers = {int(reading.documents[0].text) for reading in readings}

    assert os.getpid() not in workers
    assert len(workers) <= cores()
    assert all(map(has_ended, workers))


def test_leaving_the_pool_cancels_what_is_unfinished(faults, tmp_path):
    with ParserPool(1) as pool:
        futures = [pool.submit("hang.html", bytes(tmp_path / "pid")) for _ in range(2)]
        worker = hung_worker(tmp_path / "pid")

    assert has_ended(worker)
    for future in futures:
        with pytest.raises(CancelledError):
            future.result(0)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_no_worker_outlives_a_script_that_is_stopped(faults, tmp_path, stop):
    if stop == signal.SIGKILL and sys.platform != "linux":
        pytest.skip("Only Linux can end a worker that is stuck in native code.")
    (tmp_path / "script.py").write_text(  # With no guard of __main__.
        "import signal\n"
        "from openbook._ingest.parsers.pool import ParserPool\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "print('started', flush=True)\n"
        "try:\n"
        "    with ParserPool() as pool:\n"
        f"        pool.submit('hang.html', {bytes(tmp_path / 'pid')!r}).result()\n"
        "except KeyboardInterrupt:\n"
        "    pass\n"
    )
    command = [sys.executable, tmp_path / "script.py"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, start_new_session=True) as script:
        worker = hung_worker(tmp_path / "pid")
        os.killpg(script.pid, stop)  # The whole group, as a terminal does.

        assert script.communicate() == (b"started\n", b"")
    eventually(lambda: has_ended(worker))


def test_markdown_starts_no_worker_and_imports_no_other_parser():
    script = (
        "import subprocess, sys\n"
        "from openbook._ingest.parsers.pool import ParserPool\n"
        "libraries = {'anydoc', 'chardet', 'numpy', 'olefile', 'pypdfium2', 'turbohtml', 'xlrd', 'yaml'}\n"
        "assert not libraries & set(sys.modules)\n"
        "subprocess.Popen = None\n"
        "with ParserPool() as pool:\n"
        "    assert pool.submit('a.md', b'# A').result().documents[0].title == 'A'\n"
        "assert not libraries & set(sys.modules)\n"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_it_works_inside_a_daemon_process_as_dask_has_them(tmp_path):
    (tmp_path / "script.py").write_text(
        "import multiprocessing\n"
        "from openbook._ingest.parsers.pool import ParserPool\n"
        "def work(page):\n"
        "    with ParserPool() as pool:\n"
        "        return pool.submit('a.html', page).result().documents[0].text\n"
        "if __name__ == '__main__':\n"
        "    with multiprocessing.get_context('spawn').Pool(1) as daemons:\n"
        "        assert daemons.map(work, [b'<h1>A</h1>']) == ['# A']\n"
    )
    subprocess.run([sys.executable, tmp_path / "script.py"], check=True)


def test_markdown_that_holds_a_picture_is_read_by_a_worker(monkeypatch):
    monkeypatch.setattr("openbook._ingest.parsers.pool.parse", None)  # As it is called in this process.

    with ParserPool(1) as pool:
        reading = pool.submit("a.md", b"Five. ![](data:image/png;base64,AAAA)").result()

    assert reading.documents[0].text == "Five."
