"""Time and peak memory of every command and of the Python API, on a small input and on a large one.

    python benchmarks/every_command.py [--only WORD...] [--sizes small large]

Small is 25 × 70 requirements. Large is 1,000 × 5,000, over ten times the benchmarks' mean on each side; for
training and sweeps it is 70 × 170, ten times the pairs of cm1-subset. Half of the targets have a known parent.
Each command is a new process. The models' files are cached, and the encodings only where a row does not say so.
"""

import random
import shlex
import sys
import tempfile
from collections.abc import Iterator
from contextlib import chdir
from pathlib import Path

from harness import TRACEFIT, made_up_requirements, parser_for, print_table, timed
from reading import write_reqif

from tracedata.formats.tabular.tables import write_rows
from tracerank.baselines.retrieval import DEFAULT_ENCODER
from tracerank.encoders.model_files import find_model

SIZES = {"small": ((25, 70), (25, 70)), "large": ((1000, 5000), (70, 170))}
API = "import pandas, tracefit; tracefit.suggest(*(pandas.read_csv(f'{x}.csv') for x in ('sources', 'targets')))"
SWEEP = f"""datasets = ["project"]
complete = true
methods = [{{ name = "ranker" }}, {{ name = "vsm" }}, {{ name = "linear-probe", model = "{DEFAULT_ENCODER}" }}]
"""
ENGINEER = {
    "--help": "--help",
    "inspect": "inspect sources.csv targets.csv",
    "init": "init sources.csv targets.csv --links links.csv",
    "suggest, nothing cached": "suggest -o out.csv",
    "suggest": "suggest -o out.csv",
    "suggest --explain": "suggest --explain -o out.xlsx",
    "suggest --all": "suggest --no-links --all -o all.csv",
    "evaluate": "evaluate tracefit.toml all.csv",
    **{
        f"suggest --method {name}": f"suggest --method {name} -o out.csv"
        for name in ("vsm", "lsi", "embedding", "forest")
    },
    "suggest --model": "suggest --model ../checkpoint -o out.csv",
    "tracefit.suggest()": None,
    "review --export": "review --export queue.xlsx",
    "review --import": "review --import answers.csv",
    "check": "check",
    "report": "report -o report.html",
    "report --implausible": "report --implausible -o report.html",
    "export, CSV": "export -o accepted.csv",
    "export, ReqIF": "export reqif.toml -o accepted.reqif",
    "refit": "refit tracefit.toml -o weights.json",
}
RESEARCHER = {
    "train, two-stage": f"train --data project --complete --fold 1/4 --model {DEFAULT_ENCODER} --output run",
    "train, bi-encoder": f"train --data project --recipe bi-encoder --model {DEFAULT_ENCODER} --output encoder",
    "adapt, one epoch": f"adapt project --model {DEFAULT_ENCODER} --epochs 1 --output base",
    "sweep submit --dry-run": "sweep submit sweep.toml --dry-run --output sweep",
    "sweep run": "sweep run sweep.toml --output sweep",
    "sweep status": "sweep status --output sweep",
    "sweep report": "sweep report --output sweep",
}


def write_project(folder: Path, source_count: int, target_count: int) -> None:
    """A target is made of a third of its parent's words and of other text."""
    texts, generator = made_up_requirements(source_count + target_count), random.Random(1)
    parents = [at * source_count // target_count for at in range(target_count)]
    sources, targets = [(f"S{at}", text) for at, text in enumerate(texts[:source_count])], []
    for at, (parent, text) in enumerate(zip(parents, texts[source_count:], strict=True)):
        inherited = [word for word in texts[parent].split() if generator.random() < 1 / 3]
        targets.append((f"T{at}", " ".join([*inherited, text])))
    links = [(f"S{parent}", f"T{at}") for at, parent in enumerate(parents)]
    write_rows(folder / "sources.csv", ("id", "text"), sources)
    write_rows(folder / "targets.csv", ("id", "text"), targets)
    write_rows(folder / "links.csv", ("source_id", "target_id"), links[::2])
    write_rows(folder / "answers.csv", ("answer", "source_id", "target_id"), [("accept", *one) for one in links[1::4]])
    write_reqif(folder / "all.reqif", [(id_, "Approved", text, "") for id_, text in sources + targets])
    levels = (f'[[levels]]\nname = "{name}"\nfiles = ["all.reqif"]\nselect = ["prefix:{name}"]\n' for name in "ST")
    (folder / "reqif.toml").write_text("".join(levels))


def write_checkpoint(folder: Path) -> None:
    from tracetrain.cross_encoder.loading import load_for_training, load_tokenizer

    files = find_model(DEFAULT_ENCODER)
    load_for_training(files, 0).save_pretrained(folder)
    tokenizer = load_tokenizer(files)
    tokenizer.model_max_length = 128
    tokenizer.save_pretrained(folder)


def measure(commands: dict[str, str | None], only: list[str], cache: Path) -> Iterator[tuple[str, str]]:
    for name, arguments in commands.items():
        if name == "init" or not only or any(word in name for word in only):
            command = [*TRACEFIT, *shlex.split(arguments)] if arguments else [sys.executable, "-c", API]
            seconds, peak = timed(command, may_fail=name == "check", TRACEFIT_CACHE=str(cache))
            print(f"{name}: {seconds:.1f} s", file=sys.stderr)
            yield name, f"{seconds:.1f} s, {peak:.1f} GB"


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--only", nargs="+", default=[], help="the rows whose names hold one of these")
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    options, columns = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as name:
        write_checkpoint((root := Path(name)) / "checkpoint")
        for size in options.sizes:
            write_project(folder := root / size, *SIZES[size][0])
            write_project(folder / "project", *SIZES[size][1])
            (folder / "sweep.toml").write_text(SWEEP)
            with chdir(folder):
                columns.append(dict(measure(ENGINEER | RESEARCHER, options.only, folder / "cache")))
    print_table(("command", *options.sizes), [[name, *(cells[name] for cells in columns)] for name in columns[0]])


if __name__ == "__main__":
    main()
