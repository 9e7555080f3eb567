"""Fine-tune a sentence encoder, so that the cosine of a source and a target says whether they are linked.

    accelerate launch train/bi_encoder.py --data warc --train-on gantt --train-on modis --output runs/encoder

The settings are in recipes/bi-encoder.toml. `--recipe clusters` trains on pairs of targets instead.
"""

from tracetrain.runs.command import main

if __name__ == "__main__":
    main(recipe="bi-encoder")
