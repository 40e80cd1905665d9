"""Parts and documents whose behaviour a test can state in advance."""

import random
import re
import zlib
from collections import Counter

import numpy as np

from openbook import Document, Usage

TOWNS = "Alta Bodo Drammen Elverum Floro Gjovik Halden Horten Kirkenes Larvik Molde Moss".split()  # noqa: SIM905
GOODS = ("rope", "helmet")


class Counting:
    """A bag of hashed words. It counts each passage that it is given."""

    name = "counting"

    def __init__(self):
        self.passages = Counter()
        self.questions = Counter()

    def embed(self, texts, *, query=False):
        (self.questions if query else self.passages).update(texts)
        vectors = np.full((len(texts), 128), 1e-3, np.float32)
        for vector, text in zip(vectors, texts, strict=True):
            for word in re.findall(r"\w+", text.lower()):
                vector[zlib.crc32(word.encode()) % 128] += 1
        return vectors


class Saying:
    """An LLM whose reply is a text, or a function of the prompt."""

    def __init__(self, reply):
        self.reply, self.prompts = reply, []

    def stream(self, messages):
        self.prompts.append("\n".join(message["content"] for message in messages))
        yield self.reply(self.prompts[-1]) if callable(self.reply) else self.reply
        yield Usage(input_tokens=100, output_tokens=10, cost=0.002)


def library():
    documents, golden = [], []
    for number, (town, good) in enumerate((town, good) for town in TOWNS for good in GOODS):
        fact = f"The {town} depot keeps {number + 100} {good} crates in stock."
        documents.append(
            Document(id=f"depots/{town} {good}.md", text=f"{fact} It opens early.", metadata={"good": good})
        )
        golden.append(
            {
                "id": f"q{number}",
                "question": f"How many {good} crates does the {town} depot keep?",
                "answers": [str(number + 100)],
                "evidence": [{"source": f"{town} {good}.md", "quote": fact}],
            }
        )
    return documents, golden


def filler(sentences, seed):
    pick = random.Random(seed).choice
    things = ("The driver", "A porter", "The foreman", "Our clerk")
    deeds = ("sweeps the yard", "checks the gate", "signs the sheet", "counts the pallets", "oils the hinges")
    return " ".join(f"{pick(things)} {pick(deeds)} on day {pick(range(1, 900))}." for _ in range(sentences))
