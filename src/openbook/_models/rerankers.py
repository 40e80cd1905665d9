"""A cross-encoder reads the question and a chunk together. It is too slow to search with, and good at ordering."""

from collections.abc import Sequence
from typing import Protocol

from openbook._models.hub import HOSTED
from openbook._models.local import LocalModel
from openbook._models.network import Network
from openbook._models.tokens import windows
from openbook._protocols import Reranker


class LoadableReranker(Reranker, Protocol):
    def load(self) -> None:
        """Fetch and load the model now, or reach the service, or raise."""


class CrossEncoder:
    """Scores are the model's logits. A text too long for one run gets the score of its best window."""

    def __init__(self, spec: str) -> None:
        self._model = LocalModel(spec)
        self.name = self._model.name

    def load(self) -> None:
        self._network()
        self._model.vocabulary()

    def rerank(self, query: str, texts: Sequence[str]) -> list[float]:
        if not texts:
            return []
        network, vocabulary = self._network(), self._model.vocabulary()
        asked = vocabulary.ids(query)[: vocabulary.room(2) // 2]
        room = vocabulary.room(2) - len(asked)
        encoded = {text: vocabulary.ids(text) for text in dict.fromkeys(texts)}
        parts = [(text, ids[window]) for text, ids in encoded.items() for window in windows(len(ids), room)]
        parts.sort(key=lambda part: -len(part[1]))  # Short ones last, so that the cores finish together.
        best = dict.fromkeys(texts, float("-inf"))
        for (text, _), rows in zip(parts, network.run(vocabulary.run(asked, ids) for _, ids in parts), strict=True):
            logits = rows[0]
            best[text] = max(best[text], float(logits[0] if len(logits) == 1 else logits[1] - logits[0]))
        return [best[text] for text in texts]

    def _network(self) -> Network:
        files = self._model.files()
        config = files.json("config.json")
        is_classifier = any("SequenceClassification" in kind for kind in config.get("architectures") or ())
        if not is_classifier or len(config.get("id2label", ())) > 2:
            raise files.unsupported("a reranker must be a cross-encoder that gives one score")
        return self._model.network("labels")


def load_reranker(spec: str, base_url: str | None = None) -> LoadableReranker | None:
    if spec == "none":
        return None
    if spec.startswith(HOSTED):
        from openbook._models.hosted import HostedReranker

        return HostedReranker(spec, base_url)
    return CrossEncoder(spec)
