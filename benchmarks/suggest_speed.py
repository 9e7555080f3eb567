"""The whole `tracefit suggest` command, beside embedding_script.py, which only takes cosines of an 8-bit encoder.

    python benchmarks/suggest_speed.py [PROJECT | SIZE]... [--repeats N]

A number stands for that many made-up requirements on each side. tracefit runs with no encodings cached, and
again after one requirement is edited. Both have their model's files on disk, and use every core.
The runs take turns, and each figure is the best of the repeats.
"""

import compileall
import sys
import tempfile
from pathlib import Path

from harness import TRACEFIT, made_up_requirements, parser_for, print_table, timed
from huggingface_hub import hf_hub_download

from tracedata.formats.tabular.tables import write_rows
from tracedata.workspace.lookup import load_project
from tracerank.encoders.model_files import find_sentence_encoder
from tracerank.machine import usable_cores

PEER_MODEL, PEER_FILES = "Xenova/all-MiniLM-L6-v2", ("onnx/model_quantized.onnx", "tokenizer.json")


def sides_of(name: str) -> list[list[str]]:
    if name.isdecimal():
        texts = made_up_requirements(2 * int(name))
        return [texts[::2], texts[1::2]]
    project = load_project(name)
    return [list(project.sources.texts), list(project.targets.texts)]


def write_side(path: Path, texts: list[str]) -> None:
    write_rows(path, ("id", "text"), ((f"{path.stem}-{at}", text) for at, text in enumerate(texts)))


def one_round(sides: list[list[str]], peer_files: list[str]) -> list[tuple[float, float]]:
    """Seconds and peak GB of the script, of tracefit with nothing cached, and of tracefit after one edit."""
    with tempfile.TemporaryDirectory() as folder:
        *files, theirs, ours = (Path(folder, f"{name}.csv") for name in ("sources", "targets", "theirs", "ours"))
        for path, side in zip(files, sides, strict=True):
            write_side(path, side)
        script = [sys.executable, Path(__file__).with_name("embedding_script.py"), *peer_files, *files, theirs]
        suggest = [*TRACEFIT, "suggest", *files, "-o", ours]
        settings = {"OMP_NUM_THREADS": str(usable_cores()), "TRACEFIT_CACHE": folder}
        peer, cold = timed(script, **settings), timed(suggest, **settings)
        write_side(files[0], [sides[0][0] + " It shall be logged.", *sides[0][1:]])
        return [peer, cold, timed(suggest, **settings)]


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("projects", nargs="*", default=["cchit", "10000"])
    parser.add_argument("--repeats", type=int, default=1)
    arguments, rows = parser.parse_args(), []
    find_sentence_encoder(None)
    for package in ("tracefit", "sweeps", "tracetrain", "tracerank", "tracedata"):  # as pip did for the libraries
        compileall.compile_dir(Path(__file__).parents[1] / package, quiet=1)
    peer_files = [hf_hub_download(PEER_MODEL, name) for name in PEER_FILES]
    for name in arguments.projects:
        sides = sides_of(name)
        rounds = [one_round(sides, peer_files) for _ in range(arguments.repeats)]
        peer, *ours = map(min, zip(*rounds, strict=True))
        beside = (f"{seconds:.1f} s, {peak:.1f} GB, {peer[0] / seconds:.2f}×" for seconds, peak in ours)
        rows.append([name, "{:.1f} s, {:.1f} GB".format(*peer), *beside])
    print_table(("project", "script", "nothing cached", "after one edit"), rows)
    print(f"--help: {min(timed([*TRACEFIT, '--help'])[0] for _ in range(3)):.2f} s")


if __name__ == "__main__":
    main()
