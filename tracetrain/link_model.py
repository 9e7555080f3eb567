"""A model as a finder of links: how it reads pairs, learns from them and is saved.

The model is the user's. Whatever makes it faster is put on it only while it runs.
"""

import functools
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Protocol, Self

import numpy as np
import safetensors.torch
import torch
from torch import Tensor, nn
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from tracedata.pairs import Indices, Labels, Pairs, Scores, Texts
from tracedata.support.errors import UserError
from tracerank.encoders.loading import longest_input
from tracerank.encoders.model_files import ModelFiles
from tracerank.method import Scorer
from tracerank.rules import Rule, Validation
from tracerank.scored import ScoredPairs
from tracetrain.fast.frozen_cache import FrozenCache
from tracetrain.fast.memory import freed_memory_kept
from tracetrain.freezing import freeze, stage_parameters
from tracetrain.hardware import Hardware
from tracetrain.losses import Loss
from tracetrain.recipe import Recipe, Stage

type Inputs = dict[str, Any]
type Forward = Callable[..., Any]

# Accelerate leaves these on a model. With them, the next stage would get neither its mixed precision nor its DDP.
_LEFT_BY_ACCELERATE = ("forward", "_original_forward", "_is_accelerate_prepared")


class PairReader(Protocol):
    """Turns pairs into a model's inputs."""

    def lengths(self, pairs: Pairs) -> Indices: ...

    def inputs(self, pairs: Pairs) -> Inputs: ...


@dataclass
class Runtime:
    hardware: Hardware
    fast_path: bool = True
    frozen_cache: FrozenCache | None = None


class LinkModel(ABC):
    model: nn.Module
    transformer: PreTrainedModel  # the model itself, or the one inside it
    tokenizer: PreTrainedTokenizerBase

    def __init__(self, model: Any, tokenizer: Any, recipe: Recipe, runtime: Runtime) -> None:
        """Raises UserError for a model that the recipe does not fit. Subclasses find the transformer first."""
        longest = longest_input(self.transformer)
        if "max_length" not in recipe.model_fields_set:
            recipe = recipe.model_copy(
                update={"max_length": min(recipe.max_length, longest, tokenizer.model_max_length)}
            )
        if not tokenizer.num_special_tokens_to_add(pair=True) + 2 <= recipe.max_length <= longest:
            raise UserError(
                f"This model reads at most {longest} tokens, and cannot do with {recipe.max_length}. Change max_length."
            )
        self.model, self.tokenizer, self.recipe, self.runtime = model, tokenizer, recipe, runtime
        self.show_progress = self._is_running = False

    @staticmethod
    def class_for(recipe: Recipe) -> type[LinkModel]:
        kind: type[LinkModel] = resolve_name(recipe.kind.link_model)
        return kind

    @staticmethod
    @abstractmethod
    def load(files: ModelFiles, recipe: Recipe, seed: int) -> tuple[Any, PreTrainedTokenizerBase]:
        """A pretrained model and its tokenizer, to start training from."""

    @classmethod
    @abstractmethod
    def trained(cls, files: ModelFiles, recipe: Recipe, runtime: Runtime) -> Self:
        """From a finished checkpoint."""

    @abstractmethod
    def reader(self, texts: Texts, labels: Labels) -> PairReader: ...

    @abstractmethod
    def outputs(self, model: nn.Module, inputs: Inputs) -> Any:
        """What a loss is given. `model` is this one, perhaps wrapped for several processes."""

    @abstractmethod
    def loss(self, stage: Stage, class_weights: tuple[float, float], label_smoothing: float) -> Loss: ...

    @abstractmethod
    def predict(
        self,
        texts: Texts,
        pairs: Pairs,
        run: Callable[[Indices], Tensor] | None = None,
        reader: PairReader | None = None,
    ) -> tuple[np.ndarray, Scores]:
        """Its raw output for each pair, and the score. It may give rows of `pairs` to `run`, to get their logits."""

    @abstractmethod
    def rule(self, validation: Callable[[], Validation]) -> Rule: ...

    @abstractmethod
    def mean_loss(self, summed: float, scores: Scores, truth: Labels) -> float:
        """Of evaluated pairs. `summed` is this process's loss over the rows that `predict` gave to `run`."""

    @abstractmethod
    def save(self, folder: Path, resumable: bool = False) -> None:
        """A checkpoint that the model's own library loads. A resumable one also has what a stage needs to go on."""

    @abstractmethod
    def _faster(self, stock: Forward) -> AbstractContextManager[Forward]:
        """Yields the forward pass to use."""

    def scorer(self, texts: Texts) -> Scorer:
        return lambda pairs: ScoredPairs(pairs, self.predict(texts, pairs)[1])

    def weights(self) -> dict[str, Tensor]:
        """The transformer's, as it would be saved now."""
        return self.transformer.state_dict()

    def check_stages(self) -> None:
        """Refuse a stage that names parts which the model lacks."""
        self._trained_names = [list(stage_parameters(self.transformer, stage)) for stage in self.recipe.stages]

    def trained_weights(self, stages: Iterable[int]) -> bytes:
        """What the stages at these indices trained. The rest comes back from the base model and the seed."""
        weights = self.weights()
        return safetensors.torch.save({name: weights[name] for index in stages for name in self._trained_names[index]})

    def restore(self, trained_weights: bytes) -> None:
        for name, weight in safetensors.torch.load(trained_weights).items():
            self.transformer.get_parameter(name).data.copy_(weight)

    @contextmanager
    def in_stage(self, stage: Stage) -> Iterator[None]:
        """Only the stage's parts train."""
        trained = [(weight, weight.requires_grad) for weight in self.model.parameters()]
        self.model.requires_grad_(False)  # a sentence encoder's layers after the pooling are not a recipe's to train
        try:
            freeze(self.transformer, stage)
            yield
        finally:
            for weight, requires_grad in trained:
                weight.requires_grad_(requires_grad)

    @contextmanager
    def running(self) -> Iterator[None]:
        """The model takes the fast path, and loads Trainer's checkpoints. Outside training it is in full precision."""
        if self._is_running:
            yield
            return
        model, attributes = self.model, vars(self.model)
        found = {name: attributes.pop(name) for name in _LEFT_BY_ACCELERATE if name in attributes}
        stock = found.get("_original_forward") or found.get("forward") or model.forward
        self._is_running = True
        try:
            with ExitStack() as changes:
                changes.enter_context(freed_memory_kept() if self.runtime.hardware.on_cpu else nullcontext())
                changes.enter_context(model.register_load_state_dict_pre_hook(self._fit_checkpoint))
                faster = changes.enter_context(self._faster(stock))

                @functools.wraps(stock)
                def forward(*arguments: Any, **inputs: Any) -> Any:
                    device = self.runtime.hardware.device.type
                    with nullcontext() if model.training else torch.autocast(device, enabled=False):
                        return faster(*arguments, **inputs)

                model.forward = forward
                yield
        finally:
            self._is_running = False
            for name in _LEFT_BY_ACCELERATE:
                attributes.pop(name, None)
            attributes.update(found)
            model.train(model.training)

    def _fit_checkpoint(self, model: nn.Module, stored: dict[str, Tensor], *_: object) -> None:
        """Name a checkpoint's weights as the model does. Trainer would only warn of those that do not fit."""
        own = model.state_dict()
        inside = next(f"{name}." for name, module in model.named_modules() if module is self.transformer).lstrip(".")
        for name in [name for name in stored if ".base_layer." in name]:  # LoRA goes on from the unmerged weights
            stored.pop(name.replace(".base_layer.", "."), None)
        # In a run of format 1, a classifier's names may start with "model.", and an encoder's be BERT's old ones.
        for rename in (str, lambda name: inside + name, lambda name: name.removeprefix("model.")):
            if (renamed := {rename(_new_name(name)): weight for name, weight in stored.items()}).keys() <= own.keys():
                stored.clear()
                stored.update(own | renamed)
                return
        raise UserError("The checkpoint is of another model or recipe. Resume with those that wrote it.")


def _new_name(name: str) -> str:
    return name.replace("LayerNorm.gamma", "LayerNorm.weight").replace("LayerNorm.beta", "LayerNorm.bias")
