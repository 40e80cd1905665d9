import zlib
from itertools import pairwise

import numpy as np
import pytest
from chunking.chunking_support import METHODS, bodies, cuts, encoder, prose
from hypothesis import given, settings
from hypothesis import strategies as st

from openbook._errors import UsageError
from openbook._models.embedders import load_embedder
from openbook._settings import Settings
from openbook._types import Page

pytestmark = pytest.mark.parametrize("method", METHODS)

PIECES = [
    *("\n", "\n\n", "\r\n", " ", "\t", "\u00a0", "\x00", "\u200b", "😀", "ﷺ", "é\u0301", "한국어"),
    *("\n# Title\n", "\n### Deep heading\n\n", "\nUnderlined\n---\n", "\n```\n", "\n- item", "\n1. Step"),
    *("\n\n2.1 The tenant pays.", "\n\n2.2 Repairs", "\n| a | b |\n|---|---|", "\n| one | two three |"),
    *("\ndef f(x):\n    return x\n", "\nclass A:\n  def g(self): pass\n", "\n# " + "long heading " * 40),
    *(prose("leave", 3), prose("travel", 40), "员工每年享有年假。" * 20, "x" * 150, "q7z" * 30, "word " * 90, "." * 70),
]
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=8), max_size=30).map("".join)
sizes = st.sampled_from([16, 17, 40, 128, 256, 1000]).flatmap(
    lambda size: st.tuples(st.just(size), st.sampled_from([0, size // 8, size // 2, size - 4]))
)


def arbitrary_vectors(texts):
    """The promises must hold wherever the subject seems to change, and the real model would take minutes."""
    return np.array([np.random.default_rng(zlib.crc32(text.encode())).normal(size=8) for text in texts], np.float32)


@pytest.fixture(scope="module")
def byte_pairs():
    return load_embedder(Settings().embedder).tokenizer


@settings(max_examples=120)
@given(
    text=texts,
    sizes=sizes,
    title=st.sampled_from([None, "Handbook", "A very long title " * 50]),
    syntax=st.sampled_from(["markdown", "markdown", "text", "python", "yaml"]),
    turns=st.lists(st.integers(0, 1500), max_size=3),
)
def test_chunks_cover_the_text_within_the_size_at_true_offsets(method, text, sizes, title, syntax, turns):
    edges = sorted([0, *(min(turn, len(text)) for turn in turns), len(text)])
    pages = tuple(Page(page=n, start=start, end=end) for n, (start, end) in enumerate(pairwise(edges), 1))
    cuts(text, method, *sizes, title=title, syntax=syntax, pages=pages, embed=arbitrary_vectors)


@given(text=texts, sizes=sizes)
def test_the_same_holds_for_the_default_embedders_byte_pairs(method, byte_pairs, text, sizes):
    cuts(text, method, *sizes, title="Handbook", tokenizer=byte_pairs, embed=arbitrary_vectors)


@pytest.mark.parametrize("size", [16, 64, 256])
def test_rows_stay_whole_and_know_their_header(method, size):
    header = "| Grade | City | Hotel cap |"
    rows = [f"| G{n} | Oslo. Norway | {'very ' * (n % 25)}{n} euros |" for n in range(120)]
    text = "\n".join(["# Caps\n\nBy city.\n", header, "|---|---|---|", *rows, "", prose("meals", 40)])
    found = cuts(text, method, size, size // 8, embed=arbitrary_vectors)
    lines = [line for chunk in found for line in text[chunk.start : chunk.end].splitlines() if "|" in line]
    assert set(lines) == {header, "|---|---|---|", *rows}
    inside = [chunk for chunk in found if text.startswith("| G", chunk.start) and chunk.start > text.index(header)]
    assert {(chunk.section, chunk.lead) for chunk in inside} == {(f"Caps > {header}", f"Caps > {header}\n\n")}
    assert found[-1].section == "Caps"


def test_the_lead_gives_way_to_a_row_and_a_row_only_to_the_limit(method):
    fits, too_long = (f"| a | {'word ' * words}|" for words in (encoder().tokenizer.limit - 6, 400))
    found = bodies(f"| Name | Notes |\n|---|---|\n{fits}\n{too_long}", method, title="Notes on every supplier")
    assert fits in found
    assert too_long not in found


def test_a_cut_inside_a_paragraph_overlaps_by_at_most_the_overlap(method):
    text = prose("leave", 100)
    for overlap, least in ((0, 0), (24, 10)):
        found = cuts(text, method, 100, overlap, embed=lambda texts: np.ones((len(texts), 4), np.float32))
        repeated = [encoder().tokenizer.count(text[after.start : before.end]) for before, after in pairwise(found)]
        assert least <= min(repeated) <= max(repeated) <= overlap


def test_a_line_with_no_spaces_is_cut_to_a_bounded_length(method):
    assert max(map(len, bodies("x" * 100_000, method))) < 20_000


def test_a_text_is_tokenized_little_more_than_once(method):
    class Counting:
        limit = encoder().tokenizer.limit
        characters = 0

        def count(self, text):
            return len(self.offsets(text))

        def offsets(self, text):
            self.characters += len(text)
            return encoder().tokenizer.offsets(text)

    text, tokenizer = "\n\n".join(prose("leave", 1 + n % 30) for n in range(200)), Counting()
    found = cuts(text, method, tokenizer=tokenizer, embed=arbitrary_vectors)
    by_the_check = sum(len(chunk.lead) + 2 * (chunk.end - chunk.start) for chunk in found)
    assert tokenizer.characters - by_the_check < len(text) * (2.3 if method == "fixed" else 1.5)


def test_white_space_gives_no_chunk(method):
    assert cuts("", method) == cuts(" \n\n", method) == []


def test_an_overlap_as_large_as_the_size_is_refused(method):
    with pytest.raises(UsageError, match="overlap"):
        cuts("Text.", method, 32, 32)
