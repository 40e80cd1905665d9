"""The names that a document goes by besides its title: its aliases, tags and keywords."""

import re

from openbook._types import Metadata

MOST_NAMES = 50  # Each is searched with every chunk of its document, so a longer list would drown the text.
LONGEST_NAME = 100  # Characters.

_KEYS = ("aliases", "alias", "tags", "tag", "keywords", "keyword")
_BETWEEN = re.compile(r"[,;，、\n]|\s(?=#)")


def other_names(metadata: Metadata) -> list[str]:
    """Each once, aliases first. A field holds a list, or one text with commas; its key may be in any case."""
    fields = sorted((_KEYS.index(key.lower()), key) for key in metadata if key.lower() in _KEYS)
    written = (name for _, key in fields for name in _listed(metadata[key]))
    names = (" ".join(name.strip().lstrip("#").strip("[]").split()) for name in written)
    return list(dict.fromkeys(name for name in names if 0 < len(name) <= LONGEST_NAME))[:MOST_NAMES]


def _listed(field: object) -> list[str]:
    if isinstance(field, str):
        return _BETWEEN.split(field)
    if isinstance(field, list | tuple):  # An item keeps its commas: "Lund, Maria".
        return [name for item in field for name in ([item] if isinstance(item, str) else _listed(item))]
    return [str(field)] if isinstance(field, int | float) and not isinstance(field, bool) else []
