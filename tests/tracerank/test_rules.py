import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import fbeta_score

from tracedata.pairs import Labels, Texts
from tracedata.support.errors import UserError
from tracerank.metrics import oracle
from tracerank.rules import Rule, RuleSearch
from tracerank.scored import ScoredPairs

PAIRS = Texts(("s",) * 2, ("t",) * 3).all_pairs()


def random_part(seed):
    """Scores with ties, and labels with at least one link."""
    generator = np.random.RandomState(seed)
    is_link = generator.rand(len(PAIRS)) < 0.3
    is_link[generator.randint(len(PAIRS))] = True
    return ScoredPairs(PAIRS, generator.randint(1, 5, len(PAIRS)) / 4), Labels(PAIRS, is_link)


@pytest.mark.parametrize(
    ("rule", "links"),
    [
        (Rule("threshold", 0.4), [1, 1, 0, 0, 0, 0]),
        (Rule("top-n", 1), [1, 0, 0, 0, 0, 1]),
        (Rule("share", 0.5), [1, 1, 0, 0, 1, 1]),
    ],
)
def test_each_rule(rule, links):
    assert rule.links(ScoredPairs(PAIRS, np.array([0.8, 0.4, 0.3, 0.0, 0.1, 0.2]))).tolist() == links


def test_a_source_without_a_positive_score_has_no_share():
    assert not Rule("share", 0.5).links(ScoredPairs(PAIRS, np.array([0, 0, 0, -0.1, -0.2, -0.3]))).any()


@given(st.sampled_from(["threshold", "top-n", "share"]), st.sampled_from([1, 2]), st.integers(0, 999), st.booleans())
def test_no_value_beats_the_fitted_one(kind, beta, seed, pooled):
    parts = [random_part(seed), random_part(seed + 1000)]

    def quality(rule):
        outcomes = [(truth.is_link, rule.links(scored)) for scored, truth in parts]
        outcomes = [np.hstack(outcomes)] if pooled else outcomes
        return np.mean([fbeta_score(*outcome, beta=beta, zero_division=0) for outcome in outcomes])

    values = {"threshold": (0.25, 0.5, 0.75, 1), "top-n": (1, 2, 3), "share": (0.25, 0.3, 0.5, 0.6, 0.75, 1)}[kind]
    fitted = RuleSearch(f"f{beta}", (kind,)).fit(parts, pooled)
    assert quality(fitted) == pytest.approx(max(quality(Rule(kind, value)) for value in values))


def test_the_oracle_is_the_best_threshold_for_each_measure():
    scored, truth = ScoredPairs(PAIRS, np.arange(6.0)[::-1]), Labels(PAIRS, np.array([1, 0, 0, 0, 1, 0], bool))
    assert oracle(scored, truth) == pytest.approx({"f1": 2 / 3, "f2": 10 / 13})


def test_validation_without_a_link_is_refused():
    with pytest.raises(UserError, match="No validation link"):
        RuleSearch().fit([(ScoredPairs(PAIRS, np.ones(6)), Labels(PAIRS, np.zeros(6, bool)))])
