"""Measure any part of a text in tokens, having tokenized it once."""

import re
from array import array
from bisect import bisect_right

from openbook._protocols import Tokenizer

WINDOW = 20_000  # Characters tokenized at once: a tokenizer needs some hundred bytes for each token that it returns.
# WordPiece reads a word of over 100 characters as one unknown token, so tokens alone would not bound a chunk's length.
CHARACTERS_PER_TOKEN = 64

_SPACE = re.compile(r"\s*")


class Ruler:
    """Knows where each token ends.

    Its measures are exact for WordPiece between words. Other tokenizers, and a cut inside a word,
    may differ by a token or two at each end once the part stands alone.
    """

    def __init__(self, text: str, tokenizer: Tokenizer) -> None:
        self.text = text
        self._ends = array("I")
        start = 0
        while start < len(text):
            end = start + WINDOW
            if end < len(text):
                space = max(text.rfind(" ", start, end), text.rfind("\n", start, end))
                end = space if space > start else end
            self._ends.extend([start + token_end for _, token_end in tokenizer.offsets(text[start:end])])
            start = end

    def tokens(self, start: int, end: int) -> int:
        return bisect_right(self._ends, end) - bisect_right(self._ends, start)

    def ahead(self, start: int, tokens: int) -> int:
        """How far this many tokens reach from `start`, with the white space after them."""
        last = bisect_right(self._ends, start) + tokens - 1
        end = self._ends[last] if last + 1 < len(self._ends) else len(self.text)
        return self.after_space(min(end, start + tokens * CHARACTERS_PER_TOKEN))

    def back(self, end: int, tokens: int) -> int:
        """Where the last `tokens` tokens before `end` begin."""
        before = bisect_right(self._ends, end) - tokens - 1
        return self.after_space(self._ends[before] if before >= 0 else 0)

    def after_space(self, position: int) -> int:
        space = _SPACE.match(self.text, position)
        return space.end() if space else position

    def before_space(self, position: int) -> int:
        while position and self.text[position - 1].isspace():
            position -= 1
        return position
