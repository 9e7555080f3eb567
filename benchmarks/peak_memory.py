"""Peak memory of `tracefit train` when every pair fills the token limit.

    python benchmarks/peak_memory.py [--model ID] [--max-length N] [--recipe NAME]

It trains two steps a stage, so that the optimiser's state exists while activations peak. A real
project adds the frozen layers' output, which --cache-gb limits.
"""

import tempfile
from pathlib import Path

from harness import TRACEFIT, parser_for, timed

from tracedata.formats.tabular.tables import write_rows
from tracetrain.recipe import load_recipe


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--model", default="google-bert/bert-base-uncased")
    parser.add_argument("--max-length", type=int, default=256)
    parser.add_argument("--recipe", default="standard", help="standard trains the most, and needs the most")
    options = parser.parse_args()
    recipe = load_recipe(options.recipe, model=options.model, max_length=options.max_length)
    stages = tuple(stage.model_copy(update={"epochs": 1}) for stage in recipe.stages)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for side in ("sources", "targets"):
            write_rows(folder / f"{side}.csv", ("id", "text"), [(n, f"{n} " * options.max_length) for n in range(8)])
        write_rows(folder / "links.csv", ("source_id", "target_id"), [(n, n) for n in range(8)])
        (folder / "recipe.toml").write_text(recipe.model_copy(update={"stages": stages}).to_toml())
        train = [*TRACEFIT, "train", "--data", name, "--complete"]
        _, peak = timed([*train, "--recipe", str(folder / "recipe.toml"), "--output", folder / "run"])
    print(f"{options.recipe}, {options.model}, {options.max_length} tokens: {peak:.1f} GB")


if __name__ == "__main__":
    main()
