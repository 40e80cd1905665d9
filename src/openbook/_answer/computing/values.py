"""Link words to the values of a table's text columns: by spelling, and what is left by meaning."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from openbook._answer.computing.fields import Field
from openbook._answer.computing.links import Link, Signals
from openbook._answer.computing.meaning import likeness
from openbook._answer.computing.plan import MOST_SPELLED_OUT, Condition
from openbook._answer.computing.profile import ValueIndex
from openbook._answer.computing.reading import SPELLED, Reading
from openbook._answer.computing.tokens import stems_of
from openbook._text.slips import is_slip
from openbook._text.wordlist import per_million

LONGEST_VALUE = 14  # Words.
MOST_VALUES = 500  # That one condition spells out in its SQL.
LEAST_ALIKE = 0.3  # In meaning, for a word to stand for a value.
SAME_NAME = 0.8
RARE = 1  # In a million words. So rare a word may be a small town.

_OPPOSING = ("un", "non", "in", "dis")


def value_links(reading: Reading) -> list[Link]:
    found = [link for index in reading.profile.indexes for link in _values(reading, index)]
    exact = {link.span for link in found if link.signals.get("value, in another order") is False}
    found = [link for link in found if not (link.signals.get("value, in another order") and link.span in exact)]
    found += _opposites(reading)
    return [*found, *_by_meaning(reading, {place for link in found if link.worth > 0.5 for place in link.span})]


def _opposites(reading: Reading) -> Iterator[Link]:
    """In meaning, "unpaid" is nearest to Paid, which is just what it is not."""
    for at, token in enumerate(reading.tokens):
        if any(token.stem in index.holders for index in reading.profile.indexes):
            continue
        for prefix in (one for one in _OPPOSING if token.key.startswith(one) and len(token.key) > len(one) + 3):
            stems = stems_of(token.key.removeprefix(prefix))
            for index in reading.profile.indexes:
                held = (index.entries[number] for stem in stems[:1] for number in index.holders.get(stem, ()))
                if places := [entry.place for entry in held if entry.stems == stems and entry.way == "whole"]:
                    link = _value_link(reading, index.field, range(at, at + 1), places, {"value, whole": 1}, 1)
                    yield link._replace(condition=replace(link.condition, is_negated=True))


def _values(reading: Reading, index: ValueIndex) -> Iterator[Link]:
    tokens = reading.tokens
    forms = [_forms(reading, at, index) for at in range(len(tokens))]
    for start, first in enumerate(tokens):
        if first.is_joined and not reading.text[first.start - 1].isdecimal() and tokens[start - 1].key != "fy":
            continue
        held: set[int] | None = None
        matched: list[int] = []
        for at in range(start, min(start + LONGEST_VALUE, len(tokens))):
            is_cut = at + 1 < len(tokens) and tokens[at + 1].is_joined
            if not index.entries:
                places = [] if is_cut else index.whole(reading.words([start, at]))
                if places and first.is_content:
                    yield _value_link(reading, index.field, range(start, at + 1), places, {"value, whole": 1}, 1)
                continue
            if not tokens[at].is_content:
                if at == start:
                    break
                continue
            holders = set().union(*(index.holders[stem] for stem in forms[at]))
            held = holders if held is None else held & holders
            if not held:
                break
            matched.append(at)
            if not is_cut:
                yield from _links_to(reading, index, matched, held, forms)


def _forms(reading: Reading, at: int, index: ValueIndex) -> set[str]:
    """The column's words that this one may be: itself, or else what it misspells or abbreviates."""
    token = reading.tokens[at]
    if token.stem in index.holders:
        return {token.stem}
    if not token.is_content or not token.key.isalpha() or len(token.key) < 3 or at in reading.cue_at:
        return set()
    is_word = bool(per_million(token.key))
    return {
        stem
        for stem in index.by_initial.get(token.key[0], ())
        if stem.startswith(token.key)
        or (len(stem) > 3 and token.key.startswith(stem) and not per_million(stem))
        or (not is_word and abs(len(stem) - len(token.stem)) < 2 and _is_mistyped(token.key, token.stem, stem))
    }


def _is_mistyped(key: str, stem: str, meant: str) -> bool:
    return len(key) > 4 and any(is_slip(typed, one) for typed in (key, stem) for one in (meant, meant + key[-1]))


def _links_to(
    reading: Reading, index: ValueIndex, matched: Sequence[int], held: set[int], forms: Sequence[set[str]]
) -> Iterator[Link]:
    """To the values that these words are, and to those that they are part of."""
    said = [reading.tokens[at] for at in matched]
    stems, typed = set().union(*(forms[at] for at in matched)), tuple(token.stem for token in said)
    is_figures = all(token.is_number for token in said)
    loose = [at for at in matched if reading.tokens[at].stem not in forms[at]]
    entries = [index.entries[number] for number in held]
    if is_figures:  # 2-0 is not 0-2.
        entries = [
            one for one in entries if any(one.stems[at : at + len(typed)] == typed for at in range(len(one.stems)))
        ]
    whole = [one for one in entries if (one.stems == typed if is_figures else stems.issuperset(one.stems))]
    whole = [one for one in whole if one.way != "initials" or (not loose and per_million(typed[0]) < 10)]
    entries = [one for one in entries if one.way == "whole"]
    span = range(matched[0], matched[-1] + 1)
    is_a_word = bool(loose) and len(loose) == len(matched) and all(per_million(reading.tokens[at].key) for at in loose)
    if is_a_word and reading.proper[matched[0]] and any(stem.startswith(said[0].key) for stem in stems):
        return  # Niger is not short for Nigeria.
    common = {
        "value, loosely spelled": len(loose) / len(matched),
        "value, another word": is_a_word,
        "value, figures": is_figures,
    }
    doubt = 0.1 * bool(loose) + 0.4 * is_a_word
    if whole:
        way = min((one.way for one in whole), key=("whole", "item", "other name", "initials").index)
        signals = {**common, "value, whole": 1, "value, initials": way == "initials"}
        signals["value, in another order"] = not loose and all(one.stems != typed for one in whole)
        yield _value_link(reading, index.field, span, [one.place for one in whole], signals, 1 - doubt)
    places = sorted({one.place for one in entries})
    is_the_topic = all(reading.topical[at] >= SPELLED for at in matched)
    if places and not is_the_topic and not set(places) <= {one.place for one in whole}:
        cover = max(len(stems.intersection(one.stems)) / len(set(one.stems)) for one in entries)
        commonest = min(math.log10(1 + per_million(token.key)) for token in said) / 3
        signals = {
            **common,
            "value, part": 1,
            "value, part's cover": cover,
            "value, part of many": len(places) / max(index.field.column.distinct, 1) * (len(places) > 1),
            "value, part of several": len(places) > 1,
            "value, part of a long text": index.field.is_long,
            "value, part in common words": commonest,
            "value, part beside a whole": bool(whole),
            "value, first part": any(one.stems[0] in forms[matched[0]] for one in entries),
        }
        link = _value_link(reading, index.field, span, places, signals, 0.6 + 0.3 * cover - 0.3 * commonest - doubt)
        if len(places) <= MOST_VALUES or link.condition.contains:
            yield link


def _value_link(
    reading: Reading, field: Field, span: range, places: Sequence[int], signals: Signals, worth: float
) -> Link:
    stored, places, contains = field.cells.stored, sorted(set(places)), ""
    may_contain = len(places) > MOST_SPELLED_OUT and field.column.type == "text"  # To the engine, 09:30 is no text.
    for text in (reading.words(span).lower(), reading.tokens[span[0]].stem) if may_contain else ():
        if not contains and [at for at, cell in enumerate(stored) if text in cell.lower()] == places:
            contains = text
    own = [at for at in span if reading.tokens[at].is_content] or span
    others = [at for at in range(len(reading.tokens)) if at not in span]
    signals |= {
        "value, words": min(sum(reading.topical[at] < SPELLED for at in own), 3) - 1,
        "value, part with the topic": "value, part" in signals and any(reading.topical[at] >= SPELLED for at in own),
        "value, is the topic": min(reading.topical[at] for at in own) >= SPELLED,
        "value, is a column's name": min(reading.best_naming[at] for at in own) >= SPELLED,
        "value, is a cue": all(at in reading.cue_at for at in own),
        "value, holds a not": len(own) > 1 and any(cue.span.start in span for cue in reading.has("not")),
        "value, figures in part": bool(signals.get("value, figures")) and "value, part" in signals,
        "value, is a bound": any(
            own[0] in one.span
            and (one.sign != "=" or (one.stretch.low != one.stretch.high and len(one.span) > len(span)))
            for one in reading.ranges
        ),
        "value, is what is asked": own[-1] in reading.head[-1:]
        and not reading.has("count", "how much", "sum", "average")
        and reading.best_naming[own[-1]] > 0.3,
        "value, is a unit": reading.parts[own[0]] == "unit" and len(own) == 1,
        "value, is light": all(map(reading.is_light, own)),
        "value, is the head": own[-1] in reading.head[-1:],
        "value, column beside it": reading.names(field, (span.start - 2, span.start - 1, span.stop)),
        "value, column named": reading.names(field, others),
        "value, column's variety": field.variety,
        "value, column's place": reading.profile.fields.index(field) / len(reading.profile.fields),
        "value, in the label": field is reading.profile.label,
    }
    worth -= 0.45 * any(signals[f"value, is {what}"] for what in ("the topic", "a column's name", "a cue", "light"))
    worth += 0.1 * signals["value, column beside it"]
    return Link(frozenset(span), Condition(field=field, places=tuple(places), contains=contains), signals, worth)


def _by_meaning(reading: Reading, linked: set[int]) -> Iterator[Link]:
    """For "german" and "women", where a column has Germany and Female."""
    left = [
        (row, at)
        for row, at in enumerate(reading.meant)
        if at not in linked and not reading.is_light(at) and max(reading.best_naming[at], reading.topical[at]) < SPELLED
    ]
    values, vectors = reading.profile.categories if left else ([], reading.vectors)
    for row, at in left if values else ():
        alike = likeness(reading.vectors[row : row + 1], vectors)[0]
        best = int(alike.argmax())
        field, place = values[best]
        same = [p for p, cell in enumerate(field.cells.stored) if cell.lower() == field.cells.stored[place].lower()]
        rival = max(
            (one for one, (other, p) in zip(alike, values, strict=True) if other is field and p not in same), default=0
        )
        key = reading.tokens[at].key
        shares_a_start = field.cells.stored[place].lower()[:2] == key[:2]
        # Names of one kind are all alike: Japan and China, Austria and Australia. But "French" is of France.
        is_a_name = (reading.proper[at] or per_million(key) < RARE) and not key.removesuffix("s").endswith(
            ("an", "ish", "ese", "ch", "wis", "eek", "i")
        )
        if not (is_a_name and shares_a_start) and alike[best] >= (SAME_NAME if is_a_name else LEAST_ALIKE):
            signals = {"meaning": 1, "meaning, alike": alike[best], "meaning, lead": alike[best] - rival}
            signals["meaning, starts alike"] = shares_a_start
            yield _value_link(reading, field, range(at, at + 1), same, signals, 0.6 * float(alike[best]))
