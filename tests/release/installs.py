"""Install openbook in a fresh environment, plain and with each extra alone, and do that extra's main job.

The other tests have every extra at once, so they can't see a dependency that only arrives through another.
This needs uv and a package index, and takes minutes, so it runs only when named: pytest tests/release/installs.py
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import contextmanager

import httpx
import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from PIL import Image, ImageDraw
from reportlab.pdfgen.canvas import Canvas
from scripted_server import Reply, openai_reply, scripted_server
from sources.real_servers import S3_KEY, S3_SECRET, running_s3, s3_client
from support import EXAMPLE, ROOT, free_port
from vectors.vector_fakes import KEY, FakePinecone, FakeWeaviate, serving

QUESTION, ANSWER = "How long do refunds take?", "Refunds take five business days"
PLAIN_BYTES = 450e6  # A quarter of LlamaIndex with a local embedder.
UV = [sys.executable, "-m", "uv", "--quiet"]


class Install:
    """An environment that is not activated, and a folder to work in."""

    def __init__(self, venv, folder):
        self.venv, self.folder = venv, folder
        self.env = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "VIRTUAL_ENV")}
        self.env["PYTHONPYCACHEPREFIX"] = str(venv.with_name("bytecode"))  # Compiled once for all the installs.

    def run(self, program, *arguments):
        command = [self.venv / "bin" / program, *arguments]
        return subprocess.run(command, cwd=self.folder, env=self.env, capture_output=True, text=True)

    def openbook(self, *arguments):
        return json.loads(self.run("openbook", *arguments, "--json").stdout)

    def answers(self, *arguments):
        answer = self.openbook("ask", QUESTION, *arguments)
        assert ANSWER in answer.get("text", "") and answer["warnings"] == [], answer
        return answer

    def source_file(self, **settings):
        lines = (f"{key} = {json.dumps(value)}\n" for key, value in settings.items())
        (self.folder / "a.source.toml").write_text("".join(lines))
        return "a.source.toml"

    def searches_with(self, index, url=""):
        self.openbook("config", "vectors.url", url)
        assert "error" not in (changed := self.openbook("config", "vectors.index", index)), changed
        self.answers("--from", EXAMPLE)

    @contextmanager
    def running(self, program, *arguments, ready):
        """Yield the first match of `ready` in the program's output."""
        command, output = [self.venv / "bin" / program, *arguments], {"stdout": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, cwd=self.folder, env=self.env, stderr=subprocess.STDOUT, **output) as process:
            try:
                yield next(found[0] for line in process.stdout if (found := re.search(ready, line)))
            finally:
                process.terminate()


@pytest.fixture(scope="session", params=["wheel", "git"])
def origin(request, tmp_path_factory):
    if request.param == "git":
        head = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=ROOT, text=True).strip()
        return f"git+{ROOT.as_uri()}@{head}"
    subprocess.run([*UV, "build", "--out-dir", folder := tmp_path_factory.mktemp("dist"), ROOT], check=True)
    return next(folder.glob("*.whl")).as_uri()


@pytest.fixture
def install(request, origin, tmp_path, tmp_path_factory):
    """Has the extra that the test is named for, and no other."""
    extra = request.node.originalname.removeprefix("test_").replace("_", "-")
    venv = tmp_path_factory.getbasetemp() / "venv"
    wanted = "openbook" if extra.startswith("plain") else f"openbook[{extra}]"
    subprocess.run([*UV, "venv", "--python", sys.executable, venv], check=True, cwd=tmp_path)
    subprocess.run([*UV, "pip", "install", "--python", venv, f"{wanted} @ {origin}"], check=True, cwd=tmp_path)
    yield Install(venv, tmp_path)
    shutil.rmtree(venv)


def test_plain(install):
    install.answers("--from", EXAMPLE)
    [package] = install.venv.glob("lib/*/site-packages/openbook")
    tracked = subprocess.check_output(["git", "ls-files"], cwd=ROOT / "src/openbook", text=True).splitlines()
    assert "_server/page/vendor/LICENSES.txt" in tracked
    assert [name for name in tracked if not (package / name).is_file()] == []
    assert list(package.parent.glob("openbook-*.dist-info/licenses/LICENSE*"))
    assert sum(file.lstat().st_size for file in install.venv.rglob("*")) < PLAIN_BYTES


def test_plain_names_a_command_that_adds_an_extra(install):
    message = install.openbook("config", "vectors.index", "faiss")["error"]["message"]
    subprocess.run(shlex.split(message.partition("Run: ")[2]), check=True, cwd=install.folder, env=install.env)
    install.searches_with("faiss")


def test_llm(install):
    with scripted_server(openai_reply(f"{ANSWER} [1]."), Reply({"error": "no such model"}, status=404)) as llm:
        install.openbook("config", "llm.base_url", llm.url)
        assert install.answers("--from", EXAMPLE, "--llm", "openai/gpt-4o")["usage"]["cost"] > 0
        for model in ("anthropic/none", "ollama/none"):
            assert install.openbook("ask", QUESTION, "--llm", model)["error"]["code"] == "llm_not_found"


def test_server(install):
    canvas = Canvas(str(install.folder / "a.pdf"))
    canvas.drawString(100, 700, "Otters swim in the river.")
    canvas.save()
    install.openbook("add", EXAMPLE, "a.pdf")
    with scripted_server(Reply({})) as collector:
        install.env["OTEL_EXPORTER_OTLP_ENDPOINT"] = collector.url
        with (
            install.running("openbook", "serve", "--port", "0", ready=r"http://\S+") as url,
            httpx.Client(base_url=url, timeout=60, headers={"Accept": "application/json, text/event-stream"}) as http,
        ):
            assert ANSWER in http.post("/v1/ask", json={"question": QUESTION}).json()["text"]
            assert "read_document" in http.post("/mcp", json={"jsonrpc": "2.0", "id": 1, "method": "tools/list"}).text
            script = re.search(r'<script[^>]* src="([^"]+)"', http.get("/").text)[1]
            for path in (script, "/metrics", "/openapi.json", "/v1/document/page?id=a.pdf&start=0&end=6"):
                assert http.get(path).status_code == 200, path


def test_ocr(install):
    image = Image.new("RGB", (1000, 200), "white")
    ImageDraw.Draw(image).text((30, 70), f"{ANSWER}.", fill="black", font_size=48)
    image.save(install.folder / "scan.png")
    install.answers("--from", "scan.png")


def test_sql(install, postgres_url):
    query = f"SELECT 1 AS id, '{ANSWER}.' AS text"
    install.answers("--from", install.source_file(kind="sql", url=postgres_url, query=query))


def test_s3(install, tmp_path_factory):
    with running_s3(tmp_path_factory.mktemp("s3")) as endpoint:
        s3_client(endpoint).put(str(EXAMPLE), "tests/handbook", recursive=True)
        install.env |= {"KEY": S3_KEY, "SECRET": S3_SECRET}
        keys = {"key_env": "KEY", "secret_env": "SECRET", "region": "us-east-1"}
        install.answers("--from", install.source_file(kind="objects", url="s3://tests", endpoint=endpoint, **keys))


def test_google(install):
    """Drive can't run here, so this goes as far as signing the request for a token."""
    closed = f"http://127.0.0.1:{free_port()}"
    pem = rsa.generate_private_key(65537, 2048).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    account = {"client_email": "bot@example.org", "private_key": pem.decode(), "token_uri": f"{closed}/token"}
    (install.folder / "key.json").write_text(json.dumps(account))
    source = install.source_file(kind="google-drive", url=closed, folder="root", key_file="key.json")
    assert f"{closed}/token" in json.dumps(install.openbook("add", source))


def test_postgres(install, postgres_url):
    install.env["OPENBOOK_BOOK"] = postgres_url
    install.searches_with("pgvector")


def test_faiss(install):
    install.searches_with("faiss")


def test_qdrant(install):
    install.searches_with("qdrant")


def test_chroma(install):
    port = str(free_port())
    with install.running("chroma", "run", "--host", "127.0.0.1", "--port", port, ready="Connect to Chroma"):
        install.searches_with("chroma", f"http://127.0.0.1:{port}")


def test_weaviate(install):
    install.env["WEAVIATE_API_KEY"] = KEY
    with serving(FakeWeaviate()) as fake:
        install.searches_with("weaviate", fake.url)


def test_pinecone(install):
    install.env["PINECONE_API_KEY"] = KEY
    with serving(FakePinecone()) as fake:
        install.searches_with("pinecone", fake.url)


def test_dask(install):
    local = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
    with (
        install.running("dask", "scheduler", "--port", "0", *local, ready=r"tcp://\S+") as address,
        install.running("dask", "worker", address, "--no-nanny", *local, ready="Registered to"),
    ):
        assert install.openbook("add", EXAMPLE, "--dask", address)["embedded"] > 0
    install.answers()


def retrieves(install, module, call):
    install.openbook("add", EXAMPLE)
    imports = f"from openbook import Book; from openbook.{module} import OpenbookRetriever"
    done = install.run("python", "-c", f"{imports}; print(OpenbookRetriever(view=Book('.openbook')).{call})")
    assert ANSWER in done.stdout, done.stderr


def test_langchain(install):
    retrieves(install, "langchain", f"invoke({QUESTION!r})")


def test_llama_index(install):
    retrieves(install, "llama_index", f"retrieve({QUESTION!r})")


def test_all(install):
    install.answers("--from", EXAMPLE)
