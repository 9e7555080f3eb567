import re

import numpy as np
import pytest
import torch

from tracedata.support.errors import UserError
from tracerank.encoders.model_files import find_model
from tracerank.method import Task
from tracetrain.fast.bert import FAMILIES
from tracetrain.fast.frozen_cache import FrozenCache
from tracetrain.freezing import encoder_layers
from tracetrain.recipe import load_recipe
from tracetrain.trainers.callbacks import AfterEachEpoch, logged_losses

HEAD = r"pooler|classifier"


@pytest.mark.parametrize("family", ["bert", "roberta", "distilbert", "mpnet", "electra"])
@pytest.mark.parametrize(
    ("name", "patterns"),
    [
        ("two-stage", [rf"layer\.2\.|{HEAD}", rf"layer\.[01]\.|{HEAD}"]),
        ("standard", [r"."]),
        ("half-frozen", [rf"layer\.[12]\.|{HEAD}"]),
        ("linear-probe", [r"classifier"]),
    ],
)
def test_exactly_the_named_parameters_change(staged, encoder, task, family, name, patterns):
    trainer, _ = staged(encoder(family, dropout=True), load_recipe(name, max_length=32), task)
    for index, pattern in enumerate(patterns):
        before = {name: weight.clone() for name, weight in trainer.model.named_parameters()}
        trainer.train_stage(index)
        changed = {name for name, weight in trainer.model.named_parameters() if not torch.equal(weight, before[name])}
        # Softmax ignores a key's bias, so its gradient is rounding noise and may be too small to move it.
        named = {name for name in before if re.search(pattern, name)}
        assert changed <= named
        assert all(re.search(r"(key|k_lin|\.k)\.bias", name) for name in named - changed)


def test_the_trainer_feeds_stage_two_16_links_and_16_non_links(staged, encoder, example):
    trainer, _ = staged(encoder(), load_recipe("two-stage", max_length=16), Task.of(example), max_steps=1)
    trainer.train()
    batches = [batch["labels"].bincount().tolist() for batch in trainer.get_train_dataloader()]
    assert batches == [[16, 16]] * (25 * 70 // 32)


@pytest.mark.parametrize("family", ["bert", "modernbert"])
def test_frozen_layers_run_once_and_the_budget_changes_no_score(staged, encoder, task, family):
    files, scores, calls = encoder(family, dropout=True), {}, {}
    for budget in (0, 1e-4, 1):
        trainer, score = staged(files, load_recipe("two-stage", max_length=48), task, cache_gb=budget)
        score()  # the fast path's check runs the model too
        seen = []
        lowest = next(part for part in encoder_layers(trainer.model)[0].modules() if isinstance(part, torch.nn.Linear))
        lowest.register_forward_hook(lambda _, inputs, __, seen=seen: seen.append(len(inputs[0])))
        trainer.train_stage(0)
        calls[budget], scores[budget] = sum(seen), score()
    assert calls[1] < 32 * 48  # no padding
    assert calls[1] < calls[1e-4] < calls[0] == 3 * calls[1]
    np.testing.assert_allclose([scores[0], scores[1e-4]], [scores[1]] * 2, atol=1e-6)


def test_the_cache_never_serves_other_weights(staged, encoder, task):
    recipe, files, cache = load_recipe("two-stage", max_length=32), encoder(), FrozenCache(1)
    recipe = recipe.model_copy(update={"stages": (*recipe.stages, recipe.stages[0])})
    scores = []
    for frozen_cache in (cache, FrozenCache(0)):
        trainer, score = staged(files, recipe, task)
        trainer.link_model.runtime.frozen_cache = frozen_cache
        trainer.train()
        scores.append(score())
    assert cache.bytes_used
    np.testing.assert_allclose(*scores, atol=1e-6)


@pytest.mark.parametrize("fast_path", [True, False])
def test_only_the_layers_below_the_lowest_trained_one_lose_dropout(staged, encoder, task, fast_path):
    trainer, _ = staged(encoder(dropout=True), load_recipe("two-stage"), task, fast_path=fast_path, max_steps=1)
    model, modes = trainer.model, []
    parts = (model.bert.embeddings, *model.bert.encoder.layer, model.dropout)
    trainer.add_callback(AfterEachEpoch(lambda _: modes.append([part.training for part in parts])))
    trainer.train()
    assert modes == [[False, False, False, True, True], [False, True, True, True, True]]


def test_a_fast_path_that_differs_from_the_model_is_dropped_with_a_message(staged, encoder, task, capsys):
    files, recipe = encoder(), load_recipe("two-stage", max_length=32)
    scores = []
    for fast_path in (True, False):
        trainer, score = staged(files, recipe, task, fast_path=fast_path)
        # The packed path goes around a layer's own forward, as it would around a change in the library.
        trainer.model.bert.encoder.layer[0].register_forward_hook(lambda _, __, output: output.roll(1, dims=-1))
        trainer.train()
        scores.append(score())
        assert capsys.readouterr().err.count("The fast path does not match this bert model") == fast_path
    np.testing.assert_array_equal(*scores)


def test_a_fast_path_that_fails_is_dropped_with_a_message(staged, encoder, task, capsys, monkeypatch):
    files, recipe = encoder(), load_recipe("two-stage", max_length=32)
    expected = staged(files, recipe, task)[1]()
    assert "fast path" not in capsys.readouterr().err
    monkeypatch.setitem(FAMILIES, "bert", FAMILIES["distilbert"])
    np.testing.assert_allclose(staged(files, recipe, task)[1](), expected, atol=1e-6)
    assert "The fast path fails on this bert model (AttributeError)" in capsys.readouterr().err


def test_an_encoder_with_shared_layers_trains_whole_or_not_at_all(staged, encoder, task):
    files = encoder("albert")
    with pytest.raises(UserError, match="no separate layers"):
        staged(files, load_recipe("two-stage"), task)
    trainer, _ = staged(files, load_recipe("standard"), task)
    trainer.train()
    assert logged_losses(trainer.state)[-1] < logged_losses(trainer.state)[0]


@pytest.mark.parametrize(
    "name",
    [
        "sentence-transformers/all-MiniLM-L6-v2",
        "google-bert/bert-base-uncased",
        "FacebookAI/roberta-base",
        "distilbert/distilbert-base-uncased",
        "answerdotai/ModernBERT-base",
        "sentence-transformers/all-mpnet-base-v2",
    ],
)
@pytest.mark.downloads
def test_real_encoders_train_by_name_and_score_as_the_stock_model(name, staged, example, batch, capsys):
    recipe = load_recipe("two-stage", max_length=40)
    recipe = recipe.model_copy(update={"stages": (recipe.stages[0].model_copy(update={"epochs": 1}),)})
    few = batch[np.arange(3, 7)]
    trainer, score = staged(find_model(name), recipe, Task(example.texts, few))
    before = score()
    trainer.train()
    after = score()
    sides = [example.texts.sources[s] for s in few.pairs[:, 0]], [example.texts.targets[t] for t in few.pairs[:, 1]]
    inputs = trainer.processing_class(*sides, truncation=True, max_length=40, padding=True, return_tensors="pt")
    np.testing.assert_allclose(after, trainer.model(**inputs).logits.softmax(dim=1)[:, 1].detach(), atol=1e-5)
    assert np.abs(after - before).max() > 1e-4
    assert "fast path" not in capsys.readouterr().err
