"""A tiny BERT with random weights, for trying a set-up in seconds and with no download."""

import re
import shutil
import string
from pathlib import Path

from tracedata.support.locks import locked
from tracedata.support.storage import cache_folder
from tracedata.workspace.lookup import EXAMPLE, load_project
from tracerank.encoders.model_files import ModelFiles, find_model

TINY_RANDOM = "tiny-random"


def find_encoder(name: str) -> ModelFiles:
    if name != TINY_RANDOM:
        return find_model(name)
    folder = cache_folder() / "models" / TINY_RANDOM
    if not folder.is_dir():
        with locked(folder.with_suffix(".lock")):
            if not folder.is_dir():
                unfinished = folder.with_suffix(".partial")
                shutil.rmtree(unfinished, ignore_errors=True)
                _build(unfinished)
                unfinished.rename(folder)
    return ModelFiles(name, folder)


def _build(folder: Path) -> None:
    import torch
    import transformers

    from tracerank.encoders.loading import quietly

    texts = load_project(EXAMPLE).texts
    characters = string.ascii_lowercase + string.digits + string.punctuation
    words = sorted({*re.findall(r"[a-z]+", " ".join(texts.sources + texts.targets).lower()), *characters})
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words, *(f"##{char}" for char in characters)]
    config = transformers.BertConfig(
        vocab_size=len(vocabulary), hidden_size=32, num_hidden_layers=3, num_attention_heads=2, intermediate_size=64
    )
    with quietly(), torch.random.fork_rng(devices=()):
        torch.default_generator.manual_seed(0)
        transformers.BertModel(config).save_pretrained(folder)
    transformers.BertTokenizer({token: index for index, token in enumerate(vocabulary)}).save_pretrained(folder)
