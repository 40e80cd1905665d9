"""Feed hostile input to the parsers that we wrote. Any error but an OpenbookError is a fault.

The tests run a few seeded mutations. For a real search, install atheris: python tests/release/fuzz.py TARGET SECONDS
"""

import json
import random
import sys
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

SCRATCH = tempfile.TemporaryDirectory()


@cache
def small_book():
    from openbook import Book, Document

    book = Book(Path(SCRATCH.name, "book"))
    book.add([Document(id="a", text="Otters.", metadata={"team": "hr", "year": 2024})], vectors=False)
    return book


def filters(data):
    from openbook._scope import parse_filters

    text = data.decode(errors="surrogateescape")
    try:
        where = json.loads(text)
    except (ValueError, RecursionError):
        at, _, rest = text.partition("\n")
        small_book().list(where=parse_filters(rest.split("\n")), at=at or None)
    else:
        small_book().list(where=where)


def golden_sets(data):
    from openbook._evaluate.golden import read_golden

    (file := Path(SCRATCH.name, "golden.csv")).write_bytes(data)
    read_golden(file)


def markers(data):
    from openbook._answer.drafts import Draft, Drafted
    from openbook._answer.markers import answer_text, past_turn
    from openbook._types import Sentence

    draft, drafted = Draft(["See table[1] and note [2]."], "en"), []
    for piece in data.decode(errors="replace").split("|"):
        drafted += draft.add(piece)
    drafted += draft.finish(cut=len(data) % 2 == 0)
    sentences = [Sentence(text=one.text, supported=True) for one in drafted if isinstance(one, Drafted)]
    past_turn(answer_text(sentences))


def source_files(data):
    from openbook._ingest.sources import locate

    (file := Path(SCRATCH.name, "wiki.source.toml")).write_bytes(data)
    locate(file)  # This checks every setting, and makes no request.


URL = 'url = "http://127.0.0.1:9/a"\n'
TARGETS = {
    filters: [
        '{"team": ["hr", 1, null], "year": {"gte": 2024.5, "lte": 1e3}, "date": {"prefix": "20"}, "document": true}',
        '[{"source": {"gte": 5}}, {"date": ["2024", 2024]}]',
        "2024-03-01T10:00:00+01:00\nteam=hr\nyear>=2024\ndocument^=a\ndate<=2024-03",
    ],
    golden_sets: [
        '{"question": "Why?", "answers": ["a"], "evidence": [{"source": "a.md", "quote": "q", "page": 1, "grade": 2}]}',
        '{"id": 1, "question": "A?", "history": [{"role": "user", "content": "x"}], "where": {"a": {"gte": 1}}}\n{}',
        'Title\n\nquestion;answers;source;quote;page;grade\n"Why; now?";"[""a""]";a.md;q;1;2\n',
    ],
    markers: [
        "<think>Hm.</th|ink>Yes [1]. It is| 5 [1, 2-3].\n- a [^2]\n```x[1]```【1】 table[1] [Passage 2]. NO_ANSWER"
    ],
    source_files: [
        f'kind = "web"\n{URL}[names]\na = ["b"]',
        'kind = "sql"\nurl = "sqlite:///a.db"\nquery = "SELECT 1"',
        f'kind = "git"\n{URL}branch = "main"',
        f'kind = "json"\n{URL}items = "data.items"\nid = "id"\ntext = ["a.b"]\n[headers]\nA = "b"',
        *(f'kind = "{kind}"\n{URL}token_env = "PATH"' for kind in ("confluence", "mediawiki", "jira", "github")),
    ],
}


def attempt(target, data):
    from openbook import OpenbookError

    with suppress(OpenbookError):
        target(data)


def mutations(target, count):
    draw = random.Random(0)
    for _ in range(count):
        data = bytearray(draw.choice(TARGETS[target]).encode())
        for _ in range(draw.randint(1, 3)):
            at = draw.randrange(len(data))
            data[at : at + draw.randint(0, 3)] = draw.choice(
                [b"9" * 400, *(bytes([b]) for b in b'[]{}",\n\0\xff-1=\\')]
            )
        yield bytes(data)


def search(name, seconds):
    import atheris

    [target] = (target for target in TARGETS if target.__name__ == name)
    (corpus := Path(SCRATCH.name, "corpus")).mkdir()
    with atheris.instrument_imports(include=["openbook"]):
        for number, seed in enumerate(TARGETS[target]):
            (corpus / str(number)).write_text(seed, encoding="utf-8")
            attempt(target, seed.encode())
    atheris.Setup(
        [sys.argv[0], f"-max_total_time={seconds}", "-timeout=20", str(corpus)], lambda data: attempt(target, data)
    )
    atheris.Fuzz()


if __name__ == "__main__":
    search(*sys.argv[1:])
