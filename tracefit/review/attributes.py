"""The attributes that sort requirements into classes, such as status and safety level."""

import re
from collections import Counter, defaultdict
from functools import lru_cache

from tracedata.decisions.attributes import attribute_key
from tracedata.workspace.levels import Level

PROMINENT = 5  # how many stand beside a text

_MOST_VALUES, _LONGEST_VALUE = 40, 40
_TELLING = re.compile(r"stat[eu]|safety|critical|verif|\b(a?sil|dal)\b", re.IGNORECASE)


@lru_cache(maxsize=16)
def classifying_attributes(level: Level, named: tuple[str, ...]) -> dict[str, Counter[str]]:
    """Each with its values. Those that the project file names come first, and then status, safety and verification."""
    values: dict[str, Counter[str]] = defaultdict(Counter)
    for item in level.requirements.items:
        for name, value in item.attributes.items():
            if value:
                values[name][value] += 1
    watched = set(map(attribute_key, named))
    kept = [
        name
        for name, counts in values.items()
        if attribute_key(name) in watched or (len(counts) <= _MOST_VALUES and max(map(len, counts)) <= _LONGEST_VALUE)
    ]
    kept.sort(key=lambda name: (len(values[name]) == 1, len(values[name]) > 10))
    kept.sort(key=lambda name: (attribute_key(name) not in watched, not _TELLING.search(name)))
    return {name: values[name] for name in kept}
