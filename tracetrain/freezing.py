"""The parts of a classifier that a stage can name, for any encoder."""

from torch import Tensor, nn
from transformers import PreTrainedModel

from tracedata.support.errors import UserError
from tracetrain.recipe import Parts


def encoder_layers(model: PreTrainedModel) -> list[nn.Module]:
    """The stack of layers, or nothing for an encoder such as ALBERT, whose layers share their weights."""
    stacks = (module for module in model.base_model.modules() if isinstance(module, nn.ModuleList))
    return list(next((stack for stack in stacks if len(stack) == model.config.num_hidden_layers), ()))


def stage_parameters(model: PreTrainedModel, stage: Parts) -> dict[str, nn.Parameter]:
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
    tuned = [weight for index in trained_layers for weight in _tuned(layers[index], stage)]
    if trained_layers and not tuned:
        raise UserError(
            f"The layers of this {model.config.model_type} encoder have no {stage.tune}. Tune their weights."
        )
    trains |= {id(weight): True for weight in tuned}
    return {name: weight for name, weight in model.named_parameters() if trains[id(weight)]}


def _tuned(layer: nn.Module, stage: Parts) -> list[Tensor]:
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


def freeze(model: PreTrainedModel, parts: Parts) -> None:
    """Leave only these parts trainable, as in `freeze(model, Parts(layers="9-12"))`."""
    trained = stage_parameters(model, parts)
    for name, weight in model.named_parameters():
        weight.requires_grad_(name in trained)


def frozen_depth(model: PreTrainedModel) -> int | None:
    """How many layers lie below the lowest one that trains, or None if even the embeddings train."""
    if any(weight.requires_grad for weight in weights_below(model, 0)):
        return None
    trains = [any(weight.requires_grad for weight in layer.parameters()) for layer in encoder_layers(model)]
    return [*trains, True].index(True)


def weights_below(model: PreTrainedModel, depth: int) -> list[nn.Parameter]:
    """All that the output of the lowest `depth` layers depends on."""
    on_top = (getattr(model.base_model, name, None) for name in ("pooler", "final_norm"))
    above = [*encoder_layers(model)[depth:], *(part for part in on_top if part is not None)]
    others = {id(weight) for part in above for weight in part.parameters()}
    return [weight for weight in model.base_model.parameters() if id(weight) not in others]


def drop_out_only_above(model: PreTrainedModel, depth: int | None) -> None:
    """Frozen embeddings and the frozen layers on top of them run without dropout, so their output can be reused."""
    if depth is not None:
        model.base_model.eval()
        for layer in encoder_layers(model)[depth:]:
            layer.train()
