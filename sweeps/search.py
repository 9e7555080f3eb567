"""The inner search of one outer fold: an Optuna study for each stage, on top of the earlier winners.

It is given the inner splits only, so no test label can reach it.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

import optuna
from filelock import Timeout
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
    distribution_to_json,
)
from optuna.trial import Trial, TrialState

from sweeps.configs.config import MethodConfig, Objective
from sweeps.configs.space import Point, Range, Space
from sweeps.store.fits import FitCache
from tracedata.support.errors import UserError, say
from tracerank.method import DivergedError, Method
from tracerank.metrics import measure
from tracerank.rules import Rule, RuleSearch
from tracerank.validation import Split

_TRIALS_BEFORE_PRUNING = 3
_STATES = {"complete": TrialState.COMPLETE, "pruned": TrialState.PRUNED, "collapsed": TrialState.PRUNED}


class _NoTrialFinishedError(UserError):
    pass


def trial_state(outcome: str) -> TrialState:
    return _STATES.get(outcome, TrialState.FAIL)


@dataclass
class Search:
    """Studies live in memory. Their trials go into the fold's record, and a rerun replays them from stored fits."""

    config: MethodConfig
    build: Callable[[Sequence[Point]], Method]
    inner: list[Split]
    fits: FitCache
    objective: Objective
    seed: int
    rule_search: RuleSearch | None
    advance: Callable[[], None] = lambda: None
    trials: list[dict[str, Any]] = field(default_factory=list)

    def choose(self) -> list[Point]:
        """The best settings of each stage. Of equally good ones, the first tried wins."""
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        chosen: list[Point] = []
        for stage in range(len(self.config.search)):
            space = self.config.space(stage)
            chosen.append(self._winner(space, chosen) if self.config.trial_count(stage) else space.grid()[0])
        return chosen

    def validated_rule(self, method: Method) -> Rule | None:
        """The rule that the inner splits give this method, if it is to have one."""
        if not self.rule_search:
            return None
        return self.rule_search.fit([(self.fits.scores(method, split)[0], split.truth) for split in self.inner])

    def _winner(self, space: Space, earlier: list[Point]) -> Point:
        before = len(self.trials)
        if self.config.drop_collapsed:
            with suppress(_NoTrialFinishedError):
                return self._search_stage(space, earlier, drops_collapsed=True)
            del self.trials[before:]  # none is left, so the best of the collapsed ones must do
        return self._search_stage(space, earlier, drops_collapsed=False)

    def _search_stage(self, space: Space, earlier: list[Point], drops_collapsed: bool) -> Point:
        count = self.config.trial_count(len(earlier))
        study = optuna.create_study(
            direction="maximize",
            # The seed leaves out the outer fold, so the folds' first trials are alike and share their fits.
            sampler=optuna.samplers.TPESampler(seed=self.seed, n_startup_trials=min(10, count // 2)),
            pruner=optuna.pruners.MedianPruner(_TRIALS_BEFORE_PRUNING),
        )
        for point in space.grid() if self.config.sampler == "grid" else ():
            study.enqueue_trial(point)
        distributions = _distributions(space)
        outcomes = []
        for _ in range(count):
            trial = study.ask(distributions)
            values: list[float] = []
            outcome = self._try(trial, space, earlier, values, drops_collapsed)
            outcomes.append(outcome)
            study.tell(trial, fmean(values) if outcome == "complete" else None, trial_state(outcome))
            say(f"stage {len(earlier) + 1} {trial.params}: {outcome}, {self.objective} {values}")
            self.trials.append(
                {
                    "stage": len(earlier) + 1,
                    "params": trial.params,
                    "distributions": {name: distribution_to_json(kind) for name, kind in distributions.items()},
                    "outcome": outcome,
                    "values": values,
                }
            )
            for _ in self.inner:
                self.advance()
        if "complete" not in outcomes:
            causes = ", ".join(sorted(set(outcomes)))
            raise _NoTrialFinishedError(
                f"No trial of stage {len(earlier) + 1} finished ({causes}). Change its search space."
            )
        return study.best_params

    def _try(self, trial: Trial, space: Space, earlier: list[Point], values: list[float], drops_collapsed: bool) -> str:
        """Put each inner fold's objective in `values`, and say how the trial ended."""
        method = self.build([*earlier, trial.params])
        keep_weights = any(map(self.config.trial_count, range(len(earlier) + 1, method.stage_count)))
        method = method.first_stages(len(earlier) + 1)
        epochs = space.shared_epochs()
        try:
            for split in () if self.config.prune or drops_collapsed else self.inner:
                with suppress(Timeout):  # first make the fits that no other worker is making
                    self.fits.scores(method, split, epochs, keep_weights, wait=False)
            outcomes = []
            for split in self.inner:
                outcomes.append((*self.fits.scores(method, split, epochs, keep_weights), split.truth))
                fitted = self.rule_search and self.rule_search.fit([(scored, truth) for scored, _, truth in outcomes])
                values[:] = [
                    measure(scored, (fitted or own).links(scored), truth)[self.objective]
                    for scored, own, truth in outcomes
                ]
                scored, own, truth = outcomes[-1]
                is_one_class = (fitted or own).links(scored).sum() in (0, len(truth))
                if drops_collapsed and is_one_class and len(values) < len(self.inner):
                    return "collapsed"
                trial.report(fmean(values), len(values))
                if self.config.prune and len(values) < len(self.inner) and trial.should_prune():
                    return "pruned"
        except DivergedError:
            return "diverged"
        except MemoryError:
            return "out of memory"
        return "complete"


def _distributions(space: Space) -> dict[str, BaseDistribution]:
    distributions: dict[str, BaseDistribution] = {}
    for name, dimension in space.dimensions.items():
        if not isinstance(dimension, Range):
            distributions[name] = CategoricalDistribution(space.values(name))
        elif dimension.is_whole:
            distributions[name] = IntDistribution(int(dimension.low), int(dimension.high), log=dimension.log)
        else:
            distributions[name] = FloatDistribution(dimension.low, dimension.high, log=dimension.log)
    return distributions
