"""The limits at their stated values, tried on a process with little memory and time.

`test_hostile_input` has those on a file's size, on nesting, on unpacked bytes and on metadata. A limit that takes
minutes or gigabytes to reach is tried at a lower value, here or in the tests of its own area.
"""

import io
import json
import socket
import subprocess
import sys
import zipfile
from contextlib import ExitStack, contextmanager
from itertools import takewhile
from urllib.parse import urlsplit

import httpx
import pypdfium2
import pytest
from parsers.parser_files import lines, pdf
from served import serving
from support import write

from openbook import Book, Document, _limits

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the caps are set with prlimit")

CAPPED = ["prlimit", f"--data={1500 * _limits.MIB}", "--cpu=30", sys.executable, "-m", "openbook"]


def capped(*arguments):
    done = subprocess.run([*CAPPED, *map(str, arguments), "--json"], capture_output=True, text=True)
    assert done.returncode >= 0 and "Traceback" not in done.stderr, done.stderr
    return done.stdout


def json_lines(*records):
    return "\n".join(map(json.dumps, records))


def blank_pdf(pages):
    document = pypdfium2.PdfDocument.new()
    for _ in range(pages):
        document.new_page(9, 9).close()
    document.save(stream := io.BytesIO())
    return stream.getvalue()


@pytest.fixture
def folder(tmp_path):
    with Book(tmp_path / "book") as book:
        book.add(
            [Document(id="a", text="Otters."), Document(id="b.pdf", content=pdf(lines(["Seals."])))], vectors=False
        )
    return tmp_path / "book"


def test_files_and_records(tmp_path):
    records = json_lines(
        {"id": "good", "text": "Otters."},
        {"id": "long", "text": "x" * _limits.RECORD_BYTES},
        {"id": "i" * _limits.ID_BYTES, "text": "x"},
    )
    docs = write(tmp_path / "docs", {"records.jsonl": records})
    (docs / "pages.pdf").write_bytes(blank_pdf(_limits.PAGES + 1))
    (docs / "mail.mbox").write_text("From a Mon May  6 10:00:00 2024\nSubject: x\n\nx\n" * (_limits.MEMBERS + 1))
    with zipfile.ZipFile(docs / "text.ods", "w") as sheet:
        cell = "<table-cell><p>x</p></table-cell>"
        row = f'<table-row t:number-rows-repeated="{_limits.TEXT_CHARACTERS}">{cell}</table-row>'
        table = "urn:oasis:names:tc:opendocument:xmlns:table:1.0"
        sheet.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        sheet.writestr("content.xml", f'<table xmlns="{table}" xmlns:t="{table}">{row}</table>')

    report = json.loads(capped("add", docs, "--no-vectors", "--book", tmp_path / "book"))

    assert report["added"] == 1
    limits = (_limits.RECORD_BYTES // _limits.MIB, _limits.ID_BYTES, _limits.PAGES, _limits.MEMBERS)
    for limit in (*limits, _limits.TEXT_CHARACTERS):
        assert sum(f" {limit:,} " in problem["message"] for problem in report["failed"]) == 1, limit


def test_questions(folder, tmp_path):
    history = [{"role": "user", "content": "x" * (_limits.HISTORY_CHARACTERS + 1)}]
    batch = json_lines(
        {"question": "x" * (_limits.QUESTION_CHARACTERS + 1)},
        {"question": "x", "history": history},
        {"question": "x", "where": {f"key{n}": n for n in range(_limits.CONDITIONS + 1)}},
    )
    (tmp_path / "batch.jsonl").write_text(batch)

    printed = capped("ask", "--batch", tmp_path / "batch.jsonl", "--book", folder)
    hits = capped("search", "x", "-k", _limits.HITS + 1, "--book", folder)

    limits = (_limits.QUESTION_CHARACTERS, _limits.HISTORY_CHARACTERS, _limits.CONDITIONS, _limits.HITS)
    for reply, limit in zip([*printed.splitlines(), hits], limits, strict=True):
        assert f" {limit:,}" in json.loads(reply)["error"]["message"]


def test_golden_sets(folder, tmp_path):
    quoted = {"question": "x", "evidence": [{"quote": "otter " * (_limits.QUOTE_WORDS + 1)}]}
    files = {
        _limits.GOLDEN_BYTES: "",
        _limits.GOLDEN_QUESTIONS: '{"question": "x"}\n' * (_limits.GOLDEN_QUESTIONS + 1),
        _limits.QUOTE_WORDS: json_lines(quoted),
    }
    for limit, content in files.items():
        with (tmp_path / "golden.jsonl").open("w") as golden:
            golden.write(content)
            golden.truncate(len(content) or 100 * limit)

        refusal = json.loads(capped("eval", tmp_path / "golden.jsonl", "--book", folder))["error"]["message"]

        assert f" {limit:,} " in refusal or f" {limit / _limits.MIB:,g} MiB" in refusal


@contextmanager
def begun(url, path, length, key=""):
    """A connection that has sent the head of a request. The server says 100 once it waits for the body."""
    with socket.create_connection((urlsplit(url).hostname, urlsplit(url).port), timeout=60) as connection:
        head = [f"POST {path} HTTP/1.1", "Host: localhost", "Content-Type: application/json", "Expect: 100-continue"]
        head += [f"Content-Length: {length}", *([f"Authorization: Bearer {key}"] if key else [])]
        connection.sendall("\r\n".join([*head, "", ""]).encode())
        yield connection


def status(connection):
    """Of the next reply. It is read byte by byte, so that one behind it stays unread."""
    with connection.makefile("rb", buffering=0) as reply:
        head = list(takewhile(bytes.strip, reply))
    return int(head[0].split()[1])


def test_requests(folder):
    with Book(folder) as book:
        keys = [book.key.add(name, admin=True).key for name in ("first", "second", "third")]
    with ExitStack() as stack:
        command = [*CAPPED, "serve", "--port", "0", "--book", folder, "--json"]
        server = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE))
        stack.callback(server.kill)
        url = json.loads(server.stdout.readline())["url"]

        def hold(path, key, count=1, length=9):
            return {status(stack.enter_context(begun(url, path, length, key))) for _ in range(count)}

        def listing(limit):
            return httpx.get(f"{url}/v1/documents?limit={limit}", headers={"Authorization": f"Bearer {keys[2]}"})

        assert listing(_limits.LISTED).is_success
        assert listing(_limits.LISTED + 1).is_client_error
        assert hold("/v1/ask", keys[2], length=_limits.REQUEST_BYTES + 1) == {413}
        assert hold("/v1/upload?id=a", keys[2], length=_limits.UPLOAD_BYTES + 1) == {413}
        assert hold("/v1/upload?id=a", keys[0], _limits.UPLOADS) == {100}
        assert hold("/v1/upload?id=a", keys[1]) == {503}
        assert hold("/v1/ask", keys[0], _limits.REQUESTS_OF_ONE_CALLER - _limits.UPLOADS) == {100}
        assert hold("/v1/ask", keys[0]) == {429}
        assert hold("/v1/ask", keys[1], _limits.REQUESTS - _limits.REQUESTS_OF_ONE_CALLER) == {100}
        assert hold("/v1/ask", keys[2]) == {503}


def test_requests_that_wait_to_be_signed_in(book, monkeypatch):
    monkeypatch.setattr(_limits, "REQUESTS_ARRIVING", 0)

    with serving(book) as url, begun(url, "/v1/ask", 9) as connection:
        assert status(connection) == 503


def test_a_body_earns_time_by_arriving(book, monkeypatch):
    monkeypatch.setattr(_limits, "BODY_SECONDS", 1)
    most = b" " * (60 * _limits.BODY_BYTES_A_SECOND)

    with serving(book) as url, begun(url, "/v1/ask", len(most) + 2) as steady:
        assert status(steady) == 100
        steady.sendall(most)
        with begun(url, "/v1/ask", 9) as silent:
            assert [status(silent), status(silent)] == [100, 408]
        steady.sendall(b"{}")

        assert status(steady) == 422  # It was read to its end, and holds no question.


def test_the_memory_for_drawing_a_page(folder, tmp_path, monkeypatch):
    with Book(folder) as book, serving(book) as url:
        page = f"{url}/v1/document/page?id=b.pdf"
        assert httpx.get(page, timeout=60).is_success
        write(tmp_path / "site", {"sitecustomize.py": "from openbook import _limits\n_limits.DRAW_MEMORY_BYTES = 1"})
        monkeypatch.setenv("PYTHONPATH", ":".join([str(tmp_path / "site"), *sys.path]))

        assert httpx.get(page, timeout=60).json()["error"]["code"] == "page_unreadable"
