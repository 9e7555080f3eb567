"""Two-stage fine-tuning: the top layers with class weights, then the lower ones on balanced batches.

    accelerate launch train/two_stage.py --data cm1-subset --fold 1/4 --output runs/cm1

The stages are in recipes/two-stage.toml. To try another loss, copy this file and set `compute_loss_func`.
"""

import tracefit
from tracetrain.runs.command import Options, launch
from tracetrain.runs.run import TrainingRun


def main(options: Options) -> None:
    recipe = tracefit.load_recipe(options.recipe, model=options.model, max_length=options.max_length)
    run = TrainingRun(options, recipe)  # reads --data, holds out --fold and checks --output
    model, tokenizer = run.load_model()
    trainer = tracefit.StagedTrainer(
        recipe=run.recipe,
        model=model,
        processing_class=tokenizer,
        args=run.training_arguments(),
        train_dataset=run.train_dataset,
        eval_dataset=run.eval_dataset,
        compute_loss_func=None,  # or your own: (outputs, labels, num_items_in_batch) -> the mean loss
    )
    run.train(trainer)  # resumes if it was stopped, and saves the model
    run.report()


if __name__ == "__main__":
    launch(main, recipe="two-stage")
