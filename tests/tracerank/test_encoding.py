import numpy as np
import pytest

from tracedata.pairs import Texts
from tracedata.workspace.lookup import load_project
from tracerank.baselines.retrieval import DEFAULT_ENCODER
from tracerank.encoders import encoding, encoding_cache, runtimes
from tracerank.encoders.encoding import encode_texts, exact_vectors
from tracerank.encoders.model_files import find_model
from tracerank.vectors import unit_rows

TEXTS = load_project("example").texts.sources


@pytest.fixture(autouse=True)
def cache(tiny_encoder, tmp_path, monkeypatch):
    monkeypatch.setenv("TRACEFIT_CACHE", str(tmp_path))
    return tmp_path / "encodings"


@pytest.mark.downloads
@pytest.mark.parametrize(("on_torch", "least"), [(False, 0.98), (True, 0.9999)])
def test_both_runtimes_give_sentence_transformers_vectors(monkeypatch, on_torch, least):
    from sentence_transformers import SentenceTransformer

    monkeypatch.setattr(runtimes, "_TEXTS_WORTH_A_GPU", 0)
    monkeypatch.setattr(runtimes, "_has_gpu", lambda: on_torch)
    files = find_model(DEFAULT_ENCODER)
    expected = SentenceTransformer(str(files.folder), local_files_only=True).encode(list(TEXTS))
    found = unit_rows(np.array([one.vector for one in encode_texts(files, TEXTS)]))
    assert (found * expected).sum(axis=1).min() > least


@pytest.mark.downloads
@pytest.mark.parametrize("max_length", [None, 16, 300])
def test_exact_vectors_are_sentence_transformers_own(max_length):
    from sentence_transformers import SentenceTransformer

    files, texts = find_model(DEFAULT_ENCODER), Texts(TEXTS[:3], (" ".join(TEXTS), " Größe 温度 ", TEXTS[0]))
    stock = SentenceTransformer(str(files.folder), local_files_only=True)
    stock.max_seq_length = max_length or stock.max_seq_length
    found = exact_vectors(files, max_length, texts)
    expected = stock.encode(list(texts.sources + texts.targets))
    np.testing.assert_allclose(np.concatenate([found.sources, found.targets]), expected, atol=1e-6)


def test_only_new_texts_are_encoded_and_to_the_same_values(tiny_encoder, cache, monkeypatch):
    files, start, counts = find_model(tiny_encoder), runtimes.start_graph, []
    monkeypatch.setattr(encoding, "start_graph", lambda files, n, **how: counts.append(n) or start(files, n, **how))
    fresh = encode_texts(files, TEXTS)
    again = encode_texts(files, ("Edited.", *TEXTS[1:]))
    for path in cache.iterdir():
        path.write_bytes(path.read_bytes()[:100])
    alone = encode_texts(files, TEXTS[-1:])
    assert counts == [25, 1, 1]
    np.testing.assert_equal(again[1:], fresh[1:])
    np.testing.assert_equal(alone, fresh[-1:])
    assert cache.stat().st_mode & 0o077 == 0


def test_the_cache_keeps_to_its_size(tiny_encoder, cache, monkeypatch):
    monkeypatch.setattr(encoding_cache, "_MOST_BYTES", 5000)
    for text in TEXTS:
        encode_texts(find_model(tiny_encoder), [text])
    assert 2500 < sum(path.stat().st_size for path in cache.iterdir()) <= 5000
