"""What every way of loading a Hugging Face model has in common."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
import transformers
from safetensors import SafetensorError
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from tracedata.support.errors import UserError
from tracerank.encoders.model_files import ModelFiles, allows_pickles


def safe_options() -> dict[str, Any]:
    """For every `from_pretrained` of a model."""
    return {"dtype": torch.float32, "trust_remote_code": False, "use_safetensors": None if allows_pickles() else True}


@contextmanager
def quietly() -> Iterator[None]:
    """Without the library's reports and progress bars."""
    verbosity, had_bars = transformers.logging.get_verbosity(), transformers.logging.is_progress_bar_enabled()
    transformers.logging.set_verbosity(logging.ERROR)
    transformers.logging.disable_progress_bar()
    try:
        yield
    finally:
        transformers.logging.set_verbosity(verbosity)
        if had_bars:
            transformers.logging.enable_progress_bar()


@contextmanager
def loading(files: ModelFiles) -> Iterator[None]:
    """Quiet, and with one line for an error. The caller checks what the library's report would show."""
    try:
        with quietly():
            yield
    except (OSError, ValueError, SafetensorError) as error:
        raise UserError(f"Cannot load {files.name}: {str(error).splitlines()[0]}") from None


def check_tokenizer(files: ModelFiles, tokenizer: PreTrainedTokenizerBase) -> None:
    # With its vocabulary file missing, a tokenizer still loads, and reads every word as unknown.
    if len(tokenizer) <= len(tokenizer.all_special_ids) or tokenizer.pad_token_id is None:
        raise UserError(f"{files.name} has no tokenizer with a vocabulary and a padding token. Use an encoder.")


def check_length(files: ModelFiles, model: PreTrainedModel, max_length: int) -> None:
    if max_length > (longest := longest_input(model)):
        raise UserError(f"{files.name} reads at most {longest} tokens. Lower max_length.")


def longest_input(model: PreTrainedModel) -> int:
    """How many tokens the encoder has positions for. RoBERTa and MPNet reserve some for padding."""
    table = getattr(getattr(model.base_model, "embeddings", None), "position_embeddings", None)
    padding = getattr(table, "padding_idx", None)
    positions: int = getattr(model.config, "max_position_embeddings", 0)
    return positions - (0 if padding is None else padding + 1) if positions > 0 else 2**31
