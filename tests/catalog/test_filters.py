import json

import pytest
from support import codes, found, listed, write

from openbook import Document, UsageError
from openbook._scope import parse_filters

CARGO = {
    "a": {"code": "0042", "tonnes": 9, "tags": ["red", "new"], "date": "2023-12-31", "owner": {"name": "Ada"}},
    "b": {"code": "42", "tonnes": 10, "tags": ["red"], "date": "2024-03-01T09:00:00Z", "paid": True},
    "c": {"code": "4_2", "tonnes": "unknown", "date": "2025-01-01", "paid": 1, "serial": 2**63 + 1, "note": None},
}


@pytest.fixture
def cargo(any_book):
    any_book.add(
        [Document(id=name, text=f"Cargo {name}.", metadata=held) for name, held in CARGO.items()], vectors=False
    )
    return any_book


def test_values_compare_by_their_stored_type(cargo):
    cases = [
        ({"code": "0042"}, "a"),
        ({"code": "42"}, "b"),
        ({"code": "4_2"}, "c"),
        ({"code": 42}, ""),
        ({"code": ["42", "4_2"]}, "bc"),
        ({"code": {"prefix": "4_"}}, "c"),
        ({"code": {"prefix": "%"}}, ""),
        ({"tonnes": {"gte": 10}}, "b"),
        ({"tonnes": {"gte": 9, "lte": 9.5}}, "a"),
        ({"tonnes": 10.0}, "b"),
        ({"paid": True}, "b"),
        ({"paid": 1}, "c"),
        ({"note": None}, "c"),
        ({"serial": 2**63 + 1}, "c"),
        ({"serial": 2**63}, ""),
        ({"tags": "red"}, "ab"),
        ({"tags": "red", "tonnes": 9}, "a"),
        ({"owner.name": "Ada"}, "a"),
        ({"date": {"gte": "2024"}}, "bc"),
        ({"date": {"lte": "2024"}}, "ab"),
        ({"date": "2024-03"}, "b"),
        ({"document": ["a", "z"]}, "a"),
        ({"tags": {"not": "new"}}, "bc"),
        ({"code": {"not": ["42", "0042"]}}, "c"),
        ({"code": {"not": {"prefix": "4"}}}, "a"),
        ({"tonnes": {"gte": 9, "not": 10}}, "a"),
        ({"date": {"not": "2024"}}, "ac"),
        ({"document": {"not": []}}, "abc"),
        ({"code": "x' OR 1=1 --"}, ""),
    ]
    for where, expected in cases:
        assert listed(cargo, where=where) == list(expected), where
        assert sorted(found(cargo, "cargo", where=where)) == list(expected), where


def test_filters_from_the_command_line(cargo):
    cases = [
        (["code=0042"], "a"),
        (["code=42"], "b"),
        (["code=4_2"], "c"),
        (["tonnes>=10"], "b"),
        (["tonnes=9", "tonnes=10"], "ab"),
        (["tonnes>=9", "tonnes<=9"], "a"),
        (["paid=true"], "b"),
        (["code^=4"], "bc"),
        (["date>=2024-03-01"], "bc"),
    ]
    for filters, expected in cases:
        assert listed(cargo, where=parse_filters(filters)) == list(expected), filters


@pytest.mark.parametrize("where", [{"code": "nope"}, {"code": []}, {"cdoe": "42"}])
def test_a_filter_that_matches_nothing_finds_nothing(cargo, where):
    result = cargo.search("cargo", where=where)

    assert result.hits == ()
    assert codes(result.warnings) == (["unknown_key"] if "cdoe" in where else [])
    assert cargo.ask("What is the cargo?", where=where).refusal


@pytest.mark.parametrize(
    "where",
    [
        "team=hr",
        {"a": {"gt": 1}},
        {"a": {}},
        {"a": [[1]]},
        {"a": {"prefix": 1}},
        {1: 1},
        {"date": {"gte": "03/01/2024"}},
        {"date": "2024-3-1"},
    ],
)
def test_a_malformed_filter_is_refused(book, where):
    with pytest.raises(UsageError) as raised:
        book.list(where=where)
    assert raised.value.code == "bad_filter"


def test_nul_is_searchable_and_quotes_still_slice(any_book, tmp_path):
    record = {
        "id": 1,
        "title": "Ott\u0000er facts",
        "text": "Intro\u0000duction \ud800. Otters hold hands.",
        "k": "a\u0000",
    }
    any_book.add(write(tmp_path, {"r.jsonl": json.dumps(record)}) / "r.jsonl")

    [hit] = any_book.search("otters\u0000", where={"k": "a\u0000"}).hits

    assert "Otters hold hands." in hit.text
    assert any_book.show("r.jsonl/1").text[hit.start : hit.end] == hit.text


def test_a_large_metadata_field_changes_no_chunk_and_can_be_filtered_on(any_book):
    text, blob = "A sentence about otters. " * 150, "".join(f"{n * 7919:x}" for n in range(4000))
    any_book.add(
        [Document(id="plain", text=text), Document(id="heavy", text=text, metadata={"blob": blob})], vectors=False
    )

    assert any_book.show("plain").chunks == any_book.show("heavy").chunks
    assert listed(any_book, where={"blob": blob}) == ["heavy"]
    assert listed(any_book, where={"blob": blob + "x"}) == []


def test_forty_thousand_records_can_be_listed_in_a_filter_and_erased(any_book, tmp_path):
    lines = "".join(json.dumps({"id": n, "text": f"Row {n}", "n": n}) + "\n" for n in range(40_000))
    any_book.add(write(tmp_path, {"rows.jsonl": lines}) / "rows.jsonl", vectors=False)

    assert any_book.list(where={"document": [f"rows.jsonl/{n}" for n in range(40_000)]}, limit=1).total == 40_000
    assert found(any_book, "39999", where={"n": list(range(40_000))}) == ["rows.jsonl/39999"]
    assert any_book.remove("rows.jsonl", erase=True).removed == 40_000
    assert any_book.status().versions == 0


def test_a_bad_setting_is_refused_and_the_book_works_as_before(any_book):
    any_book.add([Document(id="a", text="Otters hold hands.")])
    before = any_book.config()

    for key, value in [("chunking.overlap", 256), ("embedder", "no such model"), ("chunking.sise", 9), ("llm", "gpt")]:
        with pytest.raises(UsageError):
            any_book.config(key, value)

    assert any_book.config() == before
    assert found(any_book, "otters", mode="vector") == ["a"]


def test_a_date_in_metadata_counts_however_it_is_spelt_unless_it_may_be_two_days(book):
    spellings = ["31/01/2024", "1/31/2024", "31.01.2024", "2024/01/31", "31 Jan 2024", "01/02/2024"]
    notes = [Document(id=str(n), text="Cargo.", metadata={"date": day}) for n, day in enumerate(spellings)]
    book.add(notes, vectors=False)

    def dated(when):
        return [one.document for one in book.list(where={"date": when}).documents]

    assert dated("2024-01-31") == dated("2024") == list("01234")


def test_not_keeps_documents_that_lack_the_key_or_a_date(cargo):
    cargo.add([Document(id="old/d", text="Cargo d.")], vectors=False)

    def passing(*typed):
        return [one.document for one in cargo.list(where=parse_filters(typed)).documents]

    assert passing("tags!=red") == ["c", "old/d"]
    assert passing("date != 2024", "tonnes!=9") == ["c", "old/d"]
    assert passing("document!^=old/", "code!=42") == ["a", "c"]
    assert passing("source!=@direct") == []


@pytest.mark.parametrize("where", [{"code": {"not": {"gte": 1}}}, {"code": {"not": {}}}, {"date": {"not": "May"}}])
def test_not_refuses_what_it_cannot_negate(book, where):
    with pytest.raises(UsageError, match="not"):
        book.list(where=where)


def test_a_record_with_an_ambiguous_date_is_warned_of(book):
    dates = {"unclear": "01/02/2024", "clear": "13/02/2024", "iso": "2024-02-01T09:00:00Z"}
    dates |= {"vague": "last Tuesday", "none": None, "worded": "1 March 2024"}

    report = book.add([Document(id=id, text="Hi.", metadata={"date": day}) for id, day in dates.items()], vectors=False)

    assert {one.document: one.code for one in report.warnings} == dict.fromkeys(("unclear", "vague"), "ambiguous_date")


def test_the_owner_is_warned_when_a_misspelt_source_leaves_nothing_out(book):
    book.add([Document(id="a", text="Hi.")], vectors=False)

    def warned(asker, name):
        return codes(asker.search("hi", mode="keyword", rerank=False, where={"source": {"not": name}}).warnings)

    assert warned(book, "@dirct") == ["unknown_key"]
    assert warned(book, "@direct") == warned(book.view([]), "@dirct") == []
