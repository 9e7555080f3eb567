import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sweeps.protocols import Dataset, make_fold
from tracedata.support.errors import UserError
from tracedata.workspace.lookup import load_project
from tracetrain.recipe import load_recipe
from tracetrain.runs.plan import plan_run

EXAMPLE = Dataset("example", load_project("example"))


def cells(pairs):
    return set(map(tuple, pairs.tolist()))


@given(st.sampled_from(["pairs", "missing-links", "new-sources"]), st.integers(2, 6), st.integers(0, 99))
def test_folds_keep_their_test_labels_out_of_reach(protocol, count, seed):
    folds = [make_fold(protocol, EXAMPLE, [], count, index, seed) for index in range(count)]
    assert sorted(link for fold in folds for link in cells(fold.outer.truth.links)) == sorted(
        cells(EXAMPLE.labels.links)
    )
    for fold in folds:
        given_pairs, tested = fold.outer.task.labels, cells(fold.outer.truth.pairs)
        assert not cells(given_pairs.pairs) & tested
        assert cells(given_pairs.pairs) | tested == cells(EXAMPLE.labels.pairs)
        assert len(fold.inner) == max(2, count - 1)
        for split in fold.inner:
            assert cells(split.task.labels.pairs) < cells(given_pairs.pairs)
            assert set() < cells(split.truth.links) <= cells(given_pairs.links) - cells(split.task.labels.pairs)
        assert given_pairs.is_link.all() == (protocol == "missing-links")
        shares_sources = bool(set(given_pairs.pairs[:, 0]) & {source for source, _ in tested})
        assert shares_sources == (protocol != "new-sources")


def test_twelve_inner_runs_have_six_training_sets():
    inner = [split for index in range(4) for split in make_fold("pairs", EXAMPLE, [], 4, index, 0).inner]
    assert (len(inner), len({(split.task.digest, split.to_score.tobytes()) for split in inner})) == (12, 6)


def test_a_single_runs_fold_is_the_sweeps():
    plan = plan_run(EXAMPLE.project, load_recipe("two-stage", model="tiny-random"), seed=7, fold="3/5")
    outer = make_fold("pairs", EXAMPLE, [], 5, 2, seed=7).outer
    assert (plan.task.labels.digest, plan.held_out.digest) == (outer.task.labels.digest, outer.truth.digest)


def test_cross_project_holds_out_whatever_shares_text(write_project):
    def dataset(name, topic):
        texts = {
            side: f"id,text\n{side[0].upper()}1,{topic} {side} one\n{side[0].upper()}2,{topic} {side} two\n"
            for side in ("sources", "targets")
        }
        return Dataset(name, load_project(str(write_project(name, **texts))))

    datasets = pump, twin, train, plane = [
        dataset(*pair) for pair in zip("abcd", ("pump", "PUMP", "train", "plane"), strict=True)
    ]
    fold = make_fold("cross-project", pump, datasets, 4, 0, 0)
    assert not len(fold.outer.task.labels)
    assert [other.texts for other in fold.outer.task.others] == [train.project.texts, plane.project.texts]
    assert [(split.task.texts, *(other.texts for other in split.task.others)) for split in fold.inner] == [
        (train.project.texts, plane.project.texts),
        (plane.project.texts, train.project.texts),
    ]
    with pytest.raises(UserError, match="shares no text"):
        make_fold("cross-project", pump, [pump, twin], 4, 0, 0)


def test_a_sample_has_its_size_and_enough_links():
    labels = Dataset("example", EXAMPLE.project, sample_pairs=64).labels
    assert (len(np.unique(labels.pairs, axis=0)), len(labels.links)) == (64, 16)
