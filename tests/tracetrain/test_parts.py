"""Samplers, losses, tokens, dropout and the cache, each without a Trainer."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoTokenizer

from tracedata.pairs import Labels, Texts
from tracedata.workspace.lookup import load_project
from tracerank.encoders.tiny import find_encoder
from tracerank.method import Task
from tracetrain.cross_encoder.pair_tokens import PairTokens
from tracetrain.data.stage_data import StageData, stage_data
from tracetrain.fast.cpu_layers import BulkDropout, WideLinear
from tracetrain.fast.frozen_cache import FrozenCache
from tracetrain.losses import class_weights, contrastive_loss
from tracetrain.recipe import Stage, load_recipe
from tracetrain.samplers import EpochOrder, SplitBatchSampler


def test_class_weights_on_cm1_subset(shared):
    task, recipe = Task.of(load_project(str(shared / "data" / "cm1-subset"), complete=True)), load_recipe("two-stage")
    order = EpochOrder(recipe.stages[0], stage_data(task, recipe, recipe.stages[0]), seed=0)
    non_link, link = class_weights(*order.class_sizes)
    assert (round(link, 2), round(non_link, 2)) == (12.96, 0.52)


def test_class_weights_give_each_class_half_the_loss():
    assert class_weights(non_links=8, links=2) == (0.625, 2.5)


def order(links, non_links, seed, projects=0, hard=0, **settings):
    """Links come first, then the hard non-links."""
    rows = np.arange(links + non_links)
    labels = Labels(np.column_stack([rows, rows]), rows < links)
    data = StageData(Texts((), ()), labels, projects + 0 * rows, (links <= rows) & (rows < links + hard))
    return EpochOrder(Stage(learning_rate=1, epochs=1, loss="plain", **settings), data, seed)


def sampler(kind, links, non_links, seed, **options):
    return SplitBatchSampler(order(links, non_links, seed, sampler=kind), np.arange(links + non_links) % 7, **options)


@given(st.integers(1, 60), st.integers(1, 900), st.integers(0, 99))
def test_every_balanced_batch_is_16_and_16(links, non_links, seed):
    batches = list(balanced := sampler("balanced", links, non_links, seed))
    assert len(batches) == len(balanced) == max(1, (links + non_links) // 32)
    for batch in batches:
        assert (len(batch), sum(row < links for row in batch)) == (32, 16)
        assert len(set(batch)) == min(links, 16) + min(non_links, 16)


@given(st.integers(32, 900), st.integers(0, 99))
def test_a_shuffled_epoch_has_whole_batches_and_no_repeat(size, seed):
    first, second = (order(1, size - 1, seed).batches(epoch) for epoch in (0, 1))
    assert first.shape == (size // 32, 32)
    assert len(np.unique(first)) == first.size
    assert not np.array_equal(first, second)


@given(st.sampled_from(["shuffled", "balanced"]), st.integers(1, 5), st.integers(1, 4), st.integers(0, 99))
def test_a_step_sees_the_same_examples_however_it_is_split(kind, processes, passes, seed):
    ranks = [
        list(sampler(kind, 9, 130, seed, passes=passes, rank=rank, processes=processes)) for rank in range(processes)
    ]
    for step, batch in enumerate(sampler(kind, 9, 130, seed)):
        pieces = [piece for pieces in ranks for piece in pieces[step * passes : (step + 1) * passes]]
        assert sorted(row for piece in pieces for row in piece) == sorted(batch)


@given(st.integers(0, 99))
def test_undersampling_keeps_the_same_few_non_links(seed):
    first, second = (order(16, 500, seed, sampler="undersampled", batch_size=8).batches(epoch) for epoch in (0, 1))
    assert (len(np.unique(first)), (first < 16).sum()) == (32, 16)
    assert set(first.flat) == set(second.flat)
    assert not np.array_equal(first, second)


@given(st.integers(0, 99))
def test_a_cap_on_non_links_draws_them_anew_each_epoch(seed):
    first, second = (order(16, 500, seed, non_links_per_link=3).batches(epoch) for epoch in (0, 1))
    assert (len(np.unique(first)), (first < 16).sum()) == (64, 16)
    assert set(first.flat) != set(second.flat)
    assert order(16, 48, seed, non_links_per_link=9).batches(0).size == 64


def test_the_contrastive_loss_goes_both_ways_and_spares_other_links():
    sources, targets = torch.eye(3), torch.tensor([[1.0, 0, 0], [0.6, 0.8, 0], [0, 0, 1]])
    is_link = torch.eye(3, dtype=torch.bool)
    scores, own = sources @ targets.T, torch.arange(3)
    both_ways = sum(torch.nn.functional.cross_entropy(side, own) for side in (scores, scores.T)) / 2
    torch.testing.assert_close(contrastive_loss(sources, targets, is_link, scale=1), both_ways)
    assert contrastive_loss(sources, targets, is_link) > 1e-3
    is_link[0, 1] = True
    assert contrastive_loss(sources, targets, is_link) < 1e-6


@given(st.integers(0, 99))
def test_equal_projects_and_hard_negatives_get_their_shares(seed):
    projects = (np.arange(320) % 10 == 0).astype(int)
    rows = order(64, 256, seed, projects, equal_projects=True).batches(0).ravel()
    assert np.bincount(projects[rows] + 2 * (rows < 64)).tolist() == [128, 128, 32, 32]
    rows = order(64, 256, seed, hard=4, hard_negatives=0.25).batches(0).ravel()
    assert 64 <= ((rows >= 64) & (rows < 68)).sum() <= 68


@pytest.mark.parametrize("side", ["right", "left"])
@pytest.mark.parametrize("max_length", [12, 13])
def test_pair_inputs_equal_the_tokenizers_own(max_length, side):
    tokenizer = AutoTokenizer.from_pretrained(find_encoder("tiny-random").folder, padding_side=side)
    texts = Texts(*(tuple(" ".join([word] * size) for size in range(1, 17)) for word in ("train", "boom")))
    pairs = texts.all_pairs()
    sides = [texts.sources[source] for source in pairs[:, 0]], [texts.targets[target] for target in pairs[:, 1]]
    expected = tokenizer(*sides, truncation=True, max_length=max_length, padding=True, return_tensors="pt")
    torch.testing.assert_close(PairTokens(tokenizer, texts, max_length).inputs(pairs), dict(expected))


def test_bulk_dropout_drops_its_share_and_keeps_the_mean():
    dropout, ones = BulkDropout(0.1), torch.ones(1001, 999)
    torch.manual_seed(0)
    first, second = dropout(ones), dropout(ones)
    assert (first == 0).float().mean() == pytest.approx(0.1, abs=0.002)
    assert first.mean() == pytest.approx(1, abs=0.002)
    assert ((first == 0) & (second == 0)).float().mean() == pytest.approx(0.01, abs=0.001)
    torch.manual_seed(0)
    assert torch.equal(dropout(ones), first)
    assert torch.equal(dropout.eval()(ones), ones)


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="this torch has no oneDNN")
@pytest.mark.parametrize("bias", [True, False])
def test_a_large_linear_layer_gives_torchs_own_output_and_gradients(bias):
    torch.manual_seed(0)
    layer, tokens, slope = torch.nn.Linear(384, 500, bias), torch.randn(301, 384), torch.randn(301, 500)

    def output_and_gradients():
        output = layer(tokens.requires_grad_())
        return output, *torch.autograd.grad(output, [tokens, *layer.parameters()], slope)

    stock = output_and_gradients()
    layer.__class__ = WideLinear
    torch.testing.assert_close(output_and_gradients(), stock, atol=1e-4, rtol=0)


def test_the_cache_keeps_to_its_budget_and_to_the_layers_in_use():
    cache, output = FrozenCache(budget_gb=250e-9), torch.zeros(25)
    for layers in ("old", "new"):
        for tokens in (b"a", b"b", b"c"):
            cache.offer(layers, tokens, output)
    assert cache.bytes_used == 200
    assert [cache.get("new", tokens) is not None for tokens in (b"a", b"b", b"c")] == [True, True, False]
    assert cache.get("old", b"a") is None


@given(st.integers(2, 48))
def test_the_two_stages_tile_any_depth(depth):
    top, bottom = (stage.layer_indices(depth) for stage in load_recipe("two-stage").stages)
    assert [*bottom, *top] == list(range(depth))


@pytest.mark.parametrize(
    ("layers", "indices"),
    [("top 1/3", range(8, 12)), ("top 1/2", range(6, 12)), ("9-12", range(8, 12)), ("1", range(1))],
)
def test_layers_count_from_one(layers, indices):
    assert Stage(layers=layers, learning_rate=1, epochs=1).layer_indices(12) == indices
