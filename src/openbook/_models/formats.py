"""Which models openbook can run, and what it reads from them."""

from collections.abc import Callable
from typing import Literal

from openbook._errors import UsageError

# A row for every token; one for the first token; one row of class scores; the start of a reply (see `t5.py`).
Output = Literal["tokens", "first", "labels", "reply"]

WEIGHTS = "model.safetensors"
_ARCHITECTURES = ("bert", "roberta", "xlm-roberta", "camembert", "modernbert", "t5")  # Those in `architectures.py`.
_PUBLISHED_GRAPHS = ("onnx/model.onnx", "model.onnx")


def network_file(name: str, model_type: str | None, has: Callable[[str], bool]) -> str:
    """The file that a model runs from: WEIGHTS if openbook can build its graph, else the graph that it comes with."""
    if model_type in _ARCHITECTURES and has(WEIGHTS):
        return WEIGHTS
    if graph := next(filter(has, _PUBLISHED_GRAPHS), None):
        return graph
    raise UsageError(
        f"{name} ({model_type}) can't be used: it has no ONNX file, and openbook builds one only from the "
        f"{WEIGHTS} of {', '.join(_ARCHITECTURES)}. Choose another model, or export this one to ONNX.",
        code="model_unsupported",
    )
