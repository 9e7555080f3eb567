"""An encoder that reads each text alone. A pair's score is the cosine of its two vectors."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from sentence_transformers import SentenceTransformer
from torch import Tensor, nn
from transformers import PreTrainedTokenizerBase

from tracedata.pairs import Indices, Labels, Pairs, Scores, Texts
from tracedata.support.errors import UserError
from tracerank.encoders.model_files import ModelFiles, side_prompts
from tracerank.encoders.sentence_encoder import load_encoder, transformer_of
from tracerank.method import Scorer
from tracerank.rules import Rule, RuleSearch, Validation
from tracerank.vectors import Vectors
from tracetrain.fast.checked import checked_encoder
from tracetrain.fast.cpu_layers import cpu_layers
from tracetrain.fast.encoder import PackedEncoder
from tracetrain.fast.packed_sentences import packed_training
from tracetrain.link_model import Forward, Inputs, LinkModel, PairReader, Runtime
from tracetrain.losses import Loss, SquaredError, contrastive_loss
from tracetrain.recipe import Recipe, Stage
from tracetrain.sentence.texts import PairTexts, PairVectors


class SentenceEncoder(LinkModel):
    model: SentenceTransformer

    def __init__(self, model: Any, tokenizer: Any, recipe: Recipe, runtime: Runtime) -> None:
        if not isinstance(model, SentenceTransformer):
            raise UserError(f"The recipe '{recipe.name}' trains a sentence encoder. Load it with SentenceTransformer.")
        self.transformer = transformer_of(model)
        super().__init__(model, model.tokenizer, recipe, runtime)
        model.max_seq_length = self.recipe.max_length
        if recipe.prefixes:  # they are saved as the model's prompts
            model.prompts = {"query": recipe.prefixes[0], "document": recipe.prefixes[-1]}
            model.default_prompt_name = None
        self._prompts = side_prompts(model.prompts, model.default_prompt_name)

    @staticmethod
    def load(files: ModelFiles, recipe: Recipe, seed: int) -> tuple[Any, PreTrainedTokenizerBase]:
        torch.manual_seed(seed)  # a pooler that the model lacks is drawn while loading
        encoder = load_encoder(files, recipe.max_length, "cpu")
        transformer_of(encoder).name_or_path = files.name  # for the saved recipe, in place of its folder in a cache
        return encoder, encoder.tokenizer

    @classmethod
    def trained(cls, files: ModelFiles, recipe: Recipe, runtime: Runtime) -> Self:
        encoder = load_encoder(files, recipe.max_length, str(runtime.hardware.device))
        return cls(encoder, None, recipe, Runtime(runtime.hardware, fast_path=False))

    def reader(self, texts: Texts, labels: Labels) -> PairReader:
        return PairTexts(self.model, self._prompts, texts, labels.links)

    def outputs(self, model: nn.Module, inputs: Inputs) -> PairVectors:
        # DDP looks for the outputs only in a plain dict.
        sources, targets = (model(dict(inputs[side]))["sentence_embedding"] for side in ("sources", "targets"))
        return PairVectors(sources, targets, inputs["is_link"])

    def loss(self, stage: Stage, class_weights: tuple[float, float], label_smoothing: float) -> Loss:
        return _in_batch_loss if stage.compares_links else SquaredError(class_weights)

    def rule(self, validation: Callable[[], Validation]) -> Rule:
        return RuleSearch(self.recipe.cut, ("threshold",)).fit(validation(), pooled=True)

    def predict(
        self,
        texts: Texts,
        pairs: Pairs,
        run: Callable[[Indices], Tensor] | None = None,
        reader: PairReader | None = None,
    ) -> tuple[np.ndarray, Scores]:
        scores = self.scorer(texts)(pairs).scores
        return scores, scores

    def scorer(self, texts: Texts) -> Scorer:
        return self._vectors(texts).score

    def mean_loss(self, summed: float, scores: Scores, truth: Labels) -> float:
        return float(np.square(scores - truth.is_link).mean())

    def save(self, folder: Path, resumable: bool = False) -> None:
        self.model.save(str(folder), create_model_card=False)  # the library's card quotes training texts
        if resumable:  # Trainer does not undo the names that the weights have on the hub
            self.transformer.save_pretrained(folder, save_original_format=False)

    def _vectors(self, texts: Texts) -> Vectors:
        def encoded(texts: Texts, prompt: str) -> Vectors:
            return Vectors.of(texts, lambda some: self.model.encode(some, prompt=prompt, show_progress_bar=False))

        for_sources, for_targets = self._prompts
        with self.running():
            if for_sources == for_targets:
                return encoded(texts, for_sources)
            sources = encoded(Texts(texts.sources, ()), for_sources).sources
            return Vectors(sources, encoded(Texts((), texts.targets), for_targets).targets)

    @cached_property
    def _encoder(self) -> PackedEncoder | None:
        if not self.runtime.fast_path:
            return None
        stock = self.transformer.forward
        return checked_encoder(self.transformer, stock, classifies=False, tell=self.runtime.hardware.say)

    @contextmanager
    def _faster(self, stock: Forward) -> Iterator[Forward]:
        with cpu_layers(self.model), ExitStack() as packed:
            if self._encoder:
                packed.enter_context(packed_training(self.transformer, self._encoder))
            yield stock


class ClusterEncoder(SentenceEncoder):
    """Trains on pairs of targets, and links a source to whole clusters of them."""

    def reader(self, texts: Texts, labels: Labels) -> PairReader:
        if texts.sources != texts.targets:  # the pairs that are scored, and not those that it trains on
            return super().reader(texts, labels)
        each_with_itself = np.arange(len(texts.targets))[:, None].repeat(2, axis=1)
        links = np.concatenate([labels.links, labels.links[:, ::-1], each_with_itself])
        return PairTexts(self.model, (self._prompts[1], self._prompts[1]), texts, links)

    def scorer(self, texts: Texts) -> Scorer:
        from tracetrain.sentence.clusters import cluster_scorer

        return cluster_scorer(self._vectors(texts), self.recipe.clusters)


def _in_batch_loss(outputs: PairVectors, labels: Tensor, num_items_in_batch: object = None) -> Tensor:
    return contrastive_loss(outputs.sources, outputs.targets, outputs.is_link)
