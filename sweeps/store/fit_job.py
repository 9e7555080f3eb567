"""One training run of a sweep, and what it stores."""

import time
from dataclasses import dataclass

import numpy as np

from sweeps.store.records import FitRecord, FitStore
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
