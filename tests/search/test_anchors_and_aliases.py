import json
import random
from datetime import date, timedelta

import pytest
from search.search_support import OFFICE, ScriptedReranker, documents, found
from support import write

from openbook import Book, Document

THINGS = ["pump", "valve", "boiler", "crane", "hoist", "fan", "lift", "gate", "tank", "meter", "pipe"]
DUTIES = ["keep the records", "insure the goods", "pay the fees", "report each fault", "return the keys"]


def contract():
    chance, parts = random.Random(1), ["# Supply contract"]
    for section in range(1, 14):
        parts.append(f"## {section}. The {THINGS[section % 11]}")
        for number in (f"{section}.{n}{sub}" for n in (1, 2) for sub in ("", ".1", ".2")):
            cites = "Subject to clause 2.1, and as section 2.1 says, the" if number in ("7.2", "12.1") else "The"
            duties = " ".join(f"It must {chance.choice(DUTIES)} for the {chance.choice(THINGS)}." for _ in range(12))
            parts.append(f"{number.replace('.', chr(92) + '.')} {cites} supplier agrees to this. {duties}")
    return "\n\n".join(parts)


@pytest.fixture(scope="module")
def records(tmp_path_factory):
    folder = tmp_path_factory.mktemp("records")
    days = [date(2026, 1, 1) + timedelta(n) for n in range(150)]
    log = (f"{d.day} {d:%B %Y}: the {THINGS[n % 11]} was inspected and passed." for n, d in enumerate(days))
    rows = (f"{d.replace(year=2025)},{THINGS[n % 11]},{n}" for n, d in enumerate(days))
    files = {
        "log.md": "# Log\n\n" + "\n\n".join(log),
        "deliveries.csv": "Date,Delivered,Count\n" + "\n".join(rows),
        "notes/2024-07-09.md": "The roof was mended.",
        "contract.md": contract(),
    }
    with Book(folder / "book") as book:
        book.add(write(folder / "docs", files))
        yield book


@pytest.mark.parametrize("mode", ["hybrid", "keyword"])
@pytest.mark.parametrize(
    ("question", "text"),
    [
        *(
            (f"What was inspected on {day}?", "\n8 March 2026:")
            for day in ("2026-03-08", "March 8th, 2026", "8.3.2026", "3/8/2026", "08/03/2026", "8 Mar 26", "March 8")
        ),
        *((f"What was delivered on {day}?", "2025-03-08") for day in ("8 March 2025", "March 8, 2025", "8.3.2025")),
        ("What happened on 9 July 2024?", "roof"),
        *(
            (f"What does {clause} say?", "\n2\\.1 ")
            for clause in ("clause 2.1", "§2.1", "s. 2.1", "section 2.1.", "2.1(a)", "2.1")
        ),
        ("clause 12.1", "\n12\\.1 "),
        ("clause 2.1.1", "\n2\\.1\\.1 "),
    ],
)
def test_a_date_or_a_clause_is_found_in_any_spelling(records, question, text, mode):
    assert text in "\n" + records.search(question, mode=mode).hits[0].text


@pytest.fixture(scope="module")
def notes(tmp_path_factory):
    folder, chance = tmp_path_factory.mktemp("notes"), random.Random(1)
    topics = ["quarterly review", "close of day", "bird survey", "blue paint", "project budget", "quarterly report"]
    others = {
        f"other/{n}.md": f"The {chance.choice(topics)} needs the {chance.choice(THINGS)} by the close of week {n}."
        for n in range(200)
    }
    files = {
        "a.md": "---\naliases: [Bluebird]\n---\n# Migration\n\nWe move the billing servers in May.",
        "b.md": "---\ntags: [quarterly-close]\n---\n# Checklist\n\nReconcile the ledgers and lock the period.",
        "c.jsonl": json.dumps({"id": "1", "text": "Order new chairs.", "keywords": "Red Kite, furniture"}),
    }
    with Book(folder / "book") as book:
        book.add(write(folder / "docs", others | files))
        book.add([Document(id="d", text="The lease ends in June.", metadata={"Alias": "Wren"})])
        yield book


@pytest.mark.parametrize("mode", ["hybrid", "keyword"])
@pytest.mark.parametrize(
    ("question", "document"),
    [
        ("Bluebird", "docs/a.md"),
        ("What is project Bluebird?", "docs/a.md"),
        ("quarterly-close", "docs/b.md"),
        ("What do we do for the quarterly close?", "docs/b.md"),
        ("notes tagged #quarterly-close", "docs/b.md"),
        ("red kite", "docs/c.jsonl/1"),
        ("Tell me about Wren", "d"),
    ],
)
def test_an_alias_or_a_tag_finds_its_note(notes, question, document, mode):
    assert found(notes.search(question, mode=mode))[0] == document


def test_the_reranker_reads_the_alias_and_sync_follows_a_change_of_it(tmp_path):
    reranker = ScriptedReranker(lambda text: 0.0)
    with Book(tmp_path / "book", reranker=reranker) as book:
        book.add(documents(OFFICE))
        book.add(write(tmp_path / "docs", {"a.md": "---\nalias: Bluebird\n---\nWe move in May."}))
        book.search("Bluebird")
        assert any("Bluebird" in text for text in reranker.calls[0][1])

        write(tmp_path / "docs", {"a.md": "---\nalias: Kestrel\n---\nWe move in May."})
        book.sync()
        assert found(book.search("Kestrel", mode="keyword")) == ["docs/a.md"]
        assert found(book.search("Bluebird", mode="keyword")) == []
