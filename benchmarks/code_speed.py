"""`check` and `suggest` on a large checkout with 1,000 requirements, and reading markers beside other tools.

    python benchmarks/code_speed.py CHECKOUT [--suggest] [--tools BIN]

The checkout is copied. The requirements are sentences of its own documentation, and each gets a marker on one
function and one test, drawn at random. BIN is the bin/ of an environment with strictdoc and bmw-lobster-tool-python.
They read only Python here, and LOBSTER finds none of the markers, which are in StrictDoc's form.
"""

import csv
import os
import random
import re
import resource
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from harness import TRACEFIT, parser_for, print_table, timed

from tracedata.formats.code.patch import marker_patch
from tracedata.formats.code.reader import read_code
from tracedata.formats.document import Item
from tracedata.formats.settings import Reading

REQUIREMENTS = 1000
_SENTENCE = re.compile(r"(?<=\. )[A-Z][\w ,`'()-]{90,300}\.")
# Only its reader of source files, on every core and with no document built: the least that it could do.
_STRICTDOC = """
import contextlib, io, multiprocessing, pathlib, sys
from strictdoc.formats.sdoc_source_code.reader_python import SourceFileTraceabilityReader_Python as Python

def markers(path):
    with contextlib.suppress(Exception), contextlib.redirect_stdout(io.StringIO()):
        return len(Python().read_from_file(str(path)).ng_map_reqs_to_markers)
    return 0

paths = list(pathlib.Path(sys.argv[1]).rglob("*.py"))
with multiprocessing.get_context("fork").Pool() as pool:
    print("StrictDoc found", sum(pool.map(markers, paths, 16)), "markers.", file=sys.stderr)
"""


def prepare(checkout: Path, folder: Path) -> Path:
    """Returns a source file to edit."""
    code, generator = folder / "code", random.Random(0)
    shutil.copytree(checkout, code, symlinks=True, ignore=shutil.ignore_patterns(".git"))
    documents = [path for ending in ("md", "rst", "txt") for path in sorted(code.rglob(f"*.{ending}"))]
    prose = " ".join(word for path in documents for word in path.read_text(errors="replace").split())
    sentences = generator.sample(sorted(set(_SENTENCE.findall(prose))), REQUIREMENTS)
    requirements = [Item(f"REQ-{number}", text, "") for number, text in enumerate(sentences, start=1)]
    with (folder / "requirements.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("id", "text"), *((one.id, one.text) for one in requirements)])
    if not (document := read_code(code, Reading())):
        sys.exit(f"{checkout} holds no source code.")
    levels = [[one for one in document.items if one.type == kind] for kind in ("code", "tests")]
    links = [(requirement, generator.choice(units)) for requirement in requirements for units in levels if units]
    subprocess.run(["git", "apply"], input=marker_patch(links, [], code).content, cwd=code, check=True)
    subprocess.run([*TRACEFIT, "init", "requirements.csv", "code"], cwd=folder, check=True, capture_output=True)
    return code / links[0][1].id.partition("::")[0]


def measured(name: str, command: Sequence[object], cache: Path) -> list[object]:
    def processor_seconds() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before = processor_seconds()
    seconds, peak = timed(command, may_fail=True, TRACEFIT_CACHE=str(cache))
    return [name, f"{seconds:.1f}", f"{processor_seconds() - before:.1f}", f"{peak:.2f}"]


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("checkout", type=Path)
    parser.add_argument("--suggest", action="store_true", help="also time suggest, which takes minutes")
    parser.add_argument("--tools", type=Path, metavar="BIN")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder, cache = Path(scratch), Path(scratch) / "cache"
        os.environ["TRACEFIT_CACHE"] = str(folder / "cache for preparing")
        edited = prepare(options.checkout, folder)
        check, suggest = [*TRACEFIT, "check", folder], [*TRACEFIT, "suggest", folder, "-o", folder / "suggested.csv"]
        rows = [measured("`check`, cold", check, cache), measured("`check`, nothing changed", check, cache)]
        if options.tools:
            strictdoc = [options.tools / "python", "-c", _STRICTDOC, folder / "code"]
            lobster = [options.tools / "lobster-python", "--out", folder / "code.lobster", folder / "code"]
            rows.append(measured("StrictDoc's reader alone", strictdoc, cache))
            rows.append(measured("`lobster-python`", lobster, cache))
        if options.suggest:
            shutil.rmtree(cache)
            rows.append(measured("`suggest`, first", suggest, cache))
            edited.write_bytes(re.sub(rb"\b(?:return|self)\b", rb"\g<0>_edited", edited.read_bytes()))
            rows.append(measured("`suggest`, after editing one file", suggest, cache))
    print_table(("command", "seconds", "processor seconds", "peak GB"), rows)


if __name__ == "__main__":
    main()
