"""With dropout off, every way of computing a step gives the stock model's full-batch gradient."""

import pickle
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer.losses import CosineSimilarityLoss
from torch.nn import functional
from transformers import AutoTokenizer

from tracerank.method import Task
from tracetrain.cross_encoder.loading import load_for_training
from tracetrain.data.stage_data import stage_data
from tracetrain.fast import cpu_layers
from tracetrain.fast.packing import Packing
from tracetrain.freezing import stage_parameters
from tracetrain.recipe import Recipe, Stage, load_recipe

SCRIPT = Path(__file__).with_name("first_gradient.py")
first_gradient = runpy.run_path(str(SCRIPT))["first_gradient"]
STAGES = [("two-stage", 0), ("two-stage", 1), ("standard", 0), ("half-frozen", 0), ("linear-probe", 0)]


def passes(count, **more):
    return {"gradient_accumulation_steps": count, **more}


def assert_equals_stock(result, files, recipe, texts, labels, stage_index=0):
    gradient, rows, _ = result
    stage, model = recipe.stages[stage_index], load_for_training(files, 0)
    assert len(rows) == 32
    pairs, targets = labels.pairs[rows], torch.tensor(labels.is_link[rows]).long()
    sides = ([texts.sources[source] for source in pairs[:, 0]], [texts.targets[target] for target in pairs[:, 1]])
    tokenizer = AutoTokenizer.from_pretrained(files.folder)
    inputs = tokenizer(*sides, truncation=True, max_length=recipe.max_length, padding=True, return_tensors="pt")
    weights = torch.tensor([32 / (2 * 27), 32 / (2 * 5)]) if stage.loss == "weighted" else None
    functional.cross_entropy(model(**inputs).logits, targets, weights).backward()
    expected = {name: weight.grad for name, weight in stage_parameters(model, stage).items()}
    assert max(values.abs().max() for values in expected.values()) > 1e-2
    torch.testing.assert_close(gradient, expected, atol=5e-6, rtol=1e-4)


@pytest.mark.parametrize("family", ["bert", "roberta", "xlm-roberta", "distilbert", "mpnet", "modernbert", "electra"])
def test_each_family_in_each_stage(encoder, example, batch, family):
    files = encoder(family)
    for name, stage in STAGES:
        case = (files, load_recipe(name, max_length=40), example.texts, batch)
        assert_equals_stock(first_gradient(*case, {}, stage), *case, stage)


@pytest.mark.parametrize(
    "arguments",
    [passes(4), passes(5), passes(3, fast_path=False), {"cache_gb": 0}],
    ids=["even passes", "uneven passes", "slow path", "no cache"],
)
def test_accumulation_and_the_slow_path(encoder, example, batch, arguments):
    for stage in (0, 1):
        case = (encoder(), load_recipe("two-stage", max_length=40), example.texts, batch)
        assert_equals_stock(first_gradient(*case, arguments, stage), *case, stage)


@pytest.mark.parametrize("family", ["bert", "mpnet", "modernbert"])
def test_the_padded_attention_that_gpus_use(encoder, example, batch, family, monkeypatch):
    monkeypatch.setattr(Packing, "pad_attention", True)
    case = (encoder(family), load_recipe("standard", max_length=40), example.texts, batch)
    assert_equals_stock(first_gradient(*case, {}), *case)


@pytest.mark.parametrize("family", ["bert", "mpnet"])
def test_the_attention_that_dropout_uses(encoder, example, batch, family):
    files = encoder(family)
    config = files.folder / "config.json"
    config.write_text(
        config.read_text().replace('"attention_probs_dropout_prob": 0.0', '"attention_probs_dropout_prob": 1e-12')
    )
    assert "1e-12," in config.read_text().split("attention_probs_dropout_prob")[1][:12]
    case = (files, load_recipe("standard", max_length=40), example.texts, batch)
    assert_equals_stock(first_gradient(*case, {}), *case)


@pytest.mark.parametrize("family", ["bert", "distilbert", "mpnet", "modernbert"])
def test_bf16_gives_the_gradient_of_fp32_but_for_rounding(encoder, example, batch, family, monkeypatch):
    monkeypatch.setattr(cpu_layers, "_MULTIPLICATIONS_WORTH_A_KERNEL", 0)
    case = (encoder(family), load_recipe("standard", max_length=80), example.texts, batch)
    exact, mixed = (torch.cat([*map(torch.flatten, first_gradient(*case, {"bf16": on})[0].values())]) for on in (0, 1))
    assert 1e-4 < (mixed - exact).norm() / exact.norm() < 0.1


def whole_model_recipe(kind):
    """What a trainer without a recipe must equal."""
    stage = Stage(
        layers="all", embeddings=True, loss="weighted" if kind == "weighted" else "plain", learning_rate=1, epochs=1
    )
    return Recipe(name="whole", max_length=40, stages=[stage])


@pytest.mark.parametrize("kind", ["weighted", "balanced", "own mean", "own sum"])
@pytest.mark.parametrize("count", [1, 4])
def test_the_trainers_without_a_recipe_and_the_users_losses(encoder, example, batch, kind, count):
    case = (encoder(), whole_model_recipe(kind), example.texts, batch)
    assert_equals_stock(first_gradient(*case, passes(count, per_device_train_batch_size=32 // count), 0, kind), *case)


def bi_encoder_recipe():
    recipe = load_recipe("bi-encoder", max_length=40)
    stage = recipe.stages[0].model_copy(update={"sampler": "shuffled", "max_grad_norm": 0})
    return recipe.model_copy(update={"stages": (stage,)})


def assert_equals_stock_bi_encoder(result, files, recipe, texts, labels, stage_index=0):
    gradient, rows, _ = result
    batch = stage_data(Task(texts, labels), recipe, recipe.stages[stage_index]).labels[rows]
    model = SentenceTransformer(str(files.folder), local_files_only=True)
    model.max_seq_length = recipe.max_length
    sides = zip((texts.sources, texts.targets), batch.pairs.T, strict=True)
    features = [model.preprocess([side[at] for at in positions]) for side, positions in sides]
    CosineSimilarityLoss(model)(features, torch.tensor(batch.is_link).float()).backward()
    weights = model.transformers_model.named_parameters()
    expected = {name: weight.grad for name, weight in weights if weight.grad is not None}
    assert max(values.abs().max() for values in expected.values()) > 1e-2
    torch.testing.assert_close(gradient, expected, atol=5e-6, rtol=1e-4)


@pytest.mark.parametrize("count", [1, 3])
def test_a_bi_encoder_under_accumulation(encoder, example, batch, count):
    case = (encoder(), bi_encoder_recipe(), example.texts, batch)
    assert_equals_stock_bi_encoder(first_gradient(*case, passes(count)), *case)


def test_two_cpu_ranks(encoder, example, batch, tmp_path, loopback_only):
    recipe = load_recipe("two-stage", max_length=40)
    jobs = [
        (files, recipe, example.texts, batch, passes(count), stage, "staged")
        for files in (encoder(), encoder("electra"))
        for count, stage in ((1, 0), (3, 0), (2, 1))
    ]
    jobs.append((encoder(), bi_encoder_recipe(), example.texts, batch, passes(3), 0, "staged"))
    for kind in ("weighted", "balanced", "own mean", "own sum"):
        jobs.append(
            (
                encoder(),
                whole_model_recipe(kind),
                example.texts,
                batch,
                passes(2, per_device_train_batch_size=8),
                0,
                kind,
            )
        )
    (job := tmp_path / "job").write_bytes(pickle.dumps(jobs))
    launch = [sys.executable, "-m", "accelerate.commands.launch", "--multi_gpu", "--num_processes=2"]
    subprocess.run([*loopback_only, *launch, "--main_process_ip=127.0.0.1", SCRIPT, job], check=True, timeout=200)
    for rank in (0, 1):
        for arguments, result in zip(jobs, pickle.loads(job.with_suffix(f".{rank}").read_bytes()), strict=True):
            assert result[2] == (rank, 2)
            check = assert_equals_stock if arguments[1].kind.reads_pairs else assert_equals_stock_bi_encoder
            check(result, *arguments[:4], arguments[5])
