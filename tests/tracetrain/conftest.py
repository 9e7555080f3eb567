import json
import subprocess
import time

import numpy as np
import psutil
import pytest
import torch
import transformers

from tracedata.workspace.lookup import load_project
from tracerank.encoders.model_files import find_model
from tracerank.encoders.tiny import find_encoder
from tracerank.method import Task
from tracetrain.data.loading import load_dataset
from tracetrain.data.pair_dataset import PairDataset
from tracetrain.link_model import LinkModel
from tracetrain.trainers.arguments import LinkArguments
from tracetrain.trainers.staged import StagedTrainer

_SIZES = {"hidden_size": 32, "num_hidden_layers": 3, "num_attention_heads": 2, "intermediate_size": 64}
_MODERNBERT_TOKENS = {"pad_token_id": 0, "bos_token_id": 2, "cls_token_id": 2, "eos_token_id": 3, "sep_token_id": 3}
_CONFIGS = {
    "bert": _SIZES,
    "roberta": {**_SIZES, "pad_token_id": 0},
    "xlm-roberta": {**_SIZES, "pad_token_id": 0},
    "distilbert": {"dim": 32, "n_layers": 3, "n_heads": 2, "hidden_dim": 64},
    "mpnet": _SIZES,
    "modernbert": {**_SIZES, "local_attention": 8, "global_attn_every_n_layers": 2, **_MODERNBERT_TOKENS},
    "electra": {**_SIZES, "embedding_size": 16},  # unknown to the fast path
    "albert": {**_SIZES, "embedding_size": 16},
}
_DROPOUTS = (
    "hidden_dropout_prob",
    "attention_probs_dropout_prob",
    "dropout",
    "attention_dropout",
    "seq_classif_dropout",
)


@pytest.fixture(scope="session")
def example():
    return load_project("example")


@pytest.fixture(scope="session")
def batch(example):
    """32 labelled pairs, five of them links."""
    matrix = example.matrix()
    order = np.random.RandomState(0).permutation(len(matrix))
    return matrix[np.r_[order[matrix.is_link[order]][:5], order[~matrix.is_link[order]][:27]]]


@pytest.fixture(scope="session")
def task(example, batch):
    return Task(example.texts, batch)


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    """A tiny random encoder of any family, saved as the hub would hold it."""

    def make(family="bert", dropout=False):
        tokenizer = transformers.AutoTokenizer.from_pretrained(find_encoder("tiny-random").folder)
        if family not in ("bert", "electra", "albert"):
            tokenizer.init_kwargs["model_input_names"] = tokenizer.model_input_names = ["input_ids", "attention_mask"]
        # Wide initial weights make attention far from uniform, so that a mistake in it shows.
        config = transformers.AutoConfig.for_model(
            family, vocab_size=len(tokenizer), initializer_range=0.2, **_CONFIGS[family]
        )
        config.update({name: 0.0 for name in _DROPOUTS if not dropout and hasattr(config, name)})
        torch.manual_seed(0)
        model = transformers.AutoModel.from_config(config)
        for name, weight in model.named_parameters():
            if name.endswith("bias"):
                torch.nn.init.normal_(weight, std=0.2)
        folder = tmp_path_factory.mktemp(family)
        model.save_pretrained(folder)
        tokenizer.save_pretrained(folder)
        return find_model(str(folder))

    return make


@pytest.fixture
def staged(tmp_path):
    """A StagedTrainer whose recipe names every setting, and a function that gives its scores for the task's pairs."""

    def make(files, recipe, task, **arguments):
        model, tokenizer = LinkModel.class_for(recipe).load(files, recipe, 0)
        args = LinkArguments(tmp_path / "trainer", seed=0, save_strategy="no", logging_steps=1, **arguments)
        data = PairDataset.of_task(task)
        trainer = StagedTrainer(model, args, None, data, processing_class=tokenizer, recipe=recipe.resolved())
        return trainer, lambda: trainer.link_model.scorer(task.texts)(task.labels.pairs).scores

    return make


@pytest.fixture(scope="session")
def kill_when():
    """Start a training command, and kill it once its folder holds such a file."""

    def run(command, folder, pattern):
        process = subprocess.Popen(command)
        while not any(folder.glob(pattern)):
            assert process.poll() is None, "the run ended before it could be killed"
            time.sleep(0.005)
        for member in [*psutil.Process(process.pid).children(recursive=True), process]:
            member.kill()
        process.wait()
        assert not json.loads((folder / "run.json").read_text())["finished"]

    return run


@pytest.fixture(scope="module")
def data():
    """48 training pairs with 8 links, and 24 test pairs with 4."""
    splits = load_dataset("example", fold="1/4")
    for name, links in (("train", 8), ("test", 4)):
        labels = np.array(splits[name]["label"])
        splits[name] = splits[name].select([*np.flatnonzero(labels)[:links], *np.flatnonzero(labels == 0)[: 5 * links]])
    return splits


@pytest.fixture(scope="module")
def base(encoder):
    return encoder(dropout=True).folder


@pytest.fixture(scope="module")
def tokenizer(base):
    return transformers.AutoTokenizer.from_pretrained(base)


@pytest.fixture
def new_model(base):
    def load(**options):
        torch.manual_seed(0)
        return transformers.AutoModelForSequenceClassification.from_pretrained(base, **options)

    return load


@pytest.fixture
def build(new_model, tokenizer, data, tmp_path):
    def make(kind, arguments=None, folder="out", **options):
        args = transformers.TrainingArguments(
            tmp_path / folder, **{"save_strategy": "no", "learning_rate": 1e-3, **(arguments or {})}
        )
        usual = {"train_dataset": data["train"], "eval_dataset": data["test"], "processing_class": tokenizer}
        return kind(args=args, **{"model": new_model(), "max_length": 32, **usual, **options})

    return make
