"""The attributes that sort requirements into classes, such as status and safety level."""

from collections import Counter, defaultdict
from functools import lru_cache

from tracedata.decisions.attributes import attribute_key
from tracedata.workspace.levels import Level

_MOST_VALUES, _LONGEST_VALUE = 40, 40


@lru_cache(maxsize=16)
def classifying_attributes(level: Level, named: tuple[str, ...]) -> dict[str, Counter[str]]:
    """Each with its values. Those that the project file names come first, and those with a single value last."""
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
    kept.sort(key=lambda name: (attribute_key(name) not in watched, len(values[name]) == 1, len(values[name]) > 10))
    return {name: values[name] for name in kept}
