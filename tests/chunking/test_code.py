import pytest
from chunking.chunking_support import bodies, cuts

from openbook._ingest.chunking.code import GRAMMARS

STATEMENTS = "    total = total + price * count;\n\n" * 6

# For each language: what opens the file, a commented function named NAME, what closes the file, and its section.
SOURCES = {
    "python": ("import os\n", "# Größe 😀\n@cached\ndef NAME(x):\nBODY", "", "NAME"),
    "javascript": ("", "/** Größe */\nexport const NAME = (x) => {\nBODY}", "", "NAME"),
    "typescript": ("export class Cart {\n", "// Größe\nNAME(x: number): void {\nBODY}", "}", "Cart > NAME"),
    "tsx": ("", "// Größe\nexport function NAME() {\nBODY return <p>Hi</p>;\n}", "", "NAME"),
    "go": ("package cart\n", "// Größe\nfunc (c *Cart) NAME(x int) {\nBODY}", "", "NAME"),
    "java": ("public class Cart {\n", "/** Größe */\n@Override\npublic void NAME(int x) {\nBODY}", "}", "Cart > NAME"),
    "rust": ("impl Cart {\n", "/// Größe\n#[inline]\npub fn NAME(x: i32) {\nBODY}", "}", "Cart > NAME"),
    "c": ("#ifndef CART\n", "/* Größe */\nstatic char *NAME(int x) {\nBODY}", "#endif", "NAME"),
    "cpp": ("namespace shop {\n", "// Größe\ntemplate <class T>\nT Cart::NAME(T x) {\nBODY}", "}", "shop > Cart::NAME"),
    "csharp": ("namespace Shop {\nclass Cart {\n", "// Größe\nvoid NAME(int x) {\nBODY}", "}\n}", "Shop > Cart > NAME"),
    "ruby": ("class Cart\n", "# Größe\ndef NAME(x)\nBODYend", "end", "Cart > NAME"),
}


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("syntax", GRAMMARS)
def test_each_function_is_whole_with_its_comment_and_named_in_the_section(syntax, newline):
    opening, function, closing, section = SOURCES[syntax]
    names = ["alpha", "beta", "gamma", "delta"]
    functions = [function.replace("NAME", name).replace("BODY", STATEMENTS).strip() for name in names]
    text = "\n\n".join([opening, *functions, closing]).replace("\n", newline)
    found = cuts(text, size=128, syntax=syntax)
    for name, written in zip(names, functions, strict=True):
        holders = [chunk.section for chunk in found if written.replace("\n", newline) in text[chunk.start : chunk.end]]
        assert holders == [section.replace("NAME", name)]
    assert len(found) == len(functions)


def test_a_class_that_fits_is_one_chunk_and_tiny_functions_share_one():
    cart = f"class Cart:\n  def add(self):\n{STATEMENTS}  def drop(self):\n{STATEMENTS}"
    text = f"{cart}\ndef one(): return 1\n\ndef two(): return 2\n"
    assert [chunk.section for chunk in cuts(text, syntax="python")] == ["Cart", "one, two"]


def test_a_long_function_is_cut_between_lines_and_each_chunk_is_led_by_its_name():
    text = "def total(x):\n" + STATEMENTS * 20
    found = cuts(text, syntax="python")
    assert {chunk.lead for chunk in found[1:]} == {"total\n\n"}
    assert all(text[chunk.end - 1] == ";" for chunk in found)


@pytest.mark.parametrize("text", ["def broken(:\n  ]]\n" * 200, "(" * 5000, "if x:\n " * 500, "function a(){};" * 500])
@pytest.mark.parametrize("syntax", ["python", "javascript"])
def test_broken_deep_or_minified_code_loses_nothing(syntax, text):
    assert len(bodies(text, syntax=syntax)) > 1


def test_a_language_with_no_grammar_is_cut_at_blank_lines_and_has_no_headings():
    stanzas = [f"# Service {n}\nname: web{n}\nport: {8000 + n}" for n in range(60)]
    text = "\n\n".join(stanzas)
    found = cuts(text, syntax="yaml")
    assert [stanza for chunk in found for stanza in text[chunk.start : chunk.end].split("\n\n")] == stanzas
    assert {chunk.section for chunk in found} == {""}
