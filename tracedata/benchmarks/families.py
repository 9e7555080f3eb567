"""Projects that share text. Holding one out means holding out all of them."""

from functools import lru_cache

from tracedata.benchmarks.registry import benchmarks
from tracedata.pairs import Texts
from tracedata.project import Project

_SHARED_TEXTS = 0.1
# Public sets outside the registry, by how their names begin. A translation or an edit hides what they share.
_FAMILY_BY_PREFIX = {"hipaa": "cchit", "easyclinic": "easyclinic"}


def are_related(one: Project, other: Project) -> bool:
    """Of one known family, or sharing a tenth of either one's texts."""
    ours, theirs = _wordings(one.texts), _wordings(other.texts)
    return family_of(one.name) == family_of(other.name) or len(ours & theirs) >= _SHARED_TEXTS * min(
        len(ours), len(theirs)
    )


def family_of(name: str) -> str:
    return benchmarks()[name].family if name in benchmarks() else _FAMILY_BY_PREFIX.get(name.partition("-")[0], name)


@lru_cache(maxsize=64)
def _wordings(texts: Texts) -> set[str]:
    return {" ".join(text.casefold().split()) for text in texts.sources + texts.targets}
