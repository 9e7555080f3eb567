import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tracedata.splits import stratified_parts
from tracedata.support.errors import UserError


@given(st.integers(2, 10), st.integers(0, 40), st.integers(0, 200), st.integers(0, 2**32 - 1))
def test_parts_differ_by_at_most_one_item_of_each_kind(count, extra_links, non_links, seed):
    is_link = np.random.RandomState(seed).permutation([True] * (count + extra_links) + [False] * non_links)
    parts = stratified_parts(is_link, count, seed)
    for members in (parts, parts[is_link], parts[~is_link]):
        assert np.ptp(np.bincount(members, minlength=count)) <= 1


def test_a_seed_means_one_split_for_good():
    is_link = np.arange(10) < 4
    assert stratified_parts(is_link, 2, seed=0).tolist() == [1, 1, 0, 0, 1, 1, 1, 0, 0, 0]
    assert stratified_parts(is_link, 2, seed=1).tolist() != stratified_parts(is_link, 2, seed=0).tolist()


def test_fewer_links_than_folds():
    with pytest.raises(UserError, match="3 links cannot fill 4 folds"):
        stratified_parts(np.arange(50) < 3, 4, seed=0)
