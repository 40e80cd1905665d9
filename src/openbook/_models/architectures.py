"""The encoders that openbook builds from their weights: BERT with its kin, and ModernBERT.

Looking up tokens is left out of the graph. Those tables are most of a small model's size, and as mapped files they
cost no time to load and only the rows that are used take memory.
"""

from pathlib import Path
from typing import Any

import numpy as np

from openbook._models.formats import Output
from openbook._models.graph import Array, Graph
from openbook._models.hub import ModelFiles
from openbook._models.t5 import t5
from openbook._models.tokens import MOST_TOKENS, first_position
from openbook._models.weights import Weights

# Feed-forward layers meet a few huge activations, so they always scale token by token: with one scale for all, the
# vectors of granite-embedding-30m fell to a cosine of 0.96. From this width on, where the extra passes are small
# beside the matrices, attention does so too.
_WIDE = 768


def build(files: ModelFiles, output: Output, folder: Path, *, int8: bool) -> None:
    """Write graph.onnx and the tables that feed it."""
    config, weights = files.json("config.json"), Weights(files)
    with (folder / "graph.data").open("wb") as side_file:
        graph = Graph(side_file, int8=int8)
        try:
            if output == "reply":
                result, tables = t5(graph, weights, config)
            else:
                encoder = _modernbert if config["model_type"] == "modernbert" else _bert
                result, tables = encoder(graph, weights, config, output)
            graph.save(folder / "graph.onnx", result, tables["words"].shape[1])
        except KeyError as error:
            raise files.unsupported(f"its config.json lacks or misuses {error}") from error
    for name, table in tables.items():
        np.save(folder / f"{name}.npy", table)


def _activation(graph: Graph, x: str, name: str) -> str:
    if name in ("silu", "swish"):
        return graph.op("QuickGelu", x, alpha=1.0)
    gelu = "FastGelu" if graph.int8 else "Gelu"  # The tanh form is off by far less than int8's rounding.
    kinds = {"gelu": gelu, "gelu_new": "FastGelu", "gelu_pytorch_tanh": "FastGelu", "relu": "Relu"}
    return graph.op(kinds[name], x)


def _bert(graph: Graph, weights: Weights, config: dict[str, Any], output: Output) -> tuple[str, dict[str, Array]]:
    """Devlin et al., 2018. RoBERTa and XLM-R differ only in their positions and their head."""
    if config.get("position_embedding_type", "absolute") != "absolute":
        raise KeyError("position_embedding_type")
    epsilon, layers = config.get("layer_norm_eps", 1e-12), config["num_hidden_layers"]
    by_token = config["hidden_size"] >= _WIDE

    def project(x: str, layer: str, *parts: str) -> list[str]:
        matrices, biases = zip(*(weights.layer(f"{layer}.attention.self.{part}") for part in parts), strict=True)
        together = graph.linear(x, np.concatenate(matrices), np.concatenate(biases), by_token=by_token)
        return graph.split(together, len(parts)) if len(parts) > 1 else [together]

    def add_and_norm(x: str, skipped: str, block: str, *, by_token: bool) -> str:
        # onnxruntime fuses these two as SkipLayerNormalization, which took five times as long on AVX2.
        x = graph.op("Add", skipped, graph.linear(x, *weights.layer(f"{block}.dense"), by_token=by_token))
        return graph.op("LayerNormalization", x, *weights.layer(f"{block}.LayerNorm"), epsilon=epsilon)

    x = graph.op("LayerNormalization", "embedded", *weights.layer("embeddings.LayerNorm"), epsilon=epsilon)
    for number in range(layers):
        layer = f"encoder.layer.{number}"
        if number == layers - 1 and output in ("first", "labels"):
            # Only the first token is read, so the others give keys and values and stop: a sixth of a layer's work.
            key, value = project(x, layer, "key", "value")
            x = graph.first_token(x)
            (query,) = project(x, layer, "query")
        else:
            query, key, value = project(x, layer, "query", "key", "value")
        attended = graph.op("MultiHeadAttention", query, key, value, num_heads=config["num_attention_heads"])
        x = add_and_norm(attended, x, f"{layer}.attention.output", by_token=by_token)
        wide = graph.linear(x, *weights.layer(f"{layer}.intermediate.dense"), by_token=True)
        x = add_and_norm(
            _activation(graph, wide, config.get("hidden_act", "gelu")), x, f"{layer}.output", by_token=True
        )

    if output == "labels":
        roberta_head = "classifier.dense.weight" in weights
        inner, outer = ("classifier.dense", "classifier.out_proj") if roberta_head else ("pooler.dense", "classifier")
        x = graph.op("Tanh", graph.exact_linear(x, *weights.layer(inner)))
        x = graph.exact_linear(x, *weights.layer(outer))
    return x, {
        **weights.word_table("embeddings.word_embeddings.weight", int8=graph.int8),
        "positions": weights["embeddings.position_embeddings.weight"][first_position(config) :][:MOST_TOKENS],
        "segments": weights["embeddings.token_type_embeddings.weight"],
    }


def _modernbert(graph: Graph, weights: Weights, config: dict[str, Any], output: Output) -> tuple[str, dict[str, Array]]:
    """Warner et al., 2024: norms come first, positions are rotations, and most layers see only nearby tokens."""
    heads, layers = config["num_attention_heads"], config["num_hidden_layers"]
    pooled_first = output == "first" or (output == "labels" and config.get("classifier_pooling", "cls") == "cls")

    def norm(x: str, name: str) -> str:
        return graph.op("LayerNormalization", x, *weights.layer(name), epsilon=config.get("norm_eps", 1e-5))

    def linear(x: str, name: str, *, by_token: bool = False) -> str:
        return graph.linear(x, *weights.layer(name), by_token=by_token or config["hidden_size"] >= _WIDE)

    rotations = {local: _rotations(graph, config, local=local) for local in (False, True)}
    nearby = _nearby(graph, config["local_attention"] // 2)
    x = norm("embedded", "embeddings.norm")
    for number in range(layers):
        layer, local = f"layers.{number}", _is_local(config, number)
        normed = norm(x, f"{layer}.attn_norm") if number else x
        query, key, value = graph.split(linear(normed, f"{layer}.attn.Wqkv"), 3)
        query, key = (graph.op("RotaryEmbedding", part, *rotations[local], num_heads=heads) for part in (query, key))
        attended = graph.op("MultiHeadAttention", query, key, value, *[None, None, nearby] * local, num_heads=heads)
        if number == layers - 1 and pooled_first:
            x, attended = graph.first_token(x), graph.first_token(attended)
        x = graph.op("Add", x, linear(attended, f"{layer}.attn.Wo"))
        wide, gate = graph.split(linear(norm(x, f"{layer}.mlp_norm"), f"{layer}.mlp.Wi"), 2)
        gated = graph.op("Mul", _activation(graph, wide, config.get("hidden_activation", "gelu")), gate)
        x = graph.op("Add", x, linear(gated, f"{layer}.mlp.Wo", by_token=True))
    x = norm(x, "final_norm")

    if output == "labels":
        if not pooled_first:
            x = graph.op("ReduceMean", x, axes=[1])
        x = graph.exact_linear(x, *weights.layer("head.dense"))
        x = norm(_activation(graph, x, config.get("classifier_activation", "gelu")), "head.norm")
        x = graph.exact_linear(x, *weights.layer("classifier"))
    return x, weights.word_table("embeddings.tok_embeddings.weight", int8=graph.int8)


def _is_local(config: dict[str, Any], layer: int) -> bool:
    if kinds := config.get("layer_types"):
        return bool(kinds[layer] == "sliding_attention")
    return bool(layer % config["global_attn_every_n_layers"])


def _rotations(graph: Graph, config: dict[str, Any], *, local: bool) -> list[str]:
    """The first position, and the cosine and sine of each position's angles (Su et al., 2021)."""
    if "rope_parameters" in config:  # As transformers 5 saves it.
        base = config["rope_parameters"]["sliding_attention" if local else "full_attention"]["rope_theta"]
    else:
        base = (local and config.get("local_rope_theta")) or config["global_rope_theta"]
    size = config["hidden_size"] // config["num_attention_heads"]
    angles = np.outer(np.arange(MOST_TOKENS), float(base) ** (-np.arange(0, size, 2) / size))
    arrays = np.array([0], np.int64), np.cos(angles).astype(np.float32), np.sin(angles).astype(np.float32)
    return [graph.constant(array) for array in arrays]


def _nearby(graph: Graph, reach: int) -> str:
    """A bias of shape (1, 1, tokens, tokens) that hides each token from those further away than `reach`."""
    distances = graph.op("Unsqueeze", graph.distances(), np.array([0, 1], np.int64))
    far = graph.op("Greater", graph.op("Abs", distances), np.array(reach, np.int64))
    return graph.op("Mul", graph.op("Cast", far, to=1), np.array(-1e9, np.float32))
