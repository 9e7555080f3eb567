import numpy as np
import pytest
from scipy.sparse import csr_array

from sweeps.registry import build_method
from tracedata.pairs import Labels, Texts, as_pairs
from tracedata.splits import stratified_parts
from tracedata.workspace.lookup import load_project
from tracerank import vectors
from tracerank.method import Setup, Task
from tracerank.metrics import measure
from tracerank.vectors import Vectors
from tracetrain.sentence.clusters import cluster_scorer


def matrix(name, task, **settings):
    fitted = build_method(Setup(name, stages=(settings,))).fit(task)
    return fitted.score(task.texts.all_pairs()).scores.reshape(len(task.texts.sources), -1)


@pytest.mark.parametrize("kind", [np.array, csr_array])
@pytest.mark.parametrize("count", [0, 5, 900])
def test_scoring_in_pieces_equals_the_whole_product(kind, count, monkeypatch):
    monkeypatch.setattr(vectors, "_CELLS_AT_ONCE", 100)
    monkeypatch.setattr(vectors, "_DENSE_PAIRS_AT_ONCE", 2)
    monkeypatch.setattr(vectors, "_SPARSE_PAIRS_AT_ONCE", 2)
    generator = np.random.RandomState(0)
    sources, targets, pairs = generator.rand(31, 4), generator.rand(40, 4), generator.randint(31, size=(count, 2))
    scores = Vectors(kind(sources), kind(targets)).score(pairs).scores
    np.testing.assert_allclose(scores, (sources @ targets.T)[tuple(pairs.T)])


def test_vsm_splits_identifiers_stems_and_drops_stop_words():
    texts = Texts(("The pumpMotor is stopping",), ("stops PUMP_MOTORS", "It is the bell", "42"))
    assert matrix("vsm", Task(texts))[0] == pytest.approx([1, 0, 0])


def test_lsi_finds_words_that_only_occur_together():
    task = Task(Texts(("car",), ("automobile", "car automobile", "car automobile", "bell alarm", "bell alarm")))
    assert matrix("vsm", task)[0, 0] == 0
    assert matrix("lsi", task, dimensions=2)[0, [0, 3]] == pytest.approx([1, 0], abs=1e-6)


def test_feedback_moves_a_source_towards_its_links_and_away_from_its_non_links():
    texts = Texts(("stop the pump", "sound"), ("cut motor", "motor relay", "pump label", "pump colour"))
    known = Labels(as_pairs([(0, 0), (0, 2)]), np.array([True, False]))
    plain, moved = matrix("vsm", Task(texts)), matrix("vsm-feedback", Task(texts, known))
    assert moved[0, 1] > plain[0, 1] == 0
    assert moved[0, 3] < plain[0, 3]
    assert moved[1].tolist() == plain[1].tolist()


def test_forest_ranks_held_out_links_above_chance_and_repeats_itself():
    project = load_project("example")
    labels = project.matrix()
    held = stratified_parts(labels.is_link, 4, seed=0) == 0
    method, task = build_method(Setup("forest", stages=({"trees": 20},))), Task(project.texts, labels[~held])
    first, second = (method.fit(task).score(labels.pairs[held]) for _ in range(2))
    assert measure(first, first.scores > 0.5, labels[held])["average_precision"] > 2 * labels.is_link.mean()
    assert first.scores.tolist() == second.scores.tolist()


def test_a_cluster_shares_one_score():
    targets = np.array([[1, 0], [0.96, 0.28], [0, 1], [0.28, 0.96]])
    scores = cluster_scorer(Vectors(np.eye(2), targets), None)(np.argwhere(np.ones((2, 4)))).scores.reshape(2, 4)
    assert scores[0, 0] == scores[0, 1] > scores[0, 2] == scores[0, 3]
    assert scores[0, 0] == pytest.approx(0.98 / np.hypot(0.98, 0.14))


@pytest.mark.downloads
def test_embedding_gives_sentence_transformers_own_cosines():
    from sentence_transformers import SentenceTransformer

    from tracerank.baselines.retrieval import DEFAULT_ENCODER
    from tracerank.encoders.model_files import find_model

    texts = load_project("example").texts
    stock = SentenceTransformer(str(find_model(DEFAULT_ENCODER).folder), local_files_only=True)
    expected = stock.similarity(stock.encode(list(texts.sources)), stock.encode(list(texts.targets)))
    np.testing.assert_allclose(matrix("embedding", Task(texts)), expected, atol=1e-5)
