"""Loading a model as a pair classifier."""

from typing import Any

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer, PreTrainedModel, PreTrainedTokenizerBase

from tracedata.support.errors import UserError
from tracerank.encoders.loading import check_tokenizer, loading, safe_options
from tracerank.encoders.model_files import ModelFiles

LABELS = {0: "no link", 1: "link"}


def load_tokenizer(files: ModelFiles) -> PreTrainedTokenizerBase:
    with loading(files):
        tokenizer: PreTrainedTokenizerBase = AutoTokenizer.from_pretrained(files.folder, trust_remote_code=False)
    check_tokenizer(files, tokenizer)
    return tokenizer


def load_for_training(files: ModelFiles, seed: int, ranking_head: bool = False) -> PreTrainedModel:
    torch.manual_seed(seed)  # the new classifier's weights are drawn while loading
    labels = {"id2label": LABELS, "label2id": {name: index for index, name in LABELS.items()}}
    model, untrained = _load(files) if ranking_head else _load(files, ignore_mismatched_sizes=True, **labels)
    if ranking_head:
        if untrained or model.config.num_labels != 1:
            raise UserError(f"{files.name} has no ranking head to keep. Name a reranker, or remove ranking_head.")
        as_link_classifier(model)
    if absent := [name for name in untrained if name.startswith(model.base_model_prefix) and "pooler" not in name]:
        raise UserError(f"{files.name} has no weights that fit {absent[0]}. Fetch the model again.")
    return model


def as_link_classifier(model: Any) -> None:
    """Give the model its two labels. A reranker's one score becomes the log-odds of a link."""
    if model.config.num_labels > len(LABELS):
        raise UserError(f"The model has {model.config.num_labels} labels. Load it with num_labels=2.")
    if model.config.num_labels == 1:
        head = [module for module in model.modules() if isinstance(module, torch.nn.Linear)][-1]
        for weight in head.parameters():
            halves = torch.cat([-weight.detach() / 2, weight.detach() / 2])
            weight.data, weight.grad = halves, None  # in place, since an optimiser may hold it already
        head.out_features = model.num_labels = len(LABELS)
        model.config.problem_type = None
    elif model.config.id2label[1] != "LABEL_1":  # the user has named them
        return
    model.config.id2label, model.config.label2id = dict(LABELS), {name: index for index, name in LABELS.items()}


def load_trained(files: ModelFiles) -> PreTrainedModel:
    model, untrained = _load(files)
    if untrained or model.config.num_labels != len(LABELS):
        raise UserError(
            f"{files.name} is not a trained link classifier. Make one with `tracefit train`, or pass it as --encoder."
        )
    model.eval()
    return model


def _load(files: ModelFiles, **options: Any) -> tuple[PreTrainedModel, list[str]]:
    with loading(files):
        model, report = AutoModelForSequenceClassification.from_pretrained(
            files.folder, output_loading_info=True, **safe_options(), **options
        )
    return model, sorted({*report["missing_keys"], *(name for name, *_ in report["mismatched_keys"])})
