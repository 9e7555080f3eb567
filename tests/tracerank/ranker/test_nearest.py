import numpy as np
from scipy.sparse import csr_array

from tracerank.ranker import nearest
from tracerank.vectors import Vectors


def test_blocks_of_dense_and_sparse_views_give_the_plain_products_best(monkeypatch):
    monkeypatch.setattr(nearest, "_CELLS_AT_ONCE", 1)
    generator = np.random.RandomState(0)
    # Some terms are in most texts, and most are in few.
    terms = csr_array(generator.rand(330, 200) * (generator.rand(330, 200) < 1 / np.arange(1, 201)))
    views = [(2.0, Vectors.split(terms, 130)), (0.5, Vectors.split(generator.randn(330, 8), 130))]
    sums = sum(weight * view.matrix() for weight, view in views)
    forward, backward = sums >= np.sort(sums, axis=1)[:, [-5]], sums >= np.sort(sums, axis=0)[-5]

    pairs, found = nearest.nearest(views, 5)
    assert sorted(pairs.tolist()) == np.argwhere(forward).tolist()
    np.testing.assert_allclose(found, sums[tuple(pairs.T)], atol=1e-5)
    assert nearest.nearest_both_ways(views, 5).tolist() == np.argwhere(forward | backward).tolist()
