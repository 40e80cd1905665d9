"""Vector indexes: copies of the catalog's vectors that find near ones.

Each follows the `VectorIndex` protocol and keeps its own position, beside its vectors, so that
whatever loses the vectors loses the position too and the index is filled again.
"""

from pathlib import Path
from typing import Protocol

from openbook._errors import UsageError
from openbook._protocols import VectorIndex


class OpenVectorIndex(VectorIndex, Protocol):
    def close(self) -> None:
        """Let go of files and connections. Writes that were not committed may be lost."""


def open_vector_index(kind: str, *, folder: Path, url: str | None, name: str, metric: str) -> OpenVectorIndex:
    """Make no request and write nothing, but fail at once for a missing extra or address.

    `name` (lower-case letters and digits) names the collection in a service; `folder` is for this index alone.
    """
    match kind:
        case "builtin":
            from openbook._indexes.vectors.builtin import BuiltinIndex

            return BuiltinIndex(folder, metric)
    raise UsageError(f"There is no vector index named {kind!r}. Set vectors.index to builtin.", code="bad_setting")
