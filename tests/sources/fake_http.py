"""A small HTTP server on loopback, with the faults that every source must survive."""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

LOGIN_PAGE = '<title>Welcome</title><form method="post"><input name="user"><input type="password"></form>'


@dataclass
class Request:
    path: str
    query: dict
    headers: Any
    body: bytes

    @property
    def form(self):
        return dict(parse_qsl(self.body.decode()))


@dataclass
class Response:
    """A dict or list is sent as JSON, and text as HTML."""

    body: Any = b""
    status: int = 200
    headers: dict = field(default_factory=dict)


def redirect(location, status=302):
    return Response(status=status, headers={"Location": location})


FAULTS = {
    "5xx": Response("Down for repairs", 503),
    "expired token": Response({"message": "Bad credentials"}, 401),
    "login page": Response(LOGIN_PAGE),
    "dropped connection": Response(status=0),
}


class FakeServer:
    """`answer` turns a Request into a Response, into a bare body, or into None for a 404."""

    def __init__(self, answer):
        self.answer = answer
        self.requests = []
        self.sent = []
        self._fault, self._good_requests = None, 0
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.fake = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def fail(self, fault, after=0):
        """From now on, once `after` more requests were served, answer with one of FAULTS. None ends it."""
        self._fault, self._good_requests = FAULTS.get(fault), after

    def respond(self, request):
        self.requests.append(request)
        self._good_requests -= 1
        response = self._fault if self._fault and self._good_requests < 0 else self.answer(request)
        if response is None:
            return Response({"message": "Not Found"}, 404)
        return response if isinstance(response, Response) else Response(response)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        url = urlsplit(self.path)
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        response = self.server.fake.respond(Request(unquote(url.path), dict(parse_qsl(url.query)), self.headers, sent))
        if not response.status:
            self.close_connection = True
            return
        body, media_type = response.body, "application/octet-stream"
        if isinstance(body, dict | list):
            body, media_type = json.dumps(body).encode(), "application/json"
        elif isinstance(body, str):
            body, media_type = body.encode(), "text/html; charset=utf-8"
        self.server.fake.sent.append(body)
        self.send_response(response.status)
        for name, value in {"Content-Type": media_type, "Content-Length": len(body), **response.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_GET

    def log_message(self, *arguments):
        pass
