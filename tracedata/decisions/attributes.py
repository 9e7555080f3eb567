"""An item's attributes as short hashes.

A decision holds them all, so that one which tracefit.toml names only later can still make its link suspect.
"""

import hashlib
from collections.abc import Mapping
from functools import lru_cache

_NAME_DIGITS, _VALUE_DIGITS = 4, 8


def hash_attributes(attributes: Mapping[str, str]) -> str | None:
    return " ".join(sorted(hash_attribute(*one) for one in attributes.items() if one[1].strip())) or None


@lru_cache(maxsize=2**16)
def hash_attribute(name: str, value: str) -> str:
    return _digits(attribute_key(name), _NAME_DIGITS) + _digits(" ".join(value.split()), _VALUE_DIGITS)


def hashes_of(name: str, hashed: str | None) -> list[str]:
    """Those of this attribute, among what `hash_attributes` gave. There is none if it was empty."""
    start = hash_attribute(name, "")[:_NAME_DIGITS]
    return [one for one in (hashed or "").split() if one.startswith(start)]


def value_of(name: str, attributes: Mapping[str, str]) -> str:
    return next((value for own, value in attributes.items() if attribute_key(own) == attribute_key(name)), "")


def attribute_key(name: str) -> str:
    return " ".join(name.split()).casefold()


def _digits(text: str, count: int) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:count]
