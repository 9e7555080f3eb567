"""Targets replaced by the centres of their clusters, so that a source links to a whole cluster or to none of it."""

import warnings

from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from sklearn.preprocessing import normalize

from tracerank.method import Scorer
from tracerank.scored import ScoredPairs
from tracerank.vectors import Vectors


def cluster_scorer(vectors: Vectors, count: int | None) -> Scorer:
    """By default there is a cluster for each source, and at most one for each target."""
    count = min(count or len(vectors.sources), len(vectors.targets))
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # equal texts leave fewer clusters
        clusters = KMeans(count, n_init=10, random_state=0).fit(vectors.targets)
    # One product for each cluster: those of equal rows can differ in the last bit.
    cosines = Vectors(vectors.sources, normalize(clusters.cluster_centers_)).matrix()
    return lambda pairs: ScoredPairs(pairs, cosines[pairs[:, 0], clusters.labels_[pairs[:, 1]]])
