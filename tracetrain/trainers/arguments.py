"""TrainingArguments: what the trainers add to them, and what a stage changes in them."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from transformers import TrainingArguments

from tracedata.support.errors import UserError
from tracetrain.hardware import Hardware, check_processes
from tracetrain.options import CPU_TOKENS_PER_PASS, Execution
from tracetrain.recipe import Stage

_STAGE_ARGUMENTS = {
    "learning_rate": "learning_rate",
    "epochs": "num_train_epochs",
    "schedule": "lr_scheduler_type",
    "warmup": "warmup_steps",
    "weight_decay": "weight_decay",
    "max_grad_norm": "max_grad_norm",
}
_NOT_SUPPORTED = ("fsdp", "deepspeed", "auto_find_batch_size", "batch_eval_metrics")
# Each of these works on the model's own forward pass, which the fast path would go around.
_NEED_OWN_FORWARD = ("activation_checkpointing", "torch_compile", "use_liger_kernel")


@dataclass
class LinkArguments(TrainingArguments):
    """TrainingArguments with three more settings. Plain TrainingArguments get their defaults.

    Args:
        fast_path: Skip padding, and compute the output of frozen layers once.
        cache_gb: Memory for that output, in each process.
        split_on_cpu: On a CPU, split a batch into as many passes as keep each within 2,048 tokens.
    """

    fast_path: bool = True
    cache_gb: float = 2.0
    split_on_cpu: bool = False


def setting(args: TrainingArguments, name: str) -> Any:
    """One of those that LinkArguments adds."""
    return getattr(args, name, getattr(LinkArguments, name))


def takes_fast_path(args: TrainingArguments) -> bool:
    return setting(args, "fast_path") and not any(getattr(args, name) for name in _NEED_OWN_FORWARD)


def hardware_of(args: TrainingArguments) -> Hardware:
    """Raises UserError for arguments that the trainers cannot follow."""
    if refused := [name for name in _NOT_SUPPORTED if getattr(args, name)]:
        raise UserError(f"tracefit's trainers do not support {refused[0]}. Leave it out of the TrainingArguments.")
    check_processes(args.world_size)
    precision = "fp32" if args.mixed_precision == "no" else args.mixed_precision
    hardware = Hardware(args.device, precision, args.process_index, args.world_size)
    if args.n_gpu > 1:  # DataParallel would multiply the batch
        args._n_gpu = 1
        hardware.say("One GPU is used. For more, start a process for each with `accelerate launch`.")
    return hardware


def command_arguments(
    folder: Path, seed: int, execution: Execution, hardware: Hardware, report_to: Sequence[str] = (), **more: Any
) -> LinkArguments:
    """Those of the commands and of sweeps. Their recipes name all else."""
    return LinkArguments(
        output_dir=str(folder),
        seed=seed,
        gradient_accumulation_steps=execution.accumulate or 1,
        split_on_cpu=not execution.accumulate,
        fast_path=execution.fast_path,
        cache_gb=execution.cache_gb,
        use_cpu=hardware.on_cpu,
        bf16=hardware.precision == "bf16",
        fp16=hardware.precision == "fp16",
        logging_steps=1,
        logging_nan_inf_filter=False,
        log_level="error",
        log_level_replica="error",
        report_to=list(report_to),
        disable_tqdm=True,
        save_strategy="no",
        **more,
    )


def with_batch_size(stage: Stage, args: TrainingArguments) -> Stage:
    """A stage that names no batch size has that of the arguments, over all passes and processes."""
    if "batch_size" in stage.model_fields_set:
        return stage
    size = args.per_device_train_batch_size * args.gradient_accumulation_steps * args.world_size
    if stage.sampler == "balanced" and size % 2:
        raise UserError(f"A step of {size} pairs cannot be half links. Make per_device_train_batch_size even.")
    if stage.compares_links and size < 2:
        raise UserError("The contrastive loss compares the links of a batch. Raise per_device_train_batch_size.")
    return stage.model_copy(update={"batch_size": size})


def unused_arguments(stages: Sequence[Stage], args: TrainingArguments) -> list[str]:
    """Those that the user has changed, and that every stage replaces."""
    return [
        name
        for key, name in {**_STAGE_ARGUMENTS, "batch_size": "per_device_train_batch_size"}.items()
        if getattr(args, name) != getattr(TrainingArguments, name)
        and all(key in stage.model_fields_set and getattr(stage, key) != getattr(args, name) for stage in stages)
    ]


def passes_for(batch_size: int, max_length: int, args: TrainingArguments) -> int:
    """Into how many forward passes each process splits its share of a batch."""
    if not (share := batch_size // args.world_size):
        raise UserError(f"A batch of {batch_size} cannot be split over {args.world_size} processes. Use fewer.")
    splits = setting(args, "split_on_cpu") and args.device.type == "cpu"
    for_memory = -(-share * max_length // CPU_TOKENS_PER_PASS) if splits else 1
    return min(max(args.gradient_accumulation_steps, for_memory), share)


def stage_arguments(args: TrainingArguments, stage: Stage, passes: int, folder: Path) -> TrainingArguments:
    """A copy, with the settings that the stage names."""
    args = copy.copy(args)
    for key in stage.model_fields_set & _STAGE_ARGUMENTS.keys():
        setattr(args, _STAGE_ARGUMENTS[key], getattr(stage, key))
    if args.lr_scheduler_type == "constant" and args.warmup_steps and {"warmup", "schedule"} & stage.model_fields_set:
        args.lr_scheduler_type = "constant_with_warmup"
    args.output_dir = str(folder)
    args.gradient_accumulation_steps = passes
    args.per_device_train_batch_size = max(1, stage.batch_size // (passes * args.world_size))
    args.average_tokens_across_devices = True
    args.push_to_hub = False  # Trainer would upload the whole folder at each checkpoint
    return args
