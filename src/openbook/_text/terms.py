"""Turn text into the terms that keyword search matches. Chunks and questions both come through here.

- A word is folded and stemmed, and dropped if it is a stop word.
- An identifier gives itself and then its parts: `KX-4410` gives `kx-4410 kx4410 kx 4410`. The parts find it however
  it is typed, and the whole, being rare, lifts it above `KX-4401` and `KY-4410`.
- A script written without spaces gives overlapping pairs of characters, which find a word mid-sentence with no
  dictionary.

Most words have been seen before, so the terms of each are remembered, and a text costs a split and some look-ups.
"""

import re
import threading
import unicodedata
import zlib
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import chain, pairwise

import Stemmer

from openbook import _forking
from openbook._text.folding import normalized, without_accents
from openbook._text.markup import ESCAPE, visible
from openbook._text.stopwords import STOP_WORDS

TERMS_VERSION = 2  # Raise it when any text would give other terms or keys: keyword indexes then rebuild.

LONGEST_TERM = 64  # Characters: a SHA-256 in hex. A longer term keeps its start and gains a checksum.
REMEMBERED_WORDS = 100_000  # For each language; about 20 MB.
_REMEMBERED_PARTS = 4096  # Of identifiers. The ids of one source share most of theirs.

_AROUND_WORDS = '.,;:!?()[]"*`\\'
_NOT_STOP_WORDS = frozenset({"A", "IT", "WHO", "CAN"})  # In capitals these are a grade and three names.

_IDEOGRAPHS = "\u3005\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af\uac00-\ud7a3"  # And Hangul.
_KANA = "\u3041-\u30ff\u31f0-\u31ff"
_SOUTHEAST_ASIAN = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"  # Thai, Lao, Burmese and Khmer.
# Once text is normalized, whatever is not ASCII is part of a word. Python's \w would break words at combining marks.
_LETTER = r"[^\x00-/:-@\[-`{-\x7f]"
_COMPOUND = re.compile(rf"\b[CFcf]#|\b[Cc]\+\+|{_LETTER}++(?:(?:[-.@&]|::?|/++|_++){_LETTER}++)*+")
_CLITIC = re.compile(r"(?<=\w)'(?:s|t|d|m|ll|re|ve)\b", re.IGNORECASE)
_THOUSANDS = re.compile(r"(?<![\d,.])\d{1,3}(?:,\d{3})++(?!,?\d)")
# From the loosest joint to the tightest, so that `conf/app.retry_max_ms` gives `retry_max_ms` on its way down.
_JOINTS = tuple(map(re.compile, (r"[/:@]+", r"(?<!\d)\.|\.(?!\d)", r"_+", r"[-&]")))
_HUMPS = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z](?!s\b)[a-z])|(?<=\d)(?=[^\d.])|(?<=[^\d.])(?=\d)")
_ACRONYM_PLURAL = re.compile(r"[A-Z]{2,}s")
_SQUASHABLE = re.compile(r"[-._&]")
_UNSQUASHABLE = re.compile(r"[/:@]|\d[-._&]+\d")  # Or v3.11.2 would equal v3.1.12.


def terms(text: str, language: str = "en") -> list[str]:
    """The terms of a text in order, with repeats. None is empty or holds white space."""
    return list(chain.from_iterable(map(_vocabulary(language).__getitem__, visible(text).split())))


def id_terms(document: str, language: str) -> list[str]:
    """The same for an id, which comes once, and would only crowd the words out of memory."""
    return list(chain.from_iterable(map(_vocabulary(language).terms_of, visible(document).split())))


class _Vocabulary(dict[str, tuple[str, ...]]):
    """The terms of whatever stands between two spaces, worked out when it is first seen."""

    def __init__(self, language: str) -> None:
        self._stop_words = STOP_WORDS.get(language, frozenset())
        self._lock = threading.Lock()  # A Snowball stemmer keeps its working word in itself.
        self._part = lru_cache(_REMEMBERED_PARTS)(lambda part: tuple(self._compound(part)))
        try:
            self._stemmer = Stemmer.Stemmer(language, 0)
        except KeyError:
            self._stemmer = None

    def __missing__(self, written: str) -> tuple[str, ...]:
        found = self.terms_of(written)
        if len(written) <= LONGEST_TERM:
            if len(self) >= REMEMBERED_WORDS:
                self.clear()
            self[written] = found
        return found

    def terms_of(self, written: str) -> tuple[str, ...]:
        word = written.strip(_AROUND_WORDS)
        if word.isascii() and word.isalpha() and word[1:].islower() and len(word) <= LONGEST_TERM:
            return self._word(word)  # Most new words are this plain, and need none of the patterns.
        return tuple([term if len(term) <= LONGEST_TERM else _capped(term) for term in self._read(written) if term])

    def _read(self, written: str) -> Iterator[str]:
        text = written if written.isascii() and "\\" not in written else normalized(ESCAPE.sub("", written))
        if "'" in text:
            text = _CLITIC.sub("", text)
        if "," in text:
            text = _THOUSANDS.sub(lambda number: number[0].replace(",", ""), text)
        # Splitting on a group puts the unspaced runs at the odd places.
        for place, run in enumerate([text] if text.isascii() else _unspaced().split(text)):
            if place % 2:
                yield from _character_pairs(run)
            else:
                for compound in _COMPOUND.findall(run):
                    yield from self._compound(compound)

    def _compound(self, compound: str) -> Iterator[str]:
        if compound.isdigit():
            yield compound
        elif compound.isalpha() and (compound.islower() or compound.istitle()):
            yield from self._word(compound)
        elif _ACRONYM_PLURAL.fullmatch(compound):  # Stemmers leave "VPCs" and "IDs" as they are.
            yield from self._word(compound[:-1])
        elif parts := _parts(compound):
            yield from self._wholes(compound, parts)
            for part in parts:
                yield from self._part(part) if len(part) <= LONGEST_TERM else self._compound(part)
        elif compound.count(".") > 1:  # A version, an address or a date. "3.11" should find 3.11.2.
            numbers = compound.split(".")
            yield from (compound, ".".join(numbers[:2]), *numbers)
        else:
            yield from self._word(compound)

    def _wholes(self, compound: str, parts: list[str]) -> Iterator[str]:
        """The identifier as written, and as one word: so "e-mail" meets "email", and `max_size` meets `maxSize`."""
        exact = without_accents(compound.casefold())
        if _UNSQUASHABLE.search(exact):
            yield exact
            return
        squashed = self._word(_SQUASHABLE.sub("", exact))
        is_hyphenated_word = len(parts) == 2 and compound.replace("-", "", 1).isalpha() and "-" in compound
        if exact not in squashed and not is_hyphenated_word:
            yield exact
        yield from squashed

    def _word(self, word: str) -> tuple[str, ...]:
        lower = word.casefold()
        if lower in self._stop_words and word not in _NOT_STOP_WORDS:
            return ()
        bare = without_accents(lower)
        if self._stemmer is None or len(bare) > LONGEST_TERM or (bare.isascii() and not bare.isalpha()):
            return (bare,)
        with self._lock:
            stem = self._stemmer.stemWord(bare)
            # The bare stem meets a word typed without accents, but stemmers know some endings only by their accents.
            accented_stem = stem if bare == lower else without_accents(self._stemmer.stemWord(lower))
        return (stem,) if accented_stem == stem else (stem, accented_stem)


@cache
def _vocabulary(language: str) -> _Vocabulary:
    return _Vocabulary(language)


_forking.in_child(_vocabulary, lambda made: made.cache_clear())  # Another thread may have held its lock.


@cache
def _unspaced() -> re.Pattern[str]:
    # Ranges this wide take milliseconds to compile, which an English question need not pay.
    return re.compile(f"([{_IDEOGRAPHS}{_KANA}]+|[{_SOUTHEAST_ASIAN}]+)")


def _parts(compound: str) -> list[str]:
    """The pieces on either side of its loosest joints; none if it has no joint."""
    for joint in (*_JOINTS, _HUMPS):
        if len(parts := joint.split(compound)) > 1:
            return parts
    return []


def _character_pairs(run: str) -> Iterator[str]:
    """Each pair of neighbours. An ideograph or a Hangul syllable can be a word alone, so it is a term as well."""
    characters = list(run) if run[0] >= "\u3000" else _with_their_marks(run)
    if len(characters) == 1:
        yield run
        return
    for character, following in pairwise([*characters, ""]):
        if character >= "\u3400":
            yield character
        if following:
            yield character + following


def _with_their_marks(run: str) -> list[str]:
    starts = [place for place, character in enumerate(run) if not place or unicodedata.category(character)[0] != "M"]
    return [run[start:end] for start, end in pairwise([*starts, len(run)])]


def _capped(term: str) -> str:
    return f"{term[: LONGEST_TERM - 9]}~{zlib.crc32(term.encode()):08x}"
