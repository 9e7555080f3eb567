import json
import shutil

import numpy as np
import pytest

from tracedata.pairs import Texts
from tracedata.support.errors import UserError
from tracedata.workspace.lookup import load_project
from tracerank.encoders import encoding, encoding_cache, model_files, runtimes
from tracerank.encoders.encoding import encode_sides, encode_texts, exact_vectors
from tracerank.encoders.model_files import DEFAULT_ENCODER, find_model, find_sentence_encoder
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

    if on_torch:
        monkeypatch.setattr(runtimes, "_plain_bert_pooling", lambda files: None)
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
    files, start, counts = find_model(tiny_encoder), encoding._read, []
    monkeypatch.setattr(encoding, "_read", lambda *given: counts.append(len(given[1])) or start(*given))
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


def test_a_gpu_changes_no_encoding(tiny_encoder, cache, monkeypatch):
    without = encode_texts(find_model(tiny_encoder), TEXTS)
    shutil.rmtree(cache)
    monkeypatch.setattr(runtimes, "_TEXTS_WORTH_A_GPU", 0)
    monkeypatch.setattr(runtimes, "_has_gpu", lambda: True)
    np.testing.assert_equal(encode_texts(find_model(tiny_encoder), TEXTS), without)


@pytest.mark.parametrize("share", [0.05, 0.3, 0.6, 0.99])
def test_a_damaged_block_of_the_cache_is_encoded_again(tiny_encoder, cache, share):
    fresh = encode_texts(find_model(tiny_encoder), TEXTS)
    (path,) = cache.iterdir()
    content, start = bytearray(path.read_bytes()), int(share * path.stat().st_size)
    content[start : start + 64] = bytes(64)
    path.write_bytes(content)
    np.testing.assert_equal(encode_texts(find_model(tiny_encoder), TEXTS), fresh)


def prompted(tiny_encoder, folder, include_prompt=True, **saved):
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(tiny_encoder, local_files_only=True)
    model.set_pooling_include_prompt(include_prompt)
    model.save(str(folder), create_model_card=False)
    path = folder / "config_sentence_transformers.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | saved))
    return model, find_model(str(folder))


@pytest.mark.parametrize("on_torch", [False, True])
@pytest.mark.parametrize("include_prompt", [True, False])
@pytest.mark.parametrize(
    ("saved", "prompts"),
    [
        ({"prompts": {"query": "the train: ", "document": "", "passage": "barrier: "}}, ("the train: ", "barrier: ")),
        ({"prompts": {"query": "", "any": "signal: "}, "default_prompt_name": "any"}, ("signal: ", "signal: ")),
    ],
)
def test_each_side_is_read_after_its_saved_prompt(
    tiny_encoder, tmp_path, monkeypatch, saved, prompts, include_prompt, on_torch
):
    stock, files = prompted(tiny_encoder, tmp_path / "model", include_prompt, **saved)
    assert runtimes._plain_bert_pooling(files)
    if on_torch:
        monkeypatch.setattr(runtimes, "_plain_bert_pooling", lambda files: None)
    texts = Texts(TEXTS[:3], TEXTS[2:6])
    sides = zip((texts.sources, texts.targets), prompts, strict=True)
    expected = unit_rows(np.concatenate([stock.encode(list(side), prompt=prompt) for side, prompt in sides]))
    exact, quick = exact_vectors(files, None, texts), encode_sides(files, texts)
    np.testing.assert_allclose(np.concatenate([exact.sources, exact.targets]), expected, atol=1e-5)
    np.testing.assert_allclose(unit_rows(np.array([one.vector for one in quick])), expected, atol=2e-3)
    # The prompt's words are no evidence of a link.
    plain = encode_sides(find_model(tiny_encoder), texts)
    np.testing.assert_equal([one[2:4] for one in quick], [one[2:4] for one in plain])


def test_the_users_prefixes_replace_the_saved_prompts(tiny_encoder, tmp_path):
    _, saved = prompted(tiny_encoder, tmp_path / "model", prompts={"query": "train: "})
    both, each = (find_sentence_encoder(saved.name, given) for given in (("query: ",), ("query: ", "passage: ")))
    assert [files.prompts for files in (saved, both, each)] == [
        ("train: ", ""),
        ("query: ", "query: "),
        ("query: ", "passage: "),
    ]
    assert len({files.encoder_version for files in (saved, both, each)}) == 3
    with pytest.raises(UserError, match="or two"):
        find_sentence_encoder(saved.name, ("a", "b", "c"))


def test_a_revision_may_hold_slashes(tiny_encoder, monkeypatch):
    asked, folder = [], find_model(tiny_encoder).folder
    monkeypatch.setattr(model_files, "_snapshot", lambda *arguments: asked.append(arguments[:2]) or folder)
    assert find_model("owner/name@refs/pr/3").hub_name == "owner/name"
    assert asked == [("owner/name", "refs/pr/3")]
