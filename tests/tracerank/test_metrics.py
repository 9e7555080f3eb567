import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as reference

from tracedata.pairs import Labels, Texts
from tracerank.metrics import RECALLS, f_score, measure, precision_at_recalls
from tracerank.scored import ScoredPairs


@st.composite
def cases(draw):
    """A small matrix with tied scores and absent pairs."""
    generator = np.random.RandomState(draw(st.integers(0, 10**6)))
    pairs = generator.permutation(Texts(("",) * draw(st.integers(1, 6)), ("",) * draw(st.integers(1, 9))).all_pairs())
    is_link = generator.rand(len(pairs)) < 0.3
    is_link[0] = True
    scores = generator.randint(draw(st.sampled_from([1, 3, 1000])), size=len(pairs)).astype(float)
    listed = generator.rand(len(pairs)) < draw(st.sampled_from([0, 0.6, 1]))
    return Labels(pairs, is_link), np.where(listed, scores, -1), listed, listed & (generator.rand(len(pairs)) < 0.4)


@given(cases())
def test_metrics_equal_scikit_learns(case):
    truth, scores, listed, predicted = case
    labels, sources = truth.is_link, truth.pairs[:, 0]
    rows = [sources == source for source in set(truth.links[:, 0])]
    counts = reference.confusion_matrix(labels, predicted, labels=[False, True]).ravel()
    expected = {
        "precision": reference.precision_score(labels, predicted, zero_division=0),
        "recall": reference.recall_score(labels, predicted),
        "f1": reference.f1_score(labels, predicted),
        "f2": reference.fbeta_score(labels, predicted, beta=2),
        "map": np.mean([reference.average_precision_score(labels[row], scores[row]) for row in rows]),
        "average_precision": reference.average_precision_score(labels, scores),
        **dict(zip(("true_negatives", "false_positives", "false_negatives", "true_positives"), counts, strict=True)),
    }
    assert measure(ScoredPairs(truth.pairs, scores)[listed], predicted[listed], truth) == pytest.approx(expected)


@given(cases())
def test_the_curve_is_scikit_learns_interpolated(case):
    truth, scores, listed, _ = case
    precisions, recalls, _ = reference.precision_recall_curve(truth.is_link, scores)
    expected = [precisions[:-1][recalls[:-1] >= recall].max() for recall in RECALLS]
    assert precision_at_recalls(ScoredPairs(truth.pairs, scores)[listed], truth) == pytest.approx(expected)


@given(cases())
def test_ranks_count_from_one_within_each_source(case):
    truth, scores, *_ = case
    ranks = ScoredPairs(truth.pairs, scores).ranks
    for row in (truth.pairs[:, 0] == source for source in set(truth.pairs[:, 0])):
        assert sorted(ranks[row]) == list(range(1, row.sum() + 1))
        assert scores[row][np.argsort(ranks[row])].tolist() == sorted(scores[row], reverse=True)


def test_f2_matches_the_thesis_log():
    assert f_score(1, proposed=1 / 0.1606, links=1 / 0.8857, beta=2) == pytest.approx(0.465, abs=1e-3)


def test_equal_f_scores_tie_exactly():
    assert len({f_score(found, 5 * found - 8, 8, beta=1) for found in range(2, 9)}) == 1
