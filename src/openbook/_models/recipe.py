"""How an embedding model turns its token rows into one vector, as its sentence-transformers files declare."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from openbook._models.hub import ModelFiles
from openbook._protocols import Vectors

_POOLINGS: dict[str, Callable[[Vectors], Vectors]] = {
    "cls": lambda rows: rows[0],
    "max": lambda rows: rows.max(axis=0),
    "mean": lambda rows: rows.mean(axis=0),
    "mean_sqrt_len_tokens": lambda rows: rows.sum(axis=0) / len(rows) ** 0.5,
    "weightedmean": lambda rows: np.average(rows, axis=0, weights=np.arange(1, len(rows) + 1)),
    "lasttoken": lambda rows: rows[-1],
}
# Older files have a flag for each pooling. Several are joined, in this order.
_FLAGS = ("cls_token", "max_tokens", "mean_tokens", "mean_sqrt_len_tokens", "weightedmean_tokens", "lasttoken")
_ACTIVATIONS: dict[str, Callable[[Vectors], Vectors]] = {"Identity": lambda vector: vector, "Tanh": np.tanh}

# These families were trained with prompts that only their model cards state: (name, for queries, for chunks).
_UNDECLARED_PROMPTS = (
    (r"\be5-(small|base|large)\b(?!-instruct)", "query: ", "passage: "),
    (r"\bbge-(small|base|large)-en\b", "Represent this sentence for searching relevant passages: ", ""),
    (r"\bnomic-embed-text\b", "search_query: ", "search_document: "),
)


@dataclass(frozen=True, kw_only=True)
class Recipe:
    poolings: tuple[str, ...]
    pools_prompt: bool
    steps: tuple[Callable[[Vectors], Vectors], ...]
    query_prompt: str
    chunk_prompt: str

    def vector(self, rows: Vectors, prompt_rows: int) -> Vectors:
        if not self.pools_prompt and self.poolings != ("cls",):
            rows = rows[min(prompt_rows, len(rows) - 1) :]
        vector = np.concatenate([_POOLINGS[pooling](rows) for pooling in self.poolings])
        for step in self.steps:
            vector = step(vector)
        return vector


def read_recipe(files: ModelFiles) -> Recipe:
    """A model with no such files gets the mean of its rows, as in sentence-transformers."""
    if any("Classification" in kind for kind in files.json("config.json").get("architectures") or ()):
        raise files.unsupported("it is a classifier or a reranker, and makes no vectors")
    poolings, pools_prompt, steps = ["mean"], True, []
    for module in files.json("modules.json", list):
        if not (isinstance(module, dict) and {"type", "path"} <= set(module)):
            raise files.unreadable("modules.json", "a module lacks its type or path")
        kind, path = module["type"].rpartition(".")[2], module["path"]
        if kind == "Pooling":
            config = files.json(f"{path}/config.json")
            flagged = [name for name, flag in zip(_POOLINGS, _FLAGS, strict=True) if config.get(f"pooling_mode_{flag}")]
            named = config.get("pooling_mode") or flagged
            poolings = [named] if isinstance(named, str) else named
            pools_prompt = config.get("include_prompt", True)
            if not poolings or not set(poolings) <= set(_POOLINGS):
                raise files.unsupported(f"{path}/config.json is missing or names no known pooling")
        elif kind == "Dense":
            steps.append(_dense(files, path))
        elif kind == "Normalize":
            steps.append(lambda vector: vector / max(float(np.linalg.norm(vector)), 1e-12))
        elif kind != "Transformer":
            raise files.unsupported(f"openbook does not have its {kind} module")
    query, chunk = _prompts(files)
    return Recipe(
        poolings=tuple(poolings), pools_prompt=pools_prompt, steps=tuple(steps), query_prompt=query, chunk_prompt=chunk
    )


def _dense(files: ModelFiles, path: str) -> Callable[[Vectors], Vectors]:
    from openbook._models.weights import Weights

    weight, bias = Weights(files, f"{path}/model.safetensors").layer("linear")
    activation = files.json(f"{path}/config.json").get("activation_function", "Tanh").rpartition(".")[2]
    if activation not in _ACTIVATIONS:
        raise files.unsupported(f"openbook does not have its {activation} activation")
    return lambda vector: _ACTIVATIONS[activation](weight @ vector + (0 if bias is None else bias))


def _prompts(files: ModelFiles) -> tuple[str, str]:
    config = files.json("config_sentence_transformers.json")
    prompts = config.get("prompts") or {}
    if any(prompts.values()):
        default = prompts.get(config.get("default_prompt_name")) or ""
        chunk = prompts.get("document") or prompts.get("passage") or prompts.get("corpus")
        return prompts.get("query") or default, chunk or default
    return prompts_by_name(files.identity)


def prompts_by_name(name: str) -> tuple[str, str]:
    """What goes before a query, and before a chunk."""
    for pattern, query, chunk in _UNDECLARED_PROMPTS:
        if re.search(pattern, name.lower()):
            return query, chunk
    return "", ""
