"""A real Ollama with a tiny chat model, started once for the whole test run. It proves the protocol, not quality."""

import os
import shutil
import subprocess
import time
import urllib.request

import pytest
from support import free_port, unavailable

OLLAMA_MODEL = "smol"
WEIGHTS = "HuggingFaceTB/SmolLM2-135M-Instruct"
MODELFILE = '''FROM .
TEMPLATE """{{- range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
PARAMETER stop "<|im_end|>"
PARAMETER num_thread 1
'''


@pytest.fixture(scope="session")
def ollama_url(tmp_path_factory):
    """The server's address. Its OpenAI protocol is under /v1, and its one model is OLLAMA_MODEL."""
    if not shutil.which("ollama"):
        unavailable("ollama is not on the PATH")
    from huggingface_hub import snapshot_download

    home, url = tmp_path_factory.mktemp("ollama"), f"http://127.0.0.1:{free_port()}"
    weights = snapshot_download(WEIGHTS, allow_patterns=["*.json", "model.safetensors"], ignore_patterns=["*/*"])
    shutil.copytree(weights, home / "model")  # Ollama won't follow the cache's links.
    (home / "model" / "Modelfile").write_text(MODELFILE)
    environment = {
        **os.environ,
        "HOME": str(home),
        "OLLAMA_HOST": url,
        "OLLAMA_MODELS": str(home / "store"),
        "OLLAMA_NO_CLOUD": "1",
    }
    with (home / "log").open("wb") as log:
        server = subprocess.Popen(["ollama", "serve"], env=environment, stdout=log, stderr=log)
        try:
            _wait_for(url, server)
            create = ["ollama", "create", OLLAMA_MODEL]
            subprocess.run(create, cwd=home / "model", env=environment, check=True, stdout=log, stderr=log)
            yield url
        finally:
            server.terminate()
            server.wait()
            for folder in ("model", "store"):
                shutil.rmtree(home / folder, ignore_errors=True)


def _wait_for(url, server):
    deadline = time.monotonic() + 120
    while server.poll() is None and time.monotonic() < deadline:
        try:
            urllib.request.urlopen(url, timeout=10).close()
            return
        except OSError:
            time.sleep(0.1)
    pytest.fail("Ollama did not start")
