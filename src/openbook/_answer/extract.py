"""Answer with no LLM, by quoting: weigh the units of the best hits, refuse if none will do, and quote the best.

The parts are in `reading/`. A comparison is one such look-up for each side, and a summary reads a document in order.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache

from openbook._answer.gathering import side_not_found
from openbook._answer.intent import Intent, read_intent
from openbook._answer.quoting.composing import are_rivals, compose
from openbook._answer.quoting.evidence import Evidence, Witnesses, collect, merit, weigh
from openbook._answer.quoting.misses import lacking
from openbook._answer.quoting.question import Question, last_alone, leans, standalone, understood
from openbook._answer.quoting.quoting import ANSWER_CHARACTERS, Quote, fit_an_answer, quote
from openbook._answer.quoting.sides import compared, is_only_names, two_sides, without_names
from openbook._answer.quoting.summary import SUMMARY_CHARACTERS, summarize
from openbook._answer.quoting.sureness import confidence
from openbook._answer.shelf import Shelf
from openbook._document.outline import Outline
from openbook._models.embedders import Encoder
from openbook._models.reader import Reader
from openbook._protocols import Reranker
from openbook._search.reranking import is_built_in
from openbook._text.terms import terms
from openbook._types import Hit, Message, Problem

HITS_WEIGHED = 5  # For each side of a comparison. Further down, a hit seldom holds the answer.
LEAST_CONFIDENCE = 0.4  # A little under even odds: a wrong quote shows itself, and a wrong refusal does not.
LEAST_FOR_A_SIDE = 0.2  # The asker has named where to look, so less doubt is left.
TITLE_CHARACTERS = 40  # Kept free for the title before each side of a comparison.
SIDE_CHARACTERS = 200  # However many sides there are, each has room for a sentence.
STAND_IN = 2.0  # In merit: how far behind a near miss another unit may be, and still answer in its place.


@dataclass(frozen=True, slots=True)
class Extraction:
    """With no quotes it is a refusal. `lacks` is then the name or number that made the best passage a near miss."""

    quotes: tuple[Quote, ...] = ()
    confidence: float = 0.0
    warnings: tuple[Problem, ...] = ()
    lacks: str | None = None


def hits_read(hits: Sequence[Hit], intent: Intent) -> Sequence[Hit]:
    """The hits that `extract` looks at."""
    return hits[: HITS_WEIGHED * max(1, len(intent.named))]


def extract(
    question: str,
    *,
    intent: Intent,
    hits: Sequence[Hit],
    shelf: Shelf,
    history: Sequence[Message],
    reader: Reader,
    embedder: Encoder,
    reranker: Reranker | None,
    language: str,
) -> Extraction:
    english = language == "en"
    witnesses = Witnesses(
        reader=reader if english else None,
        cross_encoder=reranker if english and reranker and is_built_in(reranker) else None,
        embedder=embedder,
        language=language,
    )
    outline = cache(lambda document, version: Outline(shelf.show(document, version), language))
    desk = _Desk(shelf, witnesses, lambda hit: outline(hit.document, hit.version))
    if intent.kind == "summary":
        return desk.summary(intent, hits)
    hits, asked = hits_read(hits, intent), without_names(question, intent)
    again = is_only_names(question, intent)
    if len(intent.named) <= 1 and (again or leans(asked, language)) and (earlier := last_alone(history, language)):
        # The document that an earlier turn named may not be this one.
        earlier = without_names(earlier, read_intent(earlier, shelf, language))
        asked, history = (earlier, []) if again else (asked, [{"role": "user", "content": earlier}])
    if len(intent.named) > 1:
        return desk.comparison(asked, intent, hits, history)
    if intent.kind == "comparison" and (both := desk.two_things(asked, hits)):
        return both
    return desk.look_up(understood(asked, history=history, shelf=shelf, language=language), hits)


@dataclass(frozen=True)
class _Desk:
    """One method for each kind of question, and what they all need."""

    shelf: Shelf
    witnesses: Witnesses
    outline: Callable[[Hit], Outline]

    def look_up(self, question: Question, hits: Sequence[Hit]) -> Extraction:
        ranked, refusal = self._answering(question, hits, LEAST_CONFIDENCE)
        if not ranked:
            return refusal
        quotes, warnings = compose(question, ranked, self.witnesses.language)
        if are_rivals(quotes, self.witnesses.language):
            named = [replace(one, text=f"{self._name(one.hit, hits)}: {one.text}") for one in quotes]
            quotes = named if fit_an_answer(named) else quotes
        return Extraction(tuple(quotes), confidence(question, ranked[0]), tuple(warnings))

    def comparison(self, text: str, intent: Intent, hits: Sequence[Hit], history: Sequence[Message]) -> Extraction:
        """Each named document's own answer, under its title. The pipeline warns of a side that has none."""
        language = self.witnesses.language
        topic = compared(text)
        if not terms(topic, language):
            return self.summary(intent, hits)
        question = replace(understood(topic, history=history, shelf=self.shelf, language=language), form="topic")
        room = max(ANSWER_CHARACTERS // len(intent.named) - TITLE_CHARACTERS, SIDE_CHARACTERS)
        quotes, sureness = list[Quote](), []
        for side in intent.named:
            ranked, _ = self._answering(question, [h for h in hits if h.document in side.documents], LEAST_FOR_A_SIDE)
            for best in ranked[:1]:
                name = self._name(best.hit, hits)
                first, *rest = quote(question, best, language, room)
                quotes += [replace(first, text=f"{name}: {first.text}"), *rest]
                sureness.append(confidence(question, best))
        return Extraction(tuple(quotes), min(sureness, default=0.0))

    def two_things(self, text: str, hits: Sequence[Hit]) -> Extraction | None:
        """A comparison of things that are not documents, as in "leave for employees and interns"."""
        language = self.witnesses.language
        sides = two_sides(text)
        if not sides:
            return None
        quotes, sureness, warnings = dict[str, Quote](), [], []
        for side, other in (sides, sides[::-1]):
            topic = compared(text.replace(other, " ", 1))
            question = standalone(topic, shelf=self.shelf, language=language)
            question = replace(question, form="topic", subject=side, focus=frozenset(terms(side, language)))
            ranked, _ = self._answering(question, hits, LEAST_CONFIDENCE)
            if ranked:
                quotes |= {one.text: one for one in quote(question, ranked[0], language, ANSWER_CHARACTERS // 2)}
                sureness.append(confidence(question, ranked[0]))
            else:
                warnings.append(side_not_found(side))
        return Extraction(tuple(quotes.values()), min(sureness), tuple(warnings)) if quotes else None

    def summary(self, intent: Intent, hits: Sequence[Hit]) -> Extraction:
        documents = [next((hit for hit in hits if hit.document in side.documents), None) for side in intent.named]
        quotes, warnings = list[Quote](), list[Problem]()
        for hit in filter(None, documents):
            room = SUMMARY_CHARACTERS // len(documents)
            own, partial = summarize(hit, self.outline(hit), self.witnesses.language, room)
            if own and len(documents) > 1:
                own[0] = replace(own[0], text=f"{self._name(hit, hits)}: {own[0].text}")
            quotes += own
            warnings += partial
        return Extraction(tuple(quotes), 1.0 if quotes else 0.0, tuple(warnings))

    def _answering(self, question: Question, hits: Sequence[Hit], least: float) -> tuple[list[Evidence], Extraction]:
        """The units that may be quoted, best first; or none, and the refusal."""
        language, tokenizer = self.witnesses.language, self.witnesses.embedder.tokenizer
        ranked = weigh(question, collect(hits, [self.outline(hit) for hit in hits], language), self.witnesses)
        close = [one for one in ranked if merit(question, ranked[0]) - merit(question, one) <= STAND_IN]
        lacks = [lacking(question, one, tokenizer=tokenizer, language=language) for one in close]
        best_lacks = lacks[0] if lacks else None
        wanted = terms(best_lacks or "", language)
        apt = [one for one, lack in zip(close, lacks, strict=True) if not lack and one.around.issuperset(wanted)]
        if not apt:
            return [], Extraction(lacks=best_lacks)
        sureness = confidence(question, apt[0])
        if sureness < least:
            return [], Extraction(confidence=sureness, lacks=best_lacks)
        return [apt[0], *(one for one in apt[1:] if confidence(question, one) >= least / 2)], Extraction()

    @staticmethod
    def _name(hit: Hit, hits: Sequence[Hit]) -> str:
        """A document's title, unless another has the same."""
        shared = any(other.title == hit.title and other.document != hit.document for other in hits)
        return hit.document if shared or not hit.title else hit.title
