"""Receive an LLM's reply: its text in pieces, what it cost, and whether the reply or the prompt was cut short."""

import time
from collections.abc import Generator, Iterable, Sequence

from openbook._answer.llm.prompt import as_message
from openbook._cancelling import stop_if_cancelled
from openbook._errors import OpenbookError
from openbook._models.llms.turns import Calling, Conversing, Piece, Tool, Turn
from openbook._models.services import scrubbed
from openbook._protocols import LLM
from openbook._scope import storable
from openbook._trace import Stage
from openbook._types import Problem, Usage

REPLY_CHARACTERS = 200_000  # Far beyond any answer. A model that is still going has lost its way.
SMALLEST_WINDOW = 500  # Tokens. No server cuts a prompt to fewer.
KEPT_FOR_REPLY = 8  # Tokens of its window, at most, that a server leaves free when it cuts a prompt.
BYTES_PER_TOKEN = 4  # In English. A prompt with no more than this may have filled a window by chance.

_EARLY_ENDINGS = ("answer_cut", "answer_withheld")  # Errors that leave the text so far usable.


class Reply:
    """`usage`, `warnings`, `calling` and `ended_early` (a code) are known once `pieces` has run out."""

    def __init__(self, llm: LLM, turns: Sequence[Turn], tools: Sequence[Tool] = ()) -> None:
        self._llm, self._turns, self.tools = llm, turns, tools
        self._prompt = list(map(as_message, turns))
        self.sent = " ".join(message["content"] for message in self._prompt)
        # What a later call adds to the first is in the trace already, as steps.
        is_first = not any(isinstance(turn, Calling) for turn in turns)
        self.stage = Stage(name="draft", details={"prompt": list(map(dict, self._prompt))} if is_first else {})
        self.calling: Calling | None = None
        self.usage = Usage(cost=None)
        self.warnings: list[Problem] = []
        self.ended_early: str | None = None

    def pieces(self) -> Generator[str, None, None]:
        """The reply's text. Only the time spent waiting for it counts as drafting."""
        stream, length = None, 0
        started: float | None = time.perf_counter()
        try:
            stream = self._request()
            for piece in stream:
                stop_if_cancelled()  # Sentences can be held back to the end, so closing the stream is not enough.
                self.stage.seconds, started = self.stage.seconds + _since(started), None
                if isinstance(piece, Usage):
                    self.usage = piece
                    self.stage.input_tokens, self.stage.output_tokens = piece.input_tokens, piece.output_tokens
                elif isinstance(piece, Calling):
                    self.calling = piece
                elif not isinstance(piece, str):
                    message = f"An LLM must yield text or Usage, not {type(piece).__name__}."
                    raise OpenbookError(message, code="llm_failed")
                elif (length := length + len(piece)) > REPLY_CHARACTERS:
                    raise OpenbookError("The LLM would not stop, so its answer is cut short.", code="answer_cut")
                else:
                    yield storable(piece)
                started = time.perf_counter()
        except OpenbookError as error:
            self.stage.error = error.code
            if error.code not in _EARLY_ENDINGS:
                raise
            self.ended_early = error.code
            self.warnings.append(Problem(code=error.code, message=error.message))
        except Exception as error:  # From a user's own LLM. The providers' errors are already translated.
            self.stage.error = "llm_failed"
            message = f"The LLM {type(self._llm).__name__} raised {type(error).__name__}: {scrubbed(str(error))}"
            raise OpenbookError(message, code="llm_failed") from error
        finally:
            self.stage.seconds += _since(started)  # A call that fails or times out spends its time here.
            self.stage.cost = self.usage.cost
            if close := getattr(stream, "close", None):
                close()
        self.warnings += _prompt_cut(self.sent, self.usage.input_tokens)

    def _request(self) -> Iterable[Piece]:
        if isinstance(self._llm, Conversing):
            return self._llm.converse(self._turns, self.tools)
        return self._llm.stream(self._prompt)


def _since(started: float | None) -> float:
    return 0.0 if started is None else time.perf_counter() - started


def _prompt_cut(text: str, tokens_read: int) -> list[Problem]:
    """Some servers cut a prompt to their window in silence. The count of tokens that they report gives it away."""
    window = 2 ** ((tokens_read + KEPT_FOR_REPLY).bit_length() - 1)  # Windows are powers of two.
    filled_window = tokens_read <= window and len(text.encode(errors="replace")) > BYTES_PER_TOKEN * tokens_read
    fewer_than_words = tokens_read < len(text.split())
    if tokens_read < SMALLEST_WINDOW or not (filled_window or fewer_than_words):
        return []
    message = (
        f"The LLM server read only {tokens_read:,} tokens, so it seems to have cut the prompt. "
        "Lower answer.context_tokens; for Ollama, name the model as ollama/MODEL."
    )
    return [Problem(code="prompt_cut", message=message)]
