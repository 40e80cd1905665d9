"""Refusals of a fixed shape, to test how they are shown and stored apart from how they are chosen."""

from openbook import Answer, Citation, SearchResult
from openbook._answer.pipeline import Answerer

NEAR_MISS = "How much does shipping to Japan cost?"
NORWAY = "Shipping to Norway costs 79 kroner"
REASON = "Nothing says so."


def refuse_with(monkeypatch, *documents, section=""):
    """Every question is refused, with the whole of these documents as its nearest passages, which no stage saw."""

    def stream(self, question, *, searcher, **_):
        nearest = tuple(
            Citation(
                **{name: getattr(shown, name) for name in ("document", "version", "title", "uri")},
                page=None,
                section=section,
                start=0,
                end=len(shown.text),
                quote=shown.text,
            )
            for shown in searcher.in_snapshot(lambda book: list(map(book.show, documents)))
        )
        yield from (SearchResult(hits=()), Answer(text=REASON, refusal="declined", nearest=nearest))

    monkeypatch.setattr(Answerer, "stream", stream)
