"""The last lines of `make demo`: what the model that it trained and the built-in ranker find in the example.

python examples/demo_summary.py runs/demo/model
"""

import json
import sys
import textwrap
from pathlib import Path

import tracefit


def main(model: Path) -> None:
    project = tracefit.load_project("example")
    trained, ranked = (tracefit.suggest(project, no_links=True, **how) for how in ({"model": model}, {}))
    held_out = json.loads((model / "metrics.json").read_text())
    sources, targets, links = len(project.sources), len(project.targets), len(project.known.links)
    print(f"\nThe example has {sources} system requirements, {targets} software requirements and {links} links.")
    for name, found in (("The trained model", trained), ("The ranker, which was given no links,", ranked)):
        counts = tracefit.evaluate(project, found)
        right = counts["true_positives"]
        print(f"{name} proposes {right + counts['false_positives']:.0f} links, and {right:.0f} of them are right.")
    print(
        "The model trained on three quarters of the pairs. On the others it has precision {precision:.2f}, "
        "recall {recall:.2f} and F2 {f2:.2f}.".format(**held_out)
    )
    print("\nThe model's surest links:")
    for row in trained.sort_values("score", ascending=False).drop_duplicates("source_id").head(3).itertuples():
        for side, id_, indent in ((project.sources, row.source_id, "  "), (project.targets, row.target_id, "    -> ")):
            print(f"{indent}{id_}  {textwrap.shorten(side.wordings[side.positions[id_]], 90, placeholder=' ...')}")
    print("\nThe example is invented, so this shows the steps and not the quality. README.md goes on from here.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
