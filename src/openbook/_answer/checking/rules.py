"""Exact rules, for the errors that an entailment model misses: one changed word in a copied sentence.

The claim is lined up with its closest line, as a diff would. Where the two run together and then differ in
a figure, a name or a "not", the claim is wrong however alike they look.
"""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from openbook._answer.checking.premises import Line
from openbook._answer.checking.words import Word, fact_keys, is_year

COPIED_SHARE = 0.6  # With this much of a claim in the line's own order, it is a copy and no paraphrase.
NEAR_COPY_SHARE = 0.75  # One word in four, so that a short sentence can have one swapped.
RETOLD_SHARE = 0.8  # Of a line; a claim may leave out a word or two and still be that line.
LONGEST_SWAP = 3  # Words on each side of a difference. Longer ones are rewordings.

# Words that the model takes for near-synonyms, though one in place of another changes the fact.
_MEASURES = ("second minut hour day week month quarter year", "kb mb gb tb", "mg g kg", "mm cm m km mile")
_RIVALS = (
    *_MEASURES,
    "dollar euro pound yen percent",
    "befor before after within",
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
)
_RIVAL_GROUP = {key: number for number, group in enumerate(_RIVALS) for key in group.split()}
_UNITS = {key: group for group in (*_MEASURES, "dollar euro pound yen", "percent") for key in group.split()}
_POINTING_BACK = ("it", "its", "this", "that", "these", "they", "their", "he", "his", "she", "her")

ADDRESS = re.compile(r"(?://|\bwww\.)[\w-]+\.\w[^\s<>\"'`)\]|]*|(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+")
_CLOCK = re.compile(r"\b0?(\d{1,2})(?:[:.]00)?([:.]\d\d)? ?([ap])\.?m\b", re.I)


def has_new_address(claim: str, passages: Sequence[str]) -> bool:
    """Whether the claim has a link or mail address that no passage has. One letter makes it lead elsewhere."""
    for address in ADDRESS.findall(claim.replace("\\", "")):
        bare = address.removeprefix("//").removeprefix("www.").rstrip(".,;:!?*_/")
        whole = re.compile(rf"(?<![\w-]){re.escape(bare)}(?![\w-]|\.\w)", re.I)
        if not any(whole.search(passage.replace("\\", "")) for passage in passages):
            return True
    return False


def swaps_half_of_day(claim: str, lines: Sequence[Line]) -> bool:
    """Whether the claim has 9 pm where the lines have only 9 am, or the reverse."""
    ours = set(_CLOCK.findall(claim.lower()))
    theirs = {time for line in lines for time in _CLOCK.findall(line.text.lower())} if ours else set()
    return any(time[:2] == other[:2] for time in ours - theirs for other in theirs)


def borrows_figure(claim: Sequence[Word], lines: Sequence[Line], context: Sequence[Line]) -> bool:
    """Whether a figure is only in lines about something else, while a line on its subject has another of its kind.

    "The warranty lasts 14 days" finds the warranty in one line and "14 days" in another, and the model, which is
    shown both, believes it.
    """
    keys = {word.key for word in claim}
    for figure, unit, measure in _measures(claim):
        about = fact_keys(claim) - {figure, unit}
        holders = [line for line in lines if figure in line.all_keys]
        if not holders or any(about & holder.keys for holder in holders):
            continue
        for line in context:
            rivals = (other for other, _, kind in _measures(line.words) if kind == measure and other not in keys)
            if all(_is_elsewhere(holder, line, about) for holder in holders) and any(rivals):
                return True
    return False


def _is_elsewhere(holder: Line, line: Line, about: set[str]) -> bool:
    follows = holder.passage == line.passage and 0 <= holder.start - line.end <= 1
    if follows and any(word.key in _POINTING_BACK for word in holder.words):
        return False
    return about & holder.all_keys < about & line.all_keys


def _measures(found: Sequence[Word]) -> Iterator[tuple[str, str, str]]:
    """Each figure of a known kind, with its unit and that kind: a span of time, a sum of money, a year."""
    for at, word in enumerate(found):
        if word.kind != "figure":
            continue
        beside = [*found[at + 1 : at + 2], *found[max(0, at - 1) : at]]
        if is_year(word.key, since=1500) and not any(other.key in _UNITS for other in beside):
            yield word.key, "", "year"
        elif unit := next((other.key for other in beside if other.key in _UNITS), None):
            yield word.key, unit, _UNITS[unit]


def is_copy(claim: Sequence[Word], line: Line) -> bool:
    """Whether the claim is the whole line, word for word."""
    return [word.key for word in claim] == [word.key for word in line.words]


def is_near_copy(claim: Sequence[Word], line: Line) -> bool:
    """Whether the claim is the line with a word or two swapped for others, so that no other line can excuse them."""
    changes = [change for change in _aligned(claim, line).get_opcodes() if change[0] != "equal"]
    if sum(end - start for _, start, end, _, _ in changes) > min(LONGEST_SWAP, (1 - NEAR_COPY_SHARE) * len(claim)):
        return False
    replaced = [
        line.words[first:last] for _, start, end, first, last in changes if fact_keys(claim[start:end]) - line.all_keys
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
    return ours[:1] if same and ours[0].key not in line.all_keys else ()


def changed_in_copy(claim: Sequence[Word], lines: Sequence[Line]) -> str | None:
    """What the claim changed in the line that it copies: "figure", "name", "word" or "negation"; or None."""
    line = lines[0]
    if kind := _one_word_off(claim, line):
        return kind
    if _roles_exchanged(claim, line):
        return "name"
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


def _roles_exchanged(claim: Sequence[Word], line: Line) -> bool:
    """Whether the claim is a stretch of the line in which two names changed places across a verb."""
    for start in range(len(line.words) - len(claim) + 1):
        theirs = line.words[start : start + len(claim)]
        changed = [at for at, (new, old) in enumerate(zip(claim, theirs, strict=True)) if new.key != old.key]
        if len(changed) != 2:
            continue
        one, two = changed
        crossed = (claim[one].key, claim[two].key) == (theirs[two].key, theirs[one].key)
        between = claim[one + 1 : two]
        listed = any(word.key in ("and", "or") for word in between)
        # The first may open its sentence, where a capital doesn't show a name.
        if crossed and claim[two].kind == theirs[two].kind == "name" and not listed:
            return any(word.kind in ("content", "light") for word in between)
    return False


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
    if word.key in line.context_keys:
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
