"""One training run of a sweep, and what it stores."""

import time
from dataclasses import dataclass

import numpy as np

from sweeps.store.records import FitRecord, FitStore
from tracedata.pairs import Pairs, Scores
from tracerank.method import DivergedError, Method, Scorer, Snapshot, Task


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
            self.method.fit_last_stage(self.task, self.start, keep)
        except DivergedError:
            for key in unreached.values() if writes else ():
                self.store.write_record(key, FitRecord(None, time.monotonic() - clock, []))
                clock = time.monotonic()


def _scores(scorer: Scorer, pairs: Pairs) -> Scores:
    scored = scorer(pairs)
    if not np.isfinite(scored.scores).all():
        raise DivergedError("The scores are not numbers.")
    return scored.at(pairs)
