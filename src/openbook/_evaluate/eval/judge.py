"""An LLM's opinion of an answer, as a few questions of yes or no. Models keep to those better than to a scale."""

import re
from collections.abc import Sequence

from openbook._evaluate.golden.sets import Golden
from openbook._evaluate.prompting import reply_to
from openbook._protocols import LLM
from openbook._types import Usage

_CRITERIA = {
    "context_relevance": "Does the context hold what is needed to answer the question?",
    "faithfulness": "Is everything that the answer states also stated in the context?",
    "answer_relevance": "Does the answer address the question?",
    "correctness": "Does the answer agree with one of the references?",
}


class Judge:
    def __init__(self, llm: LLM) -> None:
        self.usages: list[Usage] = []
        self.unreadable = 0  # Replies that lacked a verdict. Such a verdict is left out, never guessed.
        self._llm = llm

    def scores(self, golden: Golden, context: Sequence[str], answer: str | None) -> dict[str, float]:
        """`answer` is None for a refusal."""
        conversation = [f"{turn['role']}: {turn['content']}" for turn in golden.history[-4:]]
        material = {"question": "\n".join([*conversation, golden.question]), "context": "\n\n".join(context)}
        criteria = ["context_relevance"] if context else []
        if answer is not None:
            material["answer"] = answer
            criteria += ["faithfulness", "answer_relevance"]
            if golden.answers:
                material["references"] = "\n".join(golden.answers)
                criteria.append("correctness")
        refused = {"judged_correctness": 0.0} if answer is None and golden.answers else {}
        return refused | (self._verdicts(criteria, material) if criteria else {})

    def _verdicts(self, criteria: list[str], material: dict[str, str]) -> dict[str, float]:
        task = "You grade a question-answering system. Answer each of these:\n"
        task += "".join(f"- {name}: {_CRITERIA[name]}\n" for name in criteria)
        task += "Reply with one line for each: its name, a colon, and yes or no."
        reply, usage = reply_to(self._llm, task, material)
        self.usages.append(usage)
        verdicts = {}
        for name in criteria:
            said = set(re.findall(rf"{name.replace('_', '[_ ]')}\W{{1,8}}(yes|no)\b", reply.casefold()))
            if len(said) == 1:
                verdicts[f"judged_{name}"] = float(said == {"yes"})
        self.unreadable += len(verdicts) < len(criteria)
        return verdicts
