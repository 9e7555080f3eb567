"""Two-stage fine-tuning: the top layers with class weights, then the lower ones on balanced batches.

    accelerate launch train/two_stage.py --data cm1-subset --fold 1/4 --output runs/cm1

The stages are in recipes/two-stage.toml, the default recipe; run.py takes a model through them.
"""

from tracetrain.runs.command import main

if __name__ == "__main__":
    main()
