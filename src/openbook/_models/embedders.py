"""Texts to vectors. Whoever makes them, a local model, a service or the user's own code, they are checked here."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from openbook._errors import OpenbookError, UsageError
from openbook._models.estimate import EstimatingTokenizer
from openbook._models.hub import HOSTED, known_identity
from openbook._models.lazy import Lazy
from openbook._models.local import LocalModel, LocalTokenizer
from openbook._models.network import Network
from openbook._models.recipe import read_recipe
from openbook._protocols import Embedder, Tokenizer, Vectors

_OWN_LIMIT = 8192  # Nothing is known of a user's own embedder, so `chunking.size` alone decides.


class Encoder:
    """An embedder, with what the rest of openbook needs to know about it."""

    def __init__(
        self, embedder: Embedder, tokenizer: Tokenizer, cost: Callable[[int], float | None] = lambda tokens: 0.0
    ) -> None:
        self.tokenizer = tokenizer
        self.cost = cost
        self._embedder = embedder
        self._dimensions: int | None = None

    @property
    def name(self) -> str:
        """Identifies the vectors. For a local model that is not pinned, asking fetches its files."""
        return self._embedder.name

    @property
    def dimensions(self) -> int:
        return self._dimensions or int(self.embed(["dimensions"]).shape[1])

    def load(self) -> None:
        """Fetch and load the model now, or reach the service, or raise."""
        _ = self.dimensions

    def embed(self, texts: Sequence[str], *, query: bool = False) -> Vectors:
        if not texts:
            return np.empty((0, self.dimensions), np.float32)
        return self._checked(self._embedder.embed(texts, query=query), len(texts))

    def _checked(self, returned: Any, count: int) -> Vectors:
        try:
            with np.errstate(over="ignore"):
                vectors = np.ascontiguousarray(returned, np.float32)
        except (TypeError, ValueError) as error:
            raise self._bad("something other than rows of numbers, all of one length") from error
        if vectors.ndim != 2 or not vectors.shape[1]:
            raise self._bad(f"an array of shape {vectors.shape} for {count} texts")
        if len(vectors) != count:
            raise self._bad(f"{len(vectors)} vectors for {count} texts")
        if not np.isfinite(vectors).all():
            raise self._bad("a vector that holds NaN or infinity")
        self._dimensions = self._dimensions or vectors.shape[1]
        if vectors.shape[1] != self._dimensions:
            raise self._bad(f"vectors of {vectors.shape[1]} numbers, after vectors of {self._dimensions}")
        return vectors

    def _bad(self, what: str) -> OpenbookError:
        return OpenbookError(
            f"The embedder {self.name} returned {what}. None were used. It must give one vector for each text.",
            code="bad_vectors",
        )


class LocalEmbedder:
    def __init__(self, spec: str) -> None:
        self._model = LocalModel(spec)
        self._name = Lazy(lambda: known_identity(self._model.name))
        self._recipe = Lazy(lambda: read_recipe(self._model.files()))
        self.tokenizer = LocalTokenizer(self._model, reserved=self._chunk_prompt_tokens)

    @property
    def name(self) -> str:
        return self._name()

    def embed(self, texts: Sequence[str], *, query: bool = False) -> Vectors:
        recipe, vocabulary = self._recipe(), self._model.vocabulary()
        prompt = recipe.query_prompt if query else recipe.chunk_prompt
        prompt_rows = vocabulary.markers_before(0, of=1) + len(vocabulary.ids(prompt)) if prompt else 0
        runs = (vocabulary.run(vocabulary.ids(prompt + text)[: vocabulary.room(1)]) for text in texts)
        return np.stack(self._network().run(runs, lambda rows: recipe.vector(rows, prompt_rows)))

    def _network(self) -> Network:
        return self._model.network("first" if self._recipe().poolings == ("cls",) else "tokens")

    def _chunk_prompt_tokens(self) -> int:
        return len(self._model.vocabulary().ids(self._recipe().chunk_prompt))


def load_embedder(spec: str, base_url: str | None = None) -> Encoder:
    if spec.startswith(HOSTED):
        from openbook._models.hosted import hosted_embedder

        hosted = hosted_embedder(spec, base_url)
        return Encoder(hosted, hosted.tokenizer, hosted.cost)
    local = LocalEmbedder(spec)
    return Encoder(local, local.tokenizer)


def adopt_embedder(own: Embedder) -> Encoder:
    name = getattr(own, "name", None)
    if not (isinstance(name, str) and name and callable(getattr(own, "embed", None))):
        raise UsageError(
            f"{type(own).__name__} is no embedder. It needs a `name` and a method `embed(texts, *, query=False)`.",
            code="bad_embedder",
        )
    return Encoder(own, EstimatingTokenizer(lambda: _OWN_LIMIT), lambda tokens: None)
