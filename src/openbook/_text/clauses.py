"""Numbered clauses: where a text begins one, and where a question cites one. Both give a key such as `§2.1`."""

import re

from openbook._text.markup import ESCAPE

_NUMBER = r"(?P<number>\d{1,3}(?:\.\d{1,3}){0,5})(?!\d|[.,]\d)"
_KIND = (
    r"(?:§§?|(?i:(?:sub-?)?(?:clause|section|paragraph)s?|articles?|rules?|regulation|abschnitt|ziffer|artikel"
    r"|art[ií]culo|cl[aá]usula|(?:ss?|sec|sect|cl|art|para|ziff)\b\.?))"
)
# It is matched from a line break, since a pattern that opens with a fixed character is many times quicker.
_OPENING = re.compile(rf"\n(?P<marks>[ \t>#*_|+-]{{0,12}}+)(?P<kind>{_KIND}\s?)?{_NUMBER}(?P<rest>[^\n]{{0,12}})")
_RUN_IN = re.compile(r"\. (?P<number>\d{1,2}(?:\.\d{1,2}){1,5})\.? [A-Z][a-z]")  # A PDF may lose its line breaks.
_WORDS_FOLLOW = re.compile(r"""[.):*_]*(?:\(\w+\)|[\s|*_:–—-]+[("“'‘\[]?(?P<letter>[^\W\d_])|\s*$)""")
_CITED = re.compile(
    rf"(?<![\w'’])(?P<kind>{_KIND}\s?|(?i:item|point|part|step|term|condition) (?=\d+\.\d))?(?<![\d.,$€£-]){_NUMBER}"
)
_CITING_BEFORE = re.compile(
    r"(?:^\W*|\b(?:does|under|in|is|per|about|see|explain|quote|show(?: me)?) )$", re.IGNORECASE
)
_CITING_AFTER = re.compile(r"[\s.?!]*$| (?:says?|means?|states?|requires?|covers?|about|of the)\b", re.IGNORECASE)


def clauses_begun(text: str) -> list[str]:
    """The key of each paragraph, item, heading or row that opens with a number."""
    text = "\n" + (ESCAPE.sub("", text) if "\\" in text else text)
    found = [match for match in _OPENING.finditer(text) if _begins(match)]
    return [_key(match) for match in (*found, *_RUN_IN.finditer(text))]


def clauses_cited(question: str) -> list[str]:
    """The keys of "clause 2.1", "§2.1" and "2.1(a)", and of a bare 2.1 where it can't be an amount."""
    question = ESCAPE.sub("", question)
    return [_key(match) for match in _CITED.finditer(question) if _cites(match)]


def without_citations(question: str) -> str:
    return _CITED.sub(lambda match: " " if _cites(match) else match[0], ESCAPE.sub("", question))


def _begins(match: re.Match[str]) -> bool:
    text, rest = match.string, match["rest"]
    words = _WORDS_FOLLOW.match(rest)
    if not words:
        return False
    if match["kind"]:  # "Clause 2.1 applies" only refers to it.
        return not (words["letter"] or "").islower()
    if "." not in match["number"]:
        return "#" in match["marks"] or rest.startswith((". ", ".*"))
    is_wrapped = not match["marks"].strip() and text[match.start() - 1 : match.start()].isalpha()
    return bool(words["letter"] and words["letter"].isupper()) or not is_wrapped


def _cites(match: re.Match[str]) -> bool:
    before, after = match.string[: match.start()][-20:], match.string[match.end() :]
    if match["kind"] or re.match(r" ?\([a-z]{1,4}\)", after):
        return True
    return "." in match["number"] and bool(_CITING_BEFORE.search(before) and _CITING_AFTER.match(after))


def _key(match: re.Match[str]) -> str:
    """Contracts write both 2.01 and 2.1, but 2.10 is another clause."""
    return "§" + ".".join(str(int(part)) for part in match["number"].split("."))
