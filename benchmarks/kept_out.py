"""The shipped ranker with no known link, on projects that played no part in its design or its weights.

    python benchmarks/kept_out.py FOLDER

FOLDER holds the files below, from the repositories that docs/results.md names.
Every two of their levels with 20 links or more are scored. Change nothing in the ranker because of these figures, or
they become development figures too.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from harness import parser_for, print_table

import tracefit
from tracedata.project import Project
from tracerank.metrics import oracle
from tracerank.scored import ScoredPairs

ESP32, DYNAMICS = "needs/esp32_distance.needs.json", "csv/d365_ado_upload.csv"
LEVELS = {
    "esp32-distance": [
        ([ESP32], ("story", "req")),
        *(([ESP32], ("req", lower)) for lower in ("spec", "apicomponent", "apifunction")),
    ],
    "Doorstop": [(["doorstop"], ("part:REQ", "part:TUT"))],
    "Dynamics 365": [([DYNAMICS], ("Epic", "Feature")), ([DYNAMICS], ("Feature", "User Story"))],
    "NASA SCH": [(["pdf/sch_requirements.pdf", "docx/sch_test_report.docx"], ())],
}


def measured(project: Project, method: str) -> dict[str, float]:
    frame = tracefit.suggest(project, method=method, no_links=True, all_pairs=True)
    ends = frame.source_id.map(project.sources.positions), frame.target_id.map(project.targets.positions)
    scored = ScoredPairs(np.column_stack(ends), frame.score.to_numpy())
    return {**tracefit.evaluate(project, frame), "oracle": oracle(scored, project.matrix())["f2"]}


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("folder", type=Path)
    folder, rows = parser.parse_args().folder, []
    for name, cases in LEVELS.items():
        for files, levels in cases:
            project = tracefit.load_project(*(folder / file for file in files), select=levels, complete=True)
            if DYNAMICS in files:  # its links come from the order of its rows
                project = project.shuffled(seed=0)
            size = f"{len(project.sources)} × {len(project.targets)}, {len(project.known.links)} links"
            ranker, tfidf = (measured(project, method) for method in ("ranker", "vsm"))
            figures = ranker["f2"], tfidf["f2"], tfidf["oracle"], ranker["map"], tfidf["map"]
            rows.append((name, " to ".join(levels), size, *figures))
    header = ("project", "levels", "size", "F2", "TF-IDF", "TF-IDF, oracle", "MAP", "TF-IDF's MAP")
    means = pd.DataFrame(rows, columns=header).groupby("project").mean(numeric_only=True).mean()
    print_table(header, [*rows, ("mean over the projects", "", "", *means)])


if __name__ == "__main__":
    main()
