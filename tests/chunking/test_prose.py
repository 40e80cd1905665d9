from itertools import pairwise

import pytest
from chunking.chunking_support import bodies, cuts, encoder, prose

from openbook._types import Page


def sections(text, **options):
    return [chunk.section for chunk in cuts(text, **options)]


def test_sections_are_the_plain_headings_above():
    text = (
        'Handbook\n========\n\nWelcome.\n\n## Paid **leave**<a name="leave"></a>\n\nThirty days.\n\n'
        "```sh\n# not a heading\n\n## nor this\n```\n\n### Carry\\-over ##\n\nFive days.\n\nTravel\n------\n\nBy train."
    )
    assert sections(text) == [
        "Handbook",
        "Handbook > Paid leave",
        "Handbook > Paid leave > Carry-over",
        "Handbook > Travel",
    ]


def test_a_heading_is_never_a_chunk_alone():
    text = f"# Handbook\n\n## Empty\n\n## Leave\n\n{prose('leave', 28)}\n\n## Nothing follows"
    found = cuts(text)
    assert {chunk.section for chunk in found} == {"Handbook > Leave"}
    assert all("Rule" in text[chunk.start : chunk.end] for chunk in found)


def test_the_lead_holds_what_the_chunk_does_not():
    text = f"# Handbook\n\nWelcome.\n\n## Leave\n\n{prose('leave', 40)}"
    assert [chunk.lead for chunk in cuts(text, title="Handbook")] == ["", "Handbook\n\n", "Handbook > Leave\n\n"]
    assert cuts(text, title="Acme")[-1].lead == "Acme > Handbook > Leave\n\n"


def test_long_headings_are_shortened_and_the_lead_keeps_both_ends():
    text = "".join(f"{'#' * level} Level{level} {'wordy ' * 300}\n\nText.\n\n" for level in range(1, 7))
    last = cuts(text + prose("leave", 60), title="Acme")[-1]
    assert len(last.section) < 750
    assert last.lead.startswith("Acme > Level6")
    assert encoder().tokenizer.count(last.lead) <= 64


@pytest.mark.parametrize("method", ["structural", "recursive"])
def test_paragraphs_that_fit_are_packed_whole_with_no_overlap(method):
    paragraphs = [prose(f"topic {n}", 2 + n % 7) for n in range(30)]
    found = bodies("\n\n".join(paragraphs), method)
    assert [paragraph for body in found for paragraph in body.split("\n\n")] == paragraphs
    assert len(found) < 10


@pytest.mark.parametrize("method", ["structural", "recursive"])
def test_a_long_paragraph_is_cut_between_sentences_and_leaves_no_scrap(method):
    for count in range(27, 36):
        found = bodies(prose("leave", count), method, overlap=0)
        assert all(body.startswith("Rule") and body.endswith("staff.") and body.count("Rule") > 4 for body in found)


def test_chinese_is_cut_between_sentences():
    found = bodies("员工每年享有十五天的带薪年假。" * 80)

    assert len(found) > 1
    assert all(body.startswith("员工") and body.endswith("。") for body in found)


@pytest.mark.parametrize("gap", ["\n", "\n\n"])
def test_a_list_stays_with_its_lead_in(gap):
    steps = gap.join(f"{n}. Do step {n} with care.\n   Then check it." for n in range(1, 11))
    procedure = f"To rotate the certificate:\n\n{steps}"
    for before in range(5, 28, 4):
        assert any(procedure in body for body in bodies(f"{prose('keys', before)}\n\n{procedure}\n\nThat is all."))


def test_a_list_too_long_for_a_chunk_is_cut_between_items():
    items = [f"- Item {n} has two sentences. This is the second." for n in range(80)]
    assert [line for body in bodies("\n".join(items)) for line in body.splitlines()] == items


@pytest.mark.parametrize("gap", ["\n", "\n\n"])
def test_clause_numbers_are_in_the_section(gap):
    clauses = ["1. Term", "1.1 The lease runs for five years.", "1.2 It renews yearly.", "2. Rent"]
    clauses += ["**2.1** Rent is due monthly.", "(a) by transfer;", "2.1.1 Late rent bears interest."]
    text = gap.join(["# Lease", *clauses, "3. Notices must be given in writing."])
    assert sections(text) == [
        "Lease > 1. Term > 1.1",
        "Lease > 1. Term > 1.2",
        "Lease > 2. Rent > 2.1",
        "Lease > 2. Rent > 2.1 > 2.1.1",
        "Lease > 3",
    ]


def test_figures_and_numbered_steps_are_not_clauses():
    assert sections("3.5 Million were sold.\n\n7.2 Million were made.\n\n1. Open it.\n\n2. Close it.") == [""]


@pytest.mark.parametrize("method", ["structural", "recursive", "semantic"])
def test_no_chunk_crosses_a_page(method):
    pages = ["# Report\n\nFirst page.\n\n## Stray heading\n\n", "Second page.\n\n", "", "Fourth page."]
    starts = [len("".join(pages[:n])) for n in range(5)]
    spans = tuple(Page(page=n, start=start, end=end) for n, (start, end) in enumerate(pairwise(starts), 1))
    assert bodies("".join(pages), method, pages=spans) == [page.strip() for page in pages if page]


@pytest.mark.parametrize("method", ["structural", "semantic"])
def test_an_edit_leaves_the_other_sections_as_they_were(method):
    def embedded(edit):
        lengths = [1, 2 + edit, 1, 35, 3]
        text = "# Handbook\n\n" + "\n\n".join(f"## Part {n}\n\n{prose(n, count)}" for n, count in enumerate(lengths))
        found = cuts(text, method)
        return [chunk.lead + text[chunk.start : chunk.end] for chunk in found if "Part 1" not in chunk.section]

    assert embedded(0) == embedded(1) == embedded(40)


def test_fixed_chunks_are_full_whatever_the_structure():
    text = "\n\n".join(f"## Part {n}\n\n{prose('leave', 2)}" for n in range(40))
    sizes = [encoder().tokenizer.count(body) for body in bodies(text, "fixed", 100, 10)[:-1]]
    assert 97 <= min(sizes) <= max(sizes) <= 100


def test_semantic_chunks_end_where_the_subject_changes():
    subjects = [
        "Knead the dough for ten minutes. Let the dough rise in a warm bowl. Shape the bread into a loaf. "
        "Bake the loaf in a hot oven. Cool the bread before slicing.",
        "The database keeps an index on each table. A query uses the index to find rows. Slow queries are logged. "
        "Back up the database every night. Restore a table from the backup.",
        "The striker scored in the first half. The goalkeeper saved a penalty. Fans cheered the football team. "
        "The referee ended the match. The club won the league.",
    ]
    assert bodies(" ".join(subjects), "semantic") == subjects
    assert len(bodies(" ".join(subjects), "structural")) == 1


def test_empty_header_cells_stay_in_the_section_and_cost_the_lead_nothing():
    last = cuts("|  | | 2023 | | 2024 |\n|-|-|-|-|-|\n" + "| Sales | $ | 1 | $ | 2 |\n" * 60)[-1]
    assert (last.section, last.lead) == ("| | | 2023 | | 2024 |", "| 2023 | 2024 |\n\n")
