"""Masked-language-model training on a project's own text. It yields a base checkpoint for any recipe."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

import torch
from datasets import Dataset
from transformers import AutoModel, AutoModelForMaskedLM, DataCollatorForLanguageModeling, PrinterCallback, Trainer

from tracedata.pairs import Texts
from tracedata.support.errors import UserError
from tracerank.encoders.cpu_layers import use_cpu_layers
from tracerank.encoders.loading import check_length, loading, safe_options
from tracerank.encoders.model_files import ModelFiles
from tracetrain.encoders import load_tokenizer
from tracetrain.hardware import find_hardware, leave_process_group
from tracetrain.options import Execution
from tracetrain.trainer import OneDeviceArguments, StepProgress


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
    use_cpu_layers(model)
    output.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=output.parent, prefix=".") as folder:
        arguments = OneDeviceArguments(
            folder,
            seed=settings.seed,
            learning_rate=settings.learning_rate,
            num_train_epochs=settings.epochs,
            warmup_steps=0.1,
            use_cpu=hardware.on_cpu,
            bf16=hardware.precision == "bf16",
            fp16=hardware.precision == "fp16",
            logging_steps=1,
            save_strategy="no",
            report_to=[],
            disable_tqdm=True,
        )
        trainer = Trainer(model, arguments, collator, Dataset.from_dict(dict(encoded)))
        trainer.remove_callback(PrinterCallback)
        if hardware.is_main:
            trainer.add_callback(StepProgress("masked words"))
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
    losses = torch.tensor([entry["loss"] for entry in trainer.state.log_history if "loss" in entry])
    first, last = losses.view(settings.epochs, -1).mean(dim=1)[[0, -1]].tolist()
    return first, last
