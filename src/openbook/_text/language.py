"""Tell which language a text is written in, so that it gets the right stems and models.

CLD3 names a language for anything, with confidence: code is Luxembourgish to it, and three English words are Polish.
So it is shown only the lines that read as prose, and in the Latin alphabet its guess must be borne out by that
language's stop words. Whatever is left in doubt is English, the language of the default models.
"""

import re
import unicodedata

from openbook._text.markup import visible
from openbook._text.stopwords import STOP_WORDS

SAMPLES = 8  # Spread over the text, so that a preface or a licence in another language does not decide.
SAMPLE_CHARACTERS = 600
PROSE_SHARE = 0.7  # Of a line's characters, the letters. Prose is near 0.95; code, logs and figures are mostly below.
STOP_WORD_SHARE = 0.1  # Prose has 0.15 (Finnish) to 0.5 (English); a list of names has next to none.
SURE = 0.99  # With no stop list to confirm it, a guess needs this probability and...
SURE_WORDS = 30  # ...this many different words.

_ISO_639_1 = """aa ab ae af ak am an ar as av ay az ba be bg bi bm bn bo br bs ca ce ch co cr cs cu cv cy da de dv dz ee
    el en eo es et eu fa ff fi fj fo fr fy ga gd gl gn gu gv ha he hi ho hr ht hu hy hz ia id ie ig ii ik io is it iu ja
    jv ka kg ki kj kk kl km kn ko kr ks ku kv kw ky la lb lg li ln lo lt lu lv mg mh mi mk ml mn mr ms mt my na nb nd ne
    ng nl nn no nr nv ny oc oj om or os pa pi pl ps pt qu rm rn ro ru rw sa sc sd se sg si sk sl sm sn so sq sr ss st su
    sv sw ta te tg th ti tk tl tn to tr ts tt tw ty ug uk ur uz ve vi vo wa wo xh yi yo za zh zu"""
_CODES = frozenset(_ISO_639_1.split())
_CLD3_CODES = {"iw": "he", "fil": "tl"}
_CODE_MARKS = re.compile(r"[{}=_<>]|\w\(|\w\.\w{2}|\d\d:\d\d:\d\d")
_WORD = re.compile(r"[^\W\d_]+")
_LAST_LATIN = "\u024f"
_VIETNAMESE = ("\u1e00", "\u1eff")


def is_language(code: str) -> bool:
    """Whether this is a two-letter ISO 639-1 code, in lower case."""
    return code in _CODES


def detect_language(text: str) -> str:
    """The ISO 639-1 code of the text's main language; "en" when unsure."""
    lines = [line for sample in _samples(text) for line in visible(sample).splitlines()]
    prose = " ".join(line for line in lines if _is_prose(line))
    letters = "".join(_WORD.findall(prose))
    # A few foreign comments or labels do not make a file of code or figures foreign.
    if not letters or len(prose) < sum(map(len, lines)) / 5:
        return "en"

    other_script = "".join(letter for letter in letters if not _is_latin(letter))
    # In bytes, since one Chinese character says as much as three Latin letters.
    if len(other_script.encode()) > len(letters) - len(other_script):
        guess, _ = _guess(" ".join(re.sub("[A-Za-z]+", " ", prose).split()))
        return guess

    words = _WORD.findall(prose.casefold())
    if prose.isascii() and _stop_share(words, "en") > 0.3:  # Plainly English: CLD3 need not even be loaded.
        return "en"
    guess, probability = _guess(prose)
    if guess in STOP_WORDS:
        share = _stop_share(words, guess)
        several = len(STOP_WORDS[guess].intersection(words) - STOP_WORDS["en"]) > 1
        return guess if several and share >= STOP_WORD_SHARE and share > _stop_share(words, "en") else "en"
    is_sure = probability >= SURE and len(set(words)) >= SURE_WORDS and _stop_share(words, "en") < STOP_WORD_SHARE
    return guess if is_sure and _has_short_words(words) else "en"


def _samples(text: str) -> list[str]:
    if len(text) <= SAMPLES * SAMPLE_CHARACTERS:
        return [text]
    step = len(text) // SAMPLES
    return [text[place * step : place * step + SAMPLE_CHARACTERS] for place in range(SAMPLES)]


def _is_prose(line: str) -> bool:
    characters = "".join(line.split())
    letters = sum(unicodedata.category(character)[0] in "LM" for character in characters)
    marks = len(_CODE_MARKS.findall(line))
    return letters > PROSE_SHARE * len(characters) and marks * 50 <= len(line)


def _is_latin(letter: str) -> bool:
    return letter <= _LAST_LATIN or _VIETNAMESE[0] <= letter <= _VIETNAMESE[1]


def _stop_share(words: list[str], language: str) -> float:
    return sum(word in STOP_WORDS[language] for word in words) / len(words)


def _has_short_words(words: list[str]) -> bool:
    """Every language has short words that recur. A list of names or products has none."""
    short = [word for word in words if 2 <= len(word) <= 3]
    return len(short) >= STOP_WORD_SHARE * len(words) and len(set(short)) > 3


def _guess(prose: str) -> tuple[str, float]:
    import gcld3

    # A detector is cheap to make, and is not safe to share between threads.
    detector = gcld3.NNetLanguageIdentifier(min_num_bytes=0, max_num_bytes=SAMPLES * SAMPLE_CHARACTERS)
    found = detector.FindLanguage(text=prose.encode(errors="ignore").decode())
    code = _CLD3_CODES.get(found.language, found.language)
    return (code, found.probability) if is_language(code) else ("en", 0.0)
