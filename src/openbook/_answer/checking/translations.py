"""Check a claim that is in another language than its source.

Figures and names are the same in any language. Meaning is compared by a multilingual embedder, which sees what a
sentence is about but hardly whether it says "at least" or "at most". So the claim must also be nearer to its line than
to that line with one such word changed, and deny as often. Whatever is left in doubt is not judged.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from openbook._answer.checking.asker import Asker
from openbook._answer.checking.comparisons import denials
from openbook._answer.checking.findings import Finding, unjudged
from openbook._answer.checking.premises import Line, Premises
from openbook._answer.checking.quantities import quantities_in
from openbook._answer.checking.words import knows_negation, words
from openbook._errors import OpenbookError
from openbook._models.entailment import Entailment
from openbook._protocols import Vectors
from openbook._question.words import word_set
from openbook._text.language import detect_language
from openbook._text.markup import plain
from openbook._text.stopwords import STOP_WORDS

# Cosines, set by hand on a few dozen model-written translations.
SAME, UNRELATED = 0.6, 0.35
AS_GOOD = 0.08  # A line this close behind the best may hold the figures too.
NEARER, PLAINLY_NEARER = 0.005, 0.03  # By which a changed line must win. Less is rounding.
KNOWN_SHARE = 0.6  # With this much of its words in the passages, a claim is in their language.

_PARTS = re.compile(r"[,;:，；] ?| (?:and|und|et|y|e|en|och|og) ")
_WORD = re.compile(r"[^\W\d_]+")
_ENGLISH_TOO = word_set("per non met van door come era pro plus son sin con ten hat war men man till under over")
_FIGURE = re.compile(r"\d+(?:[.,]\d+)*")
_ALTERNATIVES = (
    ("minutes", "hours", "days", "weeks", "months", "years"),
    ("at least", "at most"),
    ("up to", "at least"),
    ("minimum", "maximum"),
    ("more than", "less than"),
    ("longer than", "shorter than"),
    ("over", "under"),
    ("before", "after"),
    ("within", "only after"),
    ("paid", "unpaid"),
)
# Opposites that the embedder takes for one another: a floor and a ceiling, and a duty and a permission.
_OPPOSITES = [
    [re.compile(rf"\b(?:{spaced})\b|{unspaced}", re.I) for spaced, unspaced in pair]
    for pair in (
        (
            (
                r"at least|m[ií]nim\w+|(?:al|lo|pelo|ao) menos|mindest\w*|wenigstens|au moins|almeno|minstens"
                r"|ten ?minste|mind?st|co najmniej|не менее",
                "至少|最少|少なくとも",
            ),
            (
                r"up to|at most|m[aá]xim\w+|massimo|hasta|até|bis zu|höchstens|jusqu['’]à|au plus|fino a|hoogstens"
                r"|högst|upp till|op til|maksymalnie|не более",
                "最多|至多|最大",
            ),
        ),
        (
            (
                r"must|required|muss|musst|müssen|deben?|debes|doi[st]|doivent|devez|dev[eio]|devono|devem|moet\w*",
                "必须",
            ),
            (
                r"may|can|darfs?t?|dürfen|kanns?t?|können|puede[ns]?|peu[tx]|peuvent|pouvez|può|possono|podem?|mogen",
                "可以",
            ),
        ),
    )
]


class Translations:
    def __init__(self, premises: Premises, asker: Asker, entailment: Entailment) -> None:
        self._premises = premises
        self._asker = asker
        self._entailment = entailment

    def foreign_language(self, claim: str) -> str | None:
        """The claim's language, if none of the passages is in it."""
        known, tokens = self._premises.languages, _WORD.findall(claim.casefold())
        keys = [[word.key for word in words(claim, one) if word.kind in ("content", "name")] for one in known]
        share = max((sum(key in self._premises for key in own) / len(own) for own in keys if own), default=1)
        if share >= KNOWN_SHARE:
            return None
        ours = frozenset[str]().union(*(STOP_WORDS.get(language, ()) for language in known))
        # One sentence is often too short for the detector, so stop words and the question's language help it.
        telling = [token for token in tokens if token not in ours and token not in _ENGLISH_TOO]
        hits = {language: sum(token in stops for token in telling) for language, stops in STOP_WORDS.items()}
        guesses = [detect_language(claim), self._asker.language]
        for guess in [*guesses, max(hits, key=hits.__getitem__)]:
            against = sum(token in ours and token not in STOP_WORDS.get(guess, ()) for token in tokens)
            is_named = guess in guesses and guess != "en"
            if guess not in known and hits.get(guess, 0) + is_named > against and (is_named or share < KNOWN_SHARE / 2):
                return guess
        return None

    def weigh(self, claim: str, language: str) -> Finding:
        try:
            return self._weigh(plain(claim), language)
        except OpenbookError as error:  # The rest of the answer is still worth having.
            return unjudged(error.code, ())

    def _weigh(self, claim: str, language: str) -> Finding:
        parts = [part for part in _PARTS.split(claim) if len(part.split()) > 3 and part != claim]
        vectors = self._entailment.meanings([claim, *parts])
        likeness = self._vectors @ vectors[0]
        ranked = [self._pieces[at] for at in np.argsort(-likeness) if likeness[at] >= likeness.max() - AS_GOOD]
        found, best = words(claim, language), float(likeness.max())
        if best < UNRELATED:
            return Finding(score=0.0, fault="unrelated")
        figures = {word.key for word in found if word.kind == "figure"}
        line, text = next(((one, text) for one, text in ranked if figures <= one.all_keys), ranked[0])
        if missing := figures - line.all_keys:
            is_applied = self._asker.keys & figures or (self._asker.amounts and best < SAME)
            is_joined = parts and all(key in self._premises for key in missing) and len(figures) > len(missing)
            return unjudged("language", [line]) if is_applied or is_joined else Finding(score=0.0, fault="translation")
        if foils := list(_foils(text)):
            own, *changed = self._entailment.meanings([text, *foils]) @ vectors[0]
            if (lead := max(changed) - own) > NEARER:
                return (
                    Finding(score=0.0, fault="translation") if lead > PLAINLY_NEARER else unjudged("language", [line])
                )
        denied = {denials(words(one, line.language)) > 0 for one in ([text] if figures else [text, line.text])}
        is_sure = (
            best >= SAME
            and (self._vectors @ vectors.T).max(axis=0).min() >= UNRELATED + AS_GOOD
            and knows_negation(language)
            and not says_the_opposite(claim, text)
            and denied == {denials(found) > 0}
            and not self._takes_a_rival(claim, figures, line)
            and not self._swaps_a_name(claim, line)
        )
        return Finding(score=min(best, 1.0), lines=(line,)) if is_sure else unjudged("language", [line])

    def _takes_a_rival(self, claim: str, figures: set[str], line: Line) -> bool:
        """Whether the claim's words fit another of the line's figures better: the members' fee, given for guests."""
        stated = quantities_in(line)
        own = [one for one in stated if one.key in figures]
        rivals = [
            one
            for one in stated
            if one.key not in figures and any(one.in_units_of(o) and one.about != o.about for o in own)
        ]
        if not rivals:
            return False
        texts = [" ".join(word.text for word in line.words if word.key in one.about) or "." for one in (*own, *rivals)]
        vectors = self._entailment.meanings([_FIGURE.sub("", claim), *texts])
        return int(np.argmax(vectors[1:] @ vectors[0])) >= len(own)

    def _swaps_a_name(self, claim: str, line: Line) -> bool:
        """Whether each has a name that the other lacks. It may only have been translated."""
        return all(
            any(
                word.kind == "name" and word.text[:4] not in other.lower() and not self._entailment.is_common(word.text)
                for word in words(text, "en")
            )
            for text, other in ((claim, f"{line.heading} {line.prose}"), (line.prose, claim))
        )

    @cached_property
    def _pieces(self) -> Sequence[tuple[Line, str]]:
        """Each line, and each long part of one: a claim seldom translates all of a long sentence."""
        texts = ((line, line.prose) for line in self._premises.lines)
        return [
            (line, piece)
            for line, text in texts
            for piece in dict.fromkeys(
                [text, *(part for part in re.split(r"[,;:] | \(", text) if len(part.split()) > 6)]
            )
        ]

    @cached_property
    def _vectors(self) -> Vectors:
        return self._entailment.meanings([text for _, text in self._pieces])


def says_the_opposite(claim: str, source: str) -> bool:
    for pair in _OPPOSITES:
        ours, theirs = ({one for one in pair if one.search(text)} for text in (claim, source))
        if ours and theirs and not ours & theirs:
            return True
    return False


def _foils(text: str) -> Iterator[str]:
    for group in _ALTERNATIVES:
        for word in group:
            yield from (
                re.sub(rf"\b{word}\b", other, text)
                for other in group
                if other != word and re.search(rf"\b{word}\b", text)
            )
