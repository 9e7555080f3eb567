"""Low-rank updates to a stage's layers, through PEFT. They last for one stage and are then merged."""

import copy

from peft import LoraConfig, LoraModel
from transformers import PreTrainedModel

from tracetrain.freezing import encoder_layers, stage_parameters
from tracetrain.recipe import Stage


class Lora:
    """Changes the model in place."""

    def __init__(self, model: PreTrainedModel, stage: Stage) -> None:
        trained = stage_parameters(model, stage)
        in_layers = {id(weight) for layer in encoder_layers(model) for weight in layer.parameters()}
        targets = [name.removesuffix(".weight") for name, weight in trained.items() if id(weight) in in_layers]
        config = LoraConfig(r=stage.lora_rank, lora_alpha=2 * stage.lora_rank, target_modules=targets)
        self._tuner = LoraModel(model, config, "default")
        for weight in trained.values():  # PEFT has frozen the head too
            weight.requires_grad_(id(weight) not in in_layers)

    def merge(self) -> None:
        self._tuner.merge_and_unload()

    def merged_copy(self) -> PreTrainedModel:
        model = copy.deepcopy(self._tuner).merge_and_unload()
        assert isinstance(model, PreTrainedModel)
        return model
