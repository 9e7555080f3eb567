import re

import numpy as np
import pytest
import torch

from tracedata.support.errors import UserError
from tracerank.encoders.model_files import find_model
from tracerank.method import Task
from tracetrain.cross_encoder.pair_fitting import PairFitting
from tracetrain.fast.frozen_cache import FrozenCache
from tracetrain.options import Execution
from tracetrain.recipe import load_recipe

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
def test_exactly_the_named_parameters_change(encoder, task, tmp_path, family, name, patterns):
    fitting = PairFitting(encoder(family, dropout=True), load_recipe(name, max_length=32), task, Execution())
    for index, pattern in enumerate(patterns):
        before = {name: weight.clone() for name, weight in fitting.model.named_parameters()}
        fitting.trainer(index, tmp_path).train()
        changed = {name for name, weight in fitting.model.named_parameters() if not torch.equal(weight, before[name])}
        # Softmax ignores a key's bias, so its gradient is rounding noise and may be too small to move it.
        named = {name for name in before if re.search(pattern, name)}
        assert changed <= named
        assert all(re.search(r"(key|k_lin|\.k)\.bias", name) for name in named - changed)


def test_the_trainer_feeds_stage_two_16_links_and_16_non_links(encoder, example, tmp_path):
    fitting = PairFitting(encoder(), load_recipe("two-stage", max_length=16), Task.of(example), Execution())
    loader = fitting.trainer(1, tmp_path).get_train_dataloader()
    assert [batch["labels"].bincount().tolist() for batch in loader] == [[16, 16]] * (25 * 70 // 32)


def test_frozen_layers_run_once_and_the_budget_changes_no_score(encoder, task, tmp_path):
    files, scores, calls = encoder(dropout=True), {}, {}
    for budget in (0, 1e-4, 1):
        fitting = PairFitting(files, load_recipe("two-stage", max_length=48), task, Execution(cache_gb=budget))
        seen = calls[budget] = []
        lowest = fitting.model.bert.encoder.layer[0].intermediate
        lowest.register_forward_hook(lambda _, inputs, __, seen=seen: seen.append(len(inputs[0])))
        fitting.trainer(0, tmp_path).train()
        scores[budget] = fitting.score(task.labels.pairs).scores
    assert sum(calls[1]) < 32 * 48  # no padding
    assert sum(calls[1]) < sum(calls[1e-4]) < sum(calls[0]) == 4 * sum(calls[1])
    np.testing.assert_allclose([scores[0], scores[1e-4]], [scores[1]] * 2, atol=1e-6)


def test_the_cache_never_serves_other_weights(encoder, task, tmp_path):
    recipe, files, cache = load_recipe("two-stage", max_length=32), encoder(), FrozenCache(1)
    recipe = recipe.model_copy(update={"stages": (*recipe.stages, recipe.stages[0])})
    scores = []
    for frozen_cache in (cache, FrozenCache(0)):
        fitting = PairFitting(files, recipe, task, Execution(), frozen_cache)
        for index in range(3):
            fitting.trainer(index, tmp_path).train()
        scores.append(fitting.score(task.labels.pairs).scores)
    assert cache.bytes_used
    np.testing.assert_allclose(*scores, atol=1e-6)


@pytest.mark.parametrize("fast_path", [True, False])
def test_only_the_layers_below_the_lowest_trained_one_lose_dropout(encoder, task, tmp_path, fast_path):
    fitting = PairFitting(encoder(dropout=True), load_recipe("two-stage"), task, Execution(fast_path=fast_path))
    parts = (fitting.model.bert.embeddings, *fitting.model.bert.encoder.layer, fitting.model.dropout)
    for index, expected in enumerate(([False, False, False, True, True], [False, True, True, True, True])):
        fitting.trainer(index, tmp_path).model.train()
        assert [part.training for part in parts] == expected


def test_an_encoder_with_shared_layers_trains_whole_or_not_at_all(encoder, task, tmp_path):
    files = encoder("albert")
    with pytest.raises(UserError, match="no separate layers"):
        PairFitting(files, load_recipe("two-stage"), task, Execution())
    trainer = PairFitting(files, load_recipe("standard"), task, Execution()).trainer(0, tmp_path)
    trainer.train()
    assert trainer.losses()[-1] < trainer.losses()[0]


@pytest.mark.parametrize(
    "name",
    [
        "sentence-transformers/all-MiniLM-L6-v2",
        "google-bert/bert-base-uncased",
        "FacebookAI/roberta-base",
        "distilbert/distilbert-base-uncased",
        "sentence-transformers/all-mpnet-base-v2",
    ],
)
@pytest.mark.downloads
def test_real_encoders_train_by_name_and_score_as_the_stock_model(name, example, batch, tmp_path):
    recipe = load_recipe("two-stage", max_length=40)
    recipe = recipe.model_copy(update={"stages": (recipe.stages[0].model_copy(update={"epochs": 1}),)})
    few = batch[np.arange(3, 7)]
    fitting = PairFitting(find_model(name), recipe, Task(example.texts, few), Execution())
    before = fitting.score(few.pairs).scores
    fitting.trainer(0, tmp_path).train()
    after = fitting.score(few.pairs).scores
    sides = [example.texts.sources[s] for s in few.pairs[:, 0]], [example.texts.targets[t] for t in few.pairs[:, 1]]
    inputs = fitting.tokenizer(*sides, truncation=True, max_length=40, padding=True, return_tensors="pt")
    np.testing.assert_allclose(after, fitting.model(**inputs).logits.softmax(dim=1)[:, 1].detach(), atol=1e-5)
    assert np.abs(after - before).max() > 1e-4
