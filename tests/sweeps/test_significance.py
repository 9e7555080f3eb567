import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from sweeps.report.significance import RankTest, holm, interval, paired_p_value, rank_test, spelt_p


def test_the_corrected_test_widens_the_plain_one_by_the_folds_overlap():
    differences, widening = np.array([0.05, -0.02, 0.11, 0.03, 0.08, 0.01, 0.04, 0.07]), math.sqrt(1 + 8 / 3)
    plain = stats.ttest_1samp(differences, 0)
    assert paired_p_value([*differences], folds=4) == pytest.approx(2 * stats.t.sf(plain.statistic / widening, 7))
    # Near one half, the logit scale is almost straight.
    (low, high), narrow = interval([*0.5 + differences], folds=4), plain.confidence_interval()
    assert high - low == pytest.approx(widening * (narrow.high - narrow.low), rel=0.01)
    assert paired_p_value([0.0] * 4, folds=4) == 1


@given(st.lists(st.integers(0, 1000).map(lambda count: count / 1000), min_size=2, max_size=20))
def test_an_interval_holds_the_mean_and_stays_between_0_and_1(values):
    low, high = interval(values, folds=4)
    assert 0 <= low <= np.mean(values) + 1e-12
    assert np.mean(values) - 1e-12 <= high <= 1


def test_holm():
    assert holm([0.04, 0.01, 0.03, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.6])


def test_a_small_p_is_never_printed_as_zero():
    assert [spelt_p(0.0004), spelt_p(0.0004, "p "), spelt_p(0.04, "p ")] == ["< 0.001", "p < 0.001", "p = 0.040"]


def test_the_critical_difference_is_the_published_one():
    """Demšar (2006) has 1.25 for four methods on fourteen data sets."""
    ranks = rank_test({name: np.arange(14) + gain for gain, name in enumerate("abcd")})
    assert ranks.critical_difference == pytest.approx(1.25, abs=0.005)
    assert ranks.means == {"a": 4, "b": 3, "c": 2, "d": 1}
    assert ranks.groups() == [(1, 2), (2, 3), (3, 4)]


def test_no_two_methods_differ_unless_the_test_over_all_says_so():
    assert RankTest("Friedman", {"a": 1, "b": 2, "c": 3}, 0.06, 1.5).groups() == [(1, 3)]
    assert rank_test({"a": [1, 2, 3], "b": [1, 2, 3], "c": [1, 2, 3]}).p_value == 1
    assert rank_test({"a": [1, 2, 3, 4, 5, 6], "b": [0] * 6}).p_value == pytest.approx(2 / 2**6)
