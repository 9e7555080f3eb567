"""All finished studies in one Optuna journal, which optuna-dashboard opens."""

import json
from itertools import groupby
from pathlib import Path
from statistics import fmean
from typing import Any

import optuna
from optuna.distributions import json_to_distribution
from optuna.storages import JournalStorage
from optuna.storages.journal import BaseJournalBackend
from optuna.trial import FrozenTrial

from sweeps.search import trial_state
from tracedata.support.storage import write_atomically


class _Journal(BaseJournalBackend):
    """In memory. Optuna's own file backend takes a lock and waits for the disk at every line."""

    def __init__(self) -> None:
        self.lines: list[str] = []

    def read_logs(self, log_number_from: int) -> list[dict[str, Any]]:
        return [*map(json.loads, self.lines[log_number_from:])]

    def append_logs(self, logs: list[dict[str, Any]]) -> None:
        self.lines += (json.dumps(log) + "\n" for log in logs)


def write_studies(path: Path, folds: list[dict[str, Any]]) -> None:
    """The journal is rebuilt by one writer and renamed into place, so it never has a torn line or a stuck trial."""
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    storage = JournalStorage(journal := _Journal())
    for fold in folds:
        for stage, trials in groupby(fold.get("trials", ()), key=lambda trial: trial["stage"]):
            name = "{method}/{dataset}/{protocol}/seed {seed}/fold {fold}".format_map(fold) + f"/stage {stage}"
            study = optuna.create_study(storage=storage, study_name=name, direction="maximize")
            study.add_trials(map(_frozen, trials))
    write_atomically(path, "".join(journal.lines))


def _frozen(trial: dict[str, Any]) -> FrozenTrial:
    values = trial["values"]
    return optuna.trial.create_trial(
        state=trial_state(trial["outcome"]),
        value=fmean(values) if trial["outcome"] == "complete" else None,
        params=trial["params"],
        distributions={name: json_to_distribution(text) for name, text in trial["distributions"].items()},
        intermediate_values={count: fmean(values[:count]) for count in range(1, len(values) + 1)},
        user_attrs={"outcome": trial["outcome"]},
    )
