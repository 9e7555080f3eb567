"""Fine-tune a sentence encoder, so that the cosine of a source and a target says whether they are linked.

    accelerate launch train/bi_encoder.py --data warc --train-on gantt --train-on modis --output runs/encoder

The settings are in recipes/bi-encoder.toml. `--recipe contrastive` compares the links of a batch instead, and
`--recipe clusters` trains on pairs of targets.
"""

import tracefit
from tracetrain.runs.command import Options, launch
from tracetrain.runs.run import TrainingRun


def main(options: Options) -> None:
    recipe = tracefit.load_recipe(options.recipe, model=options.model, max_length=options.max_length)
    run = TrainingRun(options, recipe)  # reads --data, holds out --fold and checks --output
    encoder, tokenizer = run.load_model()  # a SentenceTransformer
    trainer = tracefit.StagedTrainer(
        recipe=run.recipe,
        model=encoder,
        processing_class=tokenizer,
        args=run.training_arguments(),
        train_dataset=run.train_dataset,
        eval_dataset=run.eval_dataset,
        compute_loss_func=None,  # or your own, from outputs.sources, outputs.targets and their cosines, .logits
    )
    run.train(trainer)  # resumes if it was stopped, and saves the model
    run.report()


if __name__ == "__main__":
    launch(main, recipe="bi-encoder")
