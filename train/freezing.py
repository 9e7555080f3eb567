"""The parts of a classifier that a stage can name, for any encoder."""

from torch import nn
from transformers import PreTrainedModel

from tracedata.errors import UserError
from train.recipe import Stage


def encoder_layers(model: PreTrainedModel) -> list[nn.Module]:
    """The stack of layers, or nothing for an encoder such as ALBERT, whose layers share their weights."""
    stacks = (module for module in model.base_model.modules() if isinstance(module, nn.ModuleList))
    return list(next((stack for stack in stacks if len(stack) == model.config.num_hidden_layers), ()))


def stage_parameters(model: PreTrainedModel, stage: Stage) -> dict[str, nn.Parameter]:
    """The parameters that a stage trains, by name.

    The classifier is all that the task adds to the encoder. The embeddings include the
    encoder's other parameters outside its layers, such as MPNet's position bias.
    """
    layers = encoder_layers(model)
    if not layers and (stage.layers, stage.embeddings) not in (("all", True), ("none", False)):
        raise UserError(
            f"A {model.config.model_type} encoder has no separate layers to freeze. "
            "Use the standard or linear-probe recipe."
        )
    trained_layers = stage.layer_indices(len(layers))
    parts: list[tuple[nn.Module | None, bool]] = [  # an inner part overrides the one around it
        (model, stage.classifier),
        (model.base_model, stage.embeddings),
        (getattr(model.base_model, "pooler", None), stage.pooler),
        *((layer, index in trained_layers) for index, layer in enumerate(layers)),
    ]
    trains = {id(weight): wanted for part, wanted in parts if part is not None for weight in part.parameters()}
    return {name: weight for name, weight in model.named_parameters() if trains[id(weight)]}


def freeze(model: PreTrainedModel, stage: Stage) -> int | None:
    """Leave only the stage's parameters trainable.

    Returns how many layers lie below the lowest trained one, or None if even the embeddings train.
    """
    trained = stage_parameters(model, stage)
    for name, weight in model.named_parameters():
        weight.requires_grad_(name in trained)
    depth = len(encoder_layers(model))
    return None if stage.embeddings else min(stage.layer_indices(depth), default=depth)
