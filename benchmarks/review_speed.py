"""How long an answer on the review page takes, and `check` and `report`.

    python benchmarks/review_speed.py [PROJECT] [--answers N] [--earlier N] [--size N]

The answers go over HTTP to the real command: at the start of a review, and again after --earlier more decisions.
`check` and `report` then run on that project, and on --size made-up requirements, a tenth of them sources.
"""

import json
import random
import subprocess
import tempfile
import time
from contextlib import chdir
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

import numpy as np
from harness import TRACEFIT, made_up_requirements, parser_for, timed

from tracedata.decisions.log import DecisionLog
from tracedata.decisions.matrix import read_matrices
from tracedata.formats.tabular.tables import write_rows
from tracedata.workspace.lookup import load_project, open_workspace


def answer_times(links: set[tuple[str, str]], count: int) -> list[float]:
    with subprocess.Popen([*TRACEFIT, "review", "--no-browser"], stdout=subprocess.PIPE, text=True) as server:
        address, opener, times = server.stdout.readline().strip(), build_opener(ProxyHandler({})), []

        def step(**body: object) -> dict:
            request = Request(address + "step", json.dumps(body).encode(), {"Content-Type": "application/json"})
            return json.load(opener.open(request))

        shown = step()
        for _ in range(count):
            ends, seen, started = shown["cards"][0]["ends"], shown["cards"][0]["seen"], time.perf_counter()
            shown = step(action="accept" if tuple(ends) in links else "reject", ends=ends, seen=seen)
            times.append(time.perf_counter() - started)
        server.terminate()
    return times


def decide_earlier(links: set[tuple[str, str]], count: int) -> None:
    """Half of the links and random other pairs, as weeks of review would leave them."""
    (matrix,), generator = read_matrices(open_workspace([])), random.Random(0)
    pairs = generator.sample(sorted(links), len(links) // 2)
    pairs += [tuple(generator.choice(side.ids) for side in matrix.level_pair.sides) for _ in range(count)]
    answers = {ends: "accept" if ends in links else "reject" for ends in pairs[:count]}
    DecisionLog(Path()).append([matrix.decide("earlier", action, ends) for ends, action in answers.items()])


def start(sources: list[tuple[str, str]], targets: list[tuple[str, str, str]]) -> None:
    write_rows(Path("sources.csv"), ("id", "text"), sources)
    write_rows(Path("targets.csv"), ("id", "text", "parent"), targets)
    timed([*TRACEFIT, "init", "sources.csv", "targets.csv"])


def time_commands(name: str) -> None:
    for command in (["check"], ["report", "-o", "report.html"]):
        print("{} {}: {:.2f} s, {:.1f} GB".format(name, command[0], *timed([*TRACEFIT, *command], may_fail=True)))


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("project", nargs="?", default="cchit")
    parser.add_argument("--answers", type=int, default=100)
    parser.add_argument("--earlier", type=int, default=5000)
    parser.add_argument("--size", type=int, default=10_000)
    options = parser.parse_args()
    project, texts = load_project(options.project), made_up_requirements(options.size)
    sides = [list(zip(side.ids, side.texts, strict=True)) for side in (project.sources, project.targets)]
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        start(sides[0], [(*row, "") for row in sides[1]])
        links = {(sides[0][i][0], sides[1][j][0]) for i, j in project.known.links}
        for earlier in (0, options.earlier):
            decide_earlier(links, earlier)
            times = 1000 * np.array(answer_times(links, options.answers))
            print(
                f"{project.name} answer after {earlier}: median {np.median(times):.0f} ms, slowest {max(times):.0f} ms"
            )
        time_commands(project.name)
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        split = len(texts) // 10
        targets = [(f"T{at}", text, f"S{at % split}") for at, text in enumerate(texts[split:])]
        start([(f"S{at}", text) for at, text in enumerate(texts[:split])], targets)
        time_commands(f"{options.size} requirements")


if __name__ == "__main__":
    main()
