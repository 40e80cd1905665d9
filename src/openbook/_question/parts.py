"""Tell a question of several steps by its wording.

"How long do refunds take and when is the gym open?" has parts, each a question of its own. "Who leads the team that
runs Ledger?" has one, but describes its subject in place of naming it, so the name must be found first.
"""

from collections.abc import Sequence
from itertools import pairwise

from openbook._question.kinds import OPENERS
from openbook._question.stories import sentences_of
from openbook._question.words import (
    ANYONE,
    AUXILIARIES,
    PREPOSITIONS,
    QUESTION_WORDS,
    Word,
    content_words,
    find,
    keys_of,
    phrases,
    skipping,
    word_set,
    words_of,
)

MOST_PARTS = 5  # Each costs a search and a reading.
SHORTEST_PART = 3  # Words. "When and where is the party?" is one question.
MANY_WORDS = 5  # With so many that carry meaning, a question on a name mostly describes a second thing.

_JOINTS = word_set("and also plus")
_SUBJECTS = word_set("i we you it they he she there my our")
_POINTING_BACK = word_set("it its they them their that this those these he she him his her one another so there")
_RELATIVES = word_set("that which who whom whose where when whoever")
_NOT_OWNED = word_set("number amount types kinds")
_PAIRING = word_set("and or both than")
_ONLY_POLITE = phrases("you help, anyone help, any ideas, any idea, any advice, any thoughts, you know, you tell")
_LISTING = word_set("list name show enumerate what which who give tell")
_EVERY = word_set("all every each full complete")
_OF_ANY_LIST = (
    _EVERY
    | ANYONE
    | word_set("employee company enumerate available offer offered provide provided exist different kinds types please")
)


def parts_of(text: str) -> tuple[str, list[str]]:
    """The story, and the questions that are asked about it. There are none unless there are several."""
    story, parts = [], []
    for sentence in sentences_of(text, "en"):
        clauses = _clauses(sentence)
        if len(clauses) == 1 and not sentence.endswith("?"):
            story.append(sentence)
        elif not find(keys_of(sentence)[:5], _ONLY_POLITE) or len(clauses) > 1:
            parts += [clause for clause in clauses if _asks(keys_of(clause)) or len(clauses) > 1]
    return " ".join(story), [f"{part.rstrip('?.,; ')}?" for part in parts] if len(parts) > 1 else []


def leans(part: str) -> bool:
    """Whether it needs the part before it: "and who approves it?"."""
    return not _POINTING_BACK.isdisjoint(keys_of(part)) or len(content_words(part, "en")) < 2


def is_indirect(asking: str) -> bool:
    """Whether it may speak of one thing by way of another, or of two things at once."""
    words = words_of(asking)
    keys = [word.key for word in words]
    meant = content_words(asking, "en")
    if len(meant) < 2 or not (_asks(keys) or asking.endswith("?")):  # A statement leaves nothing open.
        return False
    later = keys[words.index(meant[0]) + 1 :]
    if any(map(_describes, later, later[1:])):
        return True
    if not any(word.start and not word.text.islower() for word in meant):
        return later.count("of") > 1
    has_of = any(key == "of" and before not in _NOT_OWNED for before, key in pairwise([meant[0].key, *later]))
    has_owner = has_of or any(word.text.endswith(("'s", "’s")) for word in meant)
    # A name counts once, however many words it has.
    capitalised = [word for word in meant if not word.text.islower()]
    joined = sum(two.start - one.end == 1 for one, two in pairwise(capitalised))
    return has_owner or len(meant) - joined >= MANY_WORDS or not _PAIRING.isdisjoint(later)


def listed_subject(asking: str) -> str:
    """The "benefits" of "List all the employee benefits". Empty if the wording could not ask for a list."""
    keys = keys_of(asking)
    if _LISTING.isdisjoint(keys[:4]):
        return ""
    return " ".join(word.text for word in content_words(asking, "en") if word.key not in _OF_ANY_LIST)


def wants_all(asking: str) -> bool:
    keys = keys_of(asking)[:7]
    pairs = (before for before, key in pairwise(keys) if key in _EVERY)
    return not _LISTING.isdisjoint(keys[:4]) and any(key in _LISTING or key in ("are", "me", "a") for key in pairs)


def _describes(key: str, after: str) -> bool:
    """As in "the team that runs", but not in "if I leave, when do I"."""
    return key in _RELATIVES and after not in _SUBJECTS and not (key in ("when", "where") and after in AUXILIARIES)


def _clauses(sentence: str) -> list[str]:
    """A comma alone starts a question only in a series that an "and" closes. Else ", who" only describes."""
    words = words_of(sentence)
    keys = [word.key for word in words]
    joined = [at for at in range(1, len(words)) if _is_joined(sentence, words, at) and _asks_anew(keys, at)]
    after_commas = [
        at
        for at in range(1, max(joined, default=0))
        if sentence[words[at - 1].end] == "," and keys[at] not in _JOINTS and _asks_anew(keys, at)
    ]
    cuts = [0]
    for at in sorted({*joined, *after_commas}):
        before = keys[cuts[-1] : at - skipping(keys[:at][::-1], _JOINTS)]
        if len(before) >= SHORTEST_PART <= len(keys) - at and _asks(before):
            cuts.append(at)
    ends = [words[at - 1 - skipping(keys[:at][::-1], _JOINTS)].end for at in cuts[1:]]
    starts = [0, *(words[at].start for at in cuts[1:])]
    return [sentence[start:end] for start, end in zip(starts, [*ends, len(sentence)], strict=True)]


def _is_joined(sentence: str, words: Sequence[Word], at: int) -> bool:
    return words[at - 1].key in _JOINTS or sentence[words[at - 1].end] == ";"


def _asks_anew(keys: Sequence[str], at: int) -> bool:
    """In "Who wrote it and is the editor?" the second verb has the first one's subject."""
    first, second, *_ = [*keys[at:], ""]
    if first in PREPOSITIONS:
        return second in QUESTION_WORDS
    if first in AUXILIARIES:
        return (
            second in _SUBJECTS or keys[0] in AUXILIARIES or (first in ("do", "does", "is", "are") and keys[0] == "how")
        )
    return first in QUESTION_WORDS


def _asks(keys: Sequence[str]) -> bool:
    opening = keys[skipping(keys, OPENERS) :][:1]
    return len(keys) >= SHORTEST_PART and not (QUESTION_WORDS.isdisjoint(keys) and AUXILIARIES.isdisjoint(opening))
