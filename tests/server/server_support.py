import json
import socket
import threading
import time
from contextlib import contextmanager

import httpx
from served import serving

from openbook import Document

REFUNDS = "Refunds take five business days."
PUBLIC, STAFF, BOARD = "shop/refunds.md", "hr/bonus.md", "board/merger.md"
DOCUMENTS = [
    Document(id=PUBLIC, text=f"# Returns\n\n{REFUNDS} Gift cards become store credit.", metadata={"team": "shop"}),
    Document(id=STAFF, text="# Bonus\n\nThe bonus is paid in March.", metadata={"team": "hr"}, allow=["staff"]),
    Document(id=BOARD, text="# Merger\n\nThe merger with Alder closes in June, after the bonus.", allow=["board"]),
]


def bearer(key):
    return {"Authorization": f"Bearer {key}"}


def client(url, key=None, **headers):
    # Plain HTTP only, so no time goes on loading certificates.
    return httpx.Client(base_url=url, headers=(bearer(key) if key else {}) | headers, timeout=60, verify=False)


@contextmanager
def calling(book, **options):
    """A client, with no key, of a server for this book."""
    with serving(book, **options) as url, client(url) as http:
        yield http


def refusal(response):
    return response.status_code, response.json()["error"]["code"]


def ids(items):
    return sorted({item["document"] for item in items})


def events(response):
    """The name and data of each server-sent event."""
    assert response.headers["content-type"].startswith("text/event-stream")
    blocks = [block.split("\n") for block in response.text.split("\n\n") if block and block[0] != ":"]
    return [(name.removeprefix("event: "), json.loads(data.removeprefix("data: "))) for name, data in blocks]


def raw_request(http, path, body=b"", *, length=None, headers=""):
    """A connection that has sent this request, and that the test may hang up."""
    connection = socket.create_connection((http.base_url.host, http.base_url.port), timeout=30)
    head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n{headers}"
    connection.sendall(f"{head}Content-Length: {length or len(body)}\r\n\r\n".encode() + body)
    return connection


def until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.02)


def metric(http, name, **headers):
    lines = http.get("/metrics", headers=headers).text.splitlines()
    return sum(float(line.rpartition(" ")[2]) for line in lines if line.startswith(name))


class SayingLLM:
    def __init__(self, *pieces):
        self.pieces, self.prompts = pieces, []

    def stream(self, messages):
        self.prompts.append(messages)
        for piece in self.pieces:
            if isinstance(piece, Exception):
                raise piece
            yield piece


class EndlessLLM:
    """After `first`, it writes `filler` for a minute, unless it is closed."""

    def __init__(self, first="", filler="and "):
        self.first, self.filler = first, filler
        self.started, self.closed = threading.Event(), threading.Event()

    def stream(self, messages):
        try:
            yield self.first
            self.started.set()
            for _ in range(1200):
                time.sleep(0.05)
                yield self.filler
        except GeneratorExit:
            self.closed.set()
            raise
