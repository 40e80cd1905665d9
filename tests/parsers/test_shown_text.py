"""What a file shows is what it reads as, in forms that only some programs write."""

import pytest

from openbook._ingest.parsers import marks, parse


def text_of(name, content):
    return parse(name, content.encode()).documents[0].text


def test_libreoffices_stand_in_for_symbol_fonts_keeps_their_signs():
    assert marks.symbols("m", "BAAAAA+OpenSymbol") == "µ"
    assert marks.symbols("\uf052", "BAAAAA+OpenSymbol") == "☑"


@pytest.mark.parametrize(
    "struck", ['<span style="text-decoration: line-through">Take 30 days.</span>', "~Take 30 days.~"]
)
def test_markdown_that_is_struck_in_other_ways_is_left_out(struck):
    kept = "It takes ~5 to ~10 days, in ~ada and ~bo/bin, for H~2~O."

    assert text_of("a.md", f"{kept}\n\n{struck}\n").strip() == kept


def test_an_icon_in_a_cell_reads_as_its_label():
    cells = '<td><svg aria-label="No"></svg><td><svg><title>Included</title></svg><td><i title="Yes"></i>'

    assert "| API | No | Included | Yes |" in text_of("a.html", f"<table><tr><th>What<th>A<th>B<th>C<tr><td>API{cells}")


def test_a_linked_picture_keeps_its_alt_text_beside_its_caption():
    assert "Narwhal" in text_of("a.html", '<figure><img src="n.png" alt="Narwhal"><figcaption>A whale</figure>')


def test_a_name_in_brackets_is_not_the_last_speakers_word():
    cues = "1\n00:00:01,000 --> 00:00:03,000\nADA: I approve.\n\n2\n00:00:03,000 --> 00:00:05,000\n[Ben] I abstain.\n"

    [line] = (line for line in text_of("a.srt", cues).splitlines() if "abstain" in line)
    assert ("Ben" in line, "ADA" in line, "approve" in line) == (True, False, False)
