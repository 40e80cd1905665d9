"""Mend a slip of the finger, and nothing else.

A wrong correction is worse than none: it answers a question about a horse from a page about a house. So a word is
replaced only if all of this holds.

- It is plain letters. Identifiers, numbers and names stay as typed.
- Nothing that the asker may see holds it, and it is no everyday word, which the embedder's vocabulary tells quickly.
- One edit turns it into a word that stands in a chunk in scope, beside another word of the question.
- It is likelier a slip for that word than a word or name of its own: see `is_slip`.
"""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import islice
from string import ascii_lowercase

from openbook._indexes.terms_index import Wanted
from openbook._protocols import Tokenizer
from openbook._search.lexicon import Lexicon
from openbook._text.slips import LONG, is_slip, looks_alike

SHORTEST, LONGEST = 5, 24  # Letters. One edit from a shorter word there is nearly always another word.
MOST_MISTAKES = 4  # Each costs some 500 look-ups. A question with more is about something else, or in another language.
SAMPLE = 10  # Chunks read to see how a term is really written.

_LETTERS = re.compile(r"[^\W\d_]+")
# Between spaces or sentence punctuation, so never a part of `retry_max`, `a/b`, `x.py` or code in backticks.
_FREE_WORD = re.compile(r"""(?<![^\s("'“‘¿¡])[^\W\d_]+(?=[.,;:!?)"'”’]*(?:\s|$))""")


def respelled(question: str, lexicon: Lexicon, tokenizer: Tokenizer) -> str:
    plain = (match[0] for match in _FREE_WORD.finditer(question) if _is_plain(match, lexicon.language))
    unknown = _unknown(plain, lexicon, tokenizer)
    options = {word: _near_words(word.lower(), lexicon) for word in unknown}
    asked = _held_terms(question, lexicon) if unknown else set()
    mended = {}
    for word, near in options.items():
        others = {term for other, words in options.items() if other != word for term in words.values()}
        company = (asked | others) - set(lexicon.terms(word))
        alone = set(lexicon.terms(question)) == set(lexicon.terms(word))
        slips = {meant: stem for meant, stem in near.items() if is_slip(word, meant, language=lexicon.language)}
        if meant := _meant(word, slips, None if alone else company, lexicon):
            mended[word] = meant.capitalize() if word.istitle() else meant
    return _FREE_WORD.sub(lambda match: mended.get(match[0], match[0]), question)


def look_alike_terms(question: str, lexicon: Lexicon, tokenizer: Tokenizer) -> list[str]:
    """The terms of words in scope that look like a word of the question which nothing in scope holds.

    They are searched for as well, so that a refusal can offer "nitrate" to one who asked about nitrite.
    """
    words = (word for word in _FREE_WORD.findall(question) if SHORTEST <= len(word) <= LONGEST and not word.isupper())
    found: set[str] = set()
    for word in _unknown(words, lexicon, tokenizer):
        near = [Wanted("text", stem) for stem in sorted(set(_near_words(word.lower(), lexicon).values()))]
        near += [Wanted("text", term, edits=2) for term in lexicon.terms(word) if len(word) >= LONG]
        beside = [Wanted("text", term) for term in sorted(_held_terms(question, lexicon))]
        written = set(_LETTERS.findall(" ".join(lexicon.passages(near, SAMPLE, helping=beside))))
        alike = (other for other in written if abs(len(other) - len(word)) <= 2 and looks_alike(word, other))
        found.update(term for other in alike for term in lexicon.terms(other))
    return sorted(found)


def _unknown(words: Iterable[str], lexicon: Lexicon, tokenizer: Tokenizer) -> list[str]:
    """Those that are neither everyday words nor in scope. None, if they are too many."""
    rare = (word for word in dict.fromkeys(words) if tokenizer.count(f" {word.lower()}") > 1)
    unknown = list(islice((word for word in rare if _is_unknown(word, lexicon)), MOST_MISTAKES + 1))
    return unknown if len(unknown) <= MOST_MISTAKES else []


def _held_terms(question: str, lexicon: Lexicon) -> set[str]:
    return {term for term in lexicon.terms(question) if lexicon.may_hold(term)}


def _is_plain(match: re.Match[str], language: str) -> bool:
    """A capital marks a name, except at the start, and in German, where every noun has one."""
    word = match[0]
    may_have_capital = match.start() == 0 or language == "de"
    return SHORTEST <= len(word) <= LONGEST and (word.islower() or (word.istitle() and may_have_capital))


def _is_unknown(word: str, lexicon: Lexicon) -> bool:
    # Nothing is hidden from the owner, so any chunk shows that it is a word, and no search is needed.
    holds = lexicon.may_hold if lexicon.visible.scope.names is None else lexicon.holds
    terms = lexicon.terms(word)
    return bool(terms) and not any(map(holds, terms))


def _near_words(word: str, lexicon: Lexicon) -> dict[str, str]:
    """The spellings one edit away whose stem the index may hold, each with that stem."""
    stems = ((edit, lexicon.terms(edit)) for edit in sorted(set(_edits(word))))
    return {edit: terms[0] for edit, terms in stems if terms and lexicon.may_hold(terms[0])}


def _edits(word: str) -> Iterable[str]:
    """A letter dropped, swapped with the next, changed or added. People seldom get the first letter wrong."""
    alphabet = _alphabet(word)
    for place in range(1, len(word) + 1):
        head, tail = word[:place], word[place:]
        yield head + tail[1:]
        yield head + tail[1:2] + tail[:1] + tail[2:]
        for letter in alphabet:
            yield head + letter + tail[1:]
            yield head + letter + tail


def _alphabet(word: str) -> set[str]:
    """The small letters of the word's own script, which Unicode keeps together."""
    if word[0] < "\u0250":
        return {*ascii_lowercase, *word}
    return {letter for letter in map(chr, range(ord(word[0]) - 32, ord(word[0]) + 33)) if letter.islower()}


def _meant(typed: str, near: dict[str, str], company: set[str] | None, lexicon: Lexicon) -> str | None:
    """The spelling that most chunks use beside a term of `company`. A question of one word has none to ask for."""
    votes: Counter[str] = Counter()
    passages = []
    for stem in sorted(set(near.values())):
        beside = [Wanted("text", term) for term in sorted((company or set()) - {stem})]
        for passage in lexicon.passages([Wanted("text", stem)], SAMPLE, helping=beside):
            passages.append(passage)
            if company is None or (company - {stem}).intersection(lexicon.terms(passage)):
                votes.update(word for word in set(_LETTERS.findall(passage.lower())) if near.get(word) == stem)
    text, language = "\n".join(passages), lexicon.language
    likely = (word for word in votes if is_slip(typed, word, name=_is_name(word, text, language), language=language))
    return min(likely, key=lambda word: (-votes[word], word), default=None)


def _is_name(word: str, text: str, language: str) -> bool:
    """Whether the text always gives it a capital, and does so inside a sentence."""
    if language == "de" or re.search(rf"\b{word}\b", text):
        return False
    lines = (line for line in text.splitlines() if not line.startswith("#") and " > " not in line)
    return any(
        re.search(rf"(?:[^\W\d_]|\b[DM]rs?\.)(?<![Tt]he) {word.capitalize()}\b(?! [A-Z]).*[.|]", line) for line in lines
    )
