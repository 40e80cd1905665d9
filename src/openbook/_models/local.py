"""A model that runs on this machine, in the three steps that it loads in: files, vocabulary, network."""

from collections.abc import Callable, Sequence
from functools import lru_cache

from openbook._models.formats import Output
from openbook._models.hub import ModelFiles, describe, fetch
from openbook._models.lazy import Lazy
from openbook._models.network import Network, shared_network
from openbook._models.tokens import Vocabulary

_shared_vocabulary = lru_cache(maxsize=8)(Vocabulary)


class LocalModel:
    def __init__(self, spec: str) -> None:
        self.name = describe(spec).name
        self.files: Lazy[ModelFiles] = Lazy(lambda: fetch(self.name))
        self.vocabulary: Lazy[Vocabulary] = Lazy(lambda: _shared_vocabulary(self.files()))

    def network(self, output: Output) -> Network:
        return shared_network(self.files(), output)


class LocalTokenizer:
    """A model's vocabulary as a `Tokenizer`. `reserved` says how many tokens of each run are not the text's."""

    def __init__(self, model: LocalModel, *, reserved: Callable[[], int]) -> None:
        self._vocabulary = model.vocabulary
        self._limit = Lazy(lambda: model.vocabulary().room(1) - reserved())

    @property
    def limit(self) -> int:
        return self._limit()

    def count(self, text: str) -> int:
        return self._vocabulary().count(text)

    def offsets(self, text: str) -> Sequence[tuple[int, int]]:
        offsets: list[tuple[int, int]] = self._vocabulary().encode(text).offsets
        return offsets
