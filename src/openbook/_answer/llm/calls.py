"""One question's calls to its LLM. Each is traced, and paid for out of the question's budget."""

from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass

from openbook._answer.checking.checker import Checker
from openbook._answer.checking.premises import Excerpt
from openbook._answer.evidence import Quoted
from openbook._answer.llm.budget import Budget
from openbook._answer.llm.context import Count
from openbook._answer.llm.reply import Reply
from openbook._answer.llm.streaming import without_reasoning
from openbook._answer.llm.writing import Writing
from openbook._models.entailment import Entailment
from openbook._models.llms.turns import Calling, Tool, Turn
from openbook._protocols import LLM
from openbook._question.question import Question
from openbook._settings import Settings
from openbook._trace import Trace
from openbook._types import Sentence


@dataclass(frozen=True, kw_only=True)
class Calls:
    llm: LLM | None
    settings: Settings
    entailment: Entailment
    count: Count
    question: Question
    budget: Budget
    trace: Trace

    def writing(self, unsupported: str | None = None) -> Writing:
        return Writing(unsupported=unsupported or self.settings.answer_unsupported, language=self.question.language)

    def write(
        self, writing: Writing, turns: Sequence[Turn], passages: Sequence[Quoted], tools: Sequence[Tool] = ()
    ) -> Generator[Sentence, None, Calling | None]:
        """Add a reply's checked sentences to `writing`, and return its calls of tools."""
        reply = self._reply(turns, tools)
        checker = Checker(list(map(_excerpt, passages)), question=self.question.worded, entailment=self.entailment)
        yield from writing.read(reply, passages, checker, self.trace)
        self.budget.spend(reply.usage, estimate=self.count(reply.sent))
        return reply.calling

    def text(self, turns: Sequence[Turn]) -> str:
        """A reply that is no part of the answer, and so is not checked."""
        reply = self._reply(turns, ())
        with closing(reply.pieces()) as pieces:
            said = "".join(pieces)
        self.budget.spend(reply.usage, estimate=self.count(reply.sent))
        return without_reasoning(said).strip()

    def _reply(self, turns: Sequence[Turn], tools: Sequence[Tool]) -> Reply:
        assert self.llm is not None
        reply = Reply(self.llm, turns, tools)
        self.trace.stages.append(reply.stage)
        return reply


def _excerpt(passage: Quoted) -> Excerpt:
    label = " > ".join(filter(None, (passage.source.document, passage.source.title)))
    return Excerpt(structure=passage.outline.structure, start=passage.start, end=passage.end, label=label)
