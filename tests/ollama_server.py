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
# So small a model calls no tool by itself. This template has it copy one call, and then shows it only the result.
# The server's own code still reads the tools, parses the call out of the tokens, and takes the result back.
CALLING_MODEL = "smol-calling"
_CALL = '{"name": "search", "arguments": {"query": "gym"}}'
_COPYING = f"<|im_start|>user\nCopy this: {_CALL}<|im_end|>\n<|im_start|>assistant\n"
_CALLING_MODELFILE = (
    f"FROM {OLLAMA_MODEL}\n"
    'TEMPLATE """{{- $result := "" }}{{- range .Messages }}'
    '{{- if eq .Role "tool" }}{{ $result = .Content }}{{ end }}'
    '{{- if .ToolCalls }}{{ range .ToolCalls }}{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}'
    "{{ end }}{{ end }}{{- end }}"
    "{{- if $result }}<|im_start|>user\n{{ $result }}\nWhen does the gym open?<|im_end|>\n<|im_start|>assistant\n"
    f'{{{{ else if .Tools }}}}{f"{_COPYING}{_CALL}<|im_end|>" * 3}{_COPYING}{{{{ end }}}}"""\n'
)
# Nor can it judge, or answer. These copy a text, so that a test knows what must be read from the server's tokens.
JUDGING_MODEL, HALF_RIGHT_MODEL = "smol-judging", "smol-half-right"


def _repeating(text):
    asked = f"<|im_start|>user\nCopy this: {text}<|im_end|>\n<|im_start|>assistant\n"
    return (
        f"FROM {OLLAMA_MODEL}\nPARAMETER temperature 0\n"
        'TEMPLATE """{{- range .Messages }}{{ .Content }}{{ end }}'
        f'{f"{asked}{text}<|im_end|>" * 3}{asked}"""\n'
    )


_MODELFILES = {
    OLLAMA_MODEL: MODELFILE,
    CALLING_MODEL: _CALLING_MODELFILE,
    JUDGING_MODEL: _repeating("context_relevance: yes, faithfulness: no, answer_relevance: yes"),
    HALF_RIGHT_MODEL: _repeating("Refunds are paid within 14 days [1]. Each refund costs 40 euros [1]."),
}


@pytest.fixture(scope="session")
def ollama_url(tmp_path_factory):
    """The server's address. Its OpenAI protocol is under /v1, and its models are those of _MODELFILES."""
    if not shutil.which("ollama"):
        unavailable("ollama is not on the PATH")
    from huggingface_hub import snapshot_download

    home, url = tmp_path_factory.mktemp("ollama"), f"http://127.0.0.1:{free_port()}"
    weights = snapshot_download(WEIGHTS, allow_patterns=["*.json", "model.safetensors"], ignore_patterns=["*/*"])
    shutil.copytree(weights, home / "model")  # Ollama won't follow the cache's links.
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
            for name, modelfile in _MODELFILES.items():
                (home / "model" / "Modelfile").write_text(modelfile)
                create = ["ollama", "create", name]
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
