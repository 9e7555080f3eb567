"""One training run of a sweep, in this process or in several under Accelerate.

As a script, this is one of those several.
"""

import os
import pickle
import socket
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sweeps.store import FitRecord, FitStore
from tracedata.errors import UserError
from tracedata.pairs import Pairs, Scores, among
from tracerank.method import DivergedError, Method, Scorer, Snapshot, StagedMethod, Task


@dataclass(frozen=True)
class FitJob:
    method: Method
    task: Task
    store: FitStore
    keys: dict[int, str]  # what to store, by epoch; a method without epochs has the one entry 0
    to_score: Pairs | None
    keep_weights: bool
    start: bytes | None = None

    def run(self, writes: bool = True) -> None:
        unreached, clock = dict(self.keys), time.monotonic()

        def keep(snapshot: Snapshot) -> None:
            nonlocal clock
            if snapshot.epoch not in unreached:
                return
            fitted = snapshot.fitted()
            scores = None if self.to_score is None else _scores(fitted.score, self.to_score)
            key = unreached.pop(snapshot.epoch)
            if writes:
                if self.keep_weights:
                    self.store.write_weights(key, snapshot.weights())
                if self.to_score is not None and scores is not None:
                    self.store.write_scores(key, self.to_score, scores)
                self.store.write_record(key, FitRecord(fitted.rule, time.monotonic() - clock, snapshot.losses))
            clock = time.monotonic()

        try:
            if isinstance(self.method, StagedMethod):
                self.method.fit_last_stage(self.task, self.start, keep)
            else:
                keep(Snapshot(0, [], lambda: self.method.fit(self.task), bytes))
        except DivergedError:
            for key in unreached.values() if writes else ():
                self.store.write_record(key, FitRecord(None, time.monotonic() - clock, []))
                clock = time.monotonic()

    def launch(self, processes: int) -> None:
        with tempfile.TemporaryDirectory() as private:
            job = Path(private) / "job"
            job.write_bytes(pickle.dumps(self))
            with socket.create_server(("127.0.0.1", 0)) as probe:
                port = probe.getsockname()[1]
            launcher = [sys.executable, "-P", "-m", "accelerate.commands.launch", "--multi_gpu", "--num_machines=1"]
            options = [f"--num_processes={processes}", "--main_process_ip=127.0.0.1", f"--main_process_port={port}"]
            finished = subprocess.run([*launcher, *options, __file__, job], check=False)
            for error in Path(private).glob("error-*"):
                raise pickle.loads(error.read_bytes())
            finished.check_returncode()


def _scores(scorer: Scorer, pairs: Pairs) -> Scores:
    """One score for each of `pairs`, in their order. NaN marks a pair that the method left out."""
    scored = scorer(pairs)
    if not np.isfinite(scored.scores).all():
        raise DivergedError("The scores are not numbers.")
    scored = scored[among(scored.pairs, pairs)]
    scores = np.full(len(pairs), np.nan)
    by_pair = np.lexsort(pairs.T)
    scores[by_pair[among(pairs[by_pair], scored.pairs)]] = scored.scores[np.lexsort(scored.pairs.T)]
    return scores


def _main(job: Path) -> None:
    from train.hardware import leave_process_group

    rank = os.environ["RANK"]
    try:
        pickle.loads(job.read_bytes()).run(writes=rank == "0")
    except (MemoryError, OSError, UserError) as error:
        job.with_name(f"error-{rank}").write_bytes(pickle.dumps(error))
        raise
    leave_process_group()


if __name__ == "__main__":
    _main(Path(sys.argv[1]))
