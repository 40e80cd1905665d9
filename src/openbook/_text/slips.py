"""Tell a slip of the finger from another word that merely looks alike.

"Reciept" is a slip, and "nitrite" is no slip for "nitrate". A word in the word list is never a slip. But no list holds
every chemical, drug and surname, so for the rest it matters how the two differ. Swapping, doubling or dropping a letter
seldom makes another word. Changing one often does, so then the word that was meant must be common.
"""

from typing import Literal

from openbook._text.folding import without_accents
from openbook._text.terms import terms
from openbook._text.wordlist import are_variants, per_million

Edit = Literal["swap", "double", "drop", "add", "change"]

# Uses in a million words. These were set on the pairs in tests/text/test_slips.py.
FAMILIAR = 1.0  # "Canteen" is about this common.
EVERYDAY = 40.0  # "Protocol" is above it, and "ethanol" far below.

SHORTEST = 5  # Letters. Nearly every shorter word is one edit from several others.
LONG = 9  # From this length, words two edits apart still look alike.

_VOWELS = frozenset("aeiouy")
# Where chemistry, medicine and surnames make a new word by changing a letter.
_ENDINGS = (
    ("al", "ol", "yl"),
    ("ate", "ite", "ide"),
    ("at", "it", "id"),
    ("ane", "ene", "ine", "one", "yne"),
    ("ase", "ose"),
    ("son", "sen"),
    ("berg", "burg", "borg"),
)
_OPPOSITES = (("hypo", "hyper"), ("inter", "intra"), ("micro", "macro"), ("endo", "exo"), ("ab", "ad"))
_INFLECTIONS = (("man", "men"), ("sis", "ses"), ("nd", "nt"), ("ld", "lt"), ("ed", "t"), ("f", "ves"), ("um", "a"))
_DERIVATIONS = (("ist", "ism"), ("ed", "er", "y"), ("se", "sis"), ("e", "a"), ("ink", "ank", "unk"), ("efied", "ified"))
_SUFFIXES = ("s", "es", "d", "ed", "n", "t", "r", "er", "ly")


def is_slip(typed: str, meant: str, *, name: bool = False, language: str = "en") -> bool:
    """Whether `typed` is very likely a misspelling of `meant`, in any case. `name` says that `meant` is a name."""
    typed, meant = typed.casefold(), meant.casefold()
    edit = _edit(typed, meant)
    if edit is None or not (typed + meant).isalpha():
        return False
    is_coinage = _differ_in(typed, meant, _ENDINGS) or _are_opposites(typed, meant)
    if language != "en":  # There is no list to ask.
        return not is_coinage and not (name and edit == "change")
    if per_million(typed):
        return False
    if edit in ("swap", "double"):
        return True
    if name:  # Smyth and Smith, Tomson and Thomson.
        return False
    if edit == "drop":
        return typed[0] == meant[0] or per_million(meant) >= EVERYDAY
    if is_coinage or typed[0] != meant[0]:
        return per_million(meant) >= EVERYDAY
    changes_vowel = edit == "change" and all(
        _VOWELS.issuperset(p) for p in zip(typed, meant, strict=True) if p[0] != p[1]
    )
    return per_million(meant) >= FAMILIAR or not (changes_vowel or _is_sayable(typed, meant))


def looks_alike(one: str, other: str) -> bool:
    """Whether these are two words or names that are easily confused, and not two forms or spellings of one."""
    is_name = one.istitle() and other.istitle()
    one, other = without_accents(one.casefold()), without_accents(other.casefold())
    shortest = min(len(one), len(other))
    if one == other or not (one + other).isalpha() or shortest < SHORTEST - is_name:
        return False
    if _are_opposites(one, other):
        return True
    singular, other_singular = one.removesuffix("s"), other.removesuffix("s")
    is_near = _edit(one, other) or _edit(singular, other_singular) or (shortest >= LONG and _two_apart(one, other))
    if not (is_near or _differ_in(one, other, _ENDINGS) or _differ_inside(singular, other_singular)):
        return False
    if _are_forms(one, other) or are_variants(singular, other_singular):
        return False
    if is_slip(one, other, name=is_name) or is_slip(other, one, name=is_name):
        return False
    is_name = is_name or _differ_in(one, other, _ENDINGS)
    return is_name or max(per_million(one), per_million(other)) < EVERYDAY


def _edit(typed: str, meant: str) -> Edit | None:
    """The one edit that makes `typed` of `meant`."""
    if typed == meant:
        return None
    at = _shared(typed, meant)
    ours, theirs = typed[at:], meant[at:]
    if ours[1:] == theirs or ours == theirs[1:]:
        letter = max(ours, theirs, key=len)[0]
        return "double" if typed[:at].endswith(letter) else "add" if len(ours) > len(theirs) else "drop"
    if ours[1:] == theirs[1:]:
        return "change"
    return "swap" if ours[:2] == theirs[1::-1] and ours[2:] == theirs[2:] else None


def _shared(one: str, other: str) -> int:
    """How many letters they open with in common."""
    differing = (place for place, (ours, theirs) in enumerate(zip(one, other, strict=False)) if ours != theirs)
    return next(differing, min(len(one), len(other)))


def _two_apart(one: str, other: str) -> bool:
    """Two edits, after the same opening."""
    at = _shared(one, other)
    ours, theirs = one[at:], other[at:]
    return at >= 3 and any(_edit(ours[a:], theirs[b:]) for a, b in ((1, 1), (1, 0), (0, 1)))


def _differ_inside(one: str, other: str) -> bool:
    """Long words with one start and one end, as drugs and countries have: hydralazine and hydroxyzine."""
    is_framed = min(len(one), len(other)) >= LONG - 1 and _shared(one, other) >= 4 and one[-2:] == other[-2:]
    return is_framed and abs(len(one) - len(other)) <= 1 and not is_slip(one, other)


def _is_sayable(typed: str, meant: str) -> bool:
    """A stray key mostly leaves consonants together that a real word would not have."""
    return _longest_cluster(typed) <= max(2, _longest_cluster(meant))


def _longest_cluster(word: str) -> int:
    return max(map(len, "".join(" " if letter in _VOWELS else letter for letter in word).split()), default=0)


def _are_forms(one: str, other: str) -> bool:
    short, long = sorted((one, other), key=len)
    if long.startswith(short) and long[len(short) :] in _SUFFIXES:
        return True
    if _differ_in(one, other, _INFLECTIONS + _DERIVATIONS):
        return True
    return terms(one) == terms(other) and not _differ_in(one, other, _ENDINGS)


def _differ_in(one: str, other: str, groups: tuple[tuple[str, ...], ...]) -> bool:
    """Whether they are the same but for two endings of one group, with or without a plural."""

    def stems(word: str, endings: tuple[str, ...]) -> set[str]:
        forms = (word, word.removesuffix("s"))
        return {form.removesuffix(ending) for form in forms for ending in endings if form.endswith(ending)}

    return any(stems(one, endings) & stems(other, endings) for endings in groups)


def _are_opposites(one: str, other: str) -> bool:
    pairs = (pair for opposites in _OPPOSITES for pair in (opposites, opposites[::-1]))
    return any(one.startswith(ours) and other == theirs + one[len(ours) :] for ours, theirs in pairs)
