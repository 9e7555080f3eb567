"""The three trainers, as a Hugging Face user calls them."""

import copy
import shutil

import numpy as np
import pytest
import safetensors.torch
import torch
from sentence_transformers import SentenceTransformer
from transformers import (
    AutoModelForSequenceClassification,
    AutoTokenizer,
    DataCollatorWithPadding,
    EarlyStoppingCallback,
    Trainer,
    TrainerCallback,
    TrainingArguments,
)

import tracefit as library
from tracefit import BalancedBatchTrainer, StagedTrainer, UserError, WeightedLossTrainer
from tracerank.encoders.model_files import find_model
from tracetrain.freezing import freeze
from tracetrain.link_model import LinkModel
from tracetrain.losses import CrossEntropy, class_weights
from tracetrain.metrics import compute_metrics
from tracetrain.recipe import Parts, Recipe
from tracetrain.samplers import BalancedBatchSampler

KINDS = [WeightedLossTrainer, BalancedBatchTrainer, StagedTrainer]
LORA = Recipe(name="lora", stages=[{"layers": "all", "tune": "lora", "learning_rate": 0.01, "epochs": 2}] * 2)


def stock_logits(model, tokenizer, rows):
    inputs = tokenizer(rows["source"][:], rows["target"][:], truncation=True, padding=True, return_tensors="pt")
    return model.eval()(**inputs).logits.detach()


def assert_same_weights(one, other):
    torch.testing.assert_close(one.model.state_dict(), other.model.state_dict(), atol=0, rtol=0)


class StopAfter(TrainerCallback):
    def __init__(self, steps):
        self.left = steps

    def on_step_end(self, args, state, control, **kwargs):
        self.left -= 1
        control.should_training_stop |= self.left == 0


@pytest.mark.parametrize("kind", KINDS)
def test_each_trains_evaluates_and_saves_a_plain_checkpoint(build, kind, data, tmp_path):
    trainer = build(kind, {"eval_strategy": "epoch"}, compute_metrics=lambda found: {"rows": len(found.label_ids)})
    assert isinstance(trainer, Trainer)
    before = trainer.evaluate()
    trainer.train()
    metrics, predicted = trainer.evaluate(), trainer.predict(data["test"])
    assert metrics["eval_loss"] != before["eval_loss"]
    assert (metrics["eval_rows"], metrics["eval_f2"]) == (24, predicted.metrics["test_f2"])
    trainer.save_model()
    saved = (kind.from_pretrained(tmp_path / "out") for kind in (AutoModelForSequenceClassification, AutoTokenizer))
    logits = stock_logits(*saved, data["test"])
    np.testing.assert_allclose(predicted.predictions, logits, atol=1e-5)
    is_link, found = np.array(data["test"]["label"]) == 1, logits.argmax(dim=1).numpy() == 1
    assert metrics["eval_f2"] == pytest.approx(5 * (is_link & found).sum() / (4 * is_link.sum() + found.sum()))
    suggested = library.suggest(data["test"], model=tmp_path / "out", no_links=True, all_pairs=True)
    scores = suggested.set_index(["source_id", "target_id"])["score"]
    pairs = list(zip(data["test"]["source_id"], data["test"]["target_id"], strict=True))
    np.testing.assert_allclose(scores[pairs], logits.softmax(dim=1)[:, 1], atol=1e-5)


@pytest.mark.parametrize(
    ("kind", "options", "steps"),
    [
        (WeightedLossTrainer, {}, 8),
        (BalancedBatchTrainer, {}, 6),
        (StagedTrainer, {}, 8),
        (StagedTrainer, {}, 20),
        (StagedTrainer, {"recipe": LORA}, 14),
    ],
)
def test_a_resumed_run_equals_an_unbroken_one(build, kind, options, steps, tmp_path):
    (unbroken := build(kind, folder="whole", **options)).train()
    saving = {"save_strategy": "steps", "save_steps": 2, "save_total_limit": 1}
    build(kind, saving, callbacks=[StopAfter(steps)], **options).train()
    latest = max((tmp_path / "out").rglob("checkpoint-*"))
    latest.with_name("checkpoint-99").mkdir()  # as a kill while saving leaves it
    for checkpoint in (True, latest):
        (resumed := build(kind, **options)).train(resume_from_checkpoint=checkpoint)
        assert_same_weights(resumed, unbroken)
        assert resumed.state.global_step == unbroken.state.global_step


def test_resuming_passes_over_an_earlier_runs_checkpoints(build):
    saving = {"save_strategy": "steps", "save_steps": 2, "max_steps": 4}
    build(StagedTrainer, {**saving, "seed": 1}).train()
    (unbroken := build(StagedTrainer, {"max_steps": 4})).train()
    with pytest.raises(UserError, match="from an earlier run, name one"):
        build(StagedTrainer, saving).train(resume_from_checkpoint=True)
    build(StagedTrainer, saving, callbacks=[StopAfter(2)]).train()
    (resumed := build(StagedTrainer, saving)).train(resume_from_checkpoint=True)
    assert_same_weights(resumed, unbroken)


@pytest.mark.parametrize("recipe", ["standard", "contrastive"])
def test_a_model_stored_with_berts_old_weight_names_resumes(build, base, tmp_path, recipe):
    weights = safetensors.torch.load_file((old := shutil.copytree(base, tmp_path / "old")) / "model.safetensors")
    names = [name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta") for name in weights]
    safetensors.torch.save_file(dict(zip(names, weights.values(), strict=True)), old / "model.safetensors")

    def trainer(arguments):
        read = library.load_recipe(recipe)
        model, _ = LinkModel.class_for(read).load(find_model(str(old)), read, seed=0)
        return build(StagedTrainer, {"max_steps": 2, **arguments}, recipe=read, model=model)

    (unbroken := trainer({"save_strategy": "steps", "save_steps": 1})).train()
    (resumed := trainer({})).train(tmp_path / "out" / "stage-1" / "checkpoint-1")
    assert_same_weights(resumed, unbroken)


def test_the_last_checkpoint_of_a_stage_goes_on_to_the_next(build, tmp_path):
    (unbroken := build(StagedTrainer, {"save_strategy": "steps", "max_steps": 3})).train()
    (resumed := build(StagedTrainer, {"max_steps": 3})).train(tmp_path / "out" / "stage-1" / "checkpoint-3")
    assert_same_weights(resumed, unbroken)


def test_a_checkpoint_from_within_a_lora_stage_is_a_plain_model(build, data, tmp_path):
    trainer = build(StagedTrainer, {"save_strategy": "steps", "save_steps": 3}, recipe=LORA, callbacks=[StopAfter(3)])
    trainer.train()
    folder = tmp_path / "out" / "stage-1" / "checkpoint-3"
    saved = (kind.from_pretrained(folder) for kind in (AutoModelForSequenceClassification, AutoTokenizer))
    np.testing.assert_allclose(trainer.predict(data["test"]).predictions, stock_logits(*saved, data["test"]), atol=1e-5)


def test_a_recipe_overrides_only_what_its_stages_name(build, capsys):
    seen = []

    class Watch(TrainerCallback):
        def on_train_begin(self, args, state, control, optimizer, **kwargs):
            seen.append((optimizer.defaults["lr"], state.max_steps, args.weight_decay, args.max_grad_norm))

    named = {"batch_size": 24, "weight_decay": 0.0}
    recipe = Recipe(
        name="mine", stages=[{"learning_rate": 0.1, "epochs": 1}, {"learning_rate": 0.2, "epochs": 2, **named}]
    )
    given = {
        "per_device_train_batch_size": 2,
        "gradient_accumulation_steps": 2,
        "weight_decay": 0.3,
        "logging_steps": 1,
    }
    trainer = build(StagedTrainer, given, recipe=recipe, callbacks=[Watch])
    assert "overrides these TrainingArguments: learning_rate.\n" in capsys.readouterr().err
    before = trainer.args.to_dict()
    assert trainer.train().global_step == 16
    assert seen == [(0.1, 12, 0.3, 1.0), (0.2, 4, 0.0, 1.0)]
    assert trainer.args.to_dict() == before
    logged = [(entry["step"], entry["stage"]) for entry in trainer.state.log_history if "loss" in entry]
    assert logged == [(step, 1 if step <= 12 else 2) for step in range(1, 17)]


def test_early_stopping_ends_a_stage_and_each_keeps_its_best(build):
    values, logits = iter([3, 2, 5, 4]), []

    def worth(found):
        logits.append(found.predictions)
        return {"worth": next(values, 0)}

    best = {
        "eval_strategy": "epoch",
        "save_strategy": "epoch",
        "load_best_model_at_end": True,
        "metric_for_best_model": "worth",
    }
    recipe = Recipe(name="long", stages=[{"layers": "3", "learning_rate": 0.01, "epochs": 5}] * 2)
    trainer = build(StagedTrainer, best, recipe=recipe, compute_metrics=worth, callbacks=[EarlyStoppingCallback()])
    assert trainer.train().global_step == 4 * 6
    trainer.evaluate()
    np.testing.assert_allclose(logits[4], logits[2], atol=1e-6)
    assert np.abs(logits[4] - logits[3]).max() > 1e-3


def test_the_saved_recipe_names_the_model_that_was_passed(build, base, tmp_path):
    build(StagedTrainer).save_model()
    assert library.load_recipe(tmp_path / "out" / "recipe.toml").model == str(base)


def test_the_model_is_handed_back_as_an_ordinary_one(build):
    trainer = build(StagedTrainer, {"max_steps": 1, "bf16": True, "use_cpu": True}, recipe=LORA)
    trainer.model.bert.embeddings.requires_grad_(False)

    def state(model):
        return [(type(part), "forward" in vars(part)) for part in model.modules()], [
            w.requires_grad for w in model.parameters()
        ]

    before = state(trainer.model)
    trainer.train()
    assert state(trainer.model) == before


def test_a_single_stage_trains_what_the_user_left_unfrozen(build, new_model):
    freeze(model := new_model(), Parts(layers="2", pooler=False))
    before = copy.deepcopy(model.state_dict())
    optimizer = torch.optim.SGD([weight for weight in model.parameters() if weight.requires_grad], lr=0.1)
    build(WeightedLossTrainer, model=model, optimizers=(optimizer, None)).train()
    changed = {name for name, weight in model.state_dict().items() if not torch.equal(weight, before[name])}
    assert {name.removeprefix("bert.encoder.layer.").split(".")[0] for name in changed} == {"1", "classifier"}


def test_tokenised_rows_a_frame_and_a_padding_collator_train_as_texts_do(build, data, tokenizer):
    rows = data["train"].map(lambda row: tokenizer(row["source"], row["target"], truncation=True, max_length=32))
    (plain := build(BalancedBatchTrainer)).train()
    for options in (
        {"train_dataset": rows.remove_columns(["source", "target"])},
        {"train_dataset": data["train"].to_pandas().rename(columns={"source": "sentence1", "target": "sentence2"})},
        {"data_collator": DataCollatorWithPadding(tokenizer), "processing_class": None},
    ):
        (other := build(BalancedBatchTrainer, **options)).train()
        assert_same_weights(other, plain)


def test_a_subclass_sees_the_labels_and_its_loss_is_the_one_evaluated(build):
    seen = []

    class Doubled(BalancedBatchTrainer):
        def compute_loss(self, model, inputs, return_outputs=False, num_items_in_batch=None):
            seen.append(inputs["labels"].tolist())
            loss, outputs = super().compute_loss(model, inputs, True, num_items_in_batch)
            return (2 * loss, outputs) if return_outputs else 2 * loss

    assert build(Doubled).evaluate()["eval_loss"] == pytest.approx(
        2 * build(BalancedBatchTrainer).evaluate()["eval_loss"]
    )
    seen.clear()
    build(Doubled, {"max_steps": 3}).train()
    assert [sorted(labels) for labels in seen] == [[0] * 4 + [1] * 4] * 3


def test_a_rerankers_score_becomes_the_log_odds_of_a_link(build, new_model, data, base):
    reranker, tokenizer = new_model(num_labels=1), AutoTokenizer.from_pretrained(base, model_max_length=32)
    expected = stock_logits(reranker, tokenizer, data["test"])[:, 0]
    found = build(StagedTrainer, model=reranker).predict(data["test"].remove_columns("label"))
    np.testing.assert_allclose(found.predictions[:, 1] - found.predictions[:, 0], expected, atol=1e-5)
    assert found.label_ids is None


def test_a_peft_model_resumes_and_is_saved_merged(build, new_model, data, tmp_path):
    from peft import LoraConfig, get_peft_model

    def adapted(arguments):
        return build(WeightedLossTrainer, arguments, model=get_peft_model(new_model(), LoraConfig(task_type="SEQ_CLS")))

    (unbroken := adapted({"save_strategy": "epoch"})).train()
    (resumed := adapted({})).train(tmp_path / "out" / "checkpoint-6")
    assert_same_weights(resumed, unbroken)
    resumed.save_model(tmp_path / "saved")
    saved = (kind.from_pretrained(tmp_path / "saved") for kind in (AutoModelForSequenceClassification, AutoTokenizer))
    np.testing.assert_allclose(resumed.predict(data["test"]).predictions, stock_logits(*saved, data["test"]), atol=1e-5)


def test_a_hyperparameter_search_starts_each_trial_from_a_new_model(build, new_model):
    trainer = build(WeightedLossTrainer, model=None, model_init=lambda: new_model())
    best = trainer.hyperparameter_search(
        lambda trial: {"per_device_train_batch_size": trial.suggest_categorical("per_device_train_batch_size", [16])},
        lambda metrics: metrics["eval_loss"],
        n_trials=2,
        backend="optuna",
    )
    (direct := build(WeightedLossTrainer, {"per_device_train_batch_size": 16})).train()
    assert best.objective == pytest.approx(direct.evaluate()["eval_loss"])


def test_a_sentence_encoder_learns_contrastively_and_keeps_its_threshold(build, base, data, tmp_path):
    model = SentenceTransformer(str(base), local_files_only=True)
    trainer = build(
        StagedTrainer,
        {"logging_steps": 1},
        recipe=library.load_recipe("contrastive"),
        model=model,
        processing_class=None,
    )
    trainer.train()
    trainer.save_model()
    suggested = library.suggest(data["test"], model=tmp_path / "out", no_links=True, all_pairs=True)
    pairs = list(zip(data["test"]["source_id"], data["test"]["target_id"], strict=True))
    suggested, found = suggested.set_index(["source_id", "target_id"]).loc[pairs], trainer.predict(data["test"])
    np.testing.assert_allclose(suggested["score"], found.predictions, atol=1e-5)
    assert suggested["predicted"].sum() == found.metrics["test_true_positives"] + found.metrics["test_false_positives"]


def test_the_parts_work_in_a_stock_trainer(new_model, tokenizer, data, tmp_path):
    rows = data.map(lambda row: tokenizer(row["source"], row["target"], truncation=True, max_length=32))
    parts = {"compute_loss_func": CrossEntropy(class_weights(40, 8)), "compute_metrics": compute_metrics}
    args = TrainingArguments(tmp_path, save_strategy="no", max_steps=2)
    (stock := Trainer(new_model(), args, None, rows["train"], rows["test"], tokenizer, **parts)).train()
    ours = WeightedLossTrainer(
        stock.model, args, None, data["train"], data["test"], tokenizer, max_length=32
    ).evaluate()
    for name, value in stock.evaluate().items():
        assert value == pytest.approx(ours[name], abs=1e-5) or "second" in name or "time" in name or name == "epoch"
    labels = np.array(data["train"]["label"])
    assert [labels[batch].sum() for batch in BalancedBatchSampler(labels, batch_size=8)] == [4] * 6


def test_mistakes_get_a_clear_error_before_anything_is_written(build, new_model, data, tmp_path):
    no_links = data["train"].filter(lambda row: not row["label"])
    for kind, arguments, options, message in [
        (WeightedLossTrainer, {}, {"processing_class": None}, "Pass the tokenizer"),
        (WeightedLossTrainer, {}, {"model": new_model().bert}, "not a pair classifier"),
        (WeightedLossTrainer, {}, {"model": new_model(num_labels=3)}, "num_labels=2"),
        (WeightedLossTrainer, {}, {"train_dataset": data}, "several splits"),
        (WeightedLossTrainer, {}, {"train_dataset": no_links}, "there are no links"),
        (WeightedLossTrainer, {}, {"train_dataset": data["train"].remove_columns("source")}, "two columns of texts"),
        (WeightedLossTrainer, {}, {"train_dataset": data["train"].rename_column("label", "y")}, "has no labels"),
        (WeightedLossTrainer, {}, {"train_dataset": [("Stop.", "Cut the motor.", 1)]}, "no column names"),
        (WeightedLossTrainer, {}, {"max_length": 600}, "at most 512 tokens"),
        (WeightedLossTrainer, {"auto_find_batch_size": True}, {}, "do not support auto_find_batch_size"),
        (BalancedBatchTrainer, {"per_device_train_batch_size": 7}, {}, "cannot be half links"),
        (StagedTrainer, {}, {"recipe": "contrastive"}, "Load it with SentenceTransformer"),
        (StagedTrainer, {}, {"recipe": "three-stage"}, "is not a recipe"),
    ]:
        with pytest.raises(UserError, match=message):
            build(kind, arguments, **options)
        assert not (tmp_path / "out").exists()
    with pytest.raises(UserError, match="holds no checkpoint"):
        build(StagedTrainer).train(resume_from_checkpoint=True)
    with pytest.raises(UserError, match="eval_dataset has no labels"):
        build(StagedTrainer).evaluate(data["test"].remove_columns("label"))
