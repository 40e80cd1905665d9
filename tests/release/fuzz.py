"""Feed hostile input to the parsers that we wrote. Any error but a refusal of that input is a fault.

The tests run a few seeded mutations. For a real search, install atheris: python tests/release/fuzz.py TARGET SECONDS
"""

import json
import random
import re
import sys
import tempfile
import traceback
from contextlib import contextmanager, suppress
from dataclasses import asdict
from functools import cache
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1]))

SCRATCH = tempfile.TemporaryDirectory()
SECRET = "xylozanthine"
ORDERS = "Order,Customer,Country,Freight (EUR),Share,Shipped,Opens,Paid,Note\n" + "".join(
    f"A-{n},{name},{('Peru', 'Chile', 'New Zealand')[n % 3]},{n * 7.5 - 20 if n % 9 else ''},{n}%,"
    f"{2022 + n % 3}-{n % 12 + 1:02}-{n % 28 + 1:02},{n % 24:02}:30,{('yes', 'no')[n % 2]},{n or 'n/a'} kg\n"
    for n, name in enumerate(["Ada Berg", "O'Neil", "Bo & Co", "李明", "Cy (old)"] * 8)
)
PAGES = {
    "leases/Alder lease.md": "# Alder lease\n\n## 2.1 Rent\n\nThe rent is $900 a month from 1 March 2024.",
    "leases/Birch lease.md": "# Birch lease\n\n## 2.1 Rent\n\nThe rent is $700 a month. See the Alder lease.",
    "leave.md": "# Leave\n\nStaff get 25 days of annual leave (AL).\n\n## Benefits\n\n- A gym\n- A pension",
    "teams.md": "# Teams\n\nLedger is run by the Osprey team. Osprey is led by Mina Rao.\n\n"
    "| Team | 2023 | 2024 |\n|---|---|---|\n| Osprey | 4 | 6 |\n| Heron | 9 | 7 |\n| Total | 13 | 13 |",
    "urlaub.md": "Die Mitarbeiter erhalten 25 Tage Urlaub im Jahr. 员工每年有25天带薪假期。",
}


@cache
def small_book():
    from word_embedder import WordEmbedder

    from openbook import Book, Document

    book = Book(Path(SCRATCH.name, "book"), embedder=WordEmbedder())
    book.config("reranker", "none")
    book.config("audit.keep", 0)
    documents = [
        *(Document(id=name, text=text) for name, text in PAGES.items()),
        *(Document(id=f"a/{n}", text="Otters.", metadata={"team": "hr", "year": 2022 + n}) for n in range(3)),
        Document(id="orders.csv", content=ORDERS.encode()),
        Document(id="pay.csv", content=f"Name,Salary\n{SECRET},9\nBo,8\n".encode(), allow=["board"]),
    ]
    book.add(documents, vectors=False)
    return book


def text_of(data):
    return data.decode(errors="surrogateescape")


@contextmanager
def already_accepted():
    """Past the checks of input, even one of our own errors is a fault."""
    from openbook import OpenbookError

    try:
        yield
    except OpenbookError as error:
        raise AssertionError(error).with_traceback(error.__traceback__) from None


def filters(data):
    try:
        where = json.loads(text_of(data))
    except (ValueError, RecursionError):
        small_book().list(at=text_of(data))
    else:
        small_book().list(where=where)


def typed_filters(data):
    from openbook._scope import parse_filters

    def listed(*lines):
        return {one.document for one in small_book().list(where=parse_filters(lines)).documents}

    lines = text_of(data).split("\n")
    listed(*lines)
    if equal := re.fullmatch(r"(\w+)(\^?=.*)", lines[0]):
        assert listed("!".join(equal.groups())) == listed() - listed(lines[0]), "A filter and its opposite part a book."


def gathered(data, then):
    """Each line is a turn, and the last one is the question."""
    from openbook._question.validation import checked_history, checked_question

    *earlier, typed = text_of(data).split("\n")
    typed, wiring = checked_question(typed), small_book()._wiring
    history = checked_history([{"role": "assistant" if "[1]" in one else "user", "content": one} for one in earlier])
    searcher = wiring.searcher(wiring.settings(), small_book().view([])._scope(), for_answers=True)
    with already_accepted():
        return searcher.in_snapshot(lambda book: then(book.understand(typed, history), book))


@cache
def planner():
    return small_book()._wiring.answerer(small_book()._wiring.settings()).planner


def questions(data):
    from openbook._answer.planning import gather
    from openbook._trace import Trace

    gathered(data, lambda question, book: gather(question, book, k=3, planner=planner(), trace=Trace(question="")))


def table_questions(data):
    from openbook._answer.steps.query import query

    def run_the_likeliest(question, book):
        """Also those that are too unsure to be given, since other tables would make them sure."""
        tables = book.tables(planner().cache)
        for option in sorted(planner().options(question, tables, ()), key=lambda one: -one.score)[:2]:
            assert SECRET not in str(query(book, tables, option.plan, option.reading))

    gathered(data, run_the_likeliest)


def synonyms(data):
    from openbook._catalog.synonyms import save

    *groups, typed = data.split(b"\n")
    book = small_book()
    try:
        for group in groups[:3]:
            kept = book.synonyms.add(text_of(group))
            assert kept in book.synonyms.list()
        gathered(typed, lambda question, _: question)
        with already_accepted():
            while left := book.synonyms.list():
                book.synonyms.remove(left[0][0])
    finally:
        with book._wiring.store.writing() as db:
            save(db, [])


def values(data):
    from openbook._answer.values import asked_of, values_in
    from openbook._scope import storable

    typed, _, said = data.partition(b"\n")
    question = gathered(typed, lambda question, _: question)
    for language in ("en", "de"):
        found = values_in(storable(text_of(said)), language)[:20]
        asked_of(question, found)
        for one in found:
            assert one.is_comparable(one) and one.agrees(one), f"{one} would be said to contradict itself."
            for other in filter(one.is_comparable, found):
                assert one.agrees(other) == other.agrees(one), f"{one} and {other} agree only in one order."


@cache
def sql_parser():
    from openbook._tables.engine import MEMORY_BYTES
    from openbook._tables.worker import Worker

    return Worker(MEMORY_BYTES)


def queries(data):
    from openbook import OpenbookError

    # In its own process, a fault of ours would pass for an error in the query.
    with suppress(RecursionError):
        sql_parser().mentions(text_of(data))
    try:
        shown = json.dumps(asdict(small_book().view([]).query(text_of(data))), allow_nan=False)
    except OpenbookError as error:
        assert SECRET not in str(error)
        if error.code != "not_found":
            raise
    else:
        assert SECRET not in shown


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
    prose = re.sub(r"(?s)(?<!\\)(`+).+?\1", " ", text)  # Code is left as it is.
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
        '{"team": {"not": ["hr", null]}, "document": {"not": {"prefix": "a"}}, "date": {"not": "2024"}}',
        "2024-03-01T10:00:00+01:00",
    ],
    typed_filters: [
        "team=hr\nyear>=2024\ndocument^=a\ndate<=2024-03",
        "year=2023.0\nteam!=it\nsource!^=b\nyear=true",
        "date^=2024\ndate!=2024-03-01",
        "document^=a/\nsource=null",
    ],
    questions: [
        "Compare the rent in the Alder lease and the Birch lease\nIt is $900 [1].\nand clause 2.1(a)?",
        "Which team runs Ledger, and who leads it? Also, how much anual leave do I get?",
        "hi, I started on 3 March and my boss said no. I have used 4.5 days. Can I still take AL or not? thanks",
        "Summarise leave.md\nWhat about the gym?\nno, I meant the pension",
        'List all benefits\nwhat is the difference between "Osprey" and Heron in 2024 vs 2023?',
        "Wie viele Tage Urlaub erhalten die Mitarbeiter?\n员工每年有几天假期？",
    ],
    table_questions: [
        "How many orders from Peru or Chile were shipped between March 2023 and 2024-06-30?",
        "total freight by country for orders over 50 euros that are not paid\nand in Q2 of last year?",
        "Which 3 orders have the highest share?\nhow many of them are from O'Neil",
        "average freight of orders shipped in the last 18 months, except New Zealand",
        "What percentage of orders open after 9:30 am with at least 1.5k kg?",
        "How much more freight did Ada Berg have than Bo & Co in the 2020s?",
        "Which order came after A-12?\nhow many orders have the same country as A-7, or no freight",
        "How many teams had from 5 to 10 in 2024?\nwhich team is the 2nd largest",
    ],
    synonyms: [
        "PTO, annual leave, time off\nvacation, PTOs\nHow much PTO or time off do I get?",
        "C++, cpp\nIT, helpdesk\n年假, 带薪假期\nDoes IT know C++? 年假有几天",
    ],
    values: [
        "How much is the rent?\nIt was raised from $1,200.50 to 1.5 million euros a month, or at most 20-25%.",
        "When is it due on 3 May?\nBy Friday the 5th, 31 March 2024 or 2024-02-29 at 9:30 pm, within two weeks.",
        "Who gets how many days?\nMina Rao (a@b.example, #help) gets 1 1/2 days, twice a year, now 3 x 2.000,5 km.",
    ],
    queries: [
        'SELECT Country, sum("Freight (EUR)") / 3, max(Shipped) FROM "orders.csv" WHERE Paid GROUP BY ALL ORDER BY 1',
        'WITH RECURSIVE t(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM t WHERE n < 3) SELECT * FROM t, "orders.csv" o',
        'FROM "orders.csv" a JOIN (FROM "orders.csv") b USING (Country) SELECT a.Share, rank() OVER () LIMIT 2',
        "SELECT [1.5, NULL], {'a': INTERVAL 3 DAY}, MAP {1: 'b'::BLOB}, DATE '2024-01-01' + x::INT FROM range(2) r(x)",
        """FROM (FROM "orders.csv" SELECT Country, Share) PIVOT (sum(Share) FOR Country IN ('Peru', 'Chile'))""",
        """SELECT (SELECT count(*) FROM "orders.csv" WHERE Country <> '"pay.csv"'), * FROM (VALUES (1e3), (2)) v(x)""",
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
# Those that are read word by word, and words that a number, a date or a case can't be made of.
WORDED = (questions, table_questions, synonyms, values, queries)
WORDS = [
    *("0", "00", "-1", "0th", "1/0", "0.0", "1e999", "9" * 12, "9" * 20, "9" * 400, "9" * 4400, "0000", "9999", "½"),
    *("²", "٣", "①", "１２", "İ", "ß", "ſ", "ﬁ", "\u0301", "31 February", "2023-02-29", "0000-00-00", "25:61", "Q5"),
    *("'", '"', "?", ",", ".", "(", ")", "%", "$", "-", "§", "\n", "\\", "and", "or", "not", "of", "the", "it"),
]


def attempt(target, data):
    from openbook import OpenbookError, UsageError

    try:
        target(data)
    except OpenbookError as error:
        if not isinstance(error, UsageError) and error.code != "missing_extra":
            raise


def reworded(target, data, draw):
    """Drop or repeat some words, or put in odd ones or those of another seed."""
    words, others = (re.findall(r"\s*(?:\w+|\S)", one) for one in (text_of(data), draw.choice(TARGETS[target])))
    at, start = draw.randint(0, len(words)), draw.randrange(len(others))
    odd = draw.choice(["", " ", " "]) + draw.choice(WORDS)
    new = draw.choice([[], [odd], others[start : start + draw.randint(1, 4)], words[at : at + 2] * 3])
    words[at : at + draw.randint(0, 2)] = new
    if (numbers := [n for n, word in enumerate(words) if word.strip().isdigit()]) and draw.random() < 0.3:
        words[draw.choice(numbers)] = odd
    return "".join(words).encode(errors="surrogateescape")


def mutations(target, count):
    draw = random.Random(0)
    for _ in range(count):
        data = bytearray(draw.choice(TARGETS[target]).encode())
        if target in WORDED and draw.random() < 0.75:
            yield reworded(target, reworded(target, data, draw), draw)
            continue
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
        if target in WORDED and draw.random() < 0.75:
            return reworded(target, data, draw)[:longest]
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
    options = [f"-max_total_time={seconds}", "-timeout=60", "-max_len=6000", "-len_control=0", f"-dict={dictionary}"]
    atheris.Setup([sys.argv[0], *options, str(corpus)], report, custom_mutator=mutate)
    atheris.Fuzz()


if __name__ == "__main__":
    search(*sys.argv[1:])
