"""What `drop_collapsed` would have saved in a finished nested sweep, and whether a winner would have changed.

    python benchmarks/collapsed_trials.py [benchmarks/results/cm1-minilm-nested]

It replays the stored trials, which hold only F2. A fit counts as collapsed if that is 0, or is what calling every pair
a link gives. A fit with only wrong links also has 0, so the saving is an upper bound.
"""

import json
from pathlib import Path
from statistics import fmean

from harness import parser_for

from tracedata.splits import stratified_parts
from tracedata.workspace.lookup import load_project


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("sweep", type=Path, nargs="?", default=Path(__file__).parent / "results" / "cm1-minilm-nested")
    runs, kept_runs, searches, changed = set(), set(), 0, 0
    for record in (json.loads(path.read_bytes()) for path in parser.parse_args().sweep.glob("folds/*.json")):
        is_link, folds = load_project(record["dataset"]).matrix().is_link, len(record["trials"][0]["values"]) + 1
        parts = stratified_parts(is_link, folds, record["seed"])
        inner = [part for part in range(folds) if part != record["fold"] - 1]
        shares = [is_link[parts == part].mean() for part in inner]
        earlier: tuple[str, ...] = (record["name"], record["dataset"], str(record["seed"]))
        for stage in sorted({trial["stage"] for trial in record["trials"]}):
            trials = [trial for trial in record["trials"] if trial["stage"] == stage and trial["outcome"] == "complete"]
            kept = []
            for trial in trials:
                pairs = zip(trial["values"][:-1], shares, strict=False)
                collapsed = [f2 == 0 or abs(f2 - 5 * share / (4 * share + 1)) < 1e-9 for f2, share in pairs]
                kept += [] if any(collapsed) else [trial]
                # Trials that differ only in their epochs share a run, and so do two outer folds.
                settings = str({name: value for name, value in trial["params"].items() if name != "epochs"})
                needed = [(earlier, settings, frozenset({record["fold"] - 1, part})) for part in inner]
                runs.update(needed)
                kept_runs.update(needed[: [*collapsed, True].index(True) + 1])
            winner, new_winner = (max(some, key=lambda one: fmean(one["values"])) for some in (trials, kept or trials))
            searches, changed = searches + 1, changed + (winner is not new_winner)
            earlier += (str(winner["params"]),)
    print(f"{len(runs) - len(kept_runs)} of {len(runs)} inner training runs are saved at most.")
    print(f"The winner changes in {changed} of {searches} searches.")


if __name__ == "__main__":
    main()
