import pytest
from hypothesis import given
from hypothesis import strategies as st

from openbook._document import tables
from openbook._document.outline import Outline
from openbook._document.sections import without_table_header
from openbook._document.structure import Structure
from openbook._types import StoredDocument


def outline(text):
    fields = {"uri": None, "metadata": {}, "pages": (), "chunks": (), "versions": ()}
    return Outline(StoredDocument(document="a.md", version=1, title="Title", text=text, **fields), "en")


@pytest.mark.parametrize(
    ("line", "shown"),
    [
        ("| a | **b** |", ["a", "b"]),
        ("a | b", ["a", "b"]),
        ("| a | b", ["a", "b"]),
        (r"|| a \| b | c |", ["", "a | b", "c"]),
        (r"a | b \|", ["a", "b |"]),
        ("| a | |", ["a", ""]),
    ],
)
def test_an_empty_cell_or_an_escaped_bar_moves_no_column(line, shown):
    assert [cell.text for cell in tables.cells(line)] == shown


@pytest.mark.parametrize("edge", ["|", ""])
def test_a_cell_knows_its_column_and_its_place_in_the_text(edge):
    lines = ["City | *Cap*", "---|---", "Oslo | **180**", "Paris | 210 | extra"]
    text = "Caps:\r\n\r\n" + "\r\n".join(edge + line + edge for line in lines) + "\r\n\r\nAfter."
    document = outline(text)
    table = document.table(2)

    assert (table.columns, table.blocks, table.header.block) == (("City", "Cap"), range(1, 4), 1)
    assert [[(cell.column, cell.text, text[cell.start : cell.end]) for cell in row.cells] for row in table.rows()] == [
        [("City", "Oslo", "Oslo"), ("Cap", "180", "**180**")],
        [("City", "Paris", "Paris"), ("Cap", "210", "210"), ("", "extra", "extra")],
    ]
    assert [document.table(number) for number in range(5)] == [None, table, table, table, None]


def test_rows_after_a_blank_line_keep_their_columns_until_another_header():
    text = "| A | B |\n|---|---|\n| 1 | 2 |\n\n| 3 | 4 |\n\n| C | D |\n|---|---|\n| 5 | 6 |\n\nText.\n\n| 7 | 8 |"
    structure = Structure.of_markdown(text)

    assert [(table.columns, len(list(table.rows()))) for table in structure.tables] == [
        (("A", "B"), 2),
        (("C", "D"), 1),
        ((), 1),
    ]
    # What is embedded must not change, and such rows were never given a header there.
    assert [len(structure.path_at(text.index(figure))) for figure in "1357"] == [1, 0, 1, 0]


def test_only_the_rows_that_are_read_are_split(monkeypatch):
    split = []
    monkeypatch.setattr(tables, "plain", lambda cell: split.append(cell) or cell)
    document = outline("| Id | Sum |\n|---|---|\n" + "".join(f"| {n} | {2 * n} |\n" for n in range(20_000)))

    [unit] = document.units_of(19_001)

    assert (unit.text, document.headings(19_001)) == ("Id: 19000; Sum: 38000", ["Title"])
    assert split == ["Id", "Sum", "19000", "38000"]


@given(st.lists(st.sampled_from(["|", " ", "\\", "a", "\n", "\n\n", "---", "# ", "2.1 A", "§ 2", "\x0c", "\r"])))
def test_cells_lie_in_order_inside_their_row(pieces):
    structure = Structure.of_markdown("".join(pieces))
    for table in structure.tables:
        for row in map(table.row, table.blocks):
            offsets = [row.start, *(offset for cell in row.cells for offset in (cell.start, cell.end)), row.end]
            assert offsets == sorted(offsets)
    assert structure.clause("2.1") != range(0)


@pytest.mark.parametrize(
    ("section", "shown"),
    [
        ("Caps > Hotels > | City | Cap |", "Caps > Hotels"),
        ("Caps > | Age > 5 | Cap |", "Caps"),
        ("Caps > City | Cap", "Caps"),
        ("Help | Acme > Refunds", "Help | Acme > Refunds"),
        ("| City | Cap |", ""),
        ("", ""),
    ],
)
def test_a_section_is_shown_without_its_tables_header(section, shown):
    assert without_table_header(section) == shown


LEASE = """\
# Lease

2.1 Rent

2.2 Deposit

## Terms

2.1 The tenant pays rent:

1. By transfer.
2. In advance.

2.1.1 Late rent bears interest.

2.2 The deposit is held in trust.

3. Notice

Either side may give it.

## Section 4: Repairs

### Urgent ones

The landlord comes at once.

## Article 7

Section 1. Pets are welcome.

## Annex

§ 9 Keys are returned.

9.5 million were lost.

12.4 Nothing else is numbered near this.
"""


@pytest.mark.parametrize(
    ("number", "first", "last"),
    [
        ("2.1", "2.1 The tenant", "2.1.1 Late"),
        ("clause 2.1.1", "2.1.1 Late", "2.1.1 Late"),
        ("2.2", "2.2 The deposit", "2.2 The deposit"),
        ("3", "3. Notice", "Either side"),
        ("4", "## Section 4", "The landlord"),
        ("section 4", "## Section 4", "The landlord"),
        ("Article 7", "## Article 7", "Section 1."),
        ("1", "Section 1.", "Section 1."),
        ("§9", "§ 9 Keys", "9.5 million"),
        ("12.4", "12.4 Nothing", "12.4 Nothing"),
    ],
)
def test_a_clause_runs_through_its_own_lists_and_sub_clauses_and_no_further(number, first, last):
    document = outline(LEASE)
    held = [document.raw(document.blocks[block]) for block in document.clause(number)]
    assert (held[0][: len(first)], held[-1][: len(last)]) == (first, last)


@pytest.mark.parametrize("number", ["9.5", "2.10", "12", "rent", ""])
def test_a_number_that_opens_no_clause_finds_none(number):
    assert outline(LEASE).clause(number) is None


def test_a_plain_list_serves_as_clauses_where_there_are_no_others():
    document = outline("1. Rent is due.\n2. Notice is given:\n   1. In writing.\n3. Keys are returned.")
    assert document.clause("2") == range(1, 3)


def test_the_word_tells_an_article_from_a_section_of_the_same_number():
    document = outline("## Section 2\n\nOne.\n\n## Article 2\n\nTwo.")
    assert (document.clause("§ 2"), document.clause("Article 2")) == (range(2), range(2, 4))


def test_headings_leave_out_clause_numbers_and_closed_sections():
    document = outline(LEASE)
    assert document.headings(document.clause("2.1.1")[0]) == ["Title", "Lease", "Terms"]
