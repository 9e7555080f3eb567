"""The stage settings beyond the two-stage thesis."""

import re
from dataclasses import replace

import numpy as np
import pytest
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from tracedata.pairs import Labels, Texts
from tracerank.encoders.tiny import find_encoder
from tracerank.method import Task
from tracetrain.cross_encoder.pair_tokens import PairTokens
from tracetrain.data.stage_data import split_projects, stage_data
from tracetrain.losses import CrossEntropy
from tracetrain.recipe import Recipe, Stage
from tracetrain.trainers.callbacks import AfterEachEpoch


def recipe_of(*stages, **settings):
    stages = [Stage(**{"learning_rate": 1e-2, "epochs": 2, **stage}) for stage in stages]
    return Recipe(name="test", max_length=32, stages=stages, **settings)


def weights_of(model):
    return {name: weight.clone() for name, weight in model.named_parameters()}


@pytest.mark.parametrize("family", ["bert", "mpnet", "electra"])
@pytest.mark.parametrize(
    ("tune", "pattern"), [("biases", r"layer\.[12]\..*\.bias"), ("lora", r"layer\.[12]\.(?!.*LayerNorm).*\.weight")]
)
def test_biases_and_lora_change_only_their_own_and_export_plainly(
    staged, encoder, task, tmp_path, family, tune, pattern
):
    files, recipe = encoder(family), recipe_of({"layers": "2-3", "tune": tune, "lora_rank": 2})
    trainer, score = staged(files, recipe, task)
    before, during = weights_of(trainer.model), []
    trainer.add_callback(AfterEachEpoch(lambda _: during.append((score(), trainer.link_model.trained_weights([0])))))
    trainer.train()
    scores, stored = during[-1]
    trainer.save_model(tmp_path / "saved")

    model = AutoModelForSequenceClassification.from_pretrained(tmp_path / "saved")
    updates = {name: weight - before[name] for name, weight in weights_of(model).items()}
    changed = {name for name, update in updates.items() if update.any()}
    named = {name for name in before if re.search(rf"{pattern}|pooler|classifier", name)}
    assert changed <= named
    assert all(re.search(r"(key|\.k)\.bias", name) for name in named - changed)  # softmax ignores that one
    if tune == "lora":
        assert {torch.linalg.matrix_rank(updates[name], atol=1e-5).item() for name in named if "layer" in name} == {2}
    inputs = PairTokens(trainer.processing_class, task.texts, 32).inputs(task.labels.pairs)
    np.testing.assert_allclose(model(**inputs).logits.softmax(dim=1)[:, 1].detach(), scores, atol=1e-5)
    restored, score = staged(files, recipe, task)
    restored.link_model.restore(stored)
    np.testing.assert_allclose(score(), scores, atol=1e-5)


@pytest.mark.parametrize("family", ["bert", "distilbert"])
def test_a_two_layer_head_starts_afresh(staged, encoder, task, family):
    trainer, _ = staged(encoder(family), recipe_of({"head": "two-layer"}), task)
    before = weights_of(model := trainer.model)
    with trainer.link_model.in_stage(trainer.recipe.stages[0]):
        renewed = {name for name, weight in model.named_parameters() if not torch.equal(weight, before[name])}
        assert renewed == {name for name, weight in model.named_parameters() if weight.requires_grad}
    assert len(renewed) == 4


def test_focal_loss_is_its_formula_and_has_a_slope_everywhere():
    logits, labels = torch.tensor([[0.0, 2.0], [0.0, 2.0], [200.0, 0.0]], requires_grad=True), torch.tensor([1, 0, 0])
    right = logits.softmax(dim=1)[range(3), labels]
    loss = CrossEntropy((1.0, 3.0), focal_gamma=0.5)(logits, labels, 3)
    torch.testing.assert_close(loss, (-torch.tensor([3, 1, 1]) * (1 - right) ** 0.5 * right.log()).mean())
    assert torch.autograd.grad(loss, logits)[0].isfinite().all()


def test_cutting_the_target_equals_the_tokenizers_and_copes_with_an_overlong_source():
    tokenizer = AutoTokenizer.from_pretrained(find_encoder("tiny-random").folder)
    texts = Texts(("train " * 7, "train " * 30), ("boom " * 20,))
    ours = PairTokens(tokenizer, texts, 12, "target").inputs(texts.all_pairs())["input_ids"].tolist()
    assert ours == [
        tokenizer(source, texts.targets[0], truncation=truncation, max_length=12).input_ids
        for source, truncation in zip(texts.sources, ("only_second", True), strict=True)
    ]


def test_a_stage_reads_the_projects_that_it_names(task):
    texts = Texts(("stop",), ("halt", "ring"))
    both = replace(task, others=(Task(texts, Labels(texts.all_pairs(), np.array([True, False]))),))
    recipe = recipe_of({"data": "others"}, {"data": "own"}, {})
    others, own, everything = (stage_data(both, recipe, stage) for stage in recipe.stages)
    assert (others.texts, own.texts, len(everything.labels)) == (texts, task.texts, 34)
    source, target = everything.labels.links[-1]
    assert (everything.texts.sources[source], everything.texts.targets[target]) == ("stop", "halt")


def test_hard_negatives_are_the_non_links_most_alike_in_wording():
    texts = Texts(("pump",), ("pump", *(f"bell {'x' * n}" for n in range(9)), "pump label"))
    recipe = recipe_of({"hard_negatives": 0.5})
    task = Task(texts, Labels(texts.all_pairs(), np.arange(11) == 0))
    assert np.flatnonzero(stage_data(task, recipe, recipe.stages[0]).is_hard).tolist() == [10]


def test_validation_keeps_the_real_ratio_and_is_not_trained_on(example):
    recipe = recipe_of({"sampler": "undersampled"}, validation=0.25)
    (training,), (validation,) = split_projects(Task.of(example), recipe, recipe.stages[0])
    assert len(np.unique(np.r_[training.labels.pairs, validation.labels.pairs], axis=0)) == 25 * 70
    assert len(training.labels) + len(validation.labels) == 25 * 70
    assert validation.labels.is_link.mean() == pytest.approx(example.matrix().is_link.mean(), rel=0.05)
    assert stage_data(Task.of(example), recipe, recipe.stages[0]).labels.digest == training.labels.digest


def test_adapt_yields_a_base_checkpoint(tracefit, refused, tmp_path):
    adapt = ("adapt", "example", "--model", "tiny-random", "--output", tmp_path / "base")
    report = tracefit(*adapt, "--epochs", 4, "--learning-rate", 0.01).stderr
    first, last = map(float, re.search(r"from ([\d.]+) to (\d+\.\d+)", report).groups())
    assert last < first - 0.3
    assert "is not empty" in refused(*adapt)
    probe = ("--recipe", "linear-probe", "--max-length", 16, "--output", tmp_path / "run")
    tracefit("train", "--data", "example", "--model", tmp_path / "base", *probe)
    trained, adapted, original = (
        AutoModelForSequenceClassification.from_pretrained(folder).get_input_embeddings().weight
        for folder in (tmp_path / "run", tmp_path / "base", find_encoder("tiny-random").folder)
    )
    assert torch.equal(trained, adapted)
    assert not torch.equal(adapted, original)
