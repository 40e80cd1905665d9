"""Questions that only a query over every row can answer, asked of a real book with no LLM."""

import json
import random
from datetime import date, timedelta

import pytest
from reader.reader_books import ask, book_of, cited, codes

from openbook import Book, Document
from openbook._answer.computed import from_tables
from openbook._scope import OWNER
from openbook._trace import Trace

CITIES = ["Oslo", "Bergen", "Tromsø", "O'Fallon"]
CLAIMS = [
    {
        "Claim": f"CL-2024-{n:04}",
        "City": CITIES[n % 4],
        "Status": ["Open", "Closed", "Rejected"][n % 3],
        "Filed": date(2023, 1, 1) + timedelta(n),
        "Amount": 100 + n * 37 % 1009,
    }
    for n in range(600)
]
DESCRIPTION = "A shared whiteboard for planning, which was once approved by a regional team for a trial. " * 9


def sheet(rows):
    return "\n".join([",".join(rows[0]), *(",".join(map(str, row.values())) for row in rows)])


FILES = {
    "claims.csv": sheet(CLAIMS),
    "menu.csv": "Dish,Vegan,Price\nLentil soup,Yes,$6.50\nFish pie,No,$11.00\nBean chili,Yes,$9.25\nHam toast,No,n/a\n",
    "spend.md": "# Team spend\n\n| Team | Spend |\n|---|---|\n| Design | 400 |\n| Sales | 900 |\n| Legal | 250 |\n"
    "| Total | 1,550 |\n",
    "software.csv": f'Tool,Description,Status\nBoardly,"{DESCRIPTION}",Denied\nChatter,Group chat.,Approved\n'
    "Notely,Shared notes.,Approved\n",
    "staff.csv": "Employee,State\n" + "".join(f"Person {n},{['TX', 'AK', 'AL', 'IN'][n % 7 % 4]}\n" for n in range(28)),
    "about.md": "# About us\n\nThe company has 250 employees in eleven countries.\n",
}


@pytest.fixture(scope="module")
def sheets(tmp_path_factory):
    with book_of(FILES, tmp_path_factory.mktemp("sheets"), vectors=False) as book:
        yield book


def amounts(test):
    return [row["Amount"] for row in CLAIMS if test(row)]


def test_a_lookup_gives_the_value_first_and_cites_its_row(sheets):
    for row in random.Random(0).sample(CLAIMS, 8):
        answer = ask(sheets, f"What is the amount of claim {row['Claim']}?")

        assert answer.text.startswith(f"{row['Amount']}:")
        assert row["Claim"] in answer.citations[0].quote


def test_a_count_says_what_was_counted_and_carries_sql_that_gives_it(sheets):
    wanted = len(amounts(lambda row: (row["City"], row["Status"]) == ("Oslo", "Open")))

    answer = ask(sheets, "how many claims from oslo are still open")

    assert answer.text == f"{wanted} claims, where City is Oslo and Status is Open (of 600 rows). [1]"
    [query] = answer.queries
    assert (query.document, query.rows) == ("docs/claims.csv", wanted)
    assert sheets.query(query.sql).rows == ((wanted,),)
    assert len(sheets.query(query.behind).rows) == wanted


@pytest.mark.parametrize(
    ("question", "wanted"),
    [
        ("What is the maximum amount?", max(amounts(bool))),
        ("total amount for bergen claims", sum(amounts(lambda row: row["City"] == "Bergen"))),
        ("hwo many claims in tromso", 150),
        ("how many claims in o'fallon", 150),
        ("how many claims are not closed", 400),
        ("how many claims over 1k", len(amounts(lambda row: row["Amount"] > 1000))),
        ("how many claims between 200 and 300", len(amounts(lambda row: 200 <= row["Amount"] <= 300))),
        ("how many claims were filed in 24", 600 - 365),
        ("how many claims in q2 2023", 91),
        ("how many claims in feb 2024", 29),
        ("how many claims were filed before 10 march 2023", 68),
        ("how many different cities are there", 4),
        ("how many more claims were filed in 2023 than in 2024", 130),
        ("how many employees are in alaska", 8),
        ("how many employees are in IN", 4),
    ],
)
def test_the_exact_value_leads(sheets, question, wanted):
    assert ask(sheets, question).text.split()[0].rstrip(":").replace(",", "") == str(wanted)


def test_a_top_three_and_a_breakdown_cover_every_row(sheets):
    totals = {city: sum(amounts(lambda row, city=city: row["City"] == city)) for city in CITIES}
    ranked = [f"{city} ({total:,})" for city, total in sorted(totals.items(), key=lambda pair: -pair[1])]

    assert ask(sheets, "top 3 cities by total amount").text.startswith(", ".join(ranked[:3]) + ":")
    assert ask(sheets, "total amount by city").text.startswith(", ".join(ranked) + ":")


def test_a_negation_picks_the_rows_with_no(sheets):
    assert ask(sheets, "Which dish is not vegan?").text.startswith("Fish pie, Ham toast:")


def test_blank_cells_are_left_out_aloud(sheets):
    answer = ask(sheets, "average price of a dish")

    assert answer.text.startswith("$8.92 ")
    assert "1 cell of Price was blank or unreadable" in answer.text


def test_a_total_row_is_never_ranked_or_added_in(sheets):
    assert ask(sheets, "Which team has the highest spend?").text.startswith("Sales ")
    assert ask(sheets, "total spend of all teams").text.startswith("1,550 ")


def test_a_status_after_a_long_description_comes_first(sheets):
    assert ask(sheets, "Is Boardly approved?").text.startswith("Denied")


def test_a_list_that_is_cut_says_so(sheets):
    answer = ask(sheets, "which claims are open")

    assert " more: " in answer.text
    assert "partial_list" in codes(answer)
    assert len(sheets.query(answer.queries[0].sql).rows) == 200


@pytest.mark.parametrize(
    ("question", "named"),
    [
        ("how many claims from lisbon are open", "lisbon"),
        ("how many claims from oslo are fraudulent", "fraudulent"),
        ("how many urgent claims are there in bergen", "urgent"),
        ("how many claims came from the us", "us"),
        ("total amount of claim CL-2024-9999", "9999"),
    ],
)
def test_a_condition_that_fits_nothing_is_named_and_never_dropped(sheets, question, named):
    answer = ask(sheets, question)

    assert answer.refusal
    assert named in answer.text
    assert not answer.queries


def test_a_follow_up_keeps_the_operation_or_the_rows(sheets):
    open_in_oslo = amounts(lambda row: (row["City"], row["Status"]) == ("Oslo", "Open"))
    in_bergen = sum(amounts(lambda row: row["City"] == "Bergen"))

    assert ask(sheets, "and bergen?", "total amount for oslo").text.startswith(f"{in_bergen:,} ")
    assert ask(sheets, "how many of them are open", "how many claims in oslo").text.startswith(f"{len(open_in_oslo)} ")
    assert ask(sheets, "what about the year before", "how many claims in 2024").text.startswith("365 ")
    assert ask(sheets, "how many of them are open", "how many claims in lisbon").refusal


def test_a_stated_figure_wins_over_a_count_of_rows(sheets):
    answer = ask(sheets, "How many employees does the company have?")

    assert "250" in answer.text
    assert cited(answer) == {"about.md"}


def tickets(folder):
    rows = [
        {"id": f"t{n}", "text": f"Printer fault number {n}.", "status": "open" if n % 2 else "solved"}
        | {"allow": ["staff", "it"] if n < 34 else ["it"]}
        for n in range(90)
    ]
    (folder / "tickets.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    book = Book(folder / "book")
    book.add(folder / "tickets.jsonl", vectors=False)
    return book


def test_records_give_each_asker_their_own_count(tmp_path):
    with tickets(tmp_path) as book:
        assert book.view(["it"]).ask("How many tickets are open?").text.startswith("45 tickets")
        assert book.view(["staff"]).ask("How many tickets are open?").text.startswith("17 tickets")
        assert "34 rows" in book.view(["staff"]).ask("How many tickets are open?").text
        assert book.view(["guest"]).ask("How many tickets are open?").refusal


def test_erasing_any_counted_record_takes_the_trace_with_it(tmp_path):
    with tickets(tmp_path) as book:
        answer = book.ask("How many tickets are open?")
        book.feedback(answer.trace, "up")

        book.remove("tickets.jsonl/t89", erase=True)

        with pytest.raises(Exception, match="no trace"):
            book.feedback(answer.trace, "up")
        assert book.ask("How many tickets are open?").text.startswith("44 ")


def test_a_quote_shows_a_cell_as_the_sheet_does_and_a_sum_uses_what_it_holds(tmp_path):
    import openpyxl

    workbook = openpyxl.Workbook()
    for row in [("Project", "Cost"), ("Apollo", 1234.56), ("Borealis", 2000.25)]:
        workbook.active.append(row)
        workbook.active.cell(workbook.active.max_row, 2).number_format = "#,##0"
    workbook.save(tmp_path / "projects.xlsx")
    with Book(tmp_path / "book") as book:
        book.add(tmp_path / "projects.xlsx", vectors=False)

        assert ask(book, "what is the cost of apollo").text.startswith("1,235:")
        assert ask(book, "total cost of all projects").text.startswith("3,234.81 ")


class Saying:
    def __init__(self, text):
        self.text = text

    def stream(self, messages):
        self.prompt = messages[-1]["content"]
        yield self.text


@pytest.mark.parametrize("said", ["There are 150 claims in Oslo [1].", "There are 7 claims in Oslo [1]."])
def test_an_llm_is_given_the_result_and_cannot_change_it(tmp_path, said):
    llm = Saying(said)
    with Book(tmp_path / "book", llm=llm) as book:
        table = "\n".join(["| Claim | City |", "|---|---|", *(f"| {r['Claim']} | {r['City']} |" for r in CLAIMS)])
        book.add([Document(id="claims.md", text=table)], vectors=False)

        answer = ask(book, "how many claims in oslo")

    assert "150 claims" in llm.prompt
    assert "CL-2024" not in llm.prompt
    assert answer.text.startswith("There are 150 claims" if "150" in said else "150 claims")
    assert answer.queries[0].rows == 150


def test_the_text_of_records_and_of_long_cells_is_still_read(tmp_path):
    facts = {
        "Leave": "Everyone gets 25 days of paid leave each year.",
        "Refund policy": "The refund policy gives customers their money back within 14 days.",
        **{f"Room {n}": f"Meeting room {n} has a screen and a whiteboard." for n in range(40)},
    }
    faq = "".join(f"What does error E{n} mean?,The printer in room {n} is out of paper.\n" for n in range(40))
    faq += "How do I reset my password?,Open the portal and choose Forgot password.\n"
    with book_of({"faq.csv": f"Question,Answer\n{faq}"}, tmp_path, vectors=False) as book:
        pages = [Document(id=title, title=title, text=text, metadata={"space": "HR"}) for title, text in facts.items()]
        book.add(pages, vectors=False)

        assert ask(book, "How many days of paid leave do I get?").text.startswith(facts["Leave"])
        assert ask(book, "What is the refund policy?").text.startswith(facts["Refund policy"])
        assert "Forgot password" in ask(book, "how do i reset my password").text


@pytest.fixture(scope="module")
def untidy(tmp_path_factory):
    rows = [
        {**row, "City": row["City"].lower() if n % 10 == 0 else row["City"], "Status": ["Paid", "Open"][n % 3 > 0]}
        for n, row in enumerate(CLAIMS[:120])
    ]
    rows = [{**row, "Employee": ["Ana Ruiz", "Li Wei", "Sara Berg"][n % 7 % 3]} for n, row in enumerate(rows)]
    files = {
        "claims.csv": sheet(rows),
        "spend.csv": "Team,Budget,Spend\nDesign,2000,1235\nLegal,3000,800\nOps,900,850\n",
    }
    with book_of(files, tmp_path_factory.mktemp("untidy"), vectors=False) as book:
        yield book


@pytest.mark.parametrize(
    ("question", "opening"),
    [
        ("how many unpaid claims", "80 "),
        ("how many different cities", "4 "),
        ("Which team has the lowest spend?", "Legal"),
        ("total spend of all teams", "2,885"),
    ],
)
def test_a_word_is_not_taken_for_its_opposite_its_other_spelling_or_its_sheet(untidy, question, opening):
    assert ask(untidy, question).text.startswith(opening)


@pytest.mark.parametrize(
    "question",
    [
        "what is ana ruiz salary",
        "how many claims from trondheim",
        "how much budget does design have left",
        "average number of claims per employee",
    ],
)
def test_what_no_query_gives_is_refused_and_not_replaced_by_something_near(untidy, question):
    assert ask(untidy, question).queries == ()


def test_two_values_that_are_set_against_each_other_are_not_added_up(untidy):
    answer = ask(untidy, "total amount for oslo vs bergen")

    assert answer.refusal or "GROUP BY" in answer.queries[0].sql


@pytest.mark.parametrize("figure", ["½", "①st", "9" * 4400], ids=lambda figure: figure[:5])
def test_what_only_looks_like_a_number_is_no_bound(untidy, figure):
    for question in (f"how many claims have an amount over {figure}", f"how many claims from {figure} to 15 june"):
        assert not any(">" in one.sql or "-01'" in one.sql for one in ask(untidy, question).queries)
    assert ask(untidy, "how many claims have an amount over 1").text.startswith("120 ")


def test_a_pasted_list_of_figures_is_too_long_to_plan_though_it_has_no_spaces(untidy):
    assert ask(untidy, "how many claims have an amount of " + ";".join(map(str, range(800)))).refusal


def test_part_of_a_time_of_day_is_looked_up_without_an_error(tmp_path):
    rows = [{"Shop": f"Shop {'ABCDEFGHJKLM'[n]}", "Opens": f"{n + 6:02}:{45 if n < 9 else 15}"} for n in range(12)]
    with book_of({"shops.csv": sheet(rows)}, tmp_path, vectors=False) as book:
        assert ask(book, "how many shops with opens 45").text.startswith("9 ")


def test_a_follow_up_can_move_by_a_month(untidy):
    first = "total amount in march 2023"
    history = [{"role": "user", "content": first}, {"role": "assistant", "content": ask(untidy, first).text}]

    answer = untidy.ask("what about the month before", history=history)

    february = amounts(lambda row: (row["Filed"].year, row["Filed"].month) == (2023, 2))
    assert answer.text.startswith(f"{sum(february):,}")


def test_a_small_table_that_the_search_did_not_find_computes_nothing(book):
    sizes = "".join(f"| Tier {n} | {n * 100} |\n" for n in range(1, 8))
    pages = {
        "disks": f"| Disk | Size (GiB) |\n|---|---|\n{sizes}",
        "uploads": "| Step | Owner |\n|---|---|\n| Pack | Ann |",
    }
    book.add([Document(id=name, text=text) for name, text in pages.items()])
    wiring, asked = book._wiring, "What is the maximum size?"
    searcher, planner = wiring.searcher(wiring.settings(), OWNER), wiring.answerer(wiring.settings()).planner

    def computed(found):
        hits, trace = book.search(asked, where={"document": found}).hits, Trace(question=asked)
        return searcher.in_snapshot(lambda at: from_tables(at.understand(asked, ()), at, planner, hits, trace))

    assert "700" in computed("disks").result.text
    assert computed("uploads") is None
