"""A reverse proxy on loopback, as a company would put in front: TLS, a path, and several servers in turn."""

import datetime
import itertools
import ssl
import tempfile
import threading
from contextlib import contextmanager
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

_NOT_PASSED_ON = ("host", "connection", "transfer-encoding", "content-length")


class _Forwarding(BaseHTTPRequestHandler):
    def do_GET(self):
        if not self.path.startswith(self.server.path):
            self.send_error(404)
            return
        path, server = self.path[len(self.server.path) - 1 :], next(self.server.turns)
        self.server.seen.append((path.partition("?")[0], server))
        headers = {name: value for name, value in self.headers.items() if name.lower() not in _NOT_PASSED_ON}
        connection = HTTPConnection(server.removeprefix("http://"))
        connection.request(self.command, path, self.rfile.read(int(self.headers.get("Content-Length", 0))), headers)
        with connection.getresponse() as reply:
            self.send_response_only(reply.status)
            for name, value in reply.getheaders():
                if name.lower() not in _NOT_PASSED_ON:
                    self.send_header(name, value)
            self.end_headers()
            self.wfile.write(reply.read())
        connection.close()

    do_POST = do_GET

    def log_message(self, *_):
        pass


class Proxy(ThreadingHTTPServer):
    """It rewrites Host, and strips the path. `seen` holds each request's path and server."""

    request_queue_size = 128

    def __init__(self, path, tls):
        super().__init__(("127.0.0.1", 0), _Forwarding)
        self.path, self.seen = path, []
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}{path}"
        if tls:
            self.socket = _self_signed().wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)

    def lead_to(self, *servers):
        self.turns = itertools.cycle(servers)

    def handle_error(self, *_):
        pass  # A browser hangs up as it likes.


@contextmanager
def proxying(path="/", *, tls=False):
    with Proxy(path, tls) as proxy:
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        yield proxy
        proxy.shutdown()


def _self_signed():
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=127.0.0.1")
    now = datetime.datetime.now(datetime.UTC)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now, now + datetime.timedelta(1))
    pem, context = serialization.Encoding.PEM, ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    with tempfile.TemporaryDirectory() as folder:
        secret = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        Path(folder, "both.pem").write_bytes(secret + builder.sign(key, hashes.SHA256()).public_bytes(pem))
        context.load_cert_chain(Path(folder, "both.pem"))
    return context
