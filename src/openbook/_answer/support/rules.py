"""Exact rules, for the errors that an entailment model misses: one changed word in a copied sentence.

The claim is lined up with its closest line, as a diff would. Where the two run together and then differ in
a figure, a name or a "not", the claim is wrong however alike they look.
"""

from collections.abc import Sequence
from difflib import SequenceMatcher

from openbook._answer.support.evidence import Line
from openbook._answer.support.words import Word, fact_keys

COPIED_SHARE = 0.6  # With this much of a claim in the line's own order, it is a copy and no paraphrase.
NEAR_COPY_SHARE = 0.75  # One word in four, so that a short sentence can have one swapped.
RETOLD_SHARE = 0.8  # Of a line; a claim may leave out a word or two and still be that line.
LONGEST_SWAP = 3  # Words on each side of a difference. Longer ones are rewordings.

# Words that the model takes for near-synonyms, though one in place of another changes the fact.
_RIVALS = (
    "second minut hour day week month quarter year",
    "dollar euro pound yen percent",
    "befor before after",
    "more less fewer",
    "least most",
    "minimum maximum",
    "abov above below",
    "over under",
    "increas decreas",
    "rose fell",
    "higher lower",
    "includ exclud",
    "must may",
    "kb mb gb tb",
    "mg g kg",
    "mm cm m km mile",
)
_RIVAL_GROUP = {key: number for number, group in enumerate(_RIVALS) for key in group.split()}


def is_copy(claim: Sequence[Word], line: Line) -> bool:
    """Whether the claim is the whole line, word for word."""
    return [word.key for word in claim] == [word.key for word in line.words]


def is_near_copy(claim: Sequence[Word], line: Line) -> bool:
    """Whether the claim is the line with a word or two swapped for others, so that no other line can excuse them."""
    changes = [change for change in _aligned(claim, line).get_opcodes() if change[0] != "equal"]
    if sum(end - start for _, start, end, _, _ in changes) > min(LONGEST_SWAP, (1 - NEAR_COPY_SHARE) * len(claim)):
        return False
    replaced = [
        line.words[first:last] for _, start, end, first, last in changes if fact_keys(claim[start:end]) - line.known
    ]
    # Not so if what gave way was a pronoun, which may stand for anything that an earlier line names.
    return bool(replaced) and all(fact_keys(old) for old in replaced)


def retells(claim: Sequence[Word], line: Line) -> bool:
    """Whether the claim holds nearly all of the line."""
    facts = fact_keys(line.words)
    return len(facts) > 2 and len(facts & fact_keys(claim)) >= RETOLD_SHARE * len(facts)


def swapped_subject(claim: Sequence[Word], line: Line) -> Sequence[Word]:
    """The claim's first word, if that alone differs from the line. The model takes interns for employees."""
    ours, theirs = ([word for word in found if word.kind != "filler"] for found in (claim, line.words))
    rest = [word.key for word in ours[1:]]
    same = len(rest) > 2 and rest == [word.key for word in theirs[1 : len(ours)]]
    return ours[:1] if same and ours[0].key not in line.known else ()


def alteration(claim: Sequence[Word], lines: Sequence[Line]) -> str | None:
    """What the claim changed in the line that it copies: "figure", "name", "word" or "negation"; or None."""
    line = lines[0]
    if kind := _one_word_off(claim, line):
        return kind
    ours, matcher = [word.key for word in claim], _aligned(claim, line)
    shared = sum(block.size for block in matcher.get_matching_blocks())
    if shared < COPIED_SHARE * len(ours):
        return None
    negations_differ = _negations(claim) != _negations(line.words)
    for change, start, end, their_start, their_end in matcher.get_opcodes():
        if change == "equal":
            continue
        new, old = claim[start:end], line.words[their_start:their_end]
        # At either end of the claim the line may simply go on, so only its nearest words count.
        if start == 0:
            old = old[-(len(new) or 1) :]
        elif end == len(ours):
            old = old[: len(new) or 1]
        if max(len(new), len(old)) > LONGEST_SWAP:
            continue
        if negations_differ and _flips(new, old):
            return "negation"
        for position in range(start, end):
            # A word that the line has elsewhere was only moved, unless it changed places with the one it replaced.
            if ours[position] in line.keys and not any(word.key in ours for word in old if word.kind != "filler"):
                continue
            kind = _swap(claim[position], old, line, opens=position == 0, whole=shared >= len(ours) - len(new))
            if kind and not _stated(claim, position, lines):
                return kind
    return None


def _one_word_off(claim: Sequence[Word], line: Line) -> str | None:
    """The plainest case, which allows no excuse: a stretch of the line with one figure or name put for another."""
    starts = range(len(line.words) - len(claim) + 1) if len(claim) > LONGEST_SWAP else ()
    stretches = (zip(claim, line.words[start:], strict=False) for start in starts)
    fewest = min(([(new, old) for new, old in pairs if new.key != old.key] for pairs in stretches), key=len, default=[])
    if len(fewest) != 1:
        return None
    new, old = fewest[0]
    return new.kind if new.kind == old.kind and new.kind in ("figure", "name") else None


def _aligned(claim: Sequence[Word], line: Line) -> "SequenceMatcher[str]":
    return SequenceMatcher(None, [word.key for word in claim], [word.key for word in line.words], autojunk=False)


def _negations(found: Sequence[Word]) -> int:
    return sum(word.kind == "negation" for word in found)


def _flips(new: Sequence[Word], old: Sequence[Word]) -> bool:
    """Whether a "not" came or went with nothing in its place: "not allowed" may well become "forbidden"."""
    if _negations(new) == _negations(old):
        return False
    plain = old if _negations(new) else new
    return not any(word.kind in ("content", "light") for word in plain)


def _swap(word: Word, old: Sequence[Word], line: Line, *, opens: bool, whole: bool) -> str | None:
    others = [other for other in old if other.key != word.key]
    if len(others) < len(old):
        return None
    if word.key[-1].isdigit() and any(other.key[-1].isdigit() for other in others):
        return "figure"
    if word.key in _RIVAL_GROUP and any(_RIVAL_GROUP.get(other.key) == _RIVAL_GROUP[word.key] for other in others):
        return "word"
    if word.key in line.around:
        return None
    if word.kind == "name" and any(other.kind == "name" for other in others):
        return "name"
    # Where capitals don't show names, any one word that is swapped in an exact copy may be one.
    unmarked = line.language in ("de", "zh", "ja", "ko", "th", "ar", "he", "hi")
    if whole and word.kind in ("name", "content") and any(other.kind in ("name", "content") for other in others):
        return "name" if unmarked or (opens and len(old) == 1 and old[0].kind == "name") else None
    return None


def _stated(claim: Sequence[Word], position: int, lines: Sequence[Line]) -> bool:
    """Whether the closest line has this word between the same neighbours, so that the claim only reordered it."""
    before = [word.key for word in claim[:position] if word.kind != "filler"][-1:]
    after = [word.key for word in claim[position + 1 :] if word.kind != "filler"][:1]
    key = claim[position].key
    theirs = [word.key for word in lines[0].words if word.kind != "filler" or word.key == key]
    run = [*before, key] if before else [key, *after]
    return any(theirs[at : at + len(run)] == run for at in range(len(theirs)))
