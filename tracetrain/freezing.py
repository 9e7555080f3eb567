"""The parts of a classifier that a stage can name, for any encoder."""

from torch import Tensor, nn
from transformers import PreTrainedModel

from tracedata.support.errors import UserError
from tracetrain.recipe import Stage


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
    whole_or_nothing = (stage.layers, stage.embeddings) in (("all", True), ("none", False)) and stage.tune == "weights"
    if not layers and not whole_or_nothing:
        raise UserError(
            f"A {model.config.model_type} encoder has no separate layers to freeze. "
            "Use the standard or linear-probe recipe."
        )
    trained_layers = stage.layer_indices(len(layers))
    parts: list[tuple[nn.Module | None, bool]] = [  # an inner part overrides the one around it
        (model, stage.classifier),
        (model.base_model, stage.embeddings),
        (getattr(model.base_model, "pooler", None), stage.pooler),
        *((layer, False) for layer in layers),
    ]
    trains = {id(weight): wanted for part, wanted in parts if part is not None for weight in part.parameters()}
    trains |= {id(weight): True for index in trained_layers for weight in _tuned(layers[index], stage)}
    return {name: weight for name, weight in model.named_parameters() if trains[id(weight)]}


def _tuned(layer: nn.Module, stage: Stage) -> list[Tensor]:
    if stage.tune == "lora":  # what its update is merged into
        return [module.weight for module in layer.modules() if isinstance(module, nn.Linear)]
    return [weight for name, weight in layer.named_parameters() if stage.tune == "weights" or name.endswith("bias")]


def renew_head(model: PreTrainedModel) -> None:
    """Draw the pooler and the classifier afresh. Together they are a two-layer head that the stock model can hold."""
    pooler = getattr(model.base_model, "pooler", None)
    for part in filter(None, (pooler, *(child for child in model.children() if child is not model.base_model))):
        for module in part.modules():
            if isinstance(module, nn.Linear):
                module.reset_parameters()


def freeze(model: PreTrainedModel, stage: Stage) -> int | None:
    """Leave only the stage's parameters trainable.

    Returns how many layers lie below the lowest trained one, or None if even the embeddings train.
    """
    trained = stage_parameters(model, stage)
    for name, weight in model.named_parameters():
        weight.requires_grad_(name in trained)
    depth = len(encoder_layers(model))
    return None if stage.embeddings else min(stage.layer_indices(depth), default=depth)
