import os
import shutil
import subprocess
import sys
import time
import uuid
from contextlib import ExitStack, closing
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest
from support import free_port, unavailable
from vectors.vector_fakes import KEY, FakePinecone, FakeQdrant, FakeWeaviate, serving

from openbook._indexes.vectors import open_vector_index

FAKES = {"qdrant-server": FakeQdrant, "weaviate": FakeWeaviate, "pinecone": FakePinecone}


@pytest.fixture(scope="session")
def chroma_url(tmp_path_factory):
    program = shutil.which("chroma", path=os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]))
    if not program:
        unavailable("chromadb is not installed")
    folder, port = tmp_path_factory.mktemp("chroma"), free_port()
    command = [program, "run", "--path", folder, "--host", "127.0.0.1", "--port", str(port)]
    environment = {**os.environ, "ANONYMIZED_TELEMETRY": "False"}
    with subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL) as server:
        try:
            url = f"http://127.0.0.1:{port}"
            while not answers(f"{url}/api/v2/heartbeat"):
                assert server.poll() is None, "Chroma did not start"
                time.sleep(0.2)
            yield url
        finally:
            server.kill()


def answers(url):
    try:
        return httpx.get(url).is_success
    except httpx.TransportError:
        return False


def server_url(request, kind):
    if kind != "pgvector":
        return request.getfixturevalue("chroma_url") if kind == "chroma" else None
    if "postgres_url" in request.fixturenames:  # A database of its own is slow to make, so a test has to ask.
        return request.getfixturevalue("postgres_url")
    return request.getfixturevalue("postgres_server") + "/postgres"


@pytest.fixture(params=["builtin", "faiss", "qdrant-local", "pgvector", "chroma", *FAKES])
def place(request, tmp_path, monkeypatch):
    """Somewhere to keep an index. Each `open()` is another handle on the same one, as a second server has."""
    kind, name = request.param.partition("-")[0], uuid.uuid4().hex
    for variable in ("QDRANT_API_KEY", "WEAVIATE_API_KEY", "PINECONE_API_KEY"):
        monkeypatch.setenv(variable, KEY)
    with ExitStack() as stack:
        fake = stack.enter_context(serving(FAKES[request.param]())) if request.param in FAKES else None
        url = fake.url if fake else server_url(request, kind)

        def open_index(metric="cosine", name=name):
            index = open_vector_index(kind, folder=tmp_path / name, url=url, name=name, metric=metric)
            return stack.enter_context(closing(index))

        yield SimpleNamespace(
            label=request.param, kind=kind, url=url, name=name, folder=tmp_path / name, fake=fake, open=open_index
        )
