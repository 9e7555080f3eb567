"""Fits as pure functions of their keys: whatever is stored is never trained again."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from sweeps.store.fit_job import FitJob
from sweeps.store.records import FitRecord, FitStore
from tracedata.pairs import Pairs, among
from tracedata.support.errors import UserError, say
from tracedata.support.storage import digest
from tracerank.method import DivergedError, Fitted, Method, Task
from tracerank.rules import Rule
from tracerank.scored import ScoredPairs
from tracerank.validation import Split

_ATTEMPTS_AT_WEIGHTS = 3


@dataclass
class FitCache:
    """One outer fold's access to the store."""

    store: FitStore
    processes: int = 1
    sources: tuple[str, ...] = ()  # hashes of the code of a method that the user wrote
    used: dict[str, FitRecord] = field(default_factory=dict)

    def scores(
        self, method: Method, split: Split, epochs: Sequence[int] = (), keep_weights: bool = False, wait: bool = True
    ) -> tuple[ScoredPairs, Rule]:
        """The split's judged pairs, scored, and the fit's rule. A new run also stores the other `epochs` it passes.

        Without `wait`, raises filelock's Timeout if another worker is making that run.
        """
        parts = [
            self._fitted(part, task, split.to_score, epochs, keep_weights, wait)
            for part, task in method.parts(split.task)
        ]
        fitted = method.assembled(split.task, parts)
        scored = fitted.score(split.to_score)
        return scored[among(scored.pairs, split.truth.pairs)], fitted.rule

    def losses(self, method: Method, task: Task) -> list[list[float]]:
        """The training curve of each stage of a fit that has been made."""
        return [
            self._use(self._key(part.first_stages(count + 1), its_task)).losses
            for part, its_task in method.parts(task)
            for count in range(part.stage_count if part.epochs else 0)
        ]

    def _fitted(
        self, method: Method, task: Task, to_score: Pairs, epochs: Sequence[int], keep_weights: bool, wait: bool
    ) -> Fitted:
        key = self._key(method, task)
        if not self._is_stored(key, to_score):
            with self.store.lock(self._run_key(method, task), wait):
                keys = self._keys_by_epoch(method, task, epochs)
                missing = {epoch: key for epoch, key in keys.items() if not self._is_stored(key, to_score)}
                if key in missing.values():
                    self._train(method, task, missing, to_score, keep_weights and bool(method.epochs))
        rule = self._use(key).rule
        assert rule
        stored = ScoredPairs(to_score, self.store.read_scores(key, to_score))
        stored = stored[~np.isnan(stored.scores)]
        return Fitted(lambda pairs: stored[among(stored.pairs, pairs)], rule, to_score)

    def _key(self, method: Method, task: Task) -> str:
        runtime = [method.runtime(), self.processes] if method.epochs else None
        return digest(method.identity(), runtime, method.narrowed(task).digest, *self.sources)

    def _run_key(self, method: Method, task: Task) -> str:
        return self._key(method.with_epochs(1), task)

    def _keys_by_epoch(self, method: Method, task: Task, epochs: Sequence[int]) -> dict[int, str]:
        wanted = {method.epochs, *(epochs if method.contains_shorter_runs else ())}
        return {epoch: self._key(method.with_epochs(epoch), task) for epoch in wanted}

    def _is_stored(self, key: str, pairs: Pairs) -> bool:
        record = self.store.read_record(key)
        return record is not None and (record.diverged or self.store.has_scores(key, pairs))

    def _use(self, key: str) -> FitRecord:
        record = self.store.read_record(key)
        if record is None:
            raise UserError(f"Fit {key} is missing from {self.store.folder}. Delete its fits folder and run again.")
        self.used[key] = record
        if record.diverged:
            raise DivergedError("Training diverged.")
        return record

    def _weights(self, method: Method, task: Task) -> bytes:
        key = self._key(method, task)
        with self.store.lock(self._run_key(method, task)):
            for _ in range(_ATTEMPTS_AT_WEIGHTS):  # another worker may evict them before they are read
                if self.store.read_record(key):
                    self._use(key)
                    if weights := self.store.read_weights(key):
                        return weights
                self._train(method, task, {method.epochs: key}, None, keep_weights=True)
        raise UserError("Workers keep evicting each other's weights. Raise disk_budget_gb.")

    def _train(
        self, method: Method, task: Task, keys: dict[int, str], to_score: Pairs | None, keep_weights: bool
    ) -> None:
        start = self._weights(method.first_stages(method.stage_count - 1), task) if method.stage_count > 1 else None
        method = method.with_epochs(max(keys))
        task = method.narrowed(task)
        say(f"fit {keys[max(keys)]}: {len(task.labels)} labels, {len(task.others)} other projects")
        job = FitJob(method, task, self.store, keys, to_score, keep_weights, start)
        if self.processes > 1 and method.epochs:
            from tracetrain.runs.processes import run_in_processes

            run_in_processes(job.run, self.processes)
        else:
            job.run()
