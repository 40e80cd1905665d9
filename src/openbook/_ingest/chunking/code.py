"""The sections of source code: one for each function and class, found by tree-sitter.

A class too long for one chunk is opened, and each of its members is a section. Comments and decorators stay with
the definition below them. Sections begin at the start of a line.
"""

from __future__ import annotations

import importlib
import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING

from openbook._document.sections import LONGEST_HEADING, Heading, Section
from openbook._ingest.chunking.ruler import Ruler

if TYPE_CHECKING:
    from tree_sitter import Language, Node

LONGEST_SOURCE = 1_000_000  # Characters. Longer files are generated, and their trees take hundreds of megabytes.
DEEPEST = 12  # Levels of the tree searched for definitions: a method of a nested class in a namespace is at about 8.
TINY = 1 / 8  # Of the chunk size. Getters, imports and constants this short share a chunk with their like.

# The module of each grammar, and its function that gives the language.
GRAMMARS = {
    "c": ("tree_sitter_c", "language"),
    "cpp": ("tree_sitter_cpp", "language"),
    "csharp": ("tree_sitter_c_sharp", "language"),
    "go": ("tree_sitter_go", "language"),
    "java": ("tree_sitter_java", "language"),
    "javascript": ("tree_sitter_javascript", "language"),
    "python": ("tree_sitter_python", "language"),
    "ruby": ("tree_sitter_ruby", "language"),
    "rust": ("tree_sitter_rust", "language"),
    "tsx": ("tree_sitter_typescript", "language_tsx"),
    "typescript": ("tree_sitter_typescript", "language_typescript"),
}

# The grammars name their nodes alike, so these patterns serve them all.
_FUNCTION = re.compile(r"(generator_)?(function|method|constructor)_(definition|declaration|item)|(singleton_)?method")
_TYPE = re.compile(
    r"(abstract_)?(class|interface|enum|struct|union|record|trait|impl|mod|namespace|type|type_alias|macro)"
    r"_(definition|declaration|item)|class|module|internal_module"
)
_C_TYPE = re.compile(r"(class|struct|enum|union)_specifier")
_WRAPPERS = frozenset({"decorated_definition", "export_statement", "template_declaration"})
_PREAMBLE = re.compile(r".*comment|decorator|attribute_item")


def code_sections(ruler: Ruler, syntax: str, size: int) -> list[Section]:
    """Empty where there is no grammar for the language, or the file is too long to parse."""
    text = ruler.text
    if syntax not in GRAMMARS or len(text) > LONGEST_SOURCE:
        return []
    from tree_sitter import Parser

    source = _Source(ruler, size)
    tree = Parser(_language(syntax)).parse(source.encoded)
    paths = dict(source.paths(tree.root_node, (), 0))  # Where two start on one line, the later holds.
    sections = [Section(start, start, path) for start, path in sorted(({0: ()} | paths).items())]
    return list(_without_scraps(sections, ruler, size))


@cache
def _language(syntax: str) -> Language:
    from tree_sitter import Language

    module, function = GRAMMARS[syntax]
    return Language(getattr(importlib.import_module(module), function)())


class _Source:
    """Tree-sitter counts bytes and chunks count code points. They meet at the starts of lines."""

    def __init__(self, ruler: Ruler, size: int) -> None:
        self._ruler = ruler
        self._size = size
        self.encoded = ruler.text.encode(errors="replace")
        self._byte_starts = [0, *accumulate(len(line) + 1 for line in self.encoded.split(b"\n"))]
        self._starts = [0, *accumulate(len(line) + 1 for line in ruler.text.split("\n"))]

    def paths(self, parent: Node, path: tuple[Heading, ...], depth: int) -> Iterator[tuple[int, tuple[Heading, ...]]]:
        """Each place under `parent` where the path of names changes, and what it changes to."""
        preamble: int | None = None  # The first line of the comments that stand right above this node.
        previous_end = -1
        for node in parent.named_children:
            first, last = self._line(node.start_byte), self._line(max(node.end_byte - 1, node.start_byte))
            if preamble is None or first > previous_end + 1:
                preamble = first
            if _PREAMBLE.fullmatch(node.type) and first > previous_end:
                previous_end = last
                continue
            start, end = self._starts[preamble], min(self._starts[last + 1], len(self._ruler.text))
            preamble, previous_end = None, last
            definition = _definition(node)
            if definition is None:
                if last > first and depth < DEEPEST:
                    yield from self.paths(node, path, depth + 1)
                continue
            inner = (*path, Heading(self._name(definition), self._ruler.after_space(start)))
            yield start, inner
            is_long = self._ruler.tokens(start, end) > self._size
            if is_long and last > first and depth < DEEPEST and not _FUNCTION.fullmatch(definition.type):
                yield from self.paths(definition, inner, depth + 1)
            yield end, path

    def _line(self, byte: int) -> int:
        return bisect_right(self._byte_starts, byte) - 1

    def _name(self, node: Node) -> str:
        # C nests a name in declarators, Go keeps a type's in its spec, and a Rust `impl` has only its type.
        if node.type == "type_declaration" and node.named_children:
            node = node.named_children[0]
        named = node
        while inner := named.child_by_field_name("name") or named.child_by_field_name("declarator"):
            named = inner
            if named.type == "qualified_identifier":
                break
        if named is node:
            named = node.child_by_field_name("type") or node.child_by_field_name("property") or node
        written = self.encoded[named.start_byte : min(named.end_byte, named.start_byte + LONGEST_HEADING)]
        return re.split(r"[\r\n({]", written.decode(errors="ignore"))[0].strip(" &*") or node.type


def _definition(node: Node) -> Node | None:
    """The function or type that this statement defines, if it defines one."""
    if node.type in _WRAPPERS:
        return next(filter(None, map(_definition, node.named_children)), None)
    if _FUNCTION.fullmatch(node.type) or _TYPE.fullmatch(node.type):
        return node
    if _C_TYPE.fullmatch(node.type):
        return node if node.child_by_field_name("body") else None
    # JavaScript's `const name = () => {}`, and the same as a field of a class.
    holder = node.named_children[0] if node.type == "lexical_declaration" and node.named_children else node
    value = holder.child_by_field_name("value")
    return holder if value and value.type in ("arrow_function", "function_expression") else None


def _without_scraps(sections: list[Section], ruler: Ruler, size: int) -> Iterator[Section]:
    """Join closing brackets to what they close, a short opening to the definition after it, and tiny neighbours."""
    tiny = size * TINY
    held: Section | None = None  # The last section, kept back while others may join it.
    held_is_tiny = False
    for section, following in pairwise([*sections, Section(len(ruler.text), 0, ())]):
        written = ruler.text[section.start : following.start]
        if held and not re.search(r"\w", re.sub(r"\bend\b|#endif.*", "", written)):
            continue
        is_tiny = ruler.tokens(section.start, following.start) < tiny
        if held and held_is_tiny:
            fits = ruler.tokens(held.start, following.start) <= size - 2 * tiny
            opens = section.path[:-1] == held.path
            if fits and opens:
                held, held_is_tiny = held._replace(path=section.path), is_tiny
                continue
            if fits and is_tiny and (path := _together(held.path, section.path)) is not None:
                held = held._replace(path=path)
                continue
        if held:
            yield held
        held, held_is_tiny = section, is_tiny
    if held:
        yield held


def _together(first: tuple[Heading, ...], second: tuple[Heading, ...]) -> tuple[Heading, ...] | None:
    """One path for two neighbours in the same class, as "Order > total, tax"; None for any others."""
    if second == first[:-1]:
        return first
    if first == second[:-1]:
        return second
    if first and second and first[:-1] == second[:-1]:
        name = f"{first[-1].name}, {second[-1].name}"
        return (*first[:-1], first[-1]._replace(name=name)) if len(name) <= LONGEST_HEADING else None
    return None
