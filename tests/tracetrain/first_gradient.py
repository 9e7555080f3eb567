"""The gradient of a stage's first step, through the public trainers. As a script, one rank of several."""

import pickle
import sys
import tempfile
from pathlib import Path

import torch
from transformers import TrainerCallback

import tracefit
from tracetrain.link_model import LinkModel
from tracetrain.trainers.arguments import LinkArguments


class OwnMeanLoss(tracefit.WeightedLossTrainer):
    """As most subclasses are written."""

    def compute_loss(self, model, inputs, return_outputs=False, num_items_in_batch=None):
        labels = inputs.pop("labels")
        return torch.nn.functional.cross_entropy(model(**inputs).logits, labels)


def own_summed_loss(outputs, labels, num_items_in_batch):
    """As Trainer's documentation advises."""
    return torch.nn.functional.cross_entropy(outputs.logits, labels, reduction="sum") / num_items_in_batch


TRAINERS = {
    "staged": tracefit.StagedTrainer,
    "weighted": tracefit.WeightedLossTrainer,
    "balanced": tracefit.BalancedBatchTrainer,
    "own mean": OwnMeanLoss,
    "own sum": tracefit.WeightedLossTrainer,
}


def first_gradient(files, recipe, texts, labels, arguments, stage=0, kind="staged"):
    """Returns the gradient by parameter name, the rows of the whole batch, and the rank and number of processes."""
    gradient, (model, tokenizer) = {}, LinkModel.class_for(recipe).load(files, recipe, 0)
    rows = [
        {"source": texts.sources[source], "target": texts.targets[target], "label": int(is_link)}
        for (source, target), is_link in zip(labels.pairs, labels.is_link, strict=True)
    ]

    class Capture(TrainerCallback):
        def on_pre_optimizer_step(self, args, state, control, **kwargs):
            weights = trainer.link_model.transformer.named_parameters()
            gradient.update({name: weight.grad.clone() for name, weight in weights if weight.grad is not None})
            control.should_training_stop = True

    options = {"recipe": recipe.resolved()} if kind == "staged" else {"max_length": recipe.max_length}
    options |= {"compute_loss_func": own_summed_loss} if kind == "own sum" else {}
    with tempfile.TemporaryDirectory() as folder:
        args = LinkArguments(folder, seed=0, use_cpu=True, max_grad_norm=0, save_strategy="no", **arguments)
        trainer = TRAINERS[kind](model, args, None, rows, processing_class=tokenizer, callbacks=[Capture], **options)
        trainer.train_stage(stage)
    batch = trainer.get_train_dataloader().batch_sampler.order.batches(0)[0]
    return gradient, batch, (args.process_index, args.world_size)


if __name__ == "__main__":
    job = Path(sys.argv[1])
    results = [first_gradient(*arguments) for arguments in pickle.loads(job.read_bytes())]
    job.with_suffix(f".{results[0][2][0]}").write_bytes(pickle.dumps(results))
