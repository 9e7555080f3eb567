"""The gradient of a stage's first step. As a script, one rank of several."""

import pickle
import sys
import tempfile
from pathlib import Path

from transformers import TrainerCallback

from tracerank.method import Task
from tracetrain.architectures import start_fitting


def first_gradient(files, recipe, texts, labels, execution, stage=0):
    """Returns the gradient by parameter name, and the rows of `labels` in the whole batch."""
    fitting, gradient = start_fitting(files, recipe, Task(texts, labels), execution), {}

    class Capture(TrainerCallback):
        def on_pre_optimizer_step(self, args, state, control, **kwargs):
            weights = fitting.model.named_parameters()
            gradient.update({name: weight.grad.clone() for name, weight in weights if weight.grad is not None})
            control.should_training_stop = True

    with tempfile.TemporaryDirectory() as folder:
        trainer = fitting.trainer(stage, Path(folder))
        trainer.add_callback(Capture())
        trainer.train()
    return gradient, trainer.batch_sampler.order.batches(0)[0], fitting.hardware


if __name__ == "__main__":
    job = Path(sys.argv[1])
    results = [first_gradient(*arguments) for arguments in pickle.loads(job.read_bytes())]
    job.with_suffix(f".{results[0][2].rank}").write_bytes(pickle.dumps(results))
