import pytest

from openbook._document.excerpts import plain_lines


@pytest.mark.parametrize(
    ("quote", "lines"),
    [
        ("# Shop\n\n## Fees\n\nIt is **free**\nfor [members](a.md).\n\n## Fees", ["It is free for members.", "Fees"]),
        ("## Other\n> Quoted 1\\.", ["Other", "Quoted 1."]),
        ("Steps:\n- One\n  more\n2. Two", ["Steps:", "• One more", "2. Two"]),
        ("| City | Cap |\n|---|--:|\n| Oslo | `240` |", ["City | Cap", "Oslo | 240"]),
        ("```sh\n# copy\ncp *a* <b>\n```\nDone.", ["# copy", "cp *a* <b>", "Done."]),
        ("-5 degrees\n\n---\n\n", ["-5 degrees"]),
    ],
)
def test_markdown_becomes_plain_lines(quote, lines):
    assert plain_lines(quote, "Shop > Fees") == lines
