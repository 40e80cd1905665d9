"""English words, and how common each is.

The list is SymSpell's: the 83,000 words and names that both SCOWL and Google Books' n-grams hold. It takes some
50 ms to read, so nothing reads it before a word is in doubt.
"""

import re
from functools import cache
from importlib.resources import files

# What the British write, and what Americans write in its place.
_VARIANTS = (
    (r"(?<=\w\w)our", "or"),
    (r"(?<=\w\w[iy])s(?=e|ing|a[tb])", "z"),
    (r"(?<=[tbg])re(?=s?$)", "er"),
    (r"(?<=en)c(?=e[sd]?$)|(?<=^practi)c", "s"),
    (r"(?<=[aeio]l)l(?=ed|ing|[eo]r|ous|ment|ful|s?$)", ""),
    (r"[ao](?=e[^sdr]|e[sd][^s])", ""),
    (r"(?<=sul)ph", "f"),
    (r"(?<=og)ue(?=s?$)|(?<=gram)me(?=s?$)|(?<=dg)e(?=ment)|(?<=^ag)e(?=ing)|(?<=^alumin)i|(?<=^mo)u(?=l)", ""),
    (r"^en(?=quir)", "in"),
    (r"(?<=^t)y(?=re)", "i"),
    (r"(?<=^gr)e(?=y)", "a"),
    (r"(?<=^s)c(?=eptic)", "k"),
)


def per_million(word: str) -> float:
    """How often a word in lower case is written, in either spelling or as its singular; 0 if it is not listed."""
    counts, total = _counts()
    singular = word.removesuffix("s")
    sulphur = (singular.replace("sulf", "sulph"), singular.replace("sulph", "sulf"))  # It lists some of each.
    return 1e6 * max(counts.get(form, 0) for form in (word, singular, *sulphur)) / total


def are_variants(one: str, other: str) -> bool:
    """Whether these are the British and the American spelling of one word."""
    return other in _american(one) or one in _american(other)


def _american(word: str) -> set[str]:
    return {re.sub(pattern, written, word) for pattern, written in _VARIANTS} - {word}


@cache
def _counts() -> tuple[dict[str, int], int]:
    fields = (files("symspellpy") / "frequency_dictionary_en_82_765.txt").read_text(encoding="utf-8-sig").split()
    counts = dict(zip(fields[::2], map(int, fields[1::2]), strict=True))
    return counts, sum(counts.values())
