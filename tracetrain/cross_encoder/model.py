"""A classifier that reads a source and a target together."""

import copy
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from accelerate.utils import send_to_device
from torch import Tensor, nn
from transformers import PreTrainedModel, PreTrainedTokenizerBase
from transformers.modeling_outputs import SequenceClassifierOutput

from tracedata.pairs import Indices, Labels, Pairs, Scores, Texts
from tracedata.support.errors import UserError
from tracedata.support.progress import progress_bar
from tracerank.encoders.loading import longest_input
from tracerank.encoders.model_files import ModelFiles
from tracerank.method import DivergedError
from tracerank.rules import LIKELIER_CLASS, Rule, Validation
from tracetrain.cross_encoder.loading import as_link_classifier, load_for_training, load_tokenizer, load_trained
from tracetrain.cross_encoder.lora import low_rank_updates, merged_weights
from tracetrain.cross_encoder.pair_tokens import PairTokens
from tracetrain.fast.checked import checked_encoder
from tracetrain.fast.cpu_layers import cpu_layers
from tracetrain.fast.encoder import PackedEncoder
from tracetrain.fast.packed_classifier import PackedClassifier
from tracetrain.fast.packing import Packing
from tracetrain.freezing import drop_out_only_above, frozen_depth, renew_head
from tracetrain.link_model import Forward, Inputs, LinkModel, PairReader, Runtime
from tracetrain.losses import CrossEntropy, Loss
from tracetrain.options import CPU_TOKENS_PER_PASS
from tracetrain.recipe import Recipe, Stage

_GPU_TOKENS_PER_PASS = 16_384
_PACKED_INPUTS = ("input_ids", "attention_mask", "token_type_ids")


class PairClassifier(LinkModel):
    def __init__(self, model: Any, tokenizer: Any, recipe: Recipe, runtime: Runtime) -> None:
        self._is_adapter = hasattr(model, "get_base_model")  # a PeftModel of the user's
        self.transformer = model.get_base_model() if self._is_adapter else model
        if not isinstance(self.transformer, PreTrainedModel) or self.transformer.base_model is self.transformer:
            raise UserError(
                f"{type(model).__name__} is not a pair classifier. Load the model with "
                "AutoModelForSequenceClassification, or train a sentence encoder by a recipe such as 'contrastive'."
            )
        if not isinstance(tokenizer, PreTrainedTokenizerBase):
            raise UserError("The trainer tokenises the texts itself. Pass the tokenizer as processing_class.")
        if tokenizer.pad_token_id is None:
            raise UserError("The tokenizer has no padding token. Set its pad_token, and the model's pad_token_id.")
        ranking_head = recipe.ranking_head or self.transformer.config.num_labels == 1
        super().__init__(model, tokenizer, recipe.model_copy(update={"ranking_head": ranking_head}), runtime)
        as_link_classifier(self.transformer)
        self._tokens: dict[Texts, PairTokens] = {}

    @staticmethod
    def load(files: ModelFiles, recipe: Recipe, seed: int) -> tuple[Any, PreTrainedTokenizerBase]:
        model = load_for_training(files, seed, recipe.ranking_head)
        model.name_or_path = files.name  # for the saved recipe, in place of its folder in a cache
        return model, load_tokenizer(files)

    @classmethod
    def trained(cls, files: ModelFiles, recipe: Recipe, runtime: Runtime) -> Self:
        model, tokenizer = load_trained(files).to(runtime.hardware.device), load_tokenizer(files)
        max_length = min(tokenizer.model_max_length, longest_input(model))
        return cls(model, tokenizer, recipe.model_copy(update={"max_length": max_length}), runtime)

    def reader(self, texts: Texts, labels: Labels) -> PairReader:
        if texts not in self._tokens:
            self._tokens[texts] = PairTokens(self.tokenizer, texts, self.recipe.max_length, self.recipe.truncation)
        return self._tokens[texts]

    def outputs(self, model: nn.Module, inputs: Inputs) -> Any:
        return model(**inputs)

    def loss(self, stage: Stage, class_weights: tuple[float, float], label_smoothing: float) -> Loss:
        return CrossEntropy(class_weights, stage.focal_gamma, label_smoothing)

    def rule(self, validation: Callable[[], Validation]) -> Rule:
        return LIKELIER_CLASS

    @torch.no_grad()
    def predict(
        self,
        texts: Texts,
        pairs: Pairs,
        run: Callable[[Indices], Tensor] | None = None,
        reader: PairReader | None = None,
    ) -> tuple[np.ndarray, Scores]:
        """Pairs of similar length go together, and the processes share them."""
        hardware, reader = self.runtime.hardware, reader or self.reader(texts, Labels.none())
        lengths = reader.lengths(pairs)
        mine = np.argsort(lengths, kind="stable")[hardware.rank :: hardware.processes]
        passes = np.cumsum(lengths[mine]) // (CPU_TOKENS_PER_PASS if hardware.on_cpu else _GPU_TOKENS_PER_PASS)
        run = run or (lambda rows: self.model(**send_to_device(reader.inputs(pairs[rows]), hardware.device)).logits)
        logits, shown = np.zeros((len(pairs), 2), dtype=np.float32), self.show_progress and hardware.is_main
        with self.running(), progress_bar("scoring", len(mine), "pair", shown, leave=False) as bar:
            self.model.eval()
            for rows in filter(len, np.split(mine, np.flatnonzero(np.diff(passes)) + 1)):
                logits[rows] = run(rows).float().cpu().numpy()
                bar.update(len(rows))
        if not np.isfinite(logits := hardware.summed(logits)).all():
            raise DivergedError("The model's scores are not numbers. Train it at a lower learning rate.")
        # In single precision, confident pairs would all tie at 1.
        return logits, torch.from_numpy(logits).double().softmax(dim=1)[:, 1].numpy()

    def weights(self) -> dict[str, Tensor]:
        return merged_weights(self.transformer)

    def mean_loss(self, summed: float, scores: Scores, truth: Labels) -> float:
        return float(self.runtime.hardware.summed(np.array(summed))) / len(scores)

    def save(self, folder: Path, resumable: bool = False) -> None:
        tokenizer = copy.deepcopy(self.tokenizer)
        tokenizer.model_max_length = self.recipe.max_length  # so that truncation cuts as training did
        tokenizer.save_pretrained(folder)
        if self._is_adapter:
            adapted: Any = self.model
            (adapted if resumable else copy.deepcopy(adapted).merge_and_unload()).save_pretrained(folder)
            return
        weights = self.weights()
        if resumable:
            unmerged = self.transformer.state_dict().items()
            weights |= {name: weight.clone() for name, weight in unmerged if name not in weights}
        self.transformer.save_pretrained(folder, state_dict=weights, save_original_format=not resumable)

    def check_stages(self) -> None:
        if self._is_adapter:
            raise UserError('A recipe chooses what trains. Pass the model without PEFT, and set tune = "lora".')
        super().check_stages()

    @contextmanager
    def in_stage(self, stage: Stage) -> Iterator[None]:
        if stage.head == "two-layer":
            renew_head(self.transformer)
        with super().in_stage(stage), ExitStack() as updates:
            if stage.tune == "lora":
                updates.enter_context(low_rank_updates(self.transformer, stage))
            yield

    @cached_property
    def _encoder(self) -> PackedEncoder | None:
        if not self.runtime.fast_path or self._is_adapter:
            return None
        return checked_encoder(self.transformer, self._stock, classifies=True, tell=self.runtime.hardware.say)

    @contextmanager
    def _faster(self, stock: Forward) -> Iterator[Forward]:
        self._stock = stock
        model, encoder = self.transformer, self._encoder
        # Both wait for the first pass, when the stage has frozen the model and a checkpoint has been loaded.
        frozen = cache(lambda: frozen_depth(model))
        packed = cache(lambda: encoder and PackedClassifier(model, encoder, frozen(), self.runtime.frozen_cache))

        def forward(*arguments: Any, **given: Any) -> Any:
            if model.training:
                drop_out_only_above(model, frozen())
            inputs = {name: given[name] for name in _PACKED_INPUTS if given.get(name) is not None}
            asks_for_more = arguments or given.keys() - {*_PACKED_INPUTS, "labels"} or _keeps_every_layer(model)
            if asks_for_more or not Packing.suits(inputs.get("attention_mask")) or not (classifier := packed()):
                return stock(*arguments, **given)
            logits, labels = classifier.logits(inputs), given.get("labels")
            loss = None if labels is None else nn.functional.cross_entropy(logits.float(), labels)
            return SequenceClassifierOutput(loss=loss, logits=logits)

        with ExitStack() as layers:
            if encoder:
                layers.enter_context(cpu_layers(model))
            yield forward


def _keeps_every_layer(model: PreTrainedModel) -> bool:
    return bool(model.config.output_hidden_states or model.config.output_attentions)
