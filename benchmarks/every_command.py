"""Time and peak memory of the commands and of the Python API, on a small input and on a large one.

    python benchmarks/every_command.py [--only WORD...] [--sizes small large]

Small is 25 × 70 requirements. Large is 1,000 × 5,000, over ten times the benchmarks' mean on each side; where a model
is trained it is 70 × 170, ten times the pairs of cm1-subset. Half of the targets have a known parent.
Each row is a new process, and may read what the rows above it wrote. The models' files are cached, and the encodings
only where a row does not say so. training_step.py times the steps of a longer training.
"""

import random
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
SWEEP = f"""datasets = ["project"]
complete = true
methods = [{{ name = "vsm" }}, {{ name = "linear-probe", model = "{DEFAULT_ENCODER}" }}]
"""
SCORES_SWEEP = """datasets = ["."]
complete = true
protocols = ["new-sources"]
methods = [{ name = "vsm" }, { name = "theirs", scores = "all.csv" }]
"""
TRAINER = """
from transformers import AutoModelForSequenceClassification, AutoTokenizer, TrainingArguments
model = AutoModelForSequenceClassification.from_pretrained("../checkpoint")
tokenizer = AutoTokenizer.from_pretrained("../checkpoint")
data = tracefit.load_dataset("project", fold="1/4", complete=True)
trainer = tracefit.KIND(model, TrainingArguments("out", max_steps=3), None, data["train"], processing_class=tokenizer)
trainer.train()
trainer.save_model()
"""
# A row's arguments for the command, or its Python.
ROWS = {
    "inspect": "inspect sources.csv targets.csv --json --items",
    "init": "init sources.csv targets.csv --links links.csv",
    "suggest, nothing cached": "suggest -o out.csv",
    "suggest --explain": "suggest --explain -o out.xlsx",
    "suggest --all": "suggest --no-links --all -o all.csv",
    "review --export": "review --export queue.xlsx",
    "review --import": "review --import answers.csv",
    "check --results": "check --results results.xml --junit findings.xml",
    "tracefit.check()": "tracefit.check()",
    "diff": "diff targets.csv revised.csv",
    "report": "report -o report.html",
    "export, ReqIF": "export reqif.toml -o accepted.reqif",
    "evaluate": "evaluate tracefit.toml all.csv",
    "errors": "errors tracefit.toml all.csv out.csv -o errors.html",
    "tracefit.evaluate() of tracefit.suggest()": (
        "tracefit.evaluate(project := tracefit.load_project('.'), tracefit.suggest(project, no_links=True))"
    ),
    "tracefit.load_dataset()": "tracefit.load_dataset('.', fold='1/4')",
    "tracefit.load_dataset(), complete": "tracefit.load_dataset('.', fold='1/4', complete=True)",
    "sweep run, with scores": "sweep run scores.toml --output scores",
    **{
        f"tracefit.{kind}, three steps a stage": TRAINER.replace("KIND", kind)
        for kind in ("WeightedLossTrainer", "BalancedBatchTrainer", "StagedTrainer")
    },
    "sweep run --dry-run": "sweep run sweep.toml --dry-run --output sweep",
    "sweep run, with a linear probe": "sweep run sweep.toml --output sweep",
    "sweep report": "sweep report --output sweep",
    "sweep train": "sweep train sweep.toml --methods linear-probe --output sweep --save-to final",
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
    revised = [
        (f"{id_}a" if at % 10 == 0 else id_, text + " Always." * (at % 5 == 0))
        for at, (id_, text) in enumerate(targets)
    ]
    write_rows(folder / "revised.csv", ("id", "text"), revised)
    cases = "".join(f'<testcase classname="suite" name="{id_}"/>' for id_, _ in targets)
    (folder / "results.xml").write_text(f"<testsuite>{cases}</testsuite>")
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


def measure(only: list[str], cache: Path) -> Iterator[tuple[str, str]]:
    for name, given in ROWS.items():
        if name == "init" or not only or any(word in name for word in only):
            is_python = name.startswith("tracefit.")
            command = [sys.executable, "-c", f"import tracefit\n{given}"] if is_python else [*TRACEFIT, *given.split()]
            seconds, peak = timed(command, may_fail=name.startswith(("check", "diff")), TRACEFIT_CACHE=str(cache))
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
            (folder / "scores.toml").write_text(SCORES_SWEEP)
            with chdir(folder):
                columns.append(dict(measure(options.only, folder / "cache")))
    print_table(("command", *options.sizes), [[name, *(cells[name] for cells in columns)] for name in columns[0]])


if __name__ == "__main__":
    main()
