"""A safetensors file, read one tensor at a time as float32."""

import ml_dtypes  # noqa: F401 (teaches numpy the bfloat16 that newer models are saved in)
import numpy as np
from safetensors import SafetensorError, safe_open

from openbook._models.formats import WEIGHTS
from openbook._models.graph import Array
from openbook._models.hub import ModelFiles

_BODIES = ("bert.", "roberta.", "model.")  # A model with a head keeps its encoder under one of these.
_ROWS = 4096  # Of a table, converted at a time.


class Weights:
    def __init__(self, files: ModelFiles, name: str = WEIGHTS) -> None:
        self._files = files
        self._path = files.folder / name
        try:
            with safe_open(self._path, "np") as file:
                keys: list[str] = file.keys()
        except (SafetensorError, OSError) as error:
            raise files.unreadable(name, error) from error
        self._keys = {_plain(key): key for key in keys}

    def __contains__(self, name: str) -> bool:
        return name in self._keys

    def __getitem__(self, name: str) -> Array:
        # Opened anew each time: pages of a file that stays mapped would add up to its size in memory.
        with safe_open(self._path, "np") as file:
            return np.asarray(file.get_tensor(self._key(name)), np.float32)

    def layer(self, name: str) -> tuple[Array, Array | None]:
        """Its weight, and its bias if it has one."""
        has_bias = f"{name}.bias" in self
        return self[f"{name}.weight"], self[f"{name}.bias"] if has_bias else None

    def word_table(self, name: str, *, int8: bool) -> dict[str, Array]:
        """A row for each token, as "words" that are to be multiplied by their "word_scales"."""
        with safe_open(self._path, "np") as file:
            words = np.empty(file.get_slice(self._key(name)).get_shape(), np.int8 if int8 else np.float16)
        scales = np.ones((len(words), 1), np.float32)
        for start in range(0, len(words), _ROWS):
            part = slice(start, min(start + _ROWS, len(words)))
            with safe_open(self._path, "np") as file:
                rows = file.get_slice(self._key(name))[part].astype(np.float32)
            if int8:
                scales[part] = np.maximum(np.abs(rows).max(axis=1, keepdims=True), 1e-12) / 127
                rows = np.rint(rows / scales[part])
            words[part] = rows
        return {"words": words, "word_scales": scales}

    def _key(self, name: str) -> str:
        if name not in self._keys:
            raise self._files.unsupported(f"its weights lack {name}, so it was made for another job")
        return self._keys[name]


def _plain(key: str) -> str:
    body = next((body for body in _BODIES if key.startswith(body)), "")
    return key.removeprefix(body).replace("Norm.gamma", "Norm.weight").replace("Norm.beta", "Norm.bias")
