"""The whole `tracefit suggest` command, beside embedding_script.py.

    python benchmarks/suggest_speed.py [PROJECT | SIZE]...

A number stands for that many made-up requirements on each side. tracefit runs with no encodings cached,
again after one requirement is edited, and with `--method embedding`, which computes what the script does.
The model's files are cached for both.
"""

import sys
import tempfile
from pathlib import Path

from harness import TRACEFIT, made_up_requirements, parser_for, print_table, timed

from tracedata.formats.tabular.tables import write_rows
from tracedata.workspace.lookup import load_project
from tracefit.suggesting import MOST_PAIRS
from tracerank.baselines.retrieval import DEFAULT_ENCODER
from tracerank.encoders.model_files import find_model


def compare(name: str, folder: Path) -> list[str]:
    if name.isdecimal():
        texts = made_up_requirements(2 * int(name))
        sides = [texts[::2], texts[1::2]]
    else:
        project = load_project(name)
        sides = [list(project.sources.texts), list(project.targets.texts)]
    files = [folder / "sources.csv", folder / "targets.csv"]
    for path, side in zip(files, sides, strict=True):
        write_rows(path, ("id", "text"), enumerate(side))
    ours = [*TRACEFIT, "suggest", *files, "--encoder", find_model(DEFAULT_ENCODER).folder, "-o", folder / "out.csv"]
    script = timed([sys.executable, Path(__file__).with_name("embedding_script.py"), *files, folder / "out.csv"])
    cold = timed(ours, TRACEFIT_CACHE=str(folder))
    write_rows(files[0], ("id", "text"), enumerate([sides[0][0] + " It shall be logged.", *sides[0][1:]]))
    edited = timed(ours, TRACEFIT_CACHE=str(folder))

    def beside_script(seconds: float, peak: float) -> str:
        return f"{seconds:.1f} s, {peak:.1f} GB, {script[0] / seconds:.1f}×"

    fits = len(sides[0]) * len(sides[1]) <= MOST_PAIRS
    embedding = beside_script(*timed([*ours, "--method", "embedding"])) if fits else "over its limit"
    return [name, "{:.1f} s, {:.1f} GB".format(*script), beside_script(*cold), beside_script(*edited), embedding]


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("projects", nargs="*", default=["cchit", "1000", "10000"])
    rows = []
    for name in parser.parse_args().projects:
        with tempfile.TemporaryDirectory() as folder:
            rows.append(compare(name, Path(folder)))
    print_table(("project", "script", "nothing cached", "after one edit", "`--method embedding`"), rows)
    print(f"--help: {min(timed([*TRACEFIT, '--help'])[0] for _ in range(3)):.2f} s")


if __name__ == "__main__":
    main()
