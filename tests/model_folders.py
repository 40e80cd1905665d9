"""A tiny BERT with random weights, saved as sentence-transformers saves one, and a hub that serves it."""

import hashlib
import json
import os
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import numpy as np
from safetensors.numpy import save_file
from tokenizers import Tokenizer, models, pre_tokenizers, processors

WIDTH = 32
WORDS = ["[UNK]", "[CLS]", "[SEP]", "find", "keep", "red", "green", "blue", "query", "passage", ":"]


def write_json(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value))


def tiny_model(folder, *, seed=0, positions=64, pooling=None, after=("Normalize",), **config):
    config = {"model_type": "bert", "hidden_size": WIDTH, "num_hidden_layers": 1, "num_attention_heads": 2, **config}
    write_json(folder / "config.json", {"max_position_embeddings": positions, **config})
    modules = [("Transformer", "")] + [(kind, f"{n}_{kind}") for n, kind in enumerate(["Pooling", *after], 1)]
    write_json(folder / "modules.json", [{"type": f"sentence_transformers.models.{k}", "path": p} for k, p in modules])
    write_json(folder / "1_Pooling/config.json", pooling or {"pooling_mode_mean_tokens": True})

    tokenizer = Tokenizer(models.WordLevel({word: n for n, word in enumerate(WORDS)}, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 2), ("[CLS]", 1))
    tokenizer.save(str(folder / "tokenizer.json"))

    random = np.random.default_rng(seed)
    tables = {"word": len(WORDS), "position": positions, "token_type": 2}
    weights = {f"embeddings.{name}_embeddings.weight": random.normal(size=(n, WIDTH)) for name, n in tables.items()}
    layer = "encoder.layer.0"
    dense = ["attention.self.query", "attention.self.key", "attention.self.value", "attention.output.dense"]
    for name in [*dense, "intermediate.dense", "output.dense"]:
        weights[f"{layer}.{name}.weight"] = random.normal(size=(WIDTH, WIDTH)) / WIDTH**0.5
        weights[f"{layer}.{name}.bias"] = np.zeros(WIDTH)
    for name in ("embeddings", f"{layer}.attention.output", f"{layer}.output"):
        weights[f"{name}.LayerNorm.weight"], weights[f"{name}.LayerNorm.bias"] = np.ones(WIDTH), np.zeros(WIDTH)
    save_file({name: tensor.astype(np.float32) for name, tensor in weights.items()}, folder / "model.safetensors")
    return folder


@contextmanager
def serving_hub(name, folder):
    """The routes of Hugging Face's Hub API that a download uses. With `cut`, the weights break off halfway."""
    hub = SimpleNamespace(requests=[], commit="a" * 40, cut=False)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            hub.requests.append((self.command, self.path))
            path = self.path.partition("?")[0]
            if path.startswith(f"/api/models/{name}"):
                files = [{"rfilename": p.relative_to(folder).as_posix()} for p in folder.rglob("*") if p.is_file()]
                self.reply(200, json.dumps({"id": name, "sha": hub.commit, "siblings": files}).encode())
            elif path.startswith(f"/{name}/resolve/"):
                file = path.split("/", 5)[5]
                cut = hub.cut and file == "model.safetensors" and self.command == "GET"
                body = (folder / file).read_bytes()
                self.reply(200, body[: len(body) // 2] if cut else body)
            else:
                self.reply(401, b"{}")  # The hub's answer for a model that is missing or private.

        do_HEAD = do_GET

        def reply(self, status, body):
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.send_header("ETag", f'"{hashlib.sha256(body).hexdigest()}"')
            self.send_header("X-Repo-Commit", hub.commit)
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        hub.url = f"http://127.0.0.1:{server.server_port}"
        try:
            yield hub
        finally:
            server.shutdown()


_EMBED = """
import json, sys
from openbook._errors import OpenbookError
from openbook._models.embedders import load_embedder
try:
    embedder = load_embedder(sys.argv[1])
    result = {"vector": embedder.embed(["red green"])[0].tolist(), "name": embedder.name}
except OpenbookError as error:
    result = {"code": error.code, "message": error.message}
print(json.dumps({**result, "imported": [m for m in ("huggingface_hub", "onnx", "httpx") if m in sys.modules]}))
"""


def start_embedding(spec, stderr=None, **environment):
    """In a process of its own, which has nothing loaded yet."""
    command = [sys.executable, "-c", _EMBED, str(spec)]
    environment = {**os.environ, **{name: str(value) for name, value in environment.items()}}
    return subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=stderr)


def result_of(process):
    return json.loads(process.communicate()[0])
