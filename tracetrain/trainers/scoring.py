"""The part of the trainers that reads pairs of texts, and scores and measures them."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from accelerate.utils import send_to_device
from torch import Tensor, nn
from torch.utils.data import DataLoader
from transformers import DataCollatorWithPadding, EvalPrediction, Trainer
from transformers.trainer_utils import EvalLoopOutput, denumpify_detensorize

from tracedata.pairs import Indices, Labels, Texts
from tracedata.support.errors import UserError
from tracerank.method import Task
from tracerank.rules import Rule, Validation
from tracerank.scored import ScoredPairs
from tracetrain.cross_encoder.given_inputs import GivenInputs
from tracetrain.data.pair_dataset import PairDataset
from tracetrain.data.stage_data import split_projects
from tracetrain.link_model import Inputs, LinkModel, PairReader
from tracetrain.losses import Loss
from tracetrain.metrics import link_metrics


class ScoringTrainer(Trainer):
    model: Any
    model_init: Any
    link_model: LinkModel
    evaluated: tuple[ScoredPairs, dict[str, float]] | None = None  # the last evaluation, until the weights change
    _given_collator: Callable[..., Any] | None
    _read_datasets: dict[str, tuple[Any, PairDataset]]

    def stage_loss(self) -> Loss:
        raise NotImplementedError

    def compute_loss(
        self, model: nn.Module, inputs: Inputs, return_outputs: bool = False, num_items_in_batch: Any = None
    ) -> Tensor | tuple[Tensor, Any]:
        """The mean loss of these pairs. The trainer weighs it by their share of the step."""
        labels = inputs["labels"]
        outputs = self.link_model.outputs(model, {name: value for name, value in inputs.items() if name != "labels"})
        loss = (self.compute_loss_func or self.stage_loss())(outputs, labels, num_items_in_batch=len(labels))
        return (loss, outputs) if return_outputs else loss

    def rule(self) -> Rule:
        """What turns scores into links. A sentence encoder's threshold is fitted on the recipe's validation share."""
        return self.link_model.rule(self.validation_scores)

    def validation_scores(self) -> Validation:
        """The pairs that the recipe keeps out of training, scored: one part for each project of the last stage."""
        if not (recipe := self.link_model.recipe).validation:
            return []
        _, parts = split_projects(self._task(), recipe, recipe.stages[-1])
        return [(self._scored(part.texts, part.labels), part.labels) for part in parts]

    def get_eval_dataloader(self, eval_dataset: Any = None) -> DataLoader[Any]:
        own: Any = self.eval_dataset
        given = own if eval_dataset is None else eval_dataset
        if given is None:
            raise UserError("There is nothing to evaluate. Pass an eval_dataset.")
        given = own[given] if isinstance(given, str) else given  # Trainer names one of several sets
        return self._in_order(self._dataset(given, "eval_dataset"))

    def get_test_dataloader(self, test_dataset: Any) -> DataLoader[Any]:
        return self._in_order(self._dataset(test_dataset, "test_dataset", needs_labels=False))

    def evaluation_loop(
        self,
        dataloader: DataLoader[Any],
        description: str,
        prediction_loss_only: bool | None = None,
        ignore_keys: list[str] | None = None,
        metric_key_prefix: str = "eval",
    ) -> EvalLoopOutput:
        """Scores in full precision, with pairs of similar length together. Rows without a label are only scored."""
        rows: Any = dataloader.dataset
        data: PairDataset = rows.data
        is_known = np.ones(len(data), dtype=bool) if data.is_unknown is None else ~data.is_unknown
        reader, losses = self._reader(data.texts, data.labels, data), []

        def with_loss(at: Indices) -> Tensor:
            inputs = send_to_device(self._inputs(reader, data.labels[at]), self.args.device)
            result = self.compute_loss(self.model, dict(inputs), return_outputs=True, num_items_in_batch=len(at))
            # A subclass that was written only for training returns the loss alone.
            loss, outputs = result if isinstance(result, tuple) else (result, self.model(**inputs))
            losses.append(loss.item() * len(at))
            logits: Tensor = outputs["logits"]
            return logits

        run = with_loss if is_known.all() else None
        raw, scores = self.link_model.predict(data.texts, data.labels.pairs, run, reader)
        labels = np.where(is_known, data.labels.is_link, -1)
        metrics: dict[str, float] = {}
        if is_known.any():
            scored = ScoredPairs(data.labels.pairs, scores)[is_known]
            measured = link_metrics(scored, self.rule(), data.known)
            self.evaluated = (scored, measured) if description == "Evaluation" else self.evaluated
            metrics = measured | self._users_metrics(raw[is_known], labels[is_known])
        if run:
            metrics["loss"] = self.link_model.mean_loss(sum(losses), scores, data.labels)
        prefix = f"{metric_key_prefix}_"
        named = {prefix + name.removeprefix(prefix): value for name, value in metrics.items()}
        return EvalLoopOutput(raw, labels if is_known.any() else None, denumpify_detensorize(named), len(data))

    def _users_metrics(self, raw: np.ndarray, labels: np.ndarray) -> dict[str, float]:
        if not self.compute_metrics:
            return {}
        if self.preprocess_logits_for_metrics:
            raw = self.preprocess_logits_for_metrics(torch.from_numpy(raw), torch.from_numpy(labels)).numpy()
        return self.compute_metrics(EvalPrediction(raw, labels))

    def _scored(self, texts: Texts, labels: Labels) -> ScoredPairs:
        reader = self._reader(texts, labels, self._training_pairs())
        return ScoredPairs(labels.pairs, self.link_model.predict(texts, labels.pairs, None, reader)[1])

    def _training_pairs(self) -> PairDataset:
        if self.train_dataset is None:
            raise UserError("This needs the training pairs. Pass a train_dataset.")
        return self._dataset(self.train_dataset, "train_dataset")

    def _task(self) -> Task:
        return self._training_pairs().task(self.args.seed)

    def _dataset(self, given: Any, name: str, needs_labels: bool = True) -> PairDataset:
        """Each is read once, however often it is evaluated."""
        if name not in self._read_datasets or self._read_datasets[name][0] is not given:
            # The library's own collator only pads, which the trainer does as it tokenises.
            collates = self._given_collator is not None and type(self._given_collator) is not DataCollatorWithPadding
            self._read_datasets[name] = given, PairDataset.of(given, name, collates, needs_labels)
        return self._read_datasets[name][1]

    def _reader(self, texts: Texts, labels: Labels, data: PairDataset) -> PairReader:
        if data.rows is None:
            return self.link_model.reader(texts, labels)
        recipe, tokenizer = self.link_model.recipe, self.link_model.tokenizer
        if not recipe.kind.reads_pairs:
            raise UserError("A sentence encoder reads texts. Pass them untokenised, and no data_collator.")
        collator = self._given_collator or DataCollatorWithPadding(tokenizer)
        inputs = [name for name in data.rows.column_names if name in tokenizer.model_input_names]
        return GivenInputs(
            data.rows, collator, inputs if isinstance(collator, DataCollatorWithPadding) else (), recipe.max_length
        )

    @staticmethod
    def _inputs(reader: PairReader, labels: Labels) -> Inputs:
        return {**reader.inputs(labels.pairs), "labels": torch.from_numpy(labels.is_link).long()}

    def _in_order(self, data: PairDataset) -> DataLoader[Any]:
        def collate(rows: Sequence[int]) -> Inputs:
            return self._inputs(self._reader(data.texts, data.labels, data), data.labels[np.array(rows)])

        rows: Any = _RowNumbers(data)
        return DataLoader(rows, self.args.per_device_eval_batch_size, collate_fn=collate)


class _RowNumbers:
    def __init__(self, data: PairDataset) -> None:
        self.data = data

    def __len__(self) -> int:
        return len(self.data)

    def __getitem__(self, row: int) -> int:
        return row
