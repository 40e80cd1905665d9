"""Natural language inference: does a premise support a claim, contradict it, or neither?"""

from collections.abc import Sequence

import numpy as np

from openbook._models.hub import ModelFiles
from openbook._models.lazy import Lazy
from openbook._models.local import LocalModel
from openbook._models.tokens import windows
from openbook._protocols import Vectors

CHECKER = "cross-encoder/nli-MiniLM2-L6-H768"
ENTAILS, NEUTRAL, CONTRADICTS = range(3)


class Entailment:
    def __init__(self, name: str = CHECKER) -> None:
        self._model = LocalModel(name)
        self._columns = Lazy(lambda: _columns(self._model.files()))

    def load(self) -> None:
        self._columns()
        self._model.network("labels")
        self._model.vocabulary()

    def judge(self, pairs: Sequence[tuple[str, str]]) -> Vectors:
        """For each (premise, claim), the probabilities of ENTAILS, NEUTRAL and CONTRADICTS.

        A pair too long for one run is judged in windows: each part of the claim by the part of the premise that
        supports it best, and the claim by its weakest part.
        """
        if not pairs:
            return np.empty((0, 3), np.float32)
        columns, vocabulary = self._columns(), self._model.vocabulary()
        room = vocabulary.room(2)
        places, runs = [], []
        for number, pair in enumerate(pairs):
            premise, claim = map(vocabulary.ids, pair)
            for part, claimed in enumerate(windows(len(claim), max(room // 2, room - len(premise)))):
                for given in windows(len(premise), room - len(claim[claimed])):
                    places.append((number, part))
                    runs.append(vocabulary.run(premise[given], claim[claimed]))
        judged: list[dict[int, list[Vectors]]] = [{} for _ in pairs]
        for (number, part), rows in zip(places, self._model.network("labels").run(runs), strict=True):
            odds = np.exp(rows[0, columns] - rows.max())
            judged[number].setdefault(part, []).append(odds / odds.sum())
        return np.stack([min((max(p, key=_support) for p in parts.values()), key=_support) for parts in judged])


def _support(probabilities: Vectors) -> float:
    return float(probabilities[ENTAILS])


def _columns(files: ModelFiles) -> list[int]:
    """Publishers order the three labels as they like."""
    labels = {name.lower(): int(column) for column, name in files.json("config.json").get("id2label", {}).items()}
    wanted = ("entailment", "neutral", "contradiction")
    if set(labels) != set(wanted):
        raise files.unsupported(f"a checker's labels must be {', '.join(wanted)}")
    return [labels[name] for name in wanted]
