"""Loading a model as a pair classifier, and saving what training changed."""

from collections.abc import Sequence
from typing import Any

import safetensors.torch
import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer, PreTrainedModel, PreTrainedTokenizerBase

from tracedata.support.errors import UserError
from tracerank.encoders.loading import check_tokenizer, loading, safe_options
from tracerank.encoders.model_files import ModelFiles
from tracetrain.freezing import stage_parameters
from tracetrain.recipe import Stage

LABELS = {0: "no link", 1: "link"}


def load_tokenizer(files: ModelFiles) -> PreTrainedTokenizerBase:
    with loading(files):
        tokenizer: PreTrainedTokenizerBase = AutoTokenizer.from_pretrained(files.folder, trust_remote_code=False)
    check_tokenizer(files, tokenizer)
    return tokenizer


def load_for_training(files: ModelFiles, seed: int) -> PreTrainedModel:
    torch.manual_seed(seed)  # the new classifier's weights are drawn while loading
    labels = {"id2label": LABELS, "label2id": {name: index for index, name in LABELS.items()}}
    model, untrained = _load(files, ignore_mismatched_sizes=True, **labels)
    if absent := [name for name in untrained if name.startswith(model.base_model_prefix) and "pooler" not in name]:
        raise UserError(f"{files.name} has no weights that fit {absent[0]}. Fetch the model again.")
    return model


def load_trained(files: ModelFiles) -> PreTrainedModel:
    model, untrained = _load(files)
    if untrained or model.config.num_labels != len(LABELS):
        raise UserError(
            f"{files.name} is not a trained link classifier. Make one with `tracefit train`, or pass it as --encoder."
        )
    model.eval()
    return model


def trained_weights(model: PreTrainedModel, stages: Sequence[Stage]) -> bytes:
    """What these stages trained. The rest comes back from the base model and the seed."""
    weights = {name: weight.detach() for stage in stages for name, weight in stage_parameters(model, stage).items()}
    return safetensors.torch.save(weights)


def restore_trained_weights(model: PreTrainedModel, stored: bytes) -> None:
    for name, weight in safetensors.torch.load(stored).items():
        model.get_parameter(name).data.copy_(weight)


def _load(files: ModelFiles, **options: Any) -> tuple[PreTrainedModel, list[str]]:
    with loading(files):
        model, report = AutoModelForSequenceClassification.from_pretrained(
            files.folder, output_loading_info=True, **safe_options(), **options
        )
    return model, sorted({*report["missing_keys"], *(name for name, *_ in report["mismatched_keys"])})
