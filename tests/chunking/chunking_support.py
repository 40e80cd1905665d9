from functools import cache
from itertools import pairwise

from openbook._ingest.chunking import cut
from openbook._ingest.chunking.packing import DOUBT
from openbook._ingest.parsed import Parsed
from openbook._models.embedders import load_embedder

METHODS = ["structural", "recursive", "fixed", "semantic"]


@cache
def encoder():
    """The examples are sized in this model's tokens. The properties are also tried with the default embedder's."""
    return load_embedder("sentence-transformers/all-MiniLM-L6-v2")


def cuts(text, method="structural", size=256, overlap=32, *, embed=None, tokenizer=None, **fields):
    """The chunks of a text, checked against the promises that every method makes."""
    tokenizer = tokenizer or encoder().tokenizer
    found = cut(
        Parsed(text=text, **fields),
        method=method,
        size=size,
        overlap=overlap,
        tokenizer=tokenizer,
        language="en",
        embed=embed or encoder().embed,
    )
    covered = 0
    for chunk in found:
        body = text[chunk.start : chunk.end]
        assert body == body.strip() != ""
        assert chunk.end > covered
        assert not text[covered : chunk.start].strip()
        covered = chunk.end
        tokens = tokenizer.count(chunk.lead + body)
        assert tokens <= tokenizer.limit
        # Byte pairs split a chunk's edges a little differently once it stands alone.
        assert abs(chunk.tokens - tokens) <= (0 if tokenizer is encoder().tokenizer else DOUBT)
        is_one_row = "|" in body and body.count("\n") <= 1
        assert tokenizer.count(body) <= size or is_one_row
    assert not text[covered:].strip()
    assert all(before.start < after.start for before, after in pairwise(found))
    return found


def bodies(text, *args, **options):
    return [text[chunk.start : chunk.end] for chunk in cuts(text, *args, **options)]


def prose(subject, sentences):
    return " ".join(f"Rule {n} on {subject} applies to all staff." for n in range(sentences))
