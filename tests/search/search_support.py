from dataclasses import replace

from openbook import Document


def documents(texts):
    return [Document(id=name, text=text) for name, text in texts.items()]


def found(result):
    return [hit.document for hit in result.hits]


def searched_for(result):
    return [warning.message for warning in result.warnings if warning.code == "searched_for"]


def stages(book, query, **options):
    """The trace of one search, by the name of each stage."""
    from openbook._scope import Scope
    from openbook._trace import Trace

    trace = Trace(question=query)
    searcher = book._wiring.searcher(book._wiring.settings(), Scope(names=None))
    replace(searcher, mode=options.pop("mode", "hybrid")).search(query, k=10, trace=trace, **options)
    return {stage.name: stage for stage in trace.stages}


class ScriptedReranker:
    """Scores each text by a function, and remembers what it was asked."""

    name = "scripted"

    def __init__(self, score):
        self.score, self.calls = score, []

    def rerank(self, query, texts):
        self.calls.append((query, list(texts)))
        return [self.score(text) for text in texts]


OFFICE = {
    "parental": "Parental leave lasts sixteen weeks at full pay. Interns get four weeks.",
    "sick": "Sick leave needs a doctor's note after three days. Tell your manager before nine.",
    "annual": "Annual leave is 25 days a year. Up to five days of leave carry over.",
    "gym": "The gym on the ground floor is open from six to ten on weekdays.",
    "laptops": "Laptops are replaced every three years. Interns borrow one from the service desk.",
    "travel": "Hotels are booked through the travel desk. Interns share rooms.",
    "guests": "Guests may stay in the company house for two nights.",
    "canteen": "The canteen is open from eleven to two, and serves a vegetarian dish every day.",
}
