"""Spell out an acronym that the book defines, so that "DPA" also finds pages that never abbreviate it.

A definition is a run of words beside the acronym whose initials are its letters, as in "Data Processing Agreement
(DPA)", "DPA: data processing agreement" or a glossary's row. An everyday abbreviation that the book never uses gets its
usual meaning.
"""

import re
from collections import Counter
from collections.abc import Sequence

from openbook._indexes.terms_index import Wanted
from openbook._search.lexicon import Lexicon
from openbook._text.abbreviations import ABBREVIATIONS

# An acronym in this many chunks is how the book itself speaks, and finds its pages with no help.
COMMON = 20
MOST_ACRONYMS = 4  # Each costs a search.
REACH = 120  # Characters on either side in which to look for the long form.

# Two letters fit too many phrases: in a question about disks, "TB" is not the Tax Branch.
# One in brackets has just been defined by the asker.
_ACRONYM = re.compile(r"(?<![\w./(-])([A-Z]{3,8})s?(?![\w/-]|\.\w)")
_FREE_WORD = re.compile(r"(?<![\w./(-])\w{2,5}(?![\w/-]|\.\w| \()")
_WORD = re.compile(r"[^\W_]+(?:['’]s)?")
_OPENS = re.compile(r"""[\s*_"“”]*[(|,][\s*_"“]*(?:(?:the|an?|or)\s[\s*_"“]*)?$""")
_INTRODUCES = re.compile(r"""[*_"”]*\s*(?:[(:=|–—-]|stands for|is short for|means)[\s*_"“]*(?:(?:the|an?)\s)?""")
_FILLER_LETTERS = 3  # A small word such as "of", "and" or "für" may give no initial.


def spelled_out(question: str, lexicon: Lexicon) -> str:
    """The question with each defined acronym followed by its long form in brackets."""
    meanings = {}
    for acronym in list(dict.fromkeys(_ACRONYM.findall(question)))[:MOST_ACRONYMS]:
        meaning = _meaning(acronym, lexicon)
        if meaning and not set(lexicon.terms(meaning)) <= set(lexicon.terms(question)):
            meanings[acronym] = meaning
    question = _ACRONYM.sub(lambda m: f"{m[0]} ({meanings.pop(m[1])})" if m[1] in meanings else m[0], question)
    return _FREE_WORD.sub(lambda match: _with_everyday_meaning(match[0], lexicon), question)


def _with_everyday_meaning(word: str, lexicon: Lexicon) -> str:
    meaning = ABBREVIATIONS.get(word.casefold()) if lexicon.language == "en" else None
    return f"{word} ({meaning})" if meaning and not any(map(lexicon.holds, lexicon.terms(word)[:1])) else word


def _meaning(acronym: str, lexicon: Lexicon) -> str | None:
    """None also when the documents disagree on it."""
    wanted = [Wanted("text", term) for term in lexicon.terms(acronym)]
    if len(lexicon.best(wanted, COMMON)) == COMMON:
        return None
    forms = Counter(form for passage in lexicon.passages(wanted, COMMON) for form in _long_forms(acronym, passage))
    return forms.most_common(1)[0][0] if len({tuple(lexicon.terms(form)) for form in forms}) == 1 else None


def _long_forms(acronym: str, passage: str) -> list[str]:
    forms = []
    for match in re.finditer(rf"\b{acronym}s?\b", passage):
        before, after = passage[max(0, match.start() - REACH) : match.start()], passage[match.end() :][:REACH]
        if opening := _OPENS.search(before):
            words = _WORD.findall(before[: opening.start()])
            forms.append(" ".join(reversed(_with_initials(words[::-1], acronym[::-1]))))
        if introduction := _INTRODUCES.match(after):
            forms.append(" ".join(_with_initials(_WORD.findall(after[introduction.end() :]), acronym)))
    return [form for form in forms if form]


def _with_initials(words: Sequence[str], initials: str) -> Sequence[str]:
    """The first words, if their initials are these; else none."""
    matched = 0
    for place, word in enumerate(words):
        if word[0].upper() == initials[matched] and word not in (initials, initials[::-1]):
            matched += 1
            if matched == len(initials):
                return words[: place + 1]
        elif not matched or len(word) > _FILLER_LETTERS:
            break
    return ()
