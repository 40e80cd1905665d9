"""Whether two questions in another language than English ask the same thing.

No reading model is at hand, only embedders, which see what a question is about and hardly what it asks. So only close
wordings pass: two embedders that err differently must both find them all but equal, and what embedders are known to
miss is ruled out first: another figure, denial, limit or question word, one word for another, and two things changing
places.
"""

import re
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from openbook._answer.checking.translations import says_the_opposite
from openbook._answer.checking.words import Word, fact_keys, words
from openbook._models.embedders import LocalEmbedder
from openbook._models.entailment import Entailment
from openbook._question.mentions import is_in, mentions_in
from openbook._question.words import word_set
from openbook._settings import MULTILINGUAL_EMBEDDER
from openbook._text.slips import looks_alike

# Cosines, set on the half of `benchmarks/corrections.py --languages` that is not held out.
SAME_SUBJECT, SAME_MEANING, SYNONYM = 0.98, 0.96, 0.88
LIKELIHOOD = 0.7  # Never sure, so the asker is always told to check the question.
MOST_WORDS = 60  # In a longer question, one word no longer moves the vector.

# Before and after, over and under, from and until; when, where and why. Two wordings must have the same ones.
# A language that is not here matches only the same words.
_TELLING = {
    "de": "vor nach über unter ab bis seit wann wo warum",
    "fr": "avant après plus moins dessus dessous depuis jusqu quand où pourquoi",
    "es": "antes después tras más menos encima debajo desde hasta cuándo dónde",
    "it": "prima dopo più meno sopra sotto oltre entro fino quando dove perché",
    "pt": "antes depois após mais menos acima abaixo desde até quando onde",
    "nl": "voor na boven onder vanaf tot sinds wanneer waar waarom",
    "sv": "före innan efter över under från när varför",
    "da": "før inden efter over under fra indtil hvornår hvorfor",
    "no": "før innen etter over under fra inntil når hvorfor",
    "pl": "przed po powyżej poniżej od do kiedy gdzie dlaczego",
    "ru": "до перед после выше ниже больше меньше когда где почему",
    "zh": "前 后 後 内 內 外 超 低 时 時 地",
    "ja": "前 後 上 下 内 外 時",
}
_HAN_FIGURES = word_set("二 三 四 五 六 七 八 九 十 百 千 万")  # One is also an article.
_MARKS = " ?？.。!！"
_SPACED_WORD = re.compile(r"[^\W\d_]+")


class Multilingual:
    def __init__(self, entailment: Entailment) -> None:
        self._meanings = entailment.meanings
        self._embedder = LocalEmbedder(MULTILINGUAL_EMBEDDER)  # Not the book's, whose cosines may have any scale.

    def likeness(self, asked: str, known: str, language: str) -> float | None:
        """None unless they are taken for the same."""
        asked = _typed_like(asked, known)
        ours, theirs = words(asked, language), words(known, language)
        if language not in _TELLING or max(len(ours), len(theirs)) > MOST_WORDS:
            return None
        if (
            _lacks_a_mention(asked, known, language)
            or _differ(ours, theirs, language)
            or says_the_opposite(asked, known)
        ):
            return None
        new, lost = _changed(ours, theirs)
        is_one_change = {word.key for word in new}.isdisjoint(word.key for word in lost)
        if _change_places(new, lost) or (is_one_change and not (new and lost) and fact_keys([*new, *lost])):
            return None
        one, other = self._embedder.embed([asked, known], query=True)
        if one @ other < SAME_SUBJECT * np.linalg.norm(one) * np.linalg.norm(other):
            return None
        if is_one_change and new and lost and self._cosine(_written(new, asked), _written(lost, known)) < SYNONYM:
            return None
        likeness = self._cosine(asked, known)
        return likeness if likeness >= SAME_MEANING else None

    def _cosine(self, one: str, other: str) -> float:
        vectors = self._meanings([one, other])
        return float(vectors[0] @ vectors[1])


def _typed_like(asked: str, known: str) -> str:
    """With its capitals and its closing mark, which move a vector as far as another word does."""
    spelled = {word.lower(): word for word in _SPACED_WORD.findall(known)[1:]}
    asked = _SPACED_WORD.sub(lambda word: spelled.get(word[0], word[0]), asked).rstrip(_MARKS)
    opening = asked[:1].upper() if known[:1].isupper() else asked[:1]
    return opening + asked[1:] + known[len(known.rstrip(_MARKS)) :]


def _lacks_a_mention(asked: str, known: str, language: str) -> bool:
    pairs = ((asked, known), (known, asked))
    found = ((mention, other) for text, other in pairs for mention in mentions_in(text, language))
    # A name may be only a noun after a preposition, and in a script without spaces a mention runs into its neighbours.
    return any(one.kind != "name" and one.text.isascii() and not is_in(one, other, language) for one, other in found)


def _differ(ours: Sequence[Word], theirs: Sequence[Word], language: str) -> bool:
    fixed = _HAN_FIGURES | word_set(_TELLING[language])

    def certain(found: Sequence[Word]) -> list[str]:
        return sorted(word.key for word in found if word.kind in ("figure", "negation") or word.text in fixed)

    shared = fact_keys(ours) & fact_keys(theirs)
    new, lost = ([word.text for word in one if fact_keys([word]) - shared] for one in (ours, theirs))
    return not shared or certain(ours) != certain(theirs) or any(looks_alike(a, b) for a in new for b in lost)


def _changed(ours: Sequence[Word], theirs: Sequence[Word]) -> tuple[Sequence[Word], Sequence[Word]]:
    """What is left of each between the opening and the ending that they share."""
    for end, rest in ((0, slice(1, None)), (-1, slice(-1))):
        while ours and theirs and ours[end].key == theirs[end].key:
            ours, theirs = ours[rest], theirs[rest]
    return ours, theirs


def _change_places(new: Sequence[Word], lost: Sequence[Word]) -> bool:
    """As in "from Rome to Oslo" and "from Oslo to Rome"."""
    one, other = [word.key for word in new], [word.key for word in lost]
    return any(one[j:] + one[i:j] + one[:i] == other for i, j in combinations(range(1, len(one)), 2))


def _written(found: Sequence[Word], text: str) -> str:
    unspaced = "".join(word.text for word in found)
    return unspaced if unspaced in text.lower() else " ".join(word.text for word in found)
