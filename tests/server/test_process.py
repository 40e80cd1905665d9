"""`openbook serve` as an operator runs it."""

import json
import os
import signal
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from server_support import DOCUMENTS, client, refusal, until
from support import write


@pytest.fixture
def collector():
    """Takes spans by OTLP over HTTP."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            sent = ExportTraceServiceRequest.FromString(self.rfile.read(int(self.headers["Content-Length"])))
            server.spans += [span for one in sent.resource_spans for scope in one.scope_spans for span in scope.spans]
            self.send_response(200)
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.spans = []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_it_serves_on_loopback_exports_a_span_for_each_stage_and_stops_cleanly(team, collector):
    command = [sys.executable, "-m", "openbook", "serve", "--port", "0", "--watch", "--book", team.folder, "--json"]
    exporting = os.environ | {"OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{collector.server_port}"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=exporting, text=True) as process:
        try:
            url = json.loads(process.stdout.readline())["url"]
            with client(url, team.keys["staff"]) as http:
                trace = http.post("/v1/ask", json={"question": "When is the bonus paid?"}).json()["trace"]
                http.get("/v1/document?id=hr/bonus.md")
            process.send_signal(signal.SIGTERM)
            out, err = process.communicate(timeout=60)
        finally:
            process.kill()
    assert url.startswith("http://127.0.0.1:")
    assert (process.returncode, out, "Traceback" in err) == (0, "", False)

    spans = {span.name: span for span in collector.spans}
    stages = [spans[f"openbook.{stage.name}"] for stage in team.book.trace(trace).stages]
    assert len(stages) >= 6
    assert {stage.parent_span_id for stage in stages} == {spans["openbook.ask"].span_id}
    assert spans["openbook.ask"].trace_id == spans["POST /v1/ask"].trace_id
    assert "bonus" not in str(collector.spans)


def test_a_signal_ends_the_process_even_while_an_llm_never_replies(book):
    book.add(DOCUMENTS, vectors=False)
    book.config("reranker", "none")
    hasty = "from openbook._server import running; running._GRACE_SECONDS = 0.1; from openbook._cli import main; main()"
    command = [sys.executable, "-c", hasty, "serve", "--port", "0", "--book", book._wiring.store.location, "--json"]
    with socket.create_server(("127.0.0.1", 0)) as silent, ThreadPoolExecutor(1) as caller:
        silent.settimeout(60)
        book.config("llm.base_url", f"http://127.0.0.1:{silent.getsockname()[1]}/v1")
        book.config("llm", "openai/silent")
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
            try:
                with client(json.loads(process.stdout.readline())["url"]) as http:
                    asked = caller.submit(http.post, "/v1/ask", json={"question": "How long do refunds take?"})
                    with silent.accept()[0]:
                        process.send_signal(signal.SIGTERM)
                        _, err = process.communicate(timeout=30)
                    assert refusal(asked.result()) == (503, "stopping")
            finally:
                process.kill()
    assert (process.returncode, "Traceback" in err) == (0, False)


def test_what_stops_the_start_is_named(team, cli, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        in_use = cli("serve", "--port", taken.getsockname()[1], "--book", team.folder, "--json")
    assert (in_use.status, in_use.json["error"]["code"]) == (1, "cannot_listen")
    assert cli("serve", "--allow-host", "https://a.example/", "--book", team.folder).status == 2
    assert cli("mcp", "--book", tmp_path / "none", "--json").json["error"]["code"] == "no_book"
    for wrong, named in (
        (["--connect-folder", tmp_path / "absent"], "--connect-folder"),
        (["--allow-host", "book.example.org"], "key"),
        (["--watch", "--no-schedules"], "--no-schedules"),
    ):
        stopped = cli("serve", *wrong, "--port", 0, "--book", tmp_path / "none")
        assert stopped.status != 0 and named in stopped.err, stopped.err


def test_it_starts_on_a_missing_book_and_syncs_a_source_that_comes_later(cli, tmp_path):
    place = ["--book", tmp_path / "new"]
    command = [sys.executable, "-m", "openbook", "serve", "--port", "0", "--json", *place]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            with client(json.loads(process.stdout.readline())["url"]) as http:
                assert http.get("/v1/documents").json()["total"] == 0
                cli("add", write(tmp_path / "docs", {"a.md": "Apples."}), "--every", "1s", "--no-vectors", *place)
                write(tmp_path / "docs", {"b.md": "Bananas."})
                until(lambda: http.get("/v1/documents").json()["total"] == 2, seconds=90)
            process.send_signal(signal.SIGTERM)
            _, err = process.communicate(timeout=60)
        finally:
            process.kill()
    assert (process.returncode, "is empty" in err, "Traceback" in err) == (0, True, False)
