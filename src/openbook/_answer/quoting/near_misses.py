"""Tell a near miss from an answer.

"What does shipping to Japan cost?" finds "Shipping to Norway costs 9 euros", and models like it. But a name, an
identifier or a year has no synonyms, so a passage with another in its place is surely about something else. These are
the only vetoes. They spare the asker's own details: a mouse bought in Lisbon needs no Lisbon in the policy.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from functools import cache, partial

from openbook._answer.quoting.passages import NearMiss, Piece
from openbook._question.mentions import is_in, mentions_in
from openbook._question.question import Mention, Question
from openbook._question.words import DETERMINERS, PREPOSITIONS, content_words, keys_of, sought_terms, words_of
from openbook._text.slips import looks_alike
from openbook._text.terms import terms

SAME_NAME = 0.9  # Of their letters. "Moncalm" is then "Montcalm", but "Austria" is not "Australia".
SENTENCES_BACK = 600  # Characters of its paragraph in which a sentence may have been given its year.

_NAME_ENDINGS = ("n", "an", "ian", "es", "ese", "i", "ish", "ic")  # They make an adjective: "Asia" and "Asian".


class NearMisses:
    """`editions` holds the words that asked for a document's edition, which its text need not repeat."""

    def __init__(self, question: Question, pieces: Sequence[Piece], editions: Mapping[str, str]) -> None:
        self._question, self._pieces, self._editions = question, pieces, editions
        self._language = question.language
        self._mentions = cache(lambda text: mentions_in(text, question.language))
        self._is_in = cache(partial(is_in, language=question.language))
        self._asked = frozenset(terms(question.standalone, question.language))
        self._is_anywhere = cache(lambda mention: any(self._is_in(mention, piece.hit.text) for piece in pieces))

    def marked(self) -> list[Piece]:
        return [replace(piece, miss=self._miss(piece)) for piece in self._pieces]

    def in_the_documents_spelling(self) -> str:
        """The question for the models, which can't tell that 2026-03-08 is 8 March 2026."""
        text = self._question.for_reading
        for asked in self._question.mentions:
            if asked.kind in ("date", "identifier"):
                found = (one for piece in self._pieces for one in self._mentions(piece.in_context))
                same = next((one for one in found if one.kind == asked.kind and one.keys & asked.keys), asked)
                text = text.replace(asked.text, same.text)
        return text

    def _miss(self, piece: Piece) -> NearMiss | None:
        question = self._question
        if (focus := sought_terms(question.focus, self._language)) and piece.near.isdisjoint(focus):
            return NearMiss(question.focus)
        edition = self._editions.get(piece.hit.source.document, "")
        misses = (self._of_mention(one, piece) for one in question.mentions if one.text.lower() not in edition)
        return self._look_alike(piece) or next(filter(None, misses), None) or _swapped(question.asking, piece)

    def _of_mention(self, asked: Mention, piece: Piece) -> NearMiss | None:
        if asked.kind == "name":
            return self._of_name(asked, piece)
        # "Can I take leave on 8 March?" is no question about that day, unless the documents speak of it.
        if self._question.is_personal and asked.kind in ("date", "year") and not self._is_anywhere(asked):
            return None
        for text in self._outwards(piece):
            if self._is_in(asked, text):
                return None
            if rival := next((one for one in self._mentions(text) if self._are_rivals(asked, one)), None):
                return NearMiss(asked.text, rival.text)
        is_needed = asked.kind == "identifier" and not self._question.is_personal
        if is_needed and not self._is_in(asked, f"{piece.hit.text} {_labels(piece)}"):
            return NearMiss(asked.text)
        return None

    def _of_name(self, asked: Mention, piece: Piece) -> NearMiss | None:
        is_row = piece.unit.kind == "row"
        # Each row is about its own subject, so its neighbours can't vouch for it.
        present = (piece.near if is_row else piece.around).union(terms(_labels(piece), self._language))
        if _holds(piece.near, asked) or _is_spelled_out(asked.text, f"{piece.place} {piece.hit.text}"):
            return None
        rivals = (one for one in self._mentions(piece.in_context) if self._are_rivals(asked, one))
        if rival := next(rivals, None):
            return NearMiss(asked.text, rival.text)
        if _holds(present, asked) or self._question.is_personal:
            return None
        is_placed = bool(asked.after) and asked.after[-1] in PREPOSITIONS
        if is_row and (is_placed or (asked.is_sure and self._is_anywhere(asked))):
            return NearMiss(asked.text)
        # A manual names its product once, at the top.
        is_needed = asked.is_sure and self._language != "de"
        return NearMiss(asked.text) if is_needed and not _holds(piece.outline.vocabulary, asked) else None

    def _outwards(self, piece: Piece) -> Iterator[str]:
        """The piece, and then each wider text that says what it is about."""
        unit = piece.unit
        yield unit.text
        before = piece.outline.units_of(unit.block, max(unit.start - SENTENCES_BACK, 0), unit.start or None)
        yield from (other.text for other in reversed(before) if other.end <= unit.start)
        yield from (piece.lead, *reversed(piece.headings))
        yield " ".join(piece.hit.source.document.replace("/", " / ").replace("_", " ").split("-"))

    def _are_rivals(self, asked: Mention, found: Mention) -> bool:
        if asked.kind != found.kind or (found.kind != "label" and found.keys <= self._asked):
            return False
        if asked.kind == "label":
            return terms(asked.after[-1], self._language) == terms(found.after[-1], self._language)
        if asked.kind == "identifier":
            letters, digits = (
                {"".join(filter(test, one.text.casefold())) for one in (asked, found)}
                for test in (str.isalpha, str.isdigit)
            )
            return len(letters) == 1 or (len(digits) == 1 and digits != {""})
        if asked.kind == "name":
            ours, theirs = (terms(" ".join(one.after), self._language) for one in (asked, found))
            same_joint = asked.after[-1:] == found.after[-1:] and DETERMINERS.isdisjoint(asked.after[-1:])
            return same_joint and bool(ours) and ours[-1:] == theirs[-1:]
        return True

    def _look_alike(self, piece: Piece) -> NearMiss | None:
        """Nitrite is not nitrate, and Hanson is not Hansen."""
        written = {word.text for word in words_of(piece.in_context)}
        for word in content_words(self._question.asking, self._language):
            if word.key in {other.casefold() for other in written}:
                continue
            for other in sorted(one for one in written if abs(len(one) - len(word.text)) <= 2):
                is_other = other.casefold() not in self._question.standalone.casefold()
                if other[0].casefold() == word.key[0] and is_other and looks_alike(word.text, other):
                    return NearMiss(word.text, other)
        return None


def _labels(piece: Piece) -> str:
    source = piece.hit.source
    return " ".join(map(str, (source.document, *piece.headings, *source.metadata.values())))


def _holds(present: frozenset[str], name: Mention) -> bool:
    return any(key in present or any(_akin(key, term) for term in present) for key in name.keys)


def _akin(one: str, other: str) -> bool:
    short, long = sorted((one, other), key=len)
    if len(short) < 4 or short[:2] != long[:2] or len(long) - len(short) > max(map(len, _NAME_ENDINGS)):
        return False
    return long.removeprefix(short) in _NAME_ENDINGS or SequenceMatcher(a=short, b=long).ratio() >= SAME_NAME


def _is_spelled_out(acronym: str, text: str) -> bool:
    if not acronym.isupper():
        return False
    initials = "".join(key[0] for key in keys_of(text) if key not in ("of", "and", "for", "the"))
    return acronym.casefold() in initials


def _swapped(asked: str, piece: Piece) -> NearMiss | None:
    """Chinese and Japanese have no capitals. A short word that differs between the same neighbours is a name."""
    text = piece.unit.text
    for run in (word.text for word in words_of(asked) if word.text >= "\u3040"):
        for start in range(2, len(run) - 3):
            for end in range(start + 2, min(start + 5, len(run) - 1)):
                word, left, right = run[start:end], run[start - 2 : start], run[end : end + 2]
                if word[0] in text or word[-1] in text or word in piece.hit.text:
                    continue
                for after in text.split(left)[1:]:
                    if 2 <= after.find(right) <= 4 and after[: after.find(right)].isalpha():
                        return NearMiss(word, after[: after.find(right)])
    return None
