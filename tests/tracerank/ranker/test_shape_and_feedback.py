import json
from pathlib import Path

import numpy as np
import pytest

from sweeps.registry import build_method
from tracedata.pairs import Labels, Texts, among
from tracedata.support.errors import UserError
from tracedata.workspace.lookup import load_project
from tracerank.method import Setup, Task
from tracerank.ranker.candidates import Candidates
from tracerank.ranker.expected_rule import expected_rule
from tracerank.ranker.outlook import Progress, fit_interval
from tracerank.ranker.second_pass.network import Examples, fit_network
from tracerank.ranker.second_pass.order import walk
from tracerank.ranker.weights import SHIPPED, read_weights, write_weights

EXAMPLE = load_project("example")
FORMAT_1 = Path(__file__).with_name("weights_format_1.json")


def ranking(encoder, weights=SHIPPED):
    return build_method(Setup("ranker", encoder, weights=weights)).ranking(Task(EXAMPLE.texts))


def test_documents_in_the_same_order_settle_a_row_that_the_texts_do_not():
    size, generator = 40, np.random.RandomState(0)
    candidates = Candidates(Texts(("",) * size, ("",) * size).all_pairs(), (size, size))
    odds = generator.normal(-5, 0.3, (size, size)) + 6 * np.eye(size)
    odds[20] = -5
    lift, shares = walk(candidates, odds.ravel(), 0)
    assert lift.reshape(size, size)[20].argmax() == 20
    assert shares[1] > 0.7
    _, shares = walk(candidates, odds[:, generator.permutation(size)].ravel(), 0)
    assert shares[-1] > 0.6


def test_the_network_learns_what_no_weighted_sum_can():
    generator = np.random.RandomState(0)
    inputs = {"one": generator.normal(size=2000), "other": generator.normal(size=2000), "constant": 1.0}
    is_link, odds = inputs["one"] * inputs["other"] > 0, np.zeros(2000)
    network = fit_network([Examples.of(inputs, odds, is_link, np.arange(1000), np.ones(1000))], 12, 500, 0.001)
    assert ((network.corrected(odds, inputs) > 0) == is_link)[1000:].mean() > 0.9


def test_an_interval_holds_the_truth_four_times_in_five():
    generator = np.random.RandomState(0)
    expected = generator.uniform(5, 300, 1500)
    left = generator.poisson(expected * generator.lognormal(0.3, 0.5, 1500))
    reviews = [(Progress(one, 10, 5), true) for one, true in zip(expected, left, strict=True)]
    interval = fit_interval(reviews[:750])
    held = [(one := interval.outlook(progress, 10**6)).low <= true <= one.high for progress, true in reviews[750:]]
    assert np.mean(held) == pytest.approx(0.8, abs=0.05)


def test_the_outlook_stays_within_what_is_possible():
    interval = read_weights(SHIPPED).links_left
    finished = interval.outlook(Progress(0, 50, 900), open_pairs=0)
    assert (finished.low, finished.high, finished.may_stop) == (0, 0, True)
    begun = interval.outlook(Progress(40, 3, 1), open_pairs=60)
    assert 0 < begun.low < begun.expected < begun.high <= 60
    assert not begun.may_stop
    assert not interval.outlook(Progress(0.01, 0, 0), open_pairs=5).may_stop


@pytest.mark.parametrize(("answers", "at_the_cut"), [(0, 20), (31, 5), (40, 0)])
def test_the_first_questions_alternate_with_pairs_at_the_cut(tiny_encoder, answers, at_the_cut):
    ranked = ranking(tiny_encoder)
    chances = np.linspace(0.9, 0.001, len(ranked.candidates)) ** 8
    is_open = np.arange(len(chances)) >= answers
    queue = ranked.queue(chances, is_open, Labels(ranked.candidates.pairs[~is_open], np.ones(answers, bool)))
    assert sorted(queue) == np.flatnonzero(is_open).tolist()
    cut = np.count_nonzero(chances >= expected_rule(chances[is_open], "f2").value)
    early = queue[: 40 - answers]
    assert early[early > 80].tolist() == list(range(cut - 1, cut - 1 - at_the_cut, -1))
    assert np.all(np.diff(queue[40 - answers :]) > 0)


@pytest.mark.downloads
def test_where_some_requirements_are_finished_the_others_get_most_suggestions():
    ranked, links = ranking(None), EXAMPLE.known
    chances, pairs = ranked.probabilities(links[links.pairs[:, 0] < 10]), ranked.candidates.pairs
    is_finished, is_link = pairs[:, 0] < 10, among(pairs, links.links)
    best = np.argsort(-np.where(is_finished & is_link, 0, chances))[:20]
    assert np.mean(~is_finished[best]) > 0.6


def test_weights_of_format_1_give_the_first_guess(tiny_encoder, tmp_path):
    stored = json.loads(FORMAT_1.read_text())
    weights = read_weights(FORMAT_1)
    assert (weights.texts, weights.encoder) == (stored["texts"], stored["encoder"])
    assert weights.fitted_on.items() >= stored["fitted_on"].items()
    stored["texts"]["intercept"] += 2
    (keener := tmp_path / "keener.json").write_text(json.dumps(stored))
    totals = [ranking(tiny_encoder, path).probabilities(Labels.none()).sum() for path in (FORMAT_1, keener)]
    assert totals[1] > 1.5 * totals[0]


def test_weights_are_written_a_feature_to_a_line_and_damage_is_refused(tmp_path):
    write_weights(path := tmp_path / "weights.json", read_weights(SHIPPED))
    assert path.read_text() == SHIPPED.read_text()
    assert len(path.read_text().splitlines()) < 250
    stored = json.loads(path.read_text())
    stored["known"]["features"]["guess"].pop()
    path.write_text(json.dumps(stored))
    with pytest.raises(UserError, match="one weight more"):
        read_weights(path)


def test_fitted_weights_are_kept_and_a_damaged_copy_is_fitted_again(tiny_encoder, tmp_path, monkeypatch):
    from tracerank.ranker.method import _fitted_on

    monkeypatch.setenv("TRACEFIT_CACHE", str(tmp_path))
    task = Task(EXAMPLE.texts, others=(Task.of(EXAMPLE.shuffled(seed=3)),))
    first = build_method(Setup("ranker", tiny_encoder)).ranking(task).weights
    (kept,) = tmp_path.glob("ranker-weights/*.json")
    assert read_weights(kept) == first
    kept.write_text("{")
    _fitted_on.cache_clear()
    assert build_method(Setup("ranker", tiny_encoder)).ranking(task).weights == first


def test_judged_pairs_teach_what_counts_in_this_project(tiny_encoder):
    adapting, fixed = (
        build_method(Setup("ranker", tiny_encoder, stages=({"without": part},), weights=SHIPPED)).ranking(
            Task(EXAMPLE.texts)
        )
        for part in ("", "adapting")
    )
    view, pairs = adapting.evidence.views["meaning"], adapting.candidates.pairs
    truth, is_open = Labels(pairs, view < np.quantile(view, 0.2)), np.arange(len(pairs)) % 4 == 0
    chances = [one.probabilities(truth[~is_open])[is_open] for one in (adapting, fixed)]
    errors = [np.mean((one - truth.is_link[is_open]) ** 2) for one in chances]
    assert errors[0] < 0.7 * errors[1]
