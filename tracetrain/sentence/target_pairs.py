"""What `clusters` trains on."""

from itertools import combinations

import numpy as np

from tracedata.pairs import Labels, Texts, among, as_pairs
from tracerank.method import Task
from tracerank.presumed import NON_LINKS_PER_LINK


def target_pairs(project: Task, seed: int) -> Task:
    """Pairs of targets: all that share a source, and a sample of the rest."""
    by_source: dict[int, list[int]] = {}
    for source, target in project.labels.links.tolist():
        by_source.setdefault(source, []).append(target)
    siblings = as_pairs(sorted({pair for group in by_source.values() for pair in combinations(sorted(group), 2)}))
    targets = project.texts.targets
    drawn = np.random.RandomState(seed).randint(len(targets), size=(NON_LINKS_PER_LINK * len(siblings), 2))
    drawn = np.unique(np.sort(as_pairs(drawn), axis=1), axis=0)
    pairs = np.concatenate([siblings, drawn[(drawn[:, 0] != drawn[:, 1]) & ~among(drawn, siblings)]])
    return Task(Texts(targets, targets), Labels(pairs, np.arange(len(pairs)) < len(siblings)))
