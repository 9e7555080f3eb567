"""The usual way, for comparison: a stock Trainer on a stock model, padding each batch to its longest pair."""

import tempfile

import numpy as np
import torch
from datasets import Dataset
from transformers import AutoTokenizer, DataCollatorWithPadding, PrinterCallback, Trainer, TrainingArguments

from tracedata.pairs import Labels, Texts
from tracerank.encoders.model_files import ModelFiles
from tracetrain.freezing import freeze
from tracetrain.losses import CrossEntropy, class_weights
from tracetrain.recipe import Stage
from tracetrain.samplers import balanced_batches


class StockTraining:
    def __init__(self, files: ModelFiles, texts: Texts, max_length: int) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(files.folder)
        self.texts, self.max_length = texts, max_length

    def dataset(self, labels: Labels) -> Dataset:
        sources = [self.texts.sources[source] for source in labels.pairs[:, 0]]
        targets = [self.texts.targets[target] for target in labels.pairs[:, 1]]
        encoded = self.tokenizer(sources, targets, truncation=True, max_length=self.max_length)
        return Dataset.from_dict({**encoded, "labels": labels.is_link.astype(int)})

    def trainer(self, model, stage: Stage, labels: Labels, seed: int = 0) -> Trainer:
        freeze(model, stage)
        links = len(labels.links)
        loss = CrossEntropy(class_weights(len(labels) - links, links) if stage.loss == "weighted" else (1.0, 1.0))
        if stage.sampler == "balanced":
            labels = labels[balanced_batches(labels.is_link, stage.batch_size, np.random.RandomState(seed)).ravel()]
        arguments = TrainingArguments(
            output_dir=tempfile.gettempdir(),
            seed=seed,
            learning_rate=stage.learning_rate,
            num_train_epochs=stage.epochs,
            per_device_train_batch_size=min(stage.batch_size, len(labels)),
            lr_scheduler_type="constant",
            max_grad_norm=0,
            dataloader_drop_last=True,
            use_cpu=not torch.cuda.is_available(),
            bf16=torch.cuda.is_available(),
            save_strategy="no",
            report_to=[],
            disable_tqdm=True,
        )
        trainer = Trainer(
            model,
            arguments,
            DataCollatorWithPadding(self.tokenizer),
            self.dataset(labels),
            compute_loss_func=lambda output, labels, num_items_in_batch: loss(output, labels),
        )
        trainer.remove_callback(PrinterCallback)
        return trainer

    def score(self, trainer: Trainer, labels: Labels) -> np.ndarray:
        trainer.args.dataloader_drop_last = False
        logits = trainer.predict(self.dataset(labels)).predictions
        return torch.from_numpy(logits).double().softmax(dim=1)[:, 1].numpy()
