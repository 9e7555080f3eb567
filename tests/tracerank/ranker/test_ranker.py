from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sweeps.registry import build_method
from tracedata.pairs import Labels, Texts, among, as_pairs
from tracedata.workspace.lookup import load_project
from tracerank.method import Setup, Task
from tracerank.metrics import measure
from tracerank.ranker.expected_rule import expected_rule
from tracerank.ranker.pieces import Pieces
from tracerank.ranker.reasons import Reasons
from tracerank.ranker.second_pass.feedback import Feedback, Guess
from tracerank.ranker.weights import SHIPPED
from tracerank.scored import ScoredPairs

EXAMPLE = load_project("example")
TWINS = tuple(f"{text} {word}" for text in EXAMPLE.texts.targets for word in ("up", "down"))


@pytest.fixture
def ranker(tiny_encoder):
    return lambda encoder=tiny_encoder, **settings: build_method(
        Setup("ranker", encoder, None, (settings,), weights=SHIPPED)
    )


def scores(method, texts, labels=None):
    fitted = method.fit(Task(texts, labels or Labels.none()))
    return fitted.score(texts.all_pairs()).scores.reshape(len(texts.sources), -1)


@pytest.mark.downloads
def test_it_beats_vsm_on_a_project_that_its_weights_never_saw(ranker):
    truth, task = EXAMPLE.matrix(), Task(EXAMPLE.texts)
    fits = ranker(None).fit(task), build_method(Setup("vsm")).fit(task)
    ours, plain = (measure(one := fit.score(truth.pairs), fit.rule.links(one), truth) for fit in fits)
    assert ours["map"] > plain["map"]
    assert ours["f2"] > plain["f2"]


@pytest.mark.downloads
def test_known_links_improve_the_rest(ranker):
    known = EXAMPLE.known[np.arange(0, len(EXAMPLE.known), 2)]
    rest = EXAMPLE.matrix()[~among(EXAMPLE.texts.all_pairs(), known.pairs)]
    before, after = (ranker(None).fit(Task(EXAMPLE.texts, one)).score(rest.pairs) for one in (Labels.none(), known))
    precision = [measure(one, one.scores > 0.5, rest)["average_precision"] for one in (before, after)]
    assert precision[1] > precision[0]


def test_judged_sources_tell_how_many_links_the_new_ones_have(ranker):
    pairs = EXAMPLE.texts.all_pairs()
    dense = Labels(pairs, np.random.RandomState(0).rand(len(pairs)) < 0.08)
    is_new = pairs[:, 0] >= 20
    found = ranker().fit(Task(EXAMPLE.texts, dense[~is_new])).score(pairs[is_new])
    assert found.scores.sum() == pytest.approx(0.08 * is_new.sum(), rel=0.25)


def test_shuffled_rows_score_as_if_order_were_never_read(ranker):
    shuffled = EXAMPLE.shuffled(seed=1)
    rows, columns = (
        [old.positions[id_] for id_ in new.ids]
        for old, new in ((EXAMPLE.sources, shuffled.sources), (EXAMPLE.targets, shuffled.targets))
    )
    blind = scores(ranker(without="order"), EXAMPLE.texts)
    np.testing.assert_allclose(scores(ranker(), shuffled.texts), blind[np.ix_(rows, columns)], atol=1e-3)
    by_topic = Texts(EXAMPLE.texts.sources, TWINS)
    assert np.abs(scores(ranker(), by_topic) - scores(ranker(without="order"), by_topic)).max() > 0.01


def test_a_pairs_own_label_is_not_among_its_features(ranker):
    evidence = ranker().evidence(EXAMPLE.texts)
    guess, labels = Guess(evidence, evidence.features["similarity"] - 4), EXAMPLE.matrix()
    at = np.flatnonzero(labels.is_link)[5]
    flipped = replace(labels, is_link=labels.is_link & (np.arange(len(labels)) != at))
    one, other = (Feedback(guess, given_).features for given_ in (labels, flipped))
    # What is said of the whole project may differ: its counts, and the weights that are fitted on all of its links.
    of_the_pair = [name for name, values in one.items() if np.ndim(values) and name != "like_own_links"]
    assert [one[name][at] for name in of_the_pair] == pytest.approx([other[name][at] for name in of_the_pair], abs=0.02)


def test_pruning_keeps_the_likely_pairs_and_their_probabilities(ranker):
    texts = Texts(EXAMPLE.texts.targets[::-1], TWINS)
    whole, pruned = scores(ranker(), texts), scores(ranker(all_pairs_up_to=0), texts)
    assert 0.2 < (pruned == 0).mean() < 0.8
    np.testing.assert_allclose(pruned[whole > 0.1], whole[whole > 0.1], atol=0.05)


def test_pieces_match_the_same_in_blocks_and_one_source_at_a_time(tiny_encoder):
    from tracerank.encoders.encoding import encode_texts
    from tracerank.encoders.model_files import find_model

    texts = EXAMPLE.texts
    pieces = Pieces(encode_texts(find_model(tiny_encoder), texts.sources + texts.targets + texts.sources[:1]), 25)
    pairs = Texts(texts.sources, (*texts.targets, "")).all_pairs()
    whole = np.array(pieces.coverage(pairs))
    np.testing.assert_allclose(pieces.coverage(pairs[::7]), whole[:, ::7], atol=1e-5)
    assert whole[:, 70] == pytest.approx([1, 1], abs=1e-5)


@pytest.mark.parametrize(
    "texts",
    [
        Texts(("Stop the pump.",), ("Stop the pump motor.",)),
        Texts(("Stop the pump.",), ("Stop the pump motor.", "Ring the bell.")),
        Texts(("Same.",) * 3, ("Same.",) * 4),
        Texts(("alpha", "beta"), ("...", "the", "\u200b")),
    ],
)
def test_odd_projects_get_probabilities(ranker, texts):
    every_pair = texts.all_pairs()
    for known in (0, 1, len(every_pair)):
        for is_link in (True, False):
            found = scores(ranker(), texts, Labels(every_pair[:known], np.full(known, is_link)))
            assert ((found > 0) & (found < 1)).all()


def test_identical_texts_tie_and_chinese_is_matched(ranker):
    assert np.ptp(scores(ranker(), Texts(("Same.",) * 3, ("Same.",) * 4))) < 1e-4
    texts = Texts(("系统应停止水泵", "警报应当响起"), ("记录时间", "警报响起十秒", "切断水泵电源并停止"))
    assert scores(ranker(), texts).argmax(axis=1).tolist() == [2, 1]
    assert "encoder" in ranker().evidence(texts).without


def test_a_single_pair_is_judged_by_its_words(ranker):
    alike, apart = (scores(ranker(), Texts(("Stop the pump.",), (text,))) for text in ("Stop the pump motor.", "Ring."))
    assert alike > 0.5 > apart


@pytest.mark.parametrize("without", ["words", "encoder"])
def test_the_end_of_a_long_text_counts(ranker, without):
    filler = "the lamp is lit. " * 400
    texts = Texts(("barrier motor current", "lamp"), (filler + "train speed", filler + "barrier motor current"))
    found = scores(ranker(without=without), texts)
    assert found[0, 1] > found[0, 0]


@given(st.lists(st.floats(1e-6, 1 - 1e-6).map(lambda chance: round(chance, 1) * 0.9 + 0.05), min_size=1, max_size=30))
def test_cuts_are_the_best_by_expectation(chances):
    chances = np.array(chances)
    scored = ScoredPairs(as_pairs([(0, at) for at in range(len(chances))]), chances)

    def expected_f2(chosen):
        return 5 * chances[chosen].sum() / (4 * chances.sum() + chosen.sum()) if chosen.any() else np.prod(1 - chances)

    best = max(expected_f2(chances >= cut) for cut in (*chances, 1))
    assert expected_f2(expected_rule(chances, "f2").links(scored)) == pytest.approx(best)
    wanted = expected_rule(chances, 0.8)
    assert (
        chances[wanted.links(scored)].sum() + 1e-9 >= 0.8 * chances.sum() > chances[chances > wanted.value].sum() - 1e-9
    )


def test_reasons(ranker):
    texts = Texts(
        ("Log each day. The pumps shall stop.", "Sound it."),
        ("Clear the screen. Then stop the pump motor.", "Clear the screen and stop the fan motor.", "Ring."),
    )
    first, second = Reasons(texts, ranker().evidence(texts)).of(as_pairs([(0, 0), (1, 2)]), as_pairs([(0, 1)]))
    assert list(first.terms.values()) == ["pumps", "stop"]
    assert (first.sentences, first.resembles) == (("The pumps shall stop.", "Then stop the pump motor."), (0, 1))
    assert (second.terms, second.sentences, second.resembles) == ({}, ("", ""), None)
