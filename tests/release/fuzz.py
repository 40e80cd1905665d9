"""Feed hostile input to the parsers that we wrote. Any error but a refusal of that input is a fault.

The tests run a few seeded mutations. For a real search, install atheris: python tests/release/fuzz.py TARGET SECONDS
"""

import json
import random
import re
import sys
import tempfile
import traceback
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
    from openbook._evaluate.golden.sets import read_golden

    # As UTF-8, or the time would go to the library that guesses encodings.
    (file := Path(SCRATCH.name, "golden.csv")).write_bytes(data.decode(errors="replace").encode())
    read_golden(file)


def markers(data):
    from openbook._answer.llm.streaming import Drafted, SentenceStream
    from openbook._answer.markers import answer_text, past_turn
    from openbook._types import Sentence

    draft, drafted = SentenceStream(["See table[1] and note [2]."], "en"), []
    for piece in data.decode(errors="replace").split("|"):
        drafted += draft.add(piece)
    drafted += draft.finish(cut=len(data) % 2 == 0)
    sentences = [Sentence(text=one.text, supported=True) for one in drafted if isinstance(one, Drafted)]
    text = answer_text(sentences)
    prose = re.sub(r"(?s)(`+).+?\1", " ", text)  # Code is left as it is.
    assert not re.search(r"\[\d+\]", prose), "These sentences cite nothing, so no number may look like a citation."
    past_turn(text)


def source_files(data):
    from openbook._ingest.sources import locate

    (file := Path(SCRATCH.name, "wiki.source.toml")).write_bytes(data)
    locate(file)  # This checks every setting, and makes no request.


URL = "http://127.0.0.1:9"
TOKEN = 'token_env = "PATH"'  # Any variable that is set will do.
TARGETS = {
    filters: [
        '{"team": ["hr", 1, null], "year": {"gte": 2024.5, "lte": 1e3}, "date": {"prefix": "20"}, "document": true}',
        '[{"source": {"gte": 5}}, {"date": ["2024", 2024]}]',
        "2024-03-01T10:00:00+01:00\nteam=hr\nyear>=2024\ndocument^=a\ndate<=2024-03",
    ],
    golden_sets: [
        '{"question": "Why?", "answers": ["a"], "evidence": [{"source": "a.md", "quote": "q", "page": 1, "grade": 2}]}',
        '{"id": 1, "question": "A?", "history": [{"role": "user", "content": "x"}], "where": {"a": {"gte": 1}}}\n'
        '{"question": "B?", "source": "a.md", "label": "model-labelled"}',
        '```json\n[{"question": "A?", "answer": 5}]\n```',
        'Title\n\nquestion;answers;source;quote;page;grade\n"Why; now?";"[""a""]";a.md;q;1;2\n',
        "id,question,where,evidence,notes\r\n1,A?,{'a': 1},['a.md'],x\r\n1,A?,{'a': 1},b.md,\r\n",
    ],
    markers: [
        "<think>Hm.</th|ink>Yes [1]. It is| 5 [1, 2-3].\n- a [^2]\n```x[1]```【1】 table[1] [Passage 2]. NO_ANSWER",
        "Okay, let me see.|</think>It is so (1). [[2]], [1](#1) and (source: 2).| Mr. Li came 【1†a】。\n1. [doc1]",
    ],
    source_files: [
        f'kind = "web"\nurl = "{URL}/a?key=b"\nalso = ["{URL}/c"]\nmax_pages = 5\n[names]\na = ["b"]',
        'kind = "sql"\nurl = "sqlite:///a.db"\nquery = "SELECT 1"',
        'kind = "sql"\nurl = "postgresql://a:b@127.0.0.1:9/c?sslmode=require"\nquery = "SELECT 1"',
        f'kind = "objects"\nurl = "s3://a/b"\nendpoint = "{URL}"\nregion = "c"\n[options]\nd_env = "PATH"',
        f'kind = "git"\nurl = "{URL}/a.git"\nbranch = "main"\nlink = "{URL}/{{path}}"',
        'kind = "git"\nurl = "git@127.0.0.1:a.git"',
        'kind = "git"\nurl = "a.git"\nfolder = "b"',
        f'kind = "api"\nurl = "{URL}"\npaging = "cursor"\nnext = "a.b"\n[headers]\nA = "b"\n[metadata]\nc = "d"',
        f'kind = "confluence"\nurl = "{URL}/wiki"\nspaces = ["A"]\nuser = "b"\n{TOKEN}',
        f'kind = "mediawiki"\nurl = "{URL}/api.php"\nnamespaces = [0, 12]\npermissions = false',
        f'kind = "jira"\nurl = "{URL}"\nprojects = ["A"]\njql = "b"\n{TOKEN}',
        f'kind = "github"\nurl = "{URL}"\nrepository = "a/b"\n{TOKEN}',
        f'kind = "sharepoint"\nurl = "{URL}"\nlogin_url = "{URL}"\nsite = "{URL}/a"\ntenant = "b"\nclient_id = "c"\n'
        'client_secret_env = "PATH"',
        f'kind = "google-drive"\nurl = "{URL}"\nfolder = "a"\n{TOKEN}',
    ],
}
# What the formats give a meaning to, and what the libraries behind them are known to choke on.
PIECES = [
    *(bytes([byte]) for byte in b'[]{}",\n\r\0\xff-1=\\~@:/%'),
    *(b"9" * 400, b"1e999", b"NaN", b"\\u0000", b"\\ud800", b"\\n", "²".encode(), "℀".encode()),
]


def attempt(target, data):
    from openbook import OpenbookError, UsageError

    try:
        target(data)
    except OpenbookError as error:
        if not isinstance(error, UsageError) and error.code != "missing_extra":
            raise


def mutations(target, count):
    draw = random.Random(0)
    for _ in range(count):
        data = bytearray(draw.choice(TARGETS[target]).encode())
        for _ in range(draw.randint(1, 3)):
            at = draw.randrange(len(data))
            data[at : at + draw.randint(0, 3)] = draw.choice(PIECES)
        yield bytes(data)


def forbid_network(event, _):
    assert event not in ("socket.connect", "socket.getaddrinfo"), "Parsing makes no request."


def search(name, seconds):
    """Print the first input that fails at each place, and go on."""
    import atheris

    [target] = (target for target in TARGETS if target.__name__ == name)
    places = set()

    def report(data):
        try:
            attempt(target, data)
        except Exception as error:
            last = traceback.extract_tb(error.__traceback__)[-1]
            if (last.filename, last.lineno) not in places:
                places.add((last.filename, last.lineno))
                print(f"FAULT with {data!r}\n{traceback.format_exc()}", flush=True)

    def mutate(data, longest, seed):
        # Most changes to bytes break JSON and TOML, so most changes here stay inside one quoted text.
        draw, quoted = random.Random(seed), list(re.finditer(rb'(?<=[ \[{])"([^"\n]*)"', data))
        if not quoted or draw.random() < 0.25:
            return atheris.Mutate(data, longest)
        text = draw.choice(quoted)
        changed = json.dumps(atheris.Mutate(text[1], len(text[1]) + 64).decode(errors="ignore")).encode()
        return (data[: text.start()] + changed + data[text.end() :])[:longest]

    sys.addaudithook(forbid_network)
    (corpus := Path(SCRATCH.name, "corpus")).mkdir()
    with atheris.instrument_imports(include=["openbook"]):
        for number, seed in enumerate(TARGETS[target]):
            (corpus / str(number)).write_bytes(seed.encode())
            target(seed.encode())
    dictionary = Path(SCRATCH.name, "dictionary")
    # libFuzzer takes words of up to 64 bytes.
    dictionary.write_text("".join('"\\x' + piece[:64].hex(" ").replace(" ", "\\x") + '"\n' for piece in PIECES))
    arguments = [sys.argv[0], f"-max_total_time={seconds}", "-timeout=20", f"-dict={dictionary}", str(corpus)]
    atheris.Setup(arguments, report, custom_mutator=mutate)
    atheris.Fuzz()


if __name__ == "__main__":
    search(*sys.argv[1:])
