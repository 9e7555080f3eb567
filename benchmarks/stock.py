"""What a careful user gets from a stock Trainer on a stock model.

It trains in bf16 where the machine has it, and without dropout in the frozen layers. On a CPU each batch is sorted by
length and split into four passes, which saves padding and keeps the recipe's batches. A probe's features are cached.
"""

import tempfile

import numpy as np
import torch
from datasets import Dataset
from torch.utils.data import DataLoader
from transformers import AutoTokenizer, DataCollatorWithPadding, PrinterCallback, Trainer, TrainingArguments

from tracedata.pairs import Labels, Texts
from tracerank.encoders.model_files import ModelFiles
from tracetrain.freezing import drop_out_only_above, freeze, frozen_depth
from tracetrain.hardware import cpu_has_bf16
from tracetrain.losses import CrossEntropy, class_weights
from tracetrain.recipe import Stage
from tracetrain.samplers import balanced_batches, shuffled_batches

ON_GPU = torch.cuda.is_available()
HAS_BF16 = torch.cuda.is_bf16_supported(including_emulation=False) if ON_GPU else cpu_has_bf16()


class _CarefulTrainer(Trainer):
    pieces: list[list[int]]  # the rows of each pass

    def get_train_dataloader(self) -> DataLoader:
        return DataLoader(self.train_dataset, batch_sampler=self.pieces, collate_fn=self.data_collator)

    def compute_loss(self, model, inputs, *others, **options):
        if model.training and hasattr(model, "base_model"):
            drop_out_only_above(model, frozen_depth(model))
        return super().compute_loss(model, inputs, *others, **options)


class _Probe(torch.nn.Module):
    def __init__(self, head: torch.nn.Module) -> None:
        super().__init__()
        self.head = head

    def forward(self, features, labels=None):
        return self.head(features)


class StockTraining:
    def __init__(self, files: ModelFiles, texts: Texts, max_length: int) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(files.folder)
        self.texts, self.max_length, self.collator = texts, max_length, DataCollatorWithPadding(self.tokenizer)
        self._features: dict[tuple[int, ...], torch.Tensor] = {}  # of the one pretrained model that every probe reads

    def trainer(self, model, stage: Stage, labels: Labels, seed: int = 0) -> Trainer:
        freeze(model, stage)
        links, is_probe = len(labels.links), _is_probe(model)
        weights = class_weights(len(labels) - links, links) if stage.loss == "weighted" else (1.0, 1.0)
        draw = balanced_batches if stage.sampler == "balanced" else shuffled_batches
        batches, rows = draw(labels.is_link, stage.batch_size, np.random.RandomState(seed)), self._rows(labels)
        passes = 1 if ON_GPU or is_probe else min(4, batches.shape[1])
        arguments = TrainingArguments(
            output_dir=tempfile.gettempdir(),
            seed=seed,
            learning_rate=stage.learning_rate,
            num_train_epochs=stage.epochs,
            gradient_accumulation_steps=passes,
            lr_scheduler_type="constant",
            max_grad_norm=0,
            use_cpu=not ON_GPU,
            bf16=HAS_BF16,
            save_strategy="no",
            report_to=[],
            disable_tqdm=True,
        )
        loss = {"compute_loss_func": CrossEntropy(weights)}
        if is_probe:
            features = zip(self._pooled(model, labels), rows["labels"], strict=True)
            cached = [{"features": one, "labels": label} for one, label in features]
            trainer = _CarefulTrainer(_Probe(model.classifier), arguments, None, cached, **loss)
        else:
            trainer = _CarefulTrainer(model, arguments, self.collator, rows, **loss)
        lengths = np.array(list(map(len, rows["input_ids"])))
        by_length = (batch[np.argsort(lengths[batch])] for batch in batches)
        trainer.pieces = [piece.tolist() for batch in by_length for piece in np.array_split(batch, passes)]
        trainer.remove_callback(PrinterCallback)
        return trainer

    @torch.no_grad()
    def score(self, model, labels: Labels) -> np.ndarray:
        if _is_probe(model):
            logits = model.classifier(self._pooled(model, labels))
        else:
            logits = self._by_length(model, labels, lambda inputs: model(**inputs).logits)
        return logits.double().softmax(dim=1)[:, 1].cpu().numpy()

    def _rows(self, labels: Labels) -> Dataset:
        sources = [self.texts.sources[source] for source in labels.pairs[:, 0]]
        targets = [self.texts.targets[target] for target in labels.pairs[:, 1]]
        encoded = self.tokenizer(sources, targets, truncation=True, max_length=self.max_length)
        return Dataset.from_dict({**encoded, "labels": labels.is_link.astype(int)})

    def _pooled(self, model, labels: Labels) -> torch.Tensor:
        keys = list(map(tuple, labels.pairs.tolist()))
        if new := [row for row, key in enumerate(keys) if key not in self._features]:
            found = self._by_length(
                model, labels[np.array(new)], lambda inputs: model.base_model(**inputs).pooler_output
            )
            self._features |= {keys[row]: one for row, one in zip(new, found, strict=True)}
        return torch.stack([self._features[key] for key in keys])

    @torch.no_grad()
    def _by_length(self, model, labels: Labels, run) -> torch.Tensor:
        rows, device = self._rows(labels).remove_columns("labels"), "cuda" if ON_GPU else "cpu"
        order = np.argsort(list(map(len, rows["input_ids"])))
        model.to(device).eval()
        with torch.autocast(device, torch.bfloat16, enabled=HAS_BF16):
            batches = (self.collator(rows[order[at : at + 16].tolist()]) for at in range(0, len(order), 16))
            return torch.cat([run(batch.to(device)).float() for batch in batches])[np.argsort(order)]


def _is_probe(model) -> bool:
    encoder = model.base_model
    return hasattr(encoder, "pooler") and not any(weight.requires_grad for weight in encoder.parameters())
