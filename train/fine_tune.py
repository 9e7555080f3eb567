"""Fine-tuning by any recipe, built in or your own.

accelerate launch train/fine_tune.py --recipe half-frozen --data cm1-subset --output runs/cm1
accelerate launch train/fine_tune.py --recipe my-recipe.toml --data my-project --output runs/mine
"""

from tracetrain.runs.command import main

if __name__ == "__main__":
    main()
