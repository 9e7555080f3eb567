from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tracedata.pairs import Labels, Texts, as_pairs
from tracerank.method import Fitted, Method, Task
from tracerank.rerank.second_pass import SecondPass, reordered
from tracerank.rules import Rule
from tracerank.scored import ScoredPairs


@dataclass
class Fixed(Method):
    """Random scores, and a note of every pair that it is asked about."""

    seed: int
    asked: int = 0
    is_calibrated = True

    def identity(self):
        return self.seed

    def fit(self, task):
        matrix = np.random.default_rng(self.seed).random((len(task.texts.sources), len(task.texts.targets)))

        def score(pairs):
            self.asked += len(pairs)
            return ScoredPairs(pairs, matrix[*pairs.T])

        return Fitted(score, Rule("threshold", 0.5 + self.seed / 10))


def task_of(sources, targets, **more):
    return Task(Texts(("s",) * sources, ("t",) * targets), **more)


@given(st.lists(st.tuples(st.floats(0.001, 0.999), st.floats(-9, 9)), max_size=30))
def test_blending_keeps_the_probabilities_and_reads_only_the_second_order(rows):
    probabilities, scores = np.array(rows).reshape(-1, 2).T
    moved = reordered(probabilities, scores)
    assert sorted(moved) == sorted(probabilities)
    assert moved.tolist() == reordered(probabilities, scores * 4).tolist()


def test_the_second_voice_settles_a_close_call_and_not_a_clear_one():
    assert reordered(np.array([0.9, 0.5, 0.49]), np.array([1.0, 2.0, 3.0])).tolist() == [0.9, 0.49, 0.5]


@pytest.mark.parametrize("blends", [True, False])
def test_of_a_large_project_the_second_reads_only_the_best_open_pairs(blends):
    first, second = Fixed(1), Fixed(2)
    task = task_of(100, 300, labels=Labels(as_pairs([(1, 1)]), np.array([True])), closed=((0,), ()))
    fitted, pairs = SecondPass(first, second, blends).fit(task), task.texts.all_pairs()
    scored = fitted.score(pairs)
    assert 99 * 20 <= second.asked <= 99 * 20 + 300 * 3
    assert task.is_open(fitted.candidates).all()
    assert fitted.rule == (first if blends else second).fit(task).rule
    if blends:
        alone = first.fit(task).score(pairs).scores
        assert sorted(scored.scores) == sorted(alone) != alone.tolist() != scored.scores.tolist()
    else:
        assert scored.scores.tolist() == second.fit(task).score(scored.pairs).scores.tolist()
