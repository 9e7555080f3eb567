"""Working out one unit: search on the inner folds, refit, score the outer fold, store the record."""

import errno
import os
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from sweeps.execution.environment import describe_environment
from sweeps.plan import Unit
from sweeps.protocols import Fold
from sweeps.search import Search
from sweeps.store.fits import FitCache
from sweeps.store.folder import FORMAT, SweepFolder
from tracedata.pairs import Flags
from tracedata.support.errors import UserError, say
from tracedata.support.storage import write_json
from tracerank.metrics import measure, oracle, precision_at_recalls
from tracerank.scored import ScoredPairs
from tracerank.scored_file import write_scored_pairs

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@dataclass(frozen=True)
class FoldResult:
    scored: ScoredPairs
    predicted: Flags
    record: dict[str, Any]


def solve(unit: Unit, fold: Fold, fits: FitCache, advance: Callable[[], None] = lambda: None) -> FoldResult:
    search = Search(
        unit.method, unit.build, fold.inner, fits, unit.sweep.config.objective, unit.seed, unit.rule_search, advance
    )
    settings = search.choose()
    method = unit.build(settings)
    scored, rule = fits.scores(method, fold.outer)
    rule = search.validated_rule(method) or rule
    predicted = rule.links(scored)
    losses = fits.losses(method, fold.outer.task)
    record = {
        "seconds": round(sum(fit.seconds for fit in fits.used.values()), 1),
        "metrics": measure(scored, predicted, fold.outer.truth),
        "oracle": oracle(scored, fold.outer.truth),
        "runtime": method.runtime() if method.epochs else None,
        "settings": settings,
        "rule": asdict(rule),
        "trials": search.trials,
        "losses": [[round(loss, 4) for loss in stage] for stage in losses],
        "precision_at_recalls": precision_at_recalls(scored, fold.outer.truth).round(4).tolist(),
    }
    return FoldResult(scored, predicted, record)


def work_on(unit: Unit, folder: SweepFolder, wait: bool = True, advance: Callable[[], None] = lambda: None) -> None:
    """Finish the unit unless it is done. A failure goes to its log; only a full disk is raised.

    Without `wait`, raises filelock's Timeout if another worker has the unit.
    """
    unit = replace(unit, bf16_on_cpu=folder.allows_bf16_on_cpu)
    fits = FitCache(unit.store(folder), unit.sweep.config.processes_per_fit, unit.sweep.sources[unit.method.name])
    with folder.lock(unit.name, wait):
        if not folder.is_done(unit.name):
            with _logged(folder.log_path(unit.name)):
                result = solve(unit, unit.make_fold(), fits, advance)
                project = unit.dataset.project
                write_scored_pairs(folder.scores_path(unit.name), project, result.scored, result.predicted)
                record = {"format": FORMAT, **unit.describe(), **result.record, "environment": describe_environment()}
                write_json(folder.record_path(unit.name), record)
    unit.release_finished_weights(folder)


@contextmanager
def _logged(path: Path) -> Iterator[None]:
    """Send all output to the log, also that of libraries and child processes."""
    path.parent.mkdir(exist_ok=True)
    saved = {stream: os.dup(stream) for stream in (1, 2)}
    with path.open("a") as log:
        for stream in saved:
            os.dup2(log.fileno(), stream)
    try:
        say("started")
        yield
    except Exception as error:
        if isinstance(error, OSError) and error.errno in _NO_ROOM:
            raise
        if not isinstance(error, UserError):
            traceback.print_exc()
        reason = str(error) if isinstance(error, UserError) else f"{type(error).__name__}: {error}"
        say("failed: " + " ".join(reason.splitlines()))
    finally:
        try:
            sys.stdout.flush()
        finally:
            for stream, original in saved.items():
                os.dup2(original, stream)
                os.close(original)
