"""Text to tokens, as a model's own tokenizer.json says, and tokens to the inputs of one run.

Text is always encoded bare, and the model's markers are put around it afterwards. So "[SEP]" or "</s>" in a
document is spelled out like any other text, and can't pose as the end of a question.
"""

import re
from collections.abc import Callable, Iterator, Sequence, Sized
from typing import Any, NamedTuple

from openbook._models.hub import ModelFiles

MOST_TOKENS = 2048  # Attention's memory grows with the square of the length: at this one, 200 MB on each core.
_SURROGATE = re.compile("[\ud800-\udfff]")
# A lone space between two plain characters. No normalizer changes what lies on one side for the sake of the other.
_WORD_BREAK = re.compile(" (?<=[!-~] )(?=[!-~])")
_REMEMBERED_WORDS = 100_000  # About 10 MB.
_LONGEST_REMEMBERED = 64  # Characters.


class Run(NamedTuple):
    """The input of one pass through a network."""

    ids: list[int]
    segments: list[int]


def well_formed(text: str) -> str:
    """Half a surrogate pair has no UTF-8. One character takes its place, so offsets hold."""
    return _SURROGATE.sub("\ufffd", text)


def windows(length: int, size: int) -> Iterator[slice]:
    """Cover `length` tokens. Neighbours share a third, so that any sentence of that size lies whole in one."""
    start = 0
    while start + size < length:
        yield slice(start, start + size)
        start += size - size // 3
    yield slice(start, length)


class Vocabulary:
    def __init__(self, files: ModelFiles) -> None:
        import tokenizers

        if not (files.folder / "tokenizer.json").is_file():
            raise files.unsupported("it has no tokenizer.json")
        try:
            tokenizer = tokenizers.Tokenizer.from_file(str(files.folder / "tokenizer.json"))
        except Exception as error:  # The library raises nothing narrower.
            raise files.unreadable("tokenizer.json", error) from error
        tokenizer.no_padding()  # The file may carry both, with a length that is not the model's.
        tokenizer.no_truncation()
        tokenizer.encode_special_tokens = True
        if isinstance(tokenizer.model, tokenizers.models.Unigram):
            _split_markers(tokenizer)
        if files.json("sentence_bert_config.json").get("do_lower_case"):
            steps = [tokenizers.normalizers.Lowercase(), *filter(None, [tokenizer.normalizer])]
            tokenizer.normalizer = tokenizers.normalizers.Sequence(steps)
        self._tokenizer = tokenizer
        self._layouts = {1: _layout(tokenizer.encode("a")), 2: _layout(tokenizer.encode("a", "a"))}
        self._length = _length(files)
        self._word_tokens = _WordTokens(self.encode) if _reads_word_by_word(tokenizer) else None

    def encode(self, text: str) -> Any:
        """The library's `Encoding`, for `ids` with `offsets`."""
        return self._tokenizer.encode(well_formed(text), add_special_tokens=False)

    def ids(self, text: str) -> list[int]:
        return list(self.encode(text).ids)

    def count(self, text: str) -> int:
        """`len(ids(text))`. Most words have been counted before, and adding up is ten times quicker than encoding."""
        if self._word_tokens is None:
            return len(self.encode(text))
        is_plain = text.isascii() and text.isprintable() and "  " not in f" {text} "  # Then each space is a break.
        words = text.split(" ") if is_plain else _WORD_BREAK.split(text)
        words[0] = f" {words[0]}"
        return sum(map(self._word_tokens.__getitem__, words))

    def room(self, texts: int) -> int:
        """How many tokens one text, or two together, may have."""
        return self._length - sum(text is None for text, _, _ in self._layouts[texts])

    def run(self, *texts: Sequence[int]) -> Run:
        run = Run([], [])
        for text, marker, segment in self._layouts[len(texts)]:
            ids = [marker] if text is None else texts[text]
            run.ids.extend(ids)
            run.segments.extend([segment] * len(ids))
        return run

    def markers_before(self, text: int, *, of: int) -> int:
        """How many markers come before that text (0 or 1) in a run of `of` texts."""
        order = [text for text, _, _ in self._layouts[of]]
        return order[: order.index(text)].count(None)


class _WordTokens(dict[str, int]):
    """How many tokens each word adds to a text. One that opens the text is written with a space before it."""

    def __init__(self, encode: Callable[[str], Sized]) -> None:
        self._encode, self._before = encode, len(encode("a"))

    def __missing__(self, word: str) -> int:
        count = len(self._encode(word[1:])) if word[0] == " " else len(self._encode(f"a {word}")) - self._before
        if len(word) <= _LONGEST_REMEMBERED:
            if len(self) >= _REMEMBERED_WORDS:
                self.clear()
            self[word] = count
        return count


def _reads_word_by_word(tokenizer: Any) -> bool:
    """Whether no token can span a space between words. In some vocabularies, such as Llama's, one can."""
    sample = "of the 1 2 . , a"
    normalized = tokenizer.normalizer.normalize_str(sample) if tokenizer.normalizer else sample
    pieces = tokenizer.pre_tokenizer.pre_tokenize_str(normalized) if tokenizer.pre_tokenizer else []
    ends = {end for _, (_, end) in pieces}
    added = (token for token in tokenizer.get_added_tokens_decoder().values() if not token.special)
    spans_a_space = any(one.rstrip or (" " in one.content and one.content.strip()) for one in added)
    return normalized == sample and not spans_a_space and ends >= {at.start() for at in _WORD_BREAK.finditer(sample)}


def _layout(sample: Any) -> list[tuple[int | None, int, int]]:
    """Learn from a sample where markers and texts go: (which text or None, marker's id, segment) for each."""
    layout: list[tuple[int | None, int, int]] = []
    for text, token, segment in zip(sample.sequence_ids, sample.ids, sample.type_ids, strict=True):
        if text is None or not layout or layout[-1][0] != text:
            layout.append((text, token, segment))
    return layout


def _split_markers(tokenizer: Any) -> None:
    """A SentencePiece vocabulary holds its markers as ordinary pieces too, so part each from its first character."""
    from tokenizers import Regex, pre_tokenizers

    markers = [token.content for token in tokenizer.get_added_tokens_decoder().values() if token.special]
    if markers:
        pattern = "|".join(f"{re.escape(marker[0])}(?={re.escape(marker[1:])})" for marker in markers)
        steps = [*filter(None, [tokenizer.pre_tokenizer]), pre_tokenizers.Split(Regex(pattern), "isolated")]
        tokenizer.pre_tokenizer = pre_tokenizers.Sequence(steps)


def first_position(config: dict[str, Any]) -> int:
    """RoBERTa and its kin number positions from one past their padding token."""
    shifted = config.get("model_type") in ("roberta", "xlm-roberta", "camembert", "mpnet")
    return int(config.get("pad_token_id", 1)) + 1 if shifted else 0


def _length(files: ModelFiles) -> int:
    config = files.json("config.json")
    declared = files.json("sentence_bert_config.json").get("max_seq_length")
    declared = declared or files.json("tokenizer_config.json").get("model_max_length") or MOST_TOKENS
    positions = config.get("max_position_embeddings", MOST_TOKENS) - first_position(config)
    return int(min(declared, positions, MOST_TOKENS))
