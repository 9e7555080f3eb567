"""The words of a text, and their stems."""

import re
import unicodedata
from functools import lru_cache

import Stemmer

_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"  # kana and Chinese characters: each two in a row count as a word
_WORD = re.compile(rf"[^\W\d_{_UNSPACED}]+|\d+|[{_UNSPACED}](?=([{_UNSPACED}])?)")
# Only grammar. The usual lists also drop "fire", "full", "system" and "first", which requirements turn on.
_STOP_WORDS = frozenset(
    """a about after again against all also am an and another any are as at be because been before being between
    both but by can cannot could did do does doing done during e each eg either etc every for from g had has have
    having he her here him his how i ie if in into is it its itself may me might more most must my neither no nor
    not of on once only onto or other others otherwise our own per s same shall she should since so some such than
    that the their them then there therefore these they this those through thus to too until upon us very via was we
    were what when whenever where whether which while who whom whose why will with within without would you
    your""".split()  # noqa: SIM905
)


def words(text: str) -> list[str]:
    """In lower case, with identifiers split and English stop words dropped."""
    plain = _CAMEL_HUMP.sub(" ", unicodedata.normalize("NFKC", text)).lower()
    found = (match[0] + (match[1] or "") for match in _WORD.finditer(plain))
    return [word for word in found if word not in _STOP_WORDS]


def textbook_words(text: str) -> list[str]:
    """As the published baselines have them: no numbers, and the usual stop list."""
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    return [word for word in words(text) if word not in ENGLISH_STOP_WORDS and not word.isdecimal()]


@lru_cache(maxsize=2**17)
def stem(word: str) -> str:
    return str(Stemmer.Stemmer("english", 0).stemWord(word))  # an instance must not be shared between threads
