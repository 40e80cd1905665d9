"""T5 (Raffel et al., 2020), as far as the first word of its reply.

One decoder step says which word the model would start with, and where in the prompt it looked to choose it.
That is all that reading needs, so no text is ever generated.
"""

from typing import Any

import numpy as np

from openbook._models.graph import Array, Graph
from openbook._models.tokens import MOST_TOKENS
from openbook._models.weights import Weights


def t5(graph: Graph, weights: Weights, config: dict[str, Any]) -> tuple[str, dict[str, Array]]:
    """The output is one row: the decoder's last state, then each of its heads' attention to each token."""
    if config["feed_forward_proj"] != "gated-gelu":
        raise KeyError("feed_forward_proj")
    heads, width = config["num_heads"], config["d_model"]

    def norm(x: str, name: str) -> str:
        scale = weights[f"{name}.weight"]
        return graph.op("SimplifiedLayerNormalization", x, scale, epsilon=config["layer_norm_epsilon"])

    def linear(x: str, *names: str) -> str:
        return graph.linear(x, np.concatenate([weights[f"{name}.weight"] for name in names]), None, by_token=True)

    def feed_forward(x: str, layer: str) -> str:
        dense = f"{layer}.DenseReluDense"
        wide, gate = graph.split(linear(norm(x, f"{layer}.layer_norm"), f"{dense}.wi_0", f"{dense}.wi_1"), 2)
        return graph.op("Add", x, linear(graph.op("Mul", graph.op("FastGelu", wide), gate), f"{dense}.wo"))

    def reshape(x: str, *shape: int) -> str:
        return graph.op("Reshape", x, np.array(shape, np.int64))

    x, bias = "embedded", _position_bias(graph, weights, config)
    for number in range(config["num_layers"]):
        layer = f"encoder.block.{number}.layer"
        parts = (f"{layer}.0.SelfAttention.{part}" for part in "qkv")
        query, key, value = graph.split(linear(norm(x, f"{layer}.0.layer_norm"), *parts), 3)
        attended = graph.op("MultiHeadAttention", query, key, value, None, None, bias, num_heads=heads, scale=1.0)
        x = feed_forward(graph.op("Add", x, linear(attended, f"{layer}.0.SelfAttention.o")), f"{layer}.1")
    prompt = reshape(norm(x, "encoder.final_layer_norm"), -1, width)

    words = weights.word_table("shared.weight", int8=graph.int8)
    x = graph.constant(weights["shared.weight"][config["decoder_start_token_id"]].reshape(1, 1, width).copy())
    looks = []
    for number in range(config["num_decoder_layers"]):
        layer = f"decoder.block.{number}.layer"
        # A lone token attends only to itself, which leaves a product of two matrices.
        own = weights[f"{layer}.0.SelfAttention.o.weight"] @ weights[f"{layer}.0.SelfAttention.v.weight"]
        x = graph.op("Add", x, graph.linear(norm(x, f"{layer}.0.layer_norm"), own, None))
        # The one query goes through the key matrix backwards. That spares making a key and a value for every token.
        across = f"{layer}.1.EncDecAttention"
        keys, values = (weights[f"{across}.{part}.weight"].reshape(heads, -1, width) for part in "kv")
        query = reshape(linear(norm(x, f"{layer}.1.layer_norm"), f"{across}.q"), heads, 1, -1)
        sought = reshape(graph.op("MatMul", query, keys), heads, width)
        looks.append(graph.op("Softmax", graph.op("Gemm", sought, prompt, transB=1), axis=-1))
        seen = graph.op("MatMul", values, reshape(graph.op("MatMul", looks[-1], prompt), heads, width, 1))
        x = feed_forward(graph.op("Add", x, linear(reshape(seen, 1, 1, -1), f"{across}.o")), f"{layer}.2")
    row = [reshape(part, 1, 1, -1) for part in (norm(x, "decoder.final_layer_norm"), *looks)]
    replies = weights.word_table("lm_head.weight", int8=graph.int8)
    tables = words | {"replies": replies["words"], "reply_scales": replies["word_scales"]}
    return graph.op("Concat", *row, axis=-1), tables


def _position_bias(graph: Graph, weights: Weights, config: dict[str, Any]) -> str:
    """Shape (1, heads, tokens, tokens). Near distances have a bucket each, and far ones share by their logarithm."""
    half, farthest = config["relative_attention_num_buckets"] // 2, config["relative_attention_max_distance"]
    distances = np.arange(-MOST_TOKENS, MOST_TOKENS + 1)
    size, exact = np.abs(distances), half // 2
    far = exact + np.log(np.maximum(size, 1) / exact) / np.log(farthest / exact) * (half - exact) + 1e-6
    buckets = np.where(size < exact, size, np.minimum(far.astype(np.int64), half - 1)) + half * (distances > 0)
    table = weights["encoder.block.0.layer.0.SelfAttention.relative_attention_bias.weight"][buckets].T
    places = graph.op("Add", graph.distances(), np.array(MOST_TOKENS, np.int64))
    by_head = graph.op("Gather", np.ascontiguousarray(table), places, axis=1)
    return graph.op("Unsqueeze", by_head, np.array([0], np.int64))
