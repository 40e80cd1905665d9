"""How the look of text becomes text, for every format: raised, lowered, struck out, or set in a font of symbols.

A reader hands `joined` its runs, and never glues them itself. Nothing may then read as another number.

    10, raised 6          10^6         A caret after a figure: search folds ⁶ to 6, and would find 106.
    EUR 250, raised 1     EUR 250^1    A footnote's mark and a power look alike, and so are written alike.
    m, raised 2           m²           Search for m2 finds it.
    1, raised st          1st
    H, lowered 2, O       H2O
    101, lowered 2        101_2
    5, m in Symbol, g     5 µg
"""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple


class Run(NamedTuple):
    text: str
    raised: bool = False
    lowered: bool = False
    struck: bool = False  # It is left out.
    font: str = ""  # Give it only where the text holds the font's own codes, and not Unicode already.


_SUPERSCRIPTS = str.maketrans("0123456789+-\u2212\u2013", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻")
_NUMERIC = re.compile(r"[-+\u2212\u2013]?\d+(?:[,\u2013-] ?\d+)*[-+\u2212]?")
_ONE_TERM = re.compile(r"[-+\u2212\u2013]?\w+(?:[.,] ?\w+)*[-+\u2212)]?")
_ORDINAL = re.compile(r"st|nd|rd|th|e|er|re|[eè]re|[eè]me|nde?|d?e|ste|o", re.IGNORECASE)
_ENDS_IN_FIGURE = re.compile(r"\d[.,]?\Z")
_LONGEST_MARK = 20  # Characters. More is small print that sits off the line.

_UNKNOWN = "\ufffd"
_PRIVATE = 0xF000  # Windows puts the codes of a symbol font here, in Unicode's area for private use.


def _codes(*rows: tuple[int, str]) -> dict[int, str]:
    return {first + at: character for first, row in rows for at, character in enumerate(row)}


# From Adobe's encodings. The pieces that tall brackets are built of become spaces.
_SYMBOL = _codes(
    (0x20, " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾αβχδεφγηιϕκλµνοπθρστυϖωξψζ{|}∼"),
    (0xA0, "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…|—↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊⟨®©™∑"),
    (0xE6, " " * 11 + "⟩∫" + " " * 12),
)
_DINGBATS = {code: chr(0x26E0 + code) for code in range(0x21, 0x7F)}  # Unicode took this font over, in its order.
_DINGBATS |= {code: chr(0x26C0 + code) for code in range(0xA1, 0xFF)}
_DINGBATS |= _codes((0x25, "☎"), (0x2A, "☛☞"), (0x48, "★"), (0x6C, "●❍■❏❐❑❒▲▼◆❖◗"), (0xA8, "♣♦♥♠①②③④⑤⑥⑦⑧⑨⑩"))
_DINGBATS |= _codes((0xD5, "→↔↕"))
_WINGDINGS = _codes(
    (0x21, "✏✂✁👓🔔📖🕯☎✆✉✉"),
    (0x36, "⌛⌨"),
    (0x3F, "✍✍✌👌👍👎☜☞☝☟✋☺😐☹💣☠⚐⚑✈☼💧❄"),
    (0x6C, "●❍■□□❑❒⬧⧫◆❖⬥☒"),
    (0x80, "⓪①②③④⑤⑥⑦⑧⑨⑩⓿❶❷❸❹❺❻❼❽❾❿"),
    (0x9E, "·•▪○○○◉◎○▪☐▲✦★✶✴✹✵"),
    (0xD5, "⌫⌦◄➢▲▼"),
    (0xDF, "←→↑↓↖↗↙↘←→↑↓↖↗↙↘⇦⇨⇧⇩⬄⇳"),
    (0xFB, "✗✓☒☑"),
)
_WINGDINGS_2 = _codes(
    (0x2A, "☐"),
    (0x4F, "✗✓☒☑☒☒⊗⊗"),
    (0x69, "⓪①②③④⑤⑥⑦⑧⑨⑩⓿❶❷❸❹❺❻❼❽❾❿"),
    (0x95, "••●●○○○○◉◉▪■■☐☐☐☐"),
)
_WINGDINGS_3 = _codes((0x21, "←→↑↓↖↗↙↘"), (0x66, "←→↑↓↖↗↙↘"), (0x70, "▲▼△▽◀▶◁▷"), (0x7C, "◀▶▲▼"))
_WEBDINGS = _codes((0x33, "◀▶▲▼"), (0x61, "✓"), (0x63, "☐"), (0x67, "■"), (0x6E, "●"), (0x72, "✗"))
# Where the font is not known, these codes are nearly always the bullets and ticks of Wingdings, and the rest Symbol's.
_LIKELY = _SYMBOL | {code: _WINGDINGS[code] for code in b"\x6f\x76\xa7\xa8\xd8\xe0\xe8\xfb\xfc\xfd\xfe"}
_LIKELY |= {code: _WINGDINGS_2[code] for code in b"ORT"}  # Nobody takes Symbol for a letter that looks Latin.
_FONTS = {
    "opensymbol": _LIKELY,  # LibreOffice prints each of the others in this one, and keeps their codes.
    "symbol": _SYMBOL,
    "standardsym": _SYMBOL,
    "zapfdingbats": _DINGBATS,
    "dingbats": _DINGBATS,
    "monotypesorts": _DINGBATS,
    "wingdings": _WINGDINGS,
    "wingdings2": _WINGDINGS_2,
    "wingdings3": _WINGDINGS_3,
    "webdings": _WEBDINGS,
}
_FONT_NAME = re.compile(
    rf"(?:[a-z]{{6}}\+)?(?:itc)?({'|'.join(_FONTS)})(?:mt|ps|l|olsl|olsps|std|itc|regular|bold|italic)*1?"
)
_SYMBOL_FIELD = re.compile(r'\s*SYMBOL\s+(0x[\da-f]{1,4}|\d{1,4})\b(?:.*\\f\s*"([^"]*)")?', re.IGNORECASE)
_PRIVATE_CODE = re.compile("[\uf020-\uf0ff]")
_ANY_CODE = re.compile("[\x21-\xff\uf020-\uf0ff]")


def joined(runs: Iterable[Run]) -> str:
    """The text of the runs of one paragraph or cell, in order."""
    shown = [run for run in runs if run.text and not run.struck]
    if len(shown) == 1 and not (shown[0].raised or shown[0].lowered):
        return symbols(shown[0].text, shown[0].font)
    pieces = [
        (raised, lowered, "".join(symbols(run.text, run.font) for run in alike))
        for (raised, lowered), alike in groupby(shown, key=lambda run: (run.raised, run.lowered and not run.raised))
    ]
    written: list[str] = []
    for at, (raised, lowered, text) in enumerate(pieces):
        before, after = written[-1][-2:] if written else "", [later for _, _, later in pieces[at + 1 : at + 3]]
        if raised and text.isdigit() and after[:1] in (["/"], ["\u2044"]) and len(after) > 1 and pieces[at + 2][1]:
            text = f" {text}" if before[-1:].isdigit() else text  # A fraction: 3 1/2.
        elif raised or lowered:
            text = _off_the_line(before, text, raised=raised)
            if text[-1].isdigit() and after and after[0][0].isdigit():
                text += " "
        written.append(text)
    return "".join(written)


def _off_the_line(before: str, text: str, *, raised: bool) -> str:
    mark = text.rstrip()
    rest = text[len(mark) :]
    follows_figure = bool(_ENDS_IN_FIGURE.search(before))
    is_numeric = bool(_NUMERIC.fullmatch(mark.lstrip()))
    if not raised:
        return f"_{text}" if follows_figure and text[0].isalnum() else text
    if is_numeric and (not follows_figure or text[0].isspace()):
        return text.translate(_SUPERSCRIPTS)
    if not is_numeric and not mark.lstrip("-+\u2212\u2013.")[:1].isalnum():  # *, †, ® and (1) stand apart as they are.
        return text
    if not follows_figure and (not before[-1:].isalnum() or len(mark) > _LONGEST_MARK):
        return text
    if before[-1:].isdigit() and _ORDINAL.fullmatch(mark):
        return text
    return f"^{text}" if is_numeric or _ONE_TERM.fullmatch(mark) else f"^({mark}){rest}"


def is_symbol_font(font: str) -> bool:
    return _codes_of(font) is not None


def symbols(text: str, font: str = "") -> str:
    """What a text shows in a font, which may be named as a PDF does: "ABCDEF+Wingdings-Regular".

    In any other font, or none, only the codes for private use change. A sign that is not known becomes U+FFFD.
    """
    if codes := _codes_of(font) if font else None:
        return _ANY_CODE.sub(lambda found: _sign(codes, found[0]), text)
    return text if text.isascii() else _PRIVATE_CODE.sub(lambda found: _sign(_LIKELY, found[0]), text)


def private_symbols(text: str, font: str) -> str:
    """For a font that is used only for the codes for private use."""
    return _PRIVATE_CODE.sub(lambda found: symbols(found[0], font), text)


def symbol_field(instruction: str) -> str:
    """What a field of Word shows, if it is one such as: SYMBOL 109 \\f "Symbol"."""
    found = _SYMBOL_FIELD.match(instruction)
    code = int(found[1], 16 if "x" in found[1].lower() else 10) if found else 0
    return symbols(chr(code), found[2] or "") if found and code > ord(" ") else ""


def bullet(character: str, font: str) -> str:
    """What to write before an item of a list: its bullet if that is a box, a tick or a cross, and else nothing."""
    sign = symbols(character, font)
    return f"{sign} " if sign and sign in "☐☑☒✓✔✗✘" else ""


@lru_cache(maxsize=256)
def _codes_of(font: str) -> dict[int, str] | None:
    name = _FONT_NAME.fullmatch(re.sub(r"[^a-z\d+]", "", font.lower()))
    return _FONTS[name[1]] if name else None


def _sign(codes: dict[int, str], character: str) -> str:
    return " " if character in "\xa0\uf020" else codes.get(ord(character) % _PRIVATE, _UNKNOWN)


def tick(checked: bool) -> str:
    """A tick box or a radio button of a form, before its label. A box that is a character, such as ☑, stays one."""
    return "[x] " if checked else "[ ] "
