"""Low-rank updates to a stage's layers, through PEFT. They last for one stage and are then merged."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor
from transformers import PreTrainedModel

from tracetrain.fast.bert import full_weight
from tracetrain.freezing import encoder_layers, stage_parameters
from tracetrain.recipe import Stage


@contextmanager
def low_rank_updates(model: PreTrainedModel, stage: Stage) -> Iterator[None]:
    from peft import LoraConfig, LoraModel

    trained = stage_parameters(model, stage)
    in_layers = {id(weight) for layer in encoder_layers(model) for weight in layer.parameters()}
    targets = [name.removesuffix(".weight") for name, weight in trained.items() if id(weight) in in_layers]
    config = LoraConfig(r=stage.lora_rank, lora_alpha=2 * stage.lora_rank, target_modules=targets)
    tuner = LoraModel(model, config, "default")
    for weight in trained.values():  # PEFT has frozen the head too
        weight.requires_grad_(id(weight) not in in_layers)
    try:
        yield
    finally:
        tuner.merge_and_unload()
        vars(model).pop("peft_config", None)


@torch.no_grad()
def merged_weights(model: PreTrainedModel) -> dict[str, Tensor]:
    """Those of the plain model that the stage would leave if it ended now."""
    weights = {key.replace(".base_layer", ""): value for key, value in model.state_dict().items() if "lora_" not in key}
    updated = {f"{name}.weight": full_weight(part) for name, part in model.named_modules() if hasattr(part, "lora_A")}
    return weights | updated
