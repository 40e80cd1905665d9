"""The models that read for an answer: a quick one ranks sentences, and a larger one judges whole passages.

The larger is FLAN-T5, asked whether the passage holds the answer. It was tuned on instructions of many kinds, so it
knows that "pto" is vacation, where a reader trained on SQuAD needs the passage's own words. It never writes anything.

On everyday questions, flan-t5-small and mxbai-rerank-xsmall add nothing to the ranker, and tinyroberta-squad2 answers
0.15 fewer. qnli-electra-base ties, but is 0.07 behind on SQuAD 2.0 and does not say which sentence it read. FLAN-T5's
own yes or no is right less than nine times in ten (19 of 22), so the reader quotes and gives no verdict.
"""

from collections.abc import Sequence
from itertools import accumulate, chain, pairwise
from typing import NamedTuple

import numpy as np

from openbook._models.local import LocalModel
from openbook._models.rerankers import CrossEncoder
from openbook._protocols import Vectors
from openbook._settings import ENGLISH_RERANKER

READER = "google/flan-t5-base"
QUESTION_TOKENS = 128
PASSAGE_TOKENS = 360  # With the question, within the 512 that it was trained on. A passage is mostly a third of this.
POINTING_LAYERS = slice(8, 10)  # Of the decoder's 12, these look at the sentence that answers four times in five.

_ASKING = "Does the passage contain the answer to the question?"
_COMPARING = "Would you say that these questions are the same?"


class Reading(NamedTuple):
    log_odds: float  # Of "yes" against "no".
    state: Vectors  # The decoder's, from which the model chose between them.
    attention: list[float]  # For each sentence, its share of what the decoder looked at.


class Reader:
    def __init__(self) -> None:
        self._model = LocalModel(READER)
        self._ranker = CrossEncoder(ENGLISH_RERANKER)

    def load(self) -> None:
        self._ranker.load()
        self._model.network("reply")
        self._model.vocabulary()

    def rank(self, question: str, sentences: Sequence[str]) -> list[float]:
        """A logit for each: how much it is about the question."""
        return self._ranker.rerank(question, sentences)

    def read(self, question: str, passages: Sequence[tuple[str, Sequence[str]]]) -> list[Reading]:
        """Each passage is a heading and some sentences."""
        if not passages:
            return []
        vocabulary, network = self._model.vocabulary(), self._model.network("reply")
        config = self._model.files().json("config.json")
        asked = vocabulary.ids(question if question.endswith(("?", ".")) else f"{question}?")[-QUESTION_TOKENS:]
        closing = [*vocabulary.ids("Question:"), *asked, *vocabulary.ids(_ASKING)]
        encoded = [self._encoded(heading, sentences) for heading, sentences in passages]
        readings = []
        for parts, (row,) in zip(
            encoded, network.run(vocabulary.run([*chain(*p), *closing]) for p in encoded), strict=True
        ):
            state, looks = np.split(row, [config["d_model"]])
            looks = looks.reshape(config["num_decoder_layers"], config["num_heads"], -1)[POINTING_LAYERS].sum((0, 1))
            shares = np.array([looks[start:end].sum() + 1e-6 for start, end in pairwise(accumulate(map(len, parts)))])
            readings.append(Reading(self._log_odds(state), state, (shares / shares.sum()).tolist()))
        return readings

    def compare(self, question: str, other: str) -> tuple[float, Vectors]:
        """The log odds that two questions are the same, and the decoder's state."""
        vocabulary = self._model.vocabulary()
        ids = (vocabulary.ids(one)[-QUESTION_TOKENS:] for one in (question, other, _COMPARING))
        [(row,)] = self._model.network("reply").run([vocabulary.run(list(chain(*ids)))])
        state = row[: self._model.files().json("config.json")["d_model"]]
        return self._log_odds(state), state

    def _log_odds(self, state: Vectors) -> float:
        ids, network = self._model.vocabulary().ids, self._model.network("reply")
        yes, no = (network.reply_vectors([ids(word)[0], ids(word.title())[0]]) for word in ("yes", "no"))
        return float(np.logaddexp.reduce(yes @ state) - np.logaddexp.reduce(no @ state))

    def _encoded(self, heading: str, sentences: Sequence[str]) -> list[list[int]]:
        ids, room = self._model.vocabulary().ids, PASSAGE_TOKENS
        parts = [ids(f"Passage: {heading}:" if heading else "Passage:")[: room // 4]]
        for sentence in sentences:
            parts.append(ids(sentence)[: room - sum(map(len, parts))])
        return parts
