import csv
import json

import pytest

from openbook import UsageError
from openbook._evaluate.golden.sets import Evidence, read_golden
from openbook._evaluate.golden.spreadsheets import as_csv

ROWS = [
    ["question", "answers", "source", "quote", "page"],
    ["Wie groß ist das Büro, ungefähr?", "80 m²", "büro.pdf", 'Es ist "groß"; 80 m²', "3"],
    ["Who is the king?", "[]", "", "", ""],
    ["Is there a gym?", "", "", "", ""],
]
MEANING = [
    (
        "Wie groß ist das Büro, ungefähr?",
        ("80 m²",),
        (Evidence(source="büro.pdf", quote='Es ist "groß"; 80 m²', page=3),),
    ),
    ("Who is the king?", (), ()),
    ("Is there a gym?", None, ()),
]


def meaning(given):
    return [(one.question, one.answers, one.evidence) for one in read_golden(given)[0]]


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "golden").write_text(text, encoding="utf-8")
        return tmp_path / "golden"

    return save


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("separator", [",", ";", "\t"])
@pytest.mark.parametrize("above", [[], [["Golden set, March"], []]])
def test_a_sheet_means_the_same_however_it_was_saved(tmp_path, encoding, separator, above):
    file = tmp_path / "golden.csv"
    with file.open("w", encoding=encoding, newline="") as opened:
        header = [f" {name.title()}" for name in ROWS[0]]
        csv.writer(opened, delimiter=separator).writerows([*above, header, *ROWS[1:], [""] * 5])

    assert meaning(file) == MEANING


def test_json_lines_a_json_list_and_records_mean_the_same(saved):
    evidence = [{"source": "büro.pdf", "quote": ROWS[1][3], "page": 3}]
    records = [
        {"question": ROWS[1][0], "answers": ["80 m²"], "evidence": evidence, "other": 1},
        {"question": ROWS[2][0], "answers": []},
        {"question": ROWS[3][0]},
    ]

    assert meaning(records) == MEANING
    assert meaning(saved("\r\n\r\n".join(map(json.dumps, records)))) == MEANING
    assert meaning(saved(json.dumps(records, indent=2))) == MEANING


@pytest.mark.parametrize("cell", ['"[""a"", ""b""]"', '"[“a”, “b”]"', "\"['a', 'b']\""])
def test_a_cell_may_hold_a_list(saved, cell):
    assert meaning(saved(f"question,answers\nWhy?,{cell}\n")) == [("Why?", ("a", "b"), ())]


@pytest.mark.parametrize("text", ["question\nWhy?", '{"question": "Why?"}'])
def test_a_markdown_fence_around_it_is_no_question(saved, text):
    assert meaning(saved(f"```text\n{text}\n```\n")) == [("Why?", None, ())]


def test_a_repeated_question_adds_evidence(saved):
    [(_, _, evidence)] = meaning(saved("question,source,grade\nWhy?,a.md,2.0\nWhy?,b.md,\n"))

    assert evidence == (Evidence(source="a.md", grade=2), Evidence(source="b.md"))


def test_a_list_of_questions_alone_keeps_its_commas(saved):
    assert meaning(saved('Question\nWhy, then?\n"How, then?"\n')) == [
        ("Why, then?", None, ()),
        ("How, then?", None, ()),
    ]


def test_a_column_that_is_not_read_is_named(saved):
    _, warnings = read_golden(saved("question,source,Expected answer\nWhy?,a.md,Because\n"))

    assert [(one.code, "Expected answer" in one.message) for one in warnings] == [("unknown_columns", True)]


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ('{"question": "a"}\n\n{"question": \n', 3),
        ('not json\n{"question": "a"}\n', 1),
        ('{"question": "a"}\n{"answers": ["b"]}\n', 2),
        ('{"question": "a"}\n[1]\n', 2),
        ('{"question": "a"}\n{"question": "b", "evidence": [{"page": 2}]}\n', 2),
        ('{"question": "a"}\n{"question": "b", "where": {"x": {"near": 1}}}\n', 2),
        ('{"question": "a"}\n{"question": "b", "answers": [{"text": "c"}]}\n', 2),
        ('{"question": "a"}\n{"question": "b", "history": "hello"}\n', 2),
        ('Title\nquestion,source,page\n"two\nlines",a.md,1\nb,a.md,first\n', 5),
        ("question,source,page\nb,a.md,1.000\n", 2),
        ("question,answers\nWhy, then?,Because\n", 2),
        ('question,answers\na,b\n"never closed,c\nd,e\n', 3),
        ("question,answers\n,an answer alone\n", 2),
        ("query,answers\na,b\n", 1),
    ],
)
def test_a_bad_line_is_named_by_its_number(saved, text, line):
    with pytest.raises(UsageError) as raised:
        read_golden(saved(text))

    assert raised.value.code == "bad_golden_set"
    assert raised.value.message.startswith(f"Line {line}: ")


def test_a_comment_above_json_lines_is_named_as_no_json_whichever_key_comes_first(saved):
    with pytest.raises(UsageError, match="Line 1: It is not JSON"):
        read_golden(saved('// March\n{"id": 1, "question": "Why?"}\n'))


def test_written_csv_runs_no_formula_and_reads_back_whole(saved):
    risky = ["=HYPERLINK(1)", "+47 555", "-5 degrees", "@sum", "[x] done"]
    records = [{"question": text, "answers": [text], "evidence": [{"source": text, "quote": text}]} for text in risky]

    text = as_csv(records)

    assert not any(cell.startswith(tuple("=+-@")) for row in csv.reader(text.splitlines()) for cell in row)
    assert meaning(saved(text)) == meaning(records)
