"""Tables in a PDF, ruled or not, and over several pages."""

import io

import pytest
from parsers.parser_files import draw, lines, page_texts, pdf, read
from reportlab.platypus import SimpleDocTemplate, Table

GRID = [("GRID", (0, 0), (-1, -1), 0.5, "black")]
LEVELS = [("LINEBELOW", (0, 0), (-1, -1), 0.5, "black")]


def typeset(rows, style, **options):
    stream = io.BytesIO()
    SimpleDocTemplate(stream).build([Table(rows, style=style, **options)])
    return read("a.pdf", stream.getvalue())


def rows_of(text):
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in text.splitlines() if "---" not in line]


@pytest.mark.parametrize("ruling", [GRID, LEVELS])
@pytest.mark.parametrize("place", ["TOP", "MIDDLE", "BOTTOM"])
def test_a_cell_that_is_merged_over_three_rows_is_in_each(ruling, place):
    rows = [["Team", "Role", "Days"], ["Sales", "Lead", "30"], ["", "Clerk", "25"], ["", "Intern", "10"]]
    rows.append(["Legal", "Counsel", "28"])

    text = typeset(rows, [*ruling, ("SPAN", (0, 1), (0, 3)), ("VALIGN", (0, 0), (-1, -1), place)], colWidths=90).text

    assert rows_of(text) == [[team or "Sales", *rest] for team, *rest in rows]


def test_an_empty_cell_is_not_taken_for_a_merged_one():
    rows = [["Team", "Role", "Days"], ["Sales", "Lead", "30"], ["", "Clerk", ""], ["Legal", "Counsel", "28"]]

    assert rows_of(typeset(rows, GRID).text) == rows


def test_each_column_has_all_the_headings_over_it():
    rows = [["Region", "2023", "", "2024", ""], ["", "Units", "Price", "Units", "Price"], ["North", 1, 2, 3, 4]]
    spans = [("SPAN", (0, 0), (0, 1)), ("SPAN", (1, 0), (2, 0)), ("SPAN", (3, 0), (4, 0))]

    assert rows_of(typeset(rows, GRID + spans).text)[0] == [
        "Region",
        "2023 Units",
        "2023 Price",
        "2024 Units",
        "2024 Price",
    ]


def test_centred_headings_go_with_their_columns_without_any_ruling():
    names = ["Low", "Mid", "Top"]
    rows = [["", "Staff", "", "", "Guests", "", ""], ["Room", *names * 2], ["Single", *range(11, 17)]]
    style = [("SPAN", (1, 0), (3, 0)), ("SPAN", (4, 0), (6, 0)), ("ALIGN", (1, 0), (-1, -1), "CENTER")]

    header = rows_of(typeset(rows, style, colWidths=60).text)[0]

    assert header == ["Room", *(f"{group} {name}" for group in ("Staff", "Guests") for name in names)]


@pytest.mark.parametrize("ruling", [GRID, LEVELS])
def test_the_lines_of_a_ruled_cell_are_one_cell(ruling):
    rows = [["Risk", "Remedy"], *([f"Fire in\nHall {name}", "Call\nThe Warden\nAt once"] for name in "ABC")]

    assert rows_of(typeset(rows, ruling).text) == [[" ".join(cell.split()) for cell in row] for row in rows]


def test_rows_stay_apart_where_only_the_columns_are_ruled():
    rows = [["Item", "Shelf", "Count"], *([f"Nut {name}", f"Bay {name}", f"{ord(name)}"] for name in "ABCDEF")]
    style = [("BOX", (0, 0), (-1, -1), 1, "black"), ("LINEAFTER", (0, 0), (-1, -1), 1, "black")]

    assert rows_of(typeset(rows, [*style, ("LINEBELOW", (0, 0), (-1, 0), 1, "black")], colWidths=90).text) == rows


@pytest.mark.parametrize("ruling", [GRID, []])
@pytest.mark.parametrize("empty", [0, 1, 2, 3])
@pytest.mark.parametrize("overleaf", [1, 5])
def test_a_table_goes_on_overleaf_where_one_column_is_empty(ruling, empty, overleaf):
    header = ["Item", "Note", "Debit", "Credit"]
    rows = [header, *([f"Nut {n}", "checked", f"{n}.50", f"{n}.75"] for n in range(37 + overleaf))]
    for row in rows[38:]:
        row[empty] = ""

    _, second = page_texts(typeset(rows, ruling, colWidths=90))

    assert rows_of(second) == [header, *rows[38:]]


def test_a_frame_round_two_columns_of_prose_is_no_table():
    def page(canvas):
        canvas.grid([60, 300, 540], [100, 700])
        for x in (72, 310):
            draw(canvas, lines([f"and so the line {n} of this column goes on at {x}" for n in range(40)], x=x, y=680))

    text = read("a.pdf", pdf(page)).text
    assert ("|" in text, text.count("of this column")) == (False, 80)


def test_a_ruled_box_at_the_head_of_each_page_is_read_once():
    def page(number):
        def drawn(canvas):
            canvas.grid([60, 300, 540], [720, 740, 760])
            draw(canvas, [(72, 745, "Quality manual"), (310, 745, "Issue B"), (72, 725, "Acme")])
            draw(canvas, [(310, 725, f"Page {number} of 3"), (72, 600, f"Step {'ABC'[number - 1]} is next.")])

        return drawn

    assert page_texts(read("a.pdf", pdf(*map(page, (1, 2, 3)))))[1:] == ["Step B is next.", "Step C is next."]
