"""Fine-tuning by any recipe, built in or your own.

    accelerate launch train/fine_tune.py --recipe half-frozen --data cm1-subset --output runs/cm1
    accelerate launch train/fine_tune.py --recipe my-recipe.toml --data pairs.csv --output runs/mine

A recipe can name your own loss, optimiser or Trainer as "module:object". Or copy this file and pass them here.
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
        compute_loss_func=None,  # or your own, in place of every stage's loss
    )
    run.train(trainer)  # resumes if it was stopped, and saves the model
    run.report()


if __name__ == "__main__":
    launch(main, recipe="two-stage")
