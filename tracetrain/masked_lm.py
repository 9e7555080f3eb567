"""Masked-language-model training on a project's own text. It yields a base checkpoint for any recipe."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

import torch
from datasets import Dataset
from transformers import AutoModel, AutoModelForMaskedLM, DataCollatorForLanguageModeling, Trainer

from tracedata.pairs import Texts
from tracedata.support.errors import UserError
from tracerank.encoders.loading import check_length, loading, safe_options
from tracerank.encoders.model_files import ModelFiles
from tracetrain.cross_encoder.loading import load_tokenizer
from tracetrain.fast.cpu_layers import cpu_layers
from tracetrain.fast.memory import freed_memory_kept
from tracetrain.hardware import find_hardware, leave_process_group
from tracetrain.options import Execution
from tracetrain.trainers.arguments import command_arguments, hardware_of
from tracetrain.trainers.callbacks import logged_losses, report_progress


@dataclass(frozen=True)
class Adaptation:
    epochs: int
    learning_rate: float
    max_length: int
    seed: int


def adapt(files: ModelFiles, texts: Texts, settings: Adaptation, output: Path) -> tuple[float, float] | None:
    """Returns the mean loss of the first and of the last epoch, on the main process."""
    hardware, tokenizer = find_hardware(Execution()), load_tokenizer(files)
    torch.manual_seed(settings.seed)  # for a prediction head that the model lacks
    with loading(files):
        encoder, model = (
            kind.from_pretrained(files.folder, **safe_options()) for kind in (AutoModel, AutoModelForMaskedLM)
        )
        encoded = tokenizer(sorted({*texts.sources, *texts.targets}), truncation=True, max_length=settings.max_length)
        collator = DataCollatorForLanguageModeling(tokenizer)
    check_length(files, model, settings.max_length)
    output.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=output.parent, prefix=".") as folder:
        schedule = {"learning_rate": settings.learning_rate, "num_train_epochs": settings.epochs, "warmup_steps": 0.1}
        arguments = command_arguments(Path(folder), settings.seed, Execution(), hardware, (), **schedule)
        arguments.logging_nan_inf_filter = True  # a batch in which no word is masked has no loss
        hardware = hardware_of(arguments)
        trainer = Trainer(model, arguments, collator, Dataset.from_dict(dict(encoded)))
        report_progress(trainer, lambda: "masked words")
        with cpu_layers(model), freed_memory_kept():
            trainer.train()
        leave_process_group()
        if not hardware.is_main:
            return None
        if not all(weight.isfinite().all() for weight in model.parameters()):
            raise UserError("Training diverged. Lower --learning-rate.")
        # The masked-word model has no pooler, so its weights go back into the encoder that has one.
        encoder.load_state_dict(model.base_model.state_dict(), strict=False)
        encoder.save_pretrained(staging := Path(folder) / "final")
        tokenizer.save_pretrained(staging)
        staging.replace(output)
    losses = torch.tensor(logged_losses(trainer.state))
    first, last = losses.view(settings.epochs, -1).mean(dim=1)[[0, -1]].tolist()
    return first, last
