"""An HTTP server that gives the replies it is handed, for faults and for services that can't run in a test."""

import json
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace


@dataclass
class Reply:
    """`body` is JSON, or an iterable of strings that are sent one by one."""

    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)


@contextmanager
def scripted_server(*replies):
    """Yield an object with `url` and the `requests` seen. The last reply repeats; a callable gets the request."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            request = SimpleNamespace(path=self.path, headers=self.headers, body=body, time=time.monotonic())
            requests.append(request)
            reply = replies[min(len(requests), len(replies)) - 1]
            reply = reply(request) if callable(reply) else reply
            whole = isinstance(reply.body, dict)
            self.send_response(reply.status)
            kind = "application/json" if whole else "text/event-stream"
            for name, value in {"Content-Type": kind, **reply.headers}.items():
                self.send_header(name, value)
            self.end_headers()
            with suppress(ConnectionError):
                for piece in [json.dumps(reply.body)] if whole else reply.body:
                    self.wfile.write(piece.encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield SimpleNamespace(url=f"http://127.0.0.1:{server.server_port}", requests=requests)
        finally:
            server.shutdown()


def openai_event(delta=None, finish_reason=None, **fields):
    choices = [] if delta is None else [{"index": 0, "delta": delta, "finish_reason": finish_reason}]
    chunk = {"id": "c", "object": "chat.completion.chunk", "created": 0, "model": "m", "choices": choices, **fields}
    return f"data: {json.dumps(chunk)}\n\n"


def openai_reply(*pieces, finish_reason="stop", tokens=(100, 10)):
    usage = {"prompt_tokens": tokens[0], "completion_tokens": tokens[1], "total_tokens": sum(tokens)}
    events = [openai_event({"content": piece}) for piece in pieces]
    return Reply([*events, openai_event({}, finish_reason), openai_event(usage=usage), "data: [DONE]\n\n"])
