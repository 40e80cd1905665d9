"""A stretch of stored Markdown as lines of plain text, for places that can't set Markdown or must not."""

import re

from openbook._text.markup import cells, heading_words, plain

_FENCE = re.compile(r"`{3,}|~{3,}")
_HEADING = re.compile(r"#{1,6} ")
_RULE = re.compile(r"[-=*_:| ]+")  # Under a table's header or a heading, or across the page.
_BULLET = re.compile(r"^[-*+] +")
_ITEM = re.compile(r"[-*+•] |\d{1,3}\\?[.)] ")


def plain_lines(quote: str, section: str) -> list[str]:
    """A line for each paragraph, item, row and line of code. Opening headings that `section` gives are left out."""
    lines: list[str] = []
    in_code = in_paragraph = False
    for line in (line.strip() for line in quote.splitlines()):
        continues, in_paragraph = in_paragraph, False
        if _FENCE.match(line):
            in_code = not in_code
        elif in_code:
            lines.append(line)
        elif not (line := line.lstrip("> ")) or _RULE.fullmatch(line):
            continue
        elif _HEADING.match(line):
            words = plain(heading_words(line))
            lines += [words] if lines or words not in section.split(" > ") else []
        elif line.startswith("|"):
            lines.append(" | ".join(map(plain, cells(line))))
        else:
            in_paragraph = True
            if continues and not _ITEM.match(line):
                lines[-1] += f" {plain(line)}"
            else:
                lines.append(plain(_BULLET.sub("• ", line)))
    return [line for line in lines if line]
